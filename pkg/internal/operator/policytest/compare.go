package policytest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// maxDiffRows bounds each side of a diff.
const maxDiffRows = 20

// numberForm keeps out the fractions, bases and vast exponents that big.Rat reads.
var numberForm = regexp.MustCompile(`^[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

// matches reads what the case wants as the kind of value that the reply has.
func matches(want, got value) bool {
	text, isText := want.(string)
	switch got := got.(type) {
	case []value:
		items, ok := want.([]value)
		return ok && slices.EqualFunc(items, got, matches)
	case map[string]value:
		fields, ok := want.(map[string]value)
		return ok && maps.EqualFunc(fields, got, matches)
	case json.Number:
		return sameNumber(text, got)
	case bool:
		return strings.EqualFold(text, fmt.Sprint(got))
	case string:
		return isText && text == got
	default:
		return want == nil
	}
}

func sameNumber(text string, number json.Number) bool {
	if !numberForm.MatchString(text) {
		return false
	}
	a, okA := new(big.Rat).SetString(text)
	b, okB := new(big.Rat).SetString(number.String())
	return okA && okB && a.Cmp(b) == 0
}

// contains looks for text inside strings, whatever the case, and as a whole number.
// Keys and booleans count only in a row, where they are data.
func contains(v value, text string, inRow bool) bool {
	switch v := v.(type) {
	case []value:
		return slices.ContainsFunc(v, func(item value) bool { return contains(item, text, inRow) })
	case map[string]value:
		for key, item := range v {
			if inRow && contains(key, text, false) || contains(item, text, inRow) {
				return true
			}
		}
		return false
	case string:
		return strings.Contains(fold(v), fold(text))
	case bool:
		return inRow && matches(text, v)
	default:
		return matches(text, v)
	}
}

// fold removes differences of case, and the curly quotes, dashes and invisible characters that a
// word processor puts in. A pasted value would otherwise never be found, and its case would pass.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("‘’ʼ", r):
			return '\''
		case strings.ContainsRune("“”„", r):
			return '"'
		case unicode.Is(unicode.Dash, r):
			return '-'
		case yamldoc.IsInvisible(r) && !unicode.IsSpace(r):
			return -1
		}
		return r
	}, norm.NFKC.String(cases.Fold().String(text)))
}

// diff lists the rows that are missing, and those that were not expected.
func diff(want, got []value, ordered bool) []string {
	var missing []value
	extra := slices.Clone(got)
	for _, row := range want {
		if at := slices.IndexFunc(extra, func(other value) bool { return matches(row, other) }); at >= 0 {
			extra = slices.Delete(extra, at, at+1)
		} else {
			missing = append(missing, row)
		}
	}
	if len(missing)+len(extra) > 0 {
		return slices.Concat([]string{"the rows differ (- missing, + not expected):"}, listRows("- ", missing), listRows("+ ", extra))
	}
	for i := range want {
		if ordered && !matches(want[i], got[i]) {
			return []string{fmt.Sprintf("the order differs, first at row %d:", i+1), "- " + show(want[i]), "+ " + show(got[i])}
		}
	}
	return nil
}

func listRows(sign string, rows []value) (lines []string) {
	for i, row := range rows {
		if i == maxDiffRows {
			return append(lines, fmt.Sprintf("%sand %d more", sign, len(rows)-i))
		}
		lines = append(lines, sign+show(row))
	}
	return lines
}

var bareForm = regexp.MustCompile(`^(-?[0-9]+(\.[0-9]+)?|true|false)$`)

// show writes a value as a case would, so that both sides of a diff look alike.
func show(v value) string {
	switch v := v.(type) {
	case []value:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = show(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]value:
		var fields []string
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fields = append(fields, show(key)+": "+show(v[key]))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case string:
		if bareForm.MatchString(v) {
			return v
		}
	}
	text, _ := result.Marshal(v) // a scalar always encodes
	return string(text)
}
