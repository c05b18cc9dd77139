package oauth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// maxSubjectBytes is OpenID Connect's own limit.
const maxSubjectBytes = 255

// claims is a token's payload, with numbers as they were spelled.
type claims map[string]any

func (v *Verifier) caller(payload []byte) (*auth.Caller, error) {
	var c claims
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	err := decoder.Decode(&c)
	subject, _ := c["sub"].(string)
	if err != nil || subject == "" || len(subject) > maxSubjectBytes || strings.ContainsFunc(subject, unicode.IsControl) {
		return nil, fmt.Errorf("%w: its sub must be a line of 1 to %d bytes", ErrInvalid, maxSubjectBytes)
	}
	settings := v.Config.OIDC
	held := c.roleValues(settings.RoleClaim)
	first := slices.IndexFunc(settings.Roles, func(entry config.OIDCRole) bool { return slices.Contains(held, entry.Value) })
	if first < 0 {
		return nil, &ForbiddenError{subject, fmt.Sprintf("the token's %s claim gives it no role here; ask the gateway's operator", settings.RoleClaim)}
	}
	entry := settings.Roles[first]
	attributes := map[string]config.Attribute{}
	for _, wanted := range entry.Attributes {
		attribute, ok := c.attribute(wanted)
		if !ok {
			form := map[bool]string{false: "one value", true: "a list of values"}[wanted.List]
			return nil, &ForbiddenError{subject, fmt.Sprintf("the token's role needs %s in the claim %s; ask the gateway's operator", form, wanted.Claim)}
		}
		attributes[wanted.Name] = attribute
	}
	role := v.Config.Role(entry.Role)
	return &auth.Caller{Name: config.SubjectPrefix + subject, Issuer: settings.Issuer, Role: role, Attributes: attributes, Limits: role.Limits}, nil
}

// find takes a name as it stands, since some are URLs, and else as a path such
// as realm_access.roles.
func (c claims) find(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	head, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[head].(map[string]any); ok {
		return claims(inner).find(rest)
	}
	return nil
}

func (c claims) roleValues(name string) (values []string) {
	claim := c.find(name)
	// Only scopes are parted by spaces. A group's name may hold one.
	if text, ok := claim.(string); ok && (name == "scope" || name == "scp") {
		return strings.Split(text, " ")
	}
	for _, item := range itemsOf(claim) {
		if text, ok := textOf(item); ok {
			values = append(values, text)
		}
	}
	return values
}

func (c claims) attribute(wanted config.ClaimedAttribute) (config.Attribute, bool) {
	claim := c.find(wanted.Claim)
	items := []any{claim}
	if wanted.List {
		items = itemsOf(claim)
	}
	attribute := config.Attribute{List: wanted.List}
	for _, item := range items {
		text, ok := textOf(item)
		if !ok {
			return attribute, false
		}
		attribute.Values = append(attribute.Values, text)
	}
	return attribute, true
}

// itemsOf allows for issuers that write a list of one as its item.
func itemsOf(claim any) []any {
	if items, ok := claim.([]any); ok {
		return items
	}
	return []any{claim}
}

// textOf refuses empty text, which issuers send for a field that was never filled in.
func textOf(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, value != "" && !strings.ContainsRune(value, 0)
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}
