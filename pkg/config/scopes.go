package config

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// AuditScope is that of the pseudonyms in the audit log. No role can name it, since a colon starts an attribute.
const AuditScope = ":audit"

// scopeOwners says who has each pseudonym scope. A scope is plain text, so an
// attribute's value can spell one that belongs to somebody else.
type scopeOwners map[string]scopeOwner

type scopeOwner struct {
	// attribute is set for a scope that is an attribute's value.
	attribute   string
	description string
}

// SharesPseudonyms reports whether these attributes would give a caller of the
// role the pseudonyms of another scope. Such a caller must be refused.
func (c *Config) SharesPseudonyms(role *Role, attributes map[string]Attribute) bool {
	_, shared := c.scopes.otherOwner(role, attributes)
	return shared
}

// scopeAttribute returns the name and value of the attribute that is a caller's scope, if one is.
func scopeAttribute(role *Role, attributes map[string]Attribute) (name, value string, ok bool) {
	name, ok = strings.CutPrefix(role.PseudonymScope, ":")
	return name, strings.Join(attributes[name].Values, ""), ok && len(attributes[name].Values) == 1
}

// otherOwner reports whether the caller's attribute spells a scope that someone else has, and who.
func (s scopeOwners) otherOwner(role *Role, attributes map[string]Attribute) (scopeOwner, bool) {
	name, value, ok := scopeAttribute(role, attributes)
	if !ok {
		return scopeOwner{}, false
	}
	// The subjects of tokens are not known in advance, so one entry stands for all.
	if roleName, _, isSubject := strings.Cut(value, "/"+SubjectPrefix); isSubject {
		if owner, taken := s[roleName+"/"+SubjectPrefix]; taken && owner.attribute == "" {
			return owner, true
		}
	}
	owner, taken := s[value]
	return owner, taken && owner.attribute != name
}

func (l *loader) checkScopes() {
	c := &l.config
	c.scopes = l.fixedScopes()
	for _, key := range c.Keys {
		role := l.roles[key.Role]
		if role == nil {
			continue
		}
		name, value, ok := scopeAttribute(&role.Role, key.Attributes)
		if owner, shared := c.scopes.otherOwner(&role.Role, key.Attributes); shared {
			l.Fail(yamldoc.Position(key.At), "the key %q would share pseudonyms with %s: "+
				"its attribute %q, the pseudonym_scope of role %q, spells the same scope; change the value or a pseudonym_scope",
				key.Name, owner.description, name, role.Name)
		} else if ok {
			c.scopes[value] = scopeOwner{name, fmt.Sprintf("the key %q, whose scope is :%s", key.Name, name)}
		}
	}
}

// fixedScopes returns the scopes that no attribute decides.
func (l *loader) fixedScopes() scopeOwners {
	c := &l.config
	owners, perKey := scopeOwners{AuditScope: {description: "the audit log"}}, map[string]bool{}
	for _, role := range c.Roles {
		owner := scopeOwner{description: fmt.Sprintf("role %q", role.Name)}
		switch {
		case strings.HasPrefix(role.PseudonymScope, ":"):
		case role.PseudonymScope != "":
			owners[role.PseudonymScope] = owner
		case l.roles[role.Name].filtersUseAttributes:
			perKey[role.Name] = true
		default:
			owners[role.Name] = owner
		}
	}
	for _, key := range c.Keys {
		if perKey[key.Role] {
			owners[key.Role+"/"+key.Name] = scopeOwner{description: fmt.Sprintf("the key %q", key.Name)}
		}
	}
	if c.OIDC != nil {
		for _, entry := range c.OIDC.Roles {
			if perKey[entry.Role] {
				owners[entry.Role+"/"+SubjectPrefix] = scopeOwner{description: fmt.Sprintf("a token of role %q", entry.Role)}
			}
		}
	}
	return owners
}
