package oauth

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
)

// claims is a token's payload, with numbers as they were spelled.
type claims map[string]any

func parseClaims(payload []byte) (c claims, err error) {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	err = decoder.Decode(&c)
	return c, err
}

// text returns a claim that is text, and otherwise "".
func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// firstOf returns the first of the names that the token has a claim for, or "".
func (c claims) firstOf(names ...string) string {
	for _, name := range names {
		if c[name] != nil {
			return name
		}
	}
	return ""
}

func (c claims) withoutNulls() claims {
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	return c
}

// isWithheld reports that the issuer has a value for the claim, and sent only a pointer to it.
func (c claims) isWithheld(name string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return c[name] == nil && (elsewhere[name] != nil || name == "groups" && c["hasgroups"] != nil)
}

// find tries the name literally, since some names are URLs, and then as a path
// such as realm_access.roles.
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

// values returns a claim that is one value or a list.
func (c claims) values(name string) (values []string) {
	claim := c.find(name)
	// Only scopes are separated by spaces. A group's name may hold one.
	if text, ok := claim.(string); ok && slices.Contains(scopeClaims, name) {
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
