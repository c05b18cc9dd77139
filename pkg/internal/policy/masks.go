package policy

import (
	"slices"
	"strconv"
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
	// needs is nil where the mask suits any type.
	needs *typeNeed
	// words describes the mask. N stands for its number.
	words string
}

// typeNeed is what a mask asks of its column's type.
type typeNeed struct {
	name string
	fits func(schema.Kind) bool
	// masks lists those that take such a column.
	masks string
}

var (
	needsText   = &typeNeed{"text", func(k schema.Kind) bool { return k == schema.Text }, "redact, domain, {first: N}, {last: N}"}
	needsTime   = &typeNeed{"a date or timestamp", schema.Kind.IsCalendar, "year, month"}
	needsNumber = &typeNeed{"a number", schema.Kind.IsNumber, "{bucket: N}"}
)

// maskRules has a row for each mask that shows anything. Without one, a column is hidden.
var maskRules = map[Mask]maskRule{
	Clear:     {(*binding).clear, 0, nil, ""},
	Pseudonym: {(*binding).pseudonym, masknotice.Pseudonyms, nil, "a pseudonym"},
	Redacted:  {(*binding).redacted, masknotice.Redacted, needsText, "text with its addresses and numbers taken out"},
	Blank:     {(*binding).blank, masknotice.Blanked, nil, "always NULL"},
	First:     {(*binding).first, masknotice.Partial, needsText, "only the first N characters, followed by ***"},
	Last:      {(*binding).last, masknotice.Partial, needsText, "only the last N characters, after ***"},
	Domain:    {(*binding).domain, masknotice.Partial, needsText, "only the domain of the e-mail address, in lower case"},
	Year:      {periodStart("year"), masknotice.Rounded, needsTime, "rounded down to the first day of its year"},
	Month:     {periodStart("month"), masknotice.Rounded, needsTime, "rounded down to the first day of its month"},
	Bucket:    {(*binding).bucket, masknotice.Rounded, needsNumber, "rounded down to a multiple of N"},
}

func (m Mask) isShown() bool {
	_, known := maskRules[m]
	return known
}

// Label names the protection for the operator. It is empty for a raw column and a plain pseudonym.
func (p Protection) Label() string {
	switch {
	case p.IsConditional():
		return "some rows"
	case p.Mask == Redacted && !p.ByRole:
		return "free text"
	case p.mergesValues():
		return strings.Trim(p.String(), "{}")
	}
	return ""
}

// Words describes the mask to a caller. It is empty for a raw column.
func (p Protection) Words() string {
	words := maskRules[p.Mask].words
	switch {
	case p.IsConditional() && p.Mask == Clear:
		return "a pseudonym in some rows"
	case p.IsConditional():
		return "a pseudonym in some rows, otherwise " + words
	case p.Length == 1:
		return strings.Replace(words, "N characters", "character", 1)
	case p.Length > 0:
		return strings.Replace(words, "N", strconv.Itoa(p.Length), 1)
	case p.Size != "":
		return strings.Replace(words, "N", p.Size, 1)
	}
	return words
}

// checkType reports a column whose type cannot have the protection, which was set at that place.
func (p Protection) checkType(at config.Position, dataset, column string, t schema.Type) config.Problems {
	need := maskRules[p.Mask].needs
	if p.IsConditional() {
		need = needsText
	}
	switch {
	case need == nil || need.fits(t.Kind):
		return nil
	case !p.ByRole:
		return problem(at, "dataset %s: pii_when and free_text need a text column, and %s is %s", dataset, column, t.Name)
	}
	choices := "pseudonym or blank"
	for _, other := range []*typeNeed{needsText, needsTime, needsNumber} {
		if other.fits(t.Kind) {
			choices = other.masks + ", " + choices
		}
	}
	const wrongType = "dataset %s: the mask %s needs %s, and %s is %s; write %s, or give the column an sql that converts it"
	return problem(at, wrongType, dataset, p, need.name, column, t.Name, choices)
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
	return output{sql: fixed(b.keepCollation(raw.redacted, raw)), asText: fixed(raw.redacted), t: b.textLike(raw)}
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
			return b.keepCollation(d.AsText(choice, textType), raw)
		},
		t:          b.textLike(raw),
		distortion: max(otherwise.distortion, masknotice.SomePseudonyms),
		zoned:      condition.zoned || otherwise.zoned || raw.Type.Zoned,
	}
}

func (b *binding) keepCollation(masked string, raw field) string {
	if keep := b.dialect.Traits().KeepStoredCollation; keep != nil && raw.stored {
		return keep(masked, raw.sql, raw.Type)
	}
	return b.dialect.KeepCollation(masked, raw.sql, raw.Type)
}

// textLike is the engine's text type, with the collation and character set of raw.
func (b *binding) textLike(raw field) schema.Type {
	t := b.textType
	t.Collation, t.Encoding = raw.Type.Collation, raw.Type.Encoding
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
			columns[i].MakesNulls = p.Mask == Blank || p.Mask == Domain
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
