package policy

import (
	"slices"

	"warehouse-mcp/pkg/config"
)

// This is the only file outside package config that reads pii, pii_when,
// free_text and pii_clearance. The linter holds every other one to Protection.

// Mask says what a role gets in place of a column's raw values. masks.go has the SQL of each.
type Mask uint8

const (
	// Hidden means that the column does not exist for the role.
	Hidden Mask = iota
	// Clear is the raw value.
	Clear
	// Pseudonym is a keyed hash, which is equal where the raw values are.
	Pseudonym
	// Redacted is text with its addresses and numbers taken out.
	Redacted
)

// Protection is what one role sees of one column. The zero value hides it.
type Protection struct {
	Mask Mask
	// PseudonymWhen, if set, is a condition. Rows that meet it get a pseudonym, and the others get Mask.
	PseudonymWhen config.Source
	// Stated is set when the operator wrote pii: true or pii: false.
	Stated bool
	// ByClearance is set when it is the role's clearance that makes the column clear.
	ByClearance bool
}

// DefaultProtection is a column's protection for a role that has no clearance and hides nothing.
func DefaultProtection(column *config.Column) Protection {
	p := Protection{Mask: Clear, PseudonymWhen: column.PIIWhen, Stated: column.PIIStated}
	switch {
	case column.PII:
		p.Mask = Pseudonym
	case column.FreeText:
		p.Mask = Redacted
	}
	return p
}

// RoleProtection applies a role's own rules to a column. A computed column may
// yet be hidden for what it reads, which Grant.Protection accounts for.
func RoleProtection(role *config.Role, dataset string, column *config.Column) Protection {
	switch {
	case slices.Contains(role.HiddenColumns[dataset], column.Name):
		return Protection{}
	case hasClearance(role):
		return Protection{Mask: Clear, Stated: column.PIIStated, ByClearance: true}
	}
	return DefaultProtection(column)
}

func hasClearance(role *config.Role) bool { return role.PIIClearance }

// IsRaw reports whether the role sees the raw value in every row.
func (p Protection) IsRaw() bool { return p.Mask == Clear && !p.IsConditional() }

// IsConditional reports whether the protection differs from row to row.
func (p Protection) IsConditional() bool { return p.PseudonymWhen.Text != "" }

// HasPseudonyms reports whether some or all values are pseudonyms.
func (p Protection) HasPseudonyms() bool { return p.Mask == Pseudonym || p.IsConditional() }

// joinsWith reports whether two columns are equal under their protections just
// where their raw values are. A pseudonym matches no raw value.
func (p Protection) joinsWith(other Protection) bool {
	return p.IsRaw() && other.IsRaw() || p.Mask == Pseudonym && other.Mask == Pseudonym
}

// covers reports whether a computed column under p may read a column that the role has
// under input. It reads the raw value, so lower(email) would otherwise undo the mask on email.
func (p Protection) covers(input, inputDefault Protection) bool {
	switch {
	case input.IsRaw():
		return true
	case input != inputDefault:
		// The role's own rule hides or masks it. What the column states was written for the default.
		return false
	case p.Stated || p.IsConditional():
		return true
	}
	return input.Mask == Redacted && !input.IsConditional() && p.Mask == Redacted
}

// uncoveredInput returns an input of a computed column that role would learn too much of, or nil.
func (d *dataset) uncoveredInput(role *config.Role, column *config.Column) *config.Column {
	computed := d.computed[column.Name]
	if computed == nil {
		return nil
	}
	own := RoleProtection(role, d.Name, column)
	for _, in := range computed.inputs {
		if !own.covers(RoleProtection(role, in.dataset, in.column), DefaultProtection(in.column)) {
			return in.column
		}
	}
	return nil
}

// protection is the last word on what role sees of a column.
func (d *dataset) protection(role *config.Role, column *config.Column) Protection {
	if column.ConditionsOnly || d.uncoveredInput(role, column) != nil {
		return Protection{}
	}
	return RoleProtection(role, d.Name, column)
}

// NeedsPseudonyms reports whether any column of cfg has pseudonyms by default.
func NeedsPseudonyms(cfg *config.Config) bool {
	return slices.ContainsFunc(cfg.Datasets, func(d config.Dataset) bool {
		return slices.ContainsFunc(d.Columns, func(c config.Column) bool { return DefaultProtection(&c).HasPseudonyms() })
	})
}
