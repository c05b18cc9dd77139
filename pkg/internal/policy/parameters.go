package policy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Binder gathers the values of one query, so that neither the pseudonym key nor
// an attribute is ever part of its text.
type Binder struct {
	policy  *Policy
	dialect dialect.Dialect
	// caller is nil in a check at start, whose SQL is described and never run.
	caller *auth.Caller

	values []schema.Value
	key    string
	lists  map[listKey]string
	err    error
}

// listKey lets references to one dataset share their placeholders.
type listKey struct {
	attribute, typeName string
	kind                schema.Kind
}

// attributeUse is an attribute as a condition compares it.
type attributeUse struct {
	name string
	list bool
	t    schema.Type
}

// NewBinder starts a query of caller's on a connection.
func (p *Policy) NewBinder(connection string, caller *auth.Caller) *Binder {
	return &Binder{policy: p, dialect: p.guards[connection].Dialect, caller: caller}
}

// Bind returns the placeholder for a value.
func (b *Binder) Bind(value schema.Value) string {
	b.values = append(b.values, value)
	return b.dialect.Placeholder(len(b.values), value.Type)
}

// Values returns what was bound. After an error the SQL must not run.
func (b *Binder) Values() ([]schema.Value, error) { return b.values, b.err }

func (b *Binder) pseudonymKey() string {
	key := schema.Value{Type: schema.Type{Kind: schema.Text}}
	if b.caller == nil {
		return b.dialect.Literal(key)
	}
	if b.key == "" {
		mac := hmac.New(sha256.New, []byte(b.policy.salt))
		mac.Write([]byte(b.scope()))
		key.Text = hex.EncodeToString(mac.Sum(nil))
		b.key = b.Bind(key)
	}
	return b.key
}

// scope says who shares pseudonyms with the caller.
func (b *Binder) scope() string {
	role := b.caller.Role
	switch name, isAttribute := strings.CutPrefix(role.PseudonymScope, ":"); {
	case isAttribute:
		values := b.attributeValues(attributeUse{name: name})
		return strings.Join(values, "")
	case role.PseudonymScope != "":
		return role.PseudonymScope
	case b.policy.Access(role).perKey:
		return role.Name + "/" + b.caller.Name
	default:
		return role.Name
	}
}

// attribute returns the placeholders of an attribute's values, with commas
// between them. A check at start gets standIn, which has the same type.
func (b *Binder) attribute(use attributeUse, standIn string) string {
	if b.caller == nil {
		return standIn
	}
	key := listKey{use.name, use.t.Name, use.t.Kind}
	if placeholders, bound := b.lists[key]; bound {
		return placeholders
	}
	var placeholders []string
	for _, text := range b.attributeValues(use) {
		value, err := schema.Parse(text, use.t)
		if err != nil {
			b.refuse()
		}
		placeholders = append(placeholders, b.Bind(value))
	}
	if b.lists == nil {
		b.lists = map[listKey]string{}
	}
	b.lists[key] = strings.Join(placeholders, ", ")
	return b.lists[key]
}

func (b *Binder) attributeValues(use attributeUse) []string {
	attribute, found := b.caller.Attributes[use.name]
	if !found || attribute.List != use.list || !use.list && len(attribute.Values) != 1 {
		b.refuse()
	}
	return attribute.Values
}

func (b *Binder) isEmpty(use attributeUse) bool {
	return use.list && b.caller != nil && len(b.attributeValues(use)) == 0
}

func (b *Binder) refuse() {
	b.err = fault.New(fault.NotAllowed, "this credential lacks an attribute that its role needs; ask the gateway's operator")
}

// checkAttributes tries each key's attributes on the types they are compared with.
func (b *binding) checkAttributes(catalog *Catalog) {
	uses := map[string]map[listKey]attributeUse{}
	for role, views := range catalog.views {
		uses[role] = map[listKey]attributeUse{}
		for _, view := range views {
			for _, use := range view.attributes {
				uses[role][listKey{attribute: use.name, kind: use.t.Kind}] = use
			}
		}
	}
	for _, key := range b.config.Keys {
		for _, use := range uses[key.Role] {
			b.checkAttribute(key, use)
		}
	}
}

func (b *binding) checkAttribute(key config.Key, use attributeUse) {
	for _, text := range key.Attributes[use.name].Values {
		if _, err := schema.Parse(text, use.t); err != nil {
			b.found.add(key.At, "key %s: attribute %s does not fit the column that role %s compares it with: %v", key.Name, use.name, key.Role, err)
		}
	}
}
