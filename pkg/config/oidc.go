package config

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// SubjectPrefix sets a token's subject apart from the keys' names, none of which
// may start with it.
const SubjectPrefix = "oidc:"

// GoogleIssuer issues opaque access tokens, which googleTokenInfoURL explains.
const (
	GoogleIssuer       = "https://accounts.google.com"
	googleTokenInfoURL = "https://oauth2.googleapis.com/tokeninfo"
)

var scopeNames = nameRule{regexp.MustCompile(`^[!#-\[\]-~]+$`), "printable ASCII without spaces, quotes or backslashes"}

// OIDC says whose access tokens are accepted, and what their claims mean.
type OIDC struct {
	// At is the issuer's place.
	At               Position
	Issuer, Audience string
	// AuthorizationServer is where clients are told to sign in, if not at the issuer.
	AuthorizationServer string
	// TokenInfoURL is set where the access tokens are Google's.
	TokenInfoURL string
	// Scopes are those that clients are told to ask for, and that tokens must have.
	Scopes    []string
	RoleClaim string
	// SubjectClaim names a person in the audit log. Limits and pseudonyms go by sub.
	SubjectClaim string
	// Roles is in order of precedence.
	Roles []OIDCRole
}

// OIDCRole gives a role to a token whose role claim holds all of Values.
type OIDCRole struct {
	Values []string
	Role   string
	// Attributes holds all that the role needs, and no others.
	Attributes []ClaimedAttribute
	// Audited holds the other attributes that audit_attributes names. A token may lack them.
	Audited []ClaimedAttribute
}

// ClaimedAttribute is an attribute that comes from a token's claim.
type ClaimedAttribute struct {
	Name, Claim string
	List        bool
}

func (l *loader) oidc(n *yamldoc.Node) *OIDC {
	f := l.Fields(unlessNull(n), oidcShape)
	if f == nil {
		return nil
	}
	if l.config.Server.PublicURL == "" {
		l.Fail(n.At, "oidc needs server.public_url, the address for which clients ask a token")
	}
	oidc := &OIDC{
		Issuer:              l.issuerURL(f["issuer"], "issuer"),
		AuthorizationServer: l.issuerURL(f["authorization_server"], "authorization_server"),
		TokenInfoURL:        l.issuerURL(f["tokeninfo_url"], "tokeninfo_url"),
		Audience:            l.text(f["audience"], "audience"),
		RoleClaim:           cmp.Or(l.text(f["role_claim"], "role_claim"), "groups"),
		SubjectClaim:        cmp.Or(l.text(f["subject_claim"], "subject_claim"), "sub"),
	}
	if issuer := f["issuer"]; issuer != nil {
		oidc.At = Position(issuer.At)
	}
	if oidc.Issuer == GoogleIssuer {
		oidc.TokenInfoURL = cmp.Or(oidc.TokenInfoURL, googleTokenInfoURL)
	}
	for _, item := range l.Items(unlessNull(f["scopes"]), "scopes") {
		oidc.Scopes = append(oidc.Scopes, l.name(item, "a scope", scopeNames))
	}
	claims := map[string]string{}
	for _, pair := range l.Pairs(unlessNull(f["attributes"]), "attributes") {
		if !condition.IsAttributeName(pair.Key) {
			l.Fail(pair.At, badAttributeName)
		}
		claims[pair.Key] = l.text(pair.Value, "a claim's name")
	}
	oidc.Roles = l.oidcRoles(f["roles"], claims)
	return oidc
}

// oidcRoles refuses an entry that can never win, whose people would silently get an earlier entry's role.
func (l *loader) oidcRoles(n *yamldoc.Node, claims map[string]string) (entries []OIDCRole) {
	var places []Position
	for _, item := range l.nonEmptyItems(n, "oidc.roles") {
		f := l.Fields(item, oidcRoleShape)
		if f == nil {
			continue
		}
		entry := l.oidcRole(f, claims)
		if len(entry.Values) == 0 {
			continue
		}
		switch first := slices.IndexFunc(entries, entry.isShadowedBy); {
		case first < 0:
		case len(entry.Values) == 1:
			l.Fail(f["value"].At, "the value %q is already declared at %s", entry.Values[0], places[first])
		case len(entry.Values) == len(entries[first].Values):
			l.Fail(f["value"].At, "the values %q are already declared at %s", entry.Values, places[first])
		default:
			l.Fail(f["value"].At, "a token with %q would get role %q from the entry at %s, since the first match wins; move this entry above it",
				entry.Values, entries[first].Role, places[first])
		}
		entries, places = append(entries, entry), append(places, Position(f["value"].At))
	}
	return entries
}

// isShadowedBy reports whether earlier matches every token that r does.
// Only entries of one value can tell a group from its Keycloak path.
func (r OIDCRole) isShadowedBy(earlier OIDCRole) bool {
	if len(r.Values) == 1 {
		return slices.Equal(r.Values, earlier.Values)
	}
	return !slices.ContainsFunc(earlier.Values, func(value string) bool {
		group := strings.TrimPrefix(value, "/")
		return !slices.Contains(r.Values, group) && !slices.Contains(r.Values, "/"+group)
	})
}

// claimValues reads one value or a list. It returns none if any is wrong.
func (l *loader) claimValues(n *yamldoc.Node) (values []string) {
	items := []*yamldoc.Node{n}
	if n.Is(yamldoc.List) {
		items = l.nonEmptyItems(n, "value")
	}
	for _, item := range items {
		value := l.exact(item, "value")
		if value != "" && slices.Contains(values, value) {
			l.Fail(item.At, "value lists %q twice", value)
		}
		values = append(values, value)
	}
	if slices.Contains(values, "") {
		return nil
	}
	return values
}

// issuerURL keeps the spelling, which a token's iss must match exactly.
func (l *loader) issuerURL(n *yamldoc.Node, key string) string {
	text := l.text(n, key)
	if text == "" {
		return ""
	}
	if u := webURL(text); u == nil || u.Scheme != "https" && !isLoopback(u.Hostname()) {
		l.Fail(n.At, "%s must be an https URL with no login, query or fragment; http is for loopback only", key)
	}
	return text
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (l *loader) oidcRole(f yamldoc.Fields, claims map[string]string) OIDCRole {
	entry := OIDCRole{Values: l.claimValues(f["value"]), Role: l.text(f["role"], "role")}
	if entry.Role == "" {
		return entry
	}
	role, ok := lookup(l, l.roles, f["role"].At, "role", entry.Role)
	if !ok {
		return entry
	}
	for _, name := range slices.Sorted(maps.Keys(role.required)) {
		claim, mapped := claims[name]
		if !mapped {
			l.Fail(f["role"].At, "oidc.attributes names no claim for %q: role %q uses %s", name, role.Name, role.required[name].describe(name))
		}
		entry.Attributes = append(entry.Attributes, ClaimedAttribute{name, claim, role.required[name].list})
	}
	for _, name := range l.config.AuditAttributes {
		_, required := role.required[name]
		if claim, mapped := claims[name]; mapped && !required {
			entry.Audited = append(entry.Audited, ClaimedAttribute{Name: name, Claim: claim})
		}
	}
	return entry
}
