// Package personal owns the judgement of whether a column holds personal data,
// by its name in the context of its table and by a sample of its values. A
// reason never quotes a value.
package personal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Rule is the key of the configuration that protects a column.
type Rule string

// The rules.
const (
	Readable Rule = ""
	FreeText Rule = "free_text"
	PII      Rule = "pii"
)

// Verdict is the rule that a column needs, and why.
type Verdict struct {
	Rule   Rule
	Reason string
	// Precaution is set where nothing personal was seen or named, but may be there.
	Precaution bool
}

// Column is a column with what is known of it.
type Column struct {
	schema.Column
	Comment string
	// Values is a sample, without NULLs. Nested values are JSON.
	Values []string
	// Vouched is set where the operator says that it is not personal. Then only
	// values that can hardly be mistaken count.
	Vouched bool
}

const (
	// maxLabelWords is the longest comment that is read as another name.
	maxLabelWords = 5
	// proseWords is the length from which a value reads as a sentence.
	proseWords = 8
	// someShare is enough values for a precaution.
	someShare = 0.1
	// overruleShare is what it takes to find people where a name says things.
	overruleShare = 0.7
)

// Judge gives the strongest rule that a column's name or values call for.
func (t Table) Judge(c Column) Verdict {
	c.Values = trimmed(c.Values)
	name := t.read(c.Name, c.Type.Kind)
	seen := strongest(c, name)
	if seen.Rule == PII || c.Vouched {
		return seen
	}
	if named := t.byName(c, name); named.Rule != Readable {
		return named
	}
	switch {
	case (name.doubt || name.reachable) && len(c.Values) == 0, name.doubt && share(c.Values, couldBeName) > someShare,
		name.reachable && share(c.Values, func(value string) bool { return findFullName(value) == whole }) > someShare:
		return Verdict{PII, "a name, and nothing shows that it is not a person's", true}
	case (!name.ofThing || name.reachable) && !name.prose && writtenLikeNames(c.Values):
		return Verdict{PII, "the sampled values are written like people's names", true}
	case c.Type.Kind == schema.Bytes && !name.code:
		return Verdict{PII, "binary data, which could hold anything", true}
	case seen.Rule != Readable || c.Type.Kind != schema.Text:
		return seen
	case name.prose:
		return Verdict{FreeText, "its name suggests text that people write", true}
	case !name.ofThing && share(c.Values, isProse) >= someShare:
		return Verdict{FreeText, "the sampled values read like sentences", true}
	}
	return Verdict{}
}

// JudgeValues is Judge for a column whose name alone is no cause.
func (t Table) JudgeValues(c Column) Verdict {
	c.Values = trimmed(c.Values)
	return strongest(c, t.read(c.Name, c.Type.Kind))
}

// NamesThing reports whether a column is, by its name, a thing such as a city.
func (t Table) NamesThing(c schema.Column) bool { return t.read(c.Name, c.Type.Kind).ofThing }

func (t Table) byName(c Column, name reading) Verdict {
	if name.holds != birth && len(c.Values) > 0 && share(c.Values, isImpersonal) == 1 {
		return Verdict{}
	}
	if name.holds == personsName && share(c.Values, isSurrogate) == 1 {
		return Verdict{}
	}
	if name.holds != "" {
		return Verdict{Rule: PII, Reason: "its name suggests " + string(name.holds)}
	}
	if len(strings.Fields(c.Comment)) <= maxLabelWords && !name.ofThing && !name.code {
		if holds := t.read(c.Comment, c.Type.Kind).holds; holds != "" && (holds != personsName || slices.ContainsFunc(words(c.Comment), nameWord.has)) {
			return Verdict{Rule: PII, Reason: "its description suggests " + string(holds)}
		}
	}
	if slices.ContainsFunc(c.Type.Fields, isPersonalField) {
		return Verdict{Rule: PII, Reason: "it has a field with a personal name"}
	}
	return Verdict{}
}

// strongest looks for each shape, and prefers one that needs a pseudonym.
func strongest(c Column, name reading) Verdict {
	counts := map[string]int{}
	for _, value := range c.Values {
		counts[value]++
	}
	var verdict Verdict
	for _, s := range shapes {
		if s.likeCode && (name.code || c.Vouched) || s.likeName && c.Vouched {
			continue
		}
		var found [whole + 1]int
		for value, count := range counts {
			found[s.find(value)] += count
		}
		hits, needed := found[within]+found[whole], s.minShare
		if s.likeName && name.ofThing {
			needed = overruleShare
		}
		if hits <= found[lookalike] || float64(hits) < needed*float64(len(c.Values)) {
			continue
		}
		reason := fmt.Sprintf("%s in %s sampled values", s.what, Share(hits, len(c.Values)))
		if !s.redacted || c.Type.Kind != schema.Text || 2*found[whole] > len(c.Values) {
			return Verdict{Rule: PII, Reason: reason}
		}
		if verdict.Rule == Readable {
			verdict = Verdict{Rule: FreeText, Reason: reason}
		}
	}
	return verdict
}

// Share writes "3 of 200 (1.5%)".
func Share(part, all int) string {
	percent := fmt.Sprintf("%.1f%%", 100*float64(part)/float64(all))
	if percent == "0.0%" {
		percent = "under 0.1%"
	}
	return fmt.Sprintf("%d of %d (%s)", part, all, strings.Replace(percent, ".0%", "%", 1))
}

func trimmed(values []string) []string {
	kept := make([]string, 0, len(values))
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			kept = append(kept, value)
		}
	}
	return kept
}

func share(values []string, fits func(string) bool) float64 {
	hits := 0
	for _, value := range values {
		if fits(value) {
			hits++
		}
	}
	return float64(hits) / float64(max(len(values), 1))
}

// isImpersonal holds for a flag or a time, such as last_login has where every
// column is text.
var isImpersonal = regexp.MustCompile(`^(?i:[01ynft]|yes|no|true|false|\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:.+Z-]+)?)$`).MatchString

// isSurrogate holds for a key, such as an "owner" column may hold.
var isSurrogate = regexp.MustCompile(`^(?i:\d{1,6}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$`).MatchString

func isProse(value string) bool { return strings.Count(value, " ") >= proseWords-1 }

// couldBeName holds for a user name, and for a few words without digits.
func couldBeName(value string) bool {
	return !strings.Contains(value, " ") || !isProse(value) && !strings.ContainsFunc(value, isDigit)
}

var twoOrThreeCapitals = regexp.MustCompile(`^\p{Lu}[\p{Ll}'’-]+(?:,? (?:\p{Ll}{2,3} )?\p{Lu}[\pL.'’-]*){1,2}$`)

// writtenLikeNames needs no list of names, and so serves any language that has
// capitals. A few values that repeat are more likely categories.
func writtenLikeNames(values []string) bool {
	const minDistinct, nearlyAll = 5, 0.8
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return len(distinct) >= minDistinct && share(distinct, twoOrThreeCapitals.MatchString) >= nearlyAll
}

// personalFields remembers verdicts, since every row repeats its keys.
var personalFields sync.Map

func isPersonalField(name string) bool {
	verdict, found := personalFields.Load(name)
	if !found {
		verdict = Table{}.read(name, schema.Text).holds != ""
		personalFields.Store(name, verdict)
	}
	return verdict == true
}
