package personal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// byValues runs each detector, and prefers a finding that needs a pseudonym to one that redaction covers.
func byValues(c Column, name nameMeaning) Verdict {
	counts := map[string]int{}
	for _, value := range c.Values {
		counts[value]++
	}
	var verdict Verdict
	for _, d := range detectors {
		if d.resemblesCode && (name.namesCode || c.DeclaredNotPersonal) || d.resemblesThing && c.DeclaredNotPersonal {
			continue
		}
		var found [whole + 1]int
		for value, count := range counts {
			found[d.find(value)] += count
		}
		hits, needed := found[within]+found[whole], d.minShare
		if d.resemblesThing && name.namesThing {
			needed = overruleShare
		}
		if hits <= found[lookalike] || float64(hits) < needed*float64(len(c.Values)) {
			continue
		}
		reason := fmt.Sprintf("%s in %s sampled values", d.what, Share(hits, len(c.Values)))
		if !d.redactable || c.Type.Kind != schema.Text || 2*found[whole] > len(c.Values) {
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

func fraction(values []string, fits func(string) bool) float64 {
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

var capitalizedWords = regexp.MustCompile(`^\p{Lu}[\p{Ll}'’-]+(?:,? (?:\p{Ll}{2,3} )?\p{Lu}[\pL.'’-]*){1,2}$`)

// writtenLikeNames needs no list of names, and so serves any language that has
// capitals. A few values that repeat are more likely categories.
func writtenLikeNames(values []string) bool {
	const minDistinct, nearlyAll = 5, 0.8
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	return len(distinct) >= minDistinct && fraction(distinct, capitalizedWords.MatchString) >= nearlyAll
}
