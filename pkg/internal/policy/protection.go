package policy

import (
	"fmt"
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
	// Blank is NULL.
	Blank
	// First and Last keep some characters at one end of a text.
	First
	Last
	// Domain is the domain of an e-mail address.
	Domain
	// Year and Month are the date on which that period starts.
	Year
	Month
	// Bucket is a number, rounded down.
	Bucket
)

var masksByKind = map[config.MaskKind]Mask{
	config.MaskClear: Clear, config.MaskPseudonym: Pseudonym, config.MaskRedact: Redacted, config.MaskBlank: Blank,
	config.MaskFirst: First, config.MaskLast: Last, config.MaskDomain: Domain, config.MaskYear: Year, config.MaskMonth: Month,
	config.MaskBucket: Bucket,
}

// Protection is what one role sees of one column. The zero value hides it.
type Protection struct {
	Mask Mask
	// Length and Size are described at config.Mask.
	Length int
	Size   string
	// PseudonymWhen, if set, is a condition. Rows that meet it get a pseudonym, and the others get Mask.
	PseudonymWhen config.Source
	// Stated is set when the operator wrote pii: true or pii: false.
	Stated bool
	// ByClearance is set when it is the role's clearance that makes the column clear.
	ByClearance bool
	// ByRole is set when Mask is one of the role's own masks.
	ByRole bool
	// Lookup is set when a metric filter may name the raw value.
	Lookup bool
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

// RoleProtection applies to a column the rules of the role that gives its dataset. A computed
// column may yet be hidden for what it reads, which Grant.Protection accounts for.
func RoleProtection(role *config.Role, dataset string, column *config.Column) Protection {
	return ownProtection(role.For(dataset), dataset, column)
}

// ownProtection is RoleProtection without the roles that role includes.
func ownProtection(role *config.Role, dataset string, column *config.Column) Protection {
	p := DefaultProtection(column)
	switch mask, masked := role.Masks[dataset][column.Name]; {
	case role.Hides(dataset, column):
		return Protection{}
	case masked:
		p = Protection{Mask: masksByKind[mask.Kind], Length: mask.Length, Size: mask.Size, Stated: p.Stated, ByRole: true}
	case hasClearance(role):
		p = Protection{Mask: Clear, Stated: p.Stated, ByClearance: true}
	}
	p.Lookup = slices.Contains(role.Lookups[dataset], column.Name)
	return p
}

// String spells the mask as a configuration does.
func (p Protection) String() string {
	for kind, mask := range masksByKind {
		switch {
		case mask != p.Mask:
		case p.Length > 0:
			return fmt.Sprintf("{%s: %d}", kind, p.Length)
		case p.Size != "":
			return fmt.Sprintf("{%s: %s}", kind, p.Size)
		default:
			return string(kind)
		}
	}
	return "hidden"
}

func hasClearance(role *config.Role) bool { return role.PIIClearance }

// IsRaw reports whether the role sees the raw value in every row.
func (p Protection) IsRaw() bool { return p.Mask == Clear && !p.IsConditional() }

// IsConditional reports whether the protection differs from row to row.
func (p Protection) IsConditional() bool { return p.PseudonymWhen.Text != "" }

// HasPseudonyms reports whether some or all values are pseudonyms.
func (p Protection) HasPseudonyms() bool { return p.Mask == Pseudonym || p.IsConditional() }

// mergesValues reports whether one of the role's own masks may show two values as one.
func (p Protection) mergesValues() bool { return p.ByRole && p.Mask != Clear && p.Mask != Pseudonym }

// joinsWith reports whether two columns are equal under their protections just
// where their raw values are. A pseudonym matches no raw value.
func (p Protection) joinsWith(other Protection) bool {
	return p.IsRaw() && other.IsRaw() || p.Mask == Pseudonym && other.Mask == Pseudonym
}

// covers reports whether a computed column under p may read a column that the role has
// under input. It reads the raw value, so lower(email) would otherwise undo the mask on email.
func (p Protection) covers(input Protection) bool {
	switch {
	case input.IsRaw():
		return true
	case input.Mask == Hidden:
		return false
	case input.ByRole || p.ByRole:
		// What the column states was written for its input's default, and a role's mask for what that role sees.
		return p.ByRole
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
	role = role.For(d.Name)
	own := ownProtection(role, d.Name, column)
	for _, in := range computed.inputs {
		// It may read the table of an included dataset, which the role's own clearance does not reach.
		given := RoleProtection(role, in.dataset, in.column)
		liftsMask := own.ByClearance && !given.IsRaw() && !DefaultProtection(column).IsRaw()
		if liftsMask || !own.covers(given) || !own.covers(ownProtection(role, in.dataset, in.column)) {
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

// NeedsPseudonyms reports whether any column of cfg has pseudonyms, by default or by a role's mask.
func NeedsPseudonyms(cfg *config.Config) bool {
	return len(maskedBy(cfg, config.MaskPseudonym)) > 0 || slices.ContainsFunc(cfg.Datasets, func(d config.Dataset) bool {
		return slices.ContainsFunc(d.Columns, func(c config.Column) bool { return DefaultProtection(&c).HasPseudonyms() })
	})
}

// maskedBy gives the columns that any role has under one kind of mask.
func maskedBy(cfg *config.Config, kind config.MaskKind) map[columnID]bool {
	columns := map[columnID]bool{}
	for i := range cfg.Roles {
		for dataset, masks := range cfg.Roles[i].Masks {
			for column, mask := range masks {
				if mask.Kind == kind {
					columns[columnID{dataset, column}] = true
				}
			}
		}
	}
	return columns
}
