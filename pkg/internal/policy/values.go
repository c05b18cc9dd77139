package policy

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// SaltVariable holds the secret behind pseudonyms.
const SaltVariable = "WAREHOUSE_MCP_PII_SALT"

// Values returns a caller's value for each parameter. They travel beside the
// SQL, so neither the pseudonym key nor an attribute is ever part of its text.
func (p *Policy) Values(params *Parameters, caller *auth.Caller) ([]schema.Value, error) {
	for _, use := range params.required {
		if !hasAttribute(caller, use.name, use.list, params.length(use)) {
			return nil, lacksAttribute()
		}
	}
	values := make([]schema.Value, len(params.list))
	for i, param := range params.list {
		var err error
		switch {
		case param.isPseudonymKey:
			values[i], err = p.pseudonymKey(caller)
		case param.packed != nil:
			values[i], err = param.pack(params.dialect, caller)
		default:
			values[i], err = parseAttribute(params.dialect, param.texts(caller)[param.index], param.t)
		}
		if err != nil {
			return nil, lacksAttribute()
		}
	}
	return values, nil
}

// parseAttribute refuses a value that its placeholder would round, since that is cast to the column's type: 2.5 would match tenant 3.
func parseAttribute(d dialect.Dialect, text string, t schema.Type) (schema.Value, error) {
	value, err := schema.Parse(text, t)
	switch {
	case err != nil || value.Type.Kind == t.Kind || d.Placeholder(1, value.Type) == d.Placeholder(1, t):
		return value, err
	case t.Kind == schema.Date:
		return schema.Value{}, errors.New("expected a date with no time of day")
	case t.Kind == schema.Integer && strings.ContainsAny(value.Text, ".e"):
		return schema.Value{}, errors.New("expected a whole number")
	}
	return value, nil
}

func (param parameter) texts(caller *auth.Caller) []string {
	if param.literals != nil {
		return *param.literals
	}
	return caller.Attributes[param.name].Values
}

func (param parameter) pack(d dialect.Dialect, caller *auth.Caller) (schema.Value, error) {
	texts := slices.Clone(param.texts(caller))
	for i, text := range texts {
		value, err := parseAttribute(d, text, param.t)
		if err != nil {
			return schema.Value{}, err
		}
		texts[i] = value.Text
	}
	packed, err := param.packed.Pack(texts)
	return schema.Value{Type: plainText, Text: packed}, err
}

// ValueBytes estimates the size of what Values would give a caller, without making it.
func (p *Parameters) ValueBytes(caller *auth.Caller) (size int) {
	const bytesPerParameter, bytesPerItem = 128, 8
	for _, param := range p.list {
		size += bytesPerParameter
		if param.index == 0 {
			for _, text := range param.texts(caller) {
				size += len(text) + bytesPerItem
			}
		}
	}
	return size
}

func hasAttribute(caller *auth.Caller, name string, list bool, length int) bool {
	attribute, found := caller.Attributes[name]
	return found && attribute.List == list && len(attribute.Values) == length
}

func lacksAttribute() error {
	return fault.New(fault.NotAllowed, "this credential lacks an attribute that its role needs; ask the gateway's operator")
}

func (p *Policy) pseudonymKey(caller *auth.Caller) (schema.Value, error) {
	scope, err := p.pseudonymScope(caller)
	if err != nil {
		return schema.Value{}, err
	}
	return schema.Value{Type: plainText, Text: scopeKey(p.salt, scope)}, nil
}

// scopeKey is the secret from which a scope's pseudonyms are made.
func scopeKey(salt, scope string) string {
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write([]byte(scope))
	return hex.EncodeToString(mac.Sum(nil))
}

// pseudonymScope says who shares pseudonyms with the caller. Users store
// pseudonyms, so none of these texts may ever change.
func (p *Policy) pseudonymScope(caller *auth.Caller) (string, error) {
	role := caller.Role
	switch name, isAttribute := strings.CutPrefix(role.PseudonymScope, ":"); {
	case isAttribute && !hasAttribute(caller, name, false, 1):
		return "", lacksAttribute()
	case isAttribute:
		return caller.Attributes[name].Values[0], nil
	case role.PseudonymScope != "":
		return role.PseudonymScope, nil
	case p.Access(role).rowsDifferByKey:
		return role.Name + "/" + caller.Name, nil
	}
	return role.Name, nil
}
