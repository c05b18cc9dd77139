// Package masknotice owns the notice that tells a caller that their query used a masked
// column as if it held the real values. On pseudonyms, for example,
//
//	SELECT max(salary) FROM staff           -- gives a wrong answer, and a notice
//	SELECT count(DISTINCT name) FROM staff  -- is exact, and gives none
//
// The notice is advice, and protects nothing: the role's views do that.
//
// It reads only the caller's text and the role's columns, so a notice depends on
// nothing hidden. It follows names through aliases, CTEs and subqueries by the
// clauses that all dialects share. Where it loses track, it gives the notice.
//
// The same trace tells which result columns may keep their e-mail addresses: see sources.go.
package masknotice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Distortion is how a policy.Mask changes what a query computes. Several masks may share one.
type Distortion uint8

// In order of how much they distort equality. Code relies on this order.
const (
	None Distortion = iota
	Pseudonyms
	// SomePseudonyms replaces the values only in the rows that meet a condition.
	SomePseudonyms
	Redacted
	// Partial keeps a part of a text, Rounded the start of a range of numbers or days, and Blanked nothing.
	Partial
	Rounded
	Blanked
)

// Column is a column of a role's dataset.
type Column struct {
	Dataset, Name string
	Distortion    Distortion
	// Collated is set where different spellings may be equal, as 'Ann' and 'ANN'. Their pseudonyms are not.
	Collated bool
	// Words describes the mask.
	Words string
	// Lookup is set where a metric filter can find a raw value.
	Lookup bool
	// MakesNulls is set for a mask that may give NULL for a value.
	MakesNulls bool
	// Sources is only for TraceSources.
	Sources Sources
}

// keepsEquality reports whether two masked values are equal just when the real ones are.
func (c *Column) keepsEquality() bool {
	return c.Distortion == None || c.Distortion == Pseudonyms && !c.Collated
}

func (c *Column) hasPseudonyms() bool {
	return c != nil && (c.Distortion == Pseudonyms || c.Distortion == SomePseudonyms)
}

func (c *Column) isAllPseudonyms() bool { return c != nil && c.Distortion == Pseudonyms }

var pseudonym = regexp.MustCompile(`^pii_[0-9a-f]{16}$`)

// IsPseudonym reports whether text has the form of a pseudonym.
func IsPseudonym(text string) bool { return pseudonym.MatchString(text) }

// Uses gathers what one call does with masked columns.
type Uses struct {
	Syntax sqltext.Syntax
	// Datasets gives a dataset's columns in order, or nil if the role has no such dataset.
	Datasets func(name string) []Column
	// Facts is optional. It tells where the text names a dataset by its table.
	Facts *dialect.Facts

	computed, matched, nullTested []Column
	// missesPseudonyms is set when a pseudonym is tested for equality with anything else.
	missesPseudonyms bool
}

// NoteComputed notes that a column is compared, sorted or computed with. It may be nil.
func (u *Uses) NoteComputed(c *Column) {
	if c != nil && c.Distortion != None && !slices.Contains(u.computed, *c) {
		u.computed = append(u.computed, *c)
	}
}

// NoteMatched notes that a column is grouped, joined or counted by. It may be nil.
func (u *Uses) NoteMatched(c *Column) {
	if c != nil && !c.keepsEquality() && !slices.Contains(u.matched, *c) {
		u.matched = append(u.matched, *c)
	}
}

// NoteNullTest notes that a column is tested for NULL, as count(column) also does. It may be nil.
func (u *Uses) NoteNullTest(c *Column) {
	if c != nil && c.MakesNulls && !slices.Contains(u.nullTested, *c) {
		u.nullTested = append(u.nullTested, *c)
	}
}

// ComparedLookups names the columns that were compared under their mask, and whose real values a lookup could find.
func (u *Uses) ComparedLookups() string {
	return list(slices.DeleteFunc(slices.Clone(u.computed), func(c Column) bool { return !c.Lookup }), Column.fullName)
}

// Notice describes the uses so far. It is empty if the masks change no number and no order.
func (u *Uses) Notice() string {
	var sentences []string
	if len(u.computed) > 0 {
		sentences = append(sentences, "The query compared, sorted or computed with masked values, not the real ones: "+describe(u.computed)+".")
	}
	if slices.ContainsFunc(u.computed, func(c Column) bool { return c.hasPseudonyms() }) {
		sentences = append(sentences, "A pseudonym can be counted, grouped and joined, but tells nothing of a value's size, order or text.")
	}
	if u.missesPseudonyms {
		sentences = append(sentences, "It never equals a value that is not a pseudonym.")
	}
	matched := slices.DeleteFunc(slices.Clone(u.matched), func(c Column) bool { return slices.Contains(u.computed, c) })
	if len(matched) > 0 {
		sentences = append(sentences, "The query grouped, joined or counted by masked values, which can merge or split the real ones: "+
			describe(matched)+".")
	}
	if len(u.nullTested) > 0 {
		sentences = append(sentences, "The query counted or tested for NULL masked values, which can be NULL where the real ones are not: "+
			describe(u.nullTested)+".")
	}
	return strings.Join(sentences, " ")
}

// maxNamed keeps a notice short.
const maxNamed = 5

var distortionWords = map[Distortion]string{
	Pseudonyms: "pseudonyms in", SomePseudonyms: "pseudonyms in some rows of", Redacted: "redacted text in",
}

func (c Column) fullName() string { return c.Dataset + "." + c.Name }

func describe(columns []Column) string {
	return list(columns, func(c Column) string {
		if words, known := distortionWords[c.Distortion]; known {
			return words + " " + c.fullName()
		}
		return c.fullName() + " (" + c.Words + ")"
	})
}

func list(columns []Column, phrase func(Column) string) string {
	var phrases []string
	for _, c := range columns[:min(len(columns), maxNamed)] {
		phrases = append(phrases, phrase(c))
	}
	if more := len(columns) - maxNamed; more > 0 {
		phrases = append(phrases, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(phrases, ", ")
}
