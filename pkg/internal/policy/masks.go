package policy

import (
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maskRule is all that depends on the kind of a mask.
type maskRule struct {
	// apply writes a column under the mask.
	apply func(b *binding, raw field) output
	// needsText refuses the mask on a column of another type.
	needsText bool
	// label is how check names the mask after a column, if at all.
	label string
}

// maskRules has a row for each mask that shows anything. Without one, a column is hidden.
var maskRules = map[Mask]maskRule{
	Clear:     {apply: (*binding).clear},
	Pseudonym: {apply: (*binding).pseudonym},
	Redacted:  {apply: (*binding).redacted, needsText: true, label: "free text"},
}

func (m Mask) isShown() bool {
	_, known := maskRules[m]
	return known
}

// Label names the protection for the operator. It is empty for a plain pseudonym.
func (p Protection) Label() string {
	if p.IsConditional() {
		return "some rows"
	}
	return maskRules[p.Mask].label
}

// checkType says why a column of type t cannot have the protection.
func (p Protection) checkType(column string, t schema.Type) error {
	if (maskRules[p.Mask].needsText || p.IsConditional()) && t.Kind != schema.Text {
		return fmt.Errorf("pii_when and free_text need a text column, and %s is %s", column, t.Name)
	}
	return nil
}

// protect writes a column under p. pseudonymWhen is p's condition, if it has one.
func (b *binding) protect(p Protection, raw field, pseudonymWhen *predicate) output {
	if p.IsConditional() {
		return b.pseudonymInSomeRows(p.Mask, raw, pseudonymWhen)
	}
	return maskRules[p.Mask].apply(b, raw)
}

func (*binding) clear(raw field) output { return output{sql: fixed(raw.sql), t: raw.Type} }

func (b *binding) pseudonym(raw field) output {
	d, text := b.dialect, b.dialect.AsText(raw.sql, raw.Type)
	return output{
		sql: func(params *Parameters) string { return d.Pseudonym(text, params.pseudonymKey()) },
		t:   b.textType, mask: masknotice.Pseudonyms, zoned: raw.Type.Zoned, collated: isCollated(raw.Column),
	}
}

func (b *binding) redacted(raw field) output {
	return output{sql: fixed(b.dialect.KeepCollation(raw.redacted, raw.sql, raw.Type)), t: b.textLike(raw), mask: masknotice.Redacted}
}

// pseudonymInSomeRows writes CASE WHEN NOT (condition) THEN value ELSE pseudonym END.
// The NOT makes a condition that is NULL give the pseudonym.
func (b *binding) pseudonymInSomeRows(otherwise Mask, raw field, condition *predicate) output {
	d, textType, pseudonym := b.dialect, b.textType, b.pseudonym(raw).sql
	o := output{t: b.textLike(raw), mask: masknotice.SomePseudonyms, zoned: condition.zoned || raw.Type.Zoned}
	readable := d.AsText(raw.sql, raw.Type)
	if otherwise == Redacted {
		readable, o.mask = raw.redacted, masknotice.Redacted
	}
	o.sql = func(params *Parameters) string {
		choice := "CASE WHEN NOT (" + condition.sql(params) + ") THEN " + readable + " ELSE " + pseudonym(params) + " END"
		// Where types are dynamic, only the cast makes a CASE compare as a text column does.
		return d.KeepCollation(d.AsText(choice, textType), raw.sql, raw.Type)
	}
	return o
}

// textLike is the engine's text type, with the collation of raw.
func (b *binding) textLike(raw field) schema.Type {
	t := b.textType
	t.Collation = raw.Type.Collation
	return t
}

// isCollated reports whether a column may take different spellings for one value.
func isCollated(c schema.Column) bool {
	return c.Collation != "" && !c.Deterministic || c.Type.Collation != "" || strings.HasSuffix(c.Type.Name, "citext")
}

// HasMasks reports whether the role sees any of the view's columns masked.
func (v *View) HasMasks() bool { return slices.ContainsFunc(v.outputs, output.isMasked) }

// Masks tells what the role sees of each column, in the order of Schema.
func (v *View) Masks() []masknotice.Column {
	columns := make([]masknotice.Column, len(v.outputs))
	for i, o := range v.outputs {
		columns[i] = masknotice.Column{Dataset: v.Name, Name: o.name, Mask: o.mask, Collated: o.collated}
	}
	return columns
}

// MaskUses starts the record of what one call does with the masked columns of views.
func MaskUses(syntax sqltext.Syntax, views map[string]*View) *masknotice.Uses {
	return &masknotice.Uses{Syntax: syntax, Datasets: func(name string) []masknotice.Column {
		if view := views[name]; view != nil {
			return view.Masks()
		}
		return nil
	}}
}
