package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maskRule is how one Mask is applied.
type maskRule struct {
	// apply writes a column under the mask. p holds the mask's settings, if it has any.
	apply func(b *binding, p Protection, raw field) output
	// distortion picks the notice for a query that computes with the mask's values.
	distortion masknotice.Distortion
	// needsText refuses the mask on a column of another type.
	needsText bool
	// label is how check names the mask after a column, if at all.
	label string
}

// maskRules has a row for each mask that shows anything. Without one, a column is hidden.
var maskRules = map[Mask]maskRule{
	Clear:     {apply: (*binding).clear},
	Pseudonym: {apply: (*binding).pseudonym, distortion: masknotice.Pseudonyms},
	Redacted:  {apply: (*binding).redacted, distortion: masknotice.Redacted, needsText: true, label: "free text"},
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

// Words describes the mask to a caller. It is empty for a raw column.
func (p Protection) Words() string {
	if p.IsRaw() {
		return ""
	}
	return p.String()
}

// checkType reports a column whose type cannot have the protection, which was set at that place.
func (p Protection) checkType(at config.Position, dataset, column string, t schema.Type) config.Problems {
	if (maskRules[p.Mask].needsText || p.IsConditional()) && t.Kind != schema.Text {
		return problem(at, "dataset %s: pii_when and free_text need a text column, and %s is %s", dataset, column, t.Name)
	}
	return nil
}

// protect writes a column under p. pseudonymWhen is p's condition, if it has one.
func (b *binding) protect(p Protection, raw field, pseudonymWhen *predicate) output {
	rule := maskRules[p.Mask]
	o := rule.apply(b, p, raw)
	o.distortion = rule.distortion
	if p.IsConditional() {
		o = b.pseudonymInSomeRows(o, raw, pseudonymWhen)
	}
	// This keeps callers' predicates off the stored column, so it is not left to a rule.
	o.masked = !p.IsRaw()
	return o
}

func (*binding) clear(_ Protection, raw field) output {
	return output{sql: fixed(raw.sql), t: raw.Type}
}

func (b *binding) pseudonym(_ Protection, raw field) output {
	d, text := b.dialect, b.dialect.AsText(raw.sql, raw.Type)
	return output{
		sql: func(params *Parameters) string { return d.Pseudonym(text, params.pseudonymKey()) },
		t:   b.textType, zoned: raw.Type.Zoned, collated: isCollated(raw.Column),
	}
}

func (b *binding) redacted(_ Protection, raw field) output {
	return output{sql: fixed(b.dialect.KeepCollation(raw.redacted, raw.sql, raw.Type)), asText: fixed(raw.redacted), t: b.textLike(raw)}
}

// pseudonymInSomeRows writes CASE WHEN NOT (condition) THEN otherwise ELSE pseudonym END.
// The NOT makes a condition that is NULL give the pseudonym.
func (b *binding) pseudonymInSomeRows(otherwise output, raw field, condition *predicate) output {
	d, textType, pseudonym := b.dialect, b.textType, b.pseudonym(Protection{}, raw).sql
	otherText := otherwise.asText
	if otherText == nil {
		otherText = func(params *Parameters) string { return d.AsText(otherwise.sql(params), otherwise.t) }
	}
	return output{
		sql: func(params *Parameters) string {
			choice := "CASE WHEN NOT (" + condition.sql(params) + ") THEN " + otherText(params) + " ELSE " + pseudonym(params) + " END"
			// Where types are dynamic, only the cast makes a CASE compare as a text column does.
			return d.KeepCollation(d.AsText(choice, textType), raw.sql, raw.Type)
		},
		t:          b.textLike(raw),
		distortion: max(otherwise.distortion, masknotice.SomePseudonyms),
		zoned:      condition.zoned || otherwise.zoned || raw.Type.Zoned,
	}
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
func (v *View) HasMasks() bool {
	return slices.ContainsFunc(v.outputs, func(o output) bool { return o.masked })
}

// Masks tells what the role sees of each column, in the order of Schema.
func (v *View) Masks() []masknotice.Column {
	columns := make([]masknotice.Column, len(v.outputs))
	for i, o := range v.outputs {
		columns[i] = masknotice.Column{Dataset: v.Name, Name: o.name, Distortion: o.distortion, Collated: o.collated}
		if p := v.Protection(o.name); p.Mask.isShown() {
			columns[i].Words, columns[i].Lookup = p.Words(), p.Lookup
		}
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
