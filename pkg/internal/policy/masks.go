package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maskedOutput writes a column as a role without clearance sees it. personal is its pii_when, if it has one.
func (b *binding) maskedOutput(declared *config.Column, raw field, personal *predicate) (output, schema.Type) {
	d := b.dialect
	text := d.AsText(raw.sql, raw.Type)
	pseudonym := func(binder *Binder) string { return d.Pseudonym(text, binder.pseudonymKey()) }
	o := output{name: declared.Name}
	if declared.PII {
		o.sql, o.mask, o.zoned, o.collated = pseudonym, masked.Pseudonyms, raw.Type.Zoned, isCollated(raw.Column)
		return o, b.text
	}
	readable, t := text, b.text
	t.Collation = raw.Type.Collation
	if o.mask = masked.SomePseudonyms; declared.FreeText {
		readable, o.mask = raw.redacted, masked.Redacted
	}
	if personal == nil {
		o.sql = fixed(d.KeepCollation(readable, raw.sql, raw.Type))
		return o, t
	}
	o.zoned = personal.zoned || raw.Type.Zoned
	o.sql = func(binder *Binder) string {
		// NOT, so that a condition that is NULL hides the value.
		choice := "CASE WHEN NOT (" + personal.sqlOr(binder, "1 = 1") + ") THEN " + readable + " ELSE " + pseudonym(binder) + " END"
		// In SQLite only the cast makes it compare as a text column does.
		return d.KeepCollation(d.AsText(choice, b.text), raw.sql, raw.Type)
	}
	return o, t
}

// isCollated reports whether a column may take different spellings for one value.
func isCollated(c schema.Column) bool {
	return c.Collation != "" && !c.Deterministic || c.Type.Collation != "" || strings.HasSuffix(c.Type.Name, "citext")
}

// HasMasks reports whether the role sees any of the view's columns masked.
func (v *View) HasMasks() bool {
	return slices.ContainsFunc(v.outputs, func(o output) bool { return o.mask != masked.None })
}

// Masks tells what the role sees of each column, in the order of Schema.
func (v *View) Masks() []masked.Column {
	columns := make([]masked.Column, len(v.outputs))
	for i, o := range v.outputs {
		columns[i] = masked.Column{Dataset: v.Name, Name: o.name, Mask: o.mask, Collated: o.collated}
	}
	return columns
}

// MaskUses starts the record of what one call does with the masked columns of views.
func MaskUses(syntax sqltext.Syntax, views map[string]*View) *masked.Uses {
	return &masked.Uses{Syntax: syntax, Datasets: func(name string) []masked.Column {
		if view := views[name]; view != nil {
			return view.Masks()
		}
		return nil
	}}
}
