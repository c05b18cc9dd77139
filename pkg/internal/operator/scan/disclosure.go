package scan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/internal/operator/personal"
	"warehouse-mcp/pkg/internal/operator/sample"
)

const (
	minSecretBytes = 3
	// distinctBytes is the length from which one find is taken for no accident.
	distinctBytes = 8
	// minShortFinds is how many shorter values it takes.
	minShortFinds = 3
	// controls is how many other rows' secrets each row is tried with, and
	// overChance how many times more often it must hold its own.
	controls, overChance = 4, 3
)

// phrase is text as lower-case words with a space around each, so that
// "User:Ann_Lee/Drafts" contains "Ann Lee" and "Hannah" does not contain "Ann".
type phrase string

func phraseOf(text string) phrase {
	var spaced strings.Builder
	for _, r := range strings.ToLower(personal.Unaccent(text)) {
		switch {
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ") // these scripts put no space between words
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return phrase(" " + strings.Join(strings.Fields(spaced.String()), " ") + " ")
}

func phrasesOf(values []string) []phrase {
	phrases := make([]phrase, len(values))
	for i, value := range values {
		phrases[i] = phraseOf(value)
	}
	return phrases
}

func (p phrase) size() int { return len(p) - 2 }

// secret is a hidden value, and for an e-mail address also the part before the @.
type secret [2]phrase

func secretsOf(values []string) []secret {
	secrets := make([]secret, len(values))
	for i, value := range values {
		secrets[i][0] = phraseOf(value)
		if local, _, isAddress := strings.Cut(value, "@"); isAddress {
			secrets[i][1] = phraseOf(local)
		}
	}
	return secrets
}

// in returns the form of the secret that text holds, if any.
func (s secret) in(text phrase) phrase {
	for _, form := range s {
		if form.size() >= minSecretBytes && strings.Contains(string(text), string(form)) {
			return form
		}
	}
	return ""
}

// disclosedRows returns the rows whose text holds their own secret. It returns nil
// if chance explains them, which it measures with the secrets of other rows.
func disclosedRows(secrets []secret, texts []phrase) []int {
	var rows []int
	found, distinctive := map[phrase]bool{}, false
	for row, text := range texts {
		if form := secrets[row].in(text); form != "" {
			rows, found[form] = append(rows, row), true
			distinctive = distinctive || form.size() >= distinctBytes && strings.ContainsFunc(string(form), unicode.IsLetter)
		}
	}
	if !distinctive && len(found) < minShortFinds && (len(rows) == 0 || 2*len(rows) < len(texts)) {
		return nil
	}
	byChance := 0
	for control := 1; control <= controls; control++ {
		accidents := map[phrase]bool{}
		for row, text := range texts {
			other := secrets[(row+control*len(texts)/(controls+1))%len(texts)]
			if form := other.in(text); form != "" && form != secrets[row].in(text) {
				accidents[form] = true
			}
		}
		byChance += len(accidents)
	}
	if len(found)*controls <= byChance*overChance {
		return nil
	}
	return rows
}

// separatingColumn finds a column of categories, a few of which hold nearly all the
// given rows and few others. It returns -1 if there is none.
func separatingColumn(columns []sample.Column, skip int, rows []int) int {
	const maxCategories, minRows, nearlyAll, few = 500, 20, 0.95, 0.25
	best, bestShare := -1, few
	for i, column := range columns {
		values := column.Values
		size, hits := map[string]int{}, map[string]int{}
		for _, value := range values {
			size[value]++
		}
		if i == skip || len(rows) < minRows || len(size) > min(maxCategories, len(values)/minRows) {
			continue
		}
		for _, row := range rows {
			hits[values[row]]++
		}
		densestFirst := func(a, b string) int { return cmp.Or(hits[b]*size[a]-hits[a]*size[b], cmp.Compare(a, b)) }
		covered, cost := 0, 0
		for _, category := range slices.SortedFunc(maps.Keys(hits), densestFirst) {
			if float64(covered) < nearlyAll*float64(len(rows)) {
				covered, cost = covered+hits[category], cost+size[category]
			}
		}
		if share := float64(cost) / float64(len(values)); share < bestShare {
			best, bestShare = i, share
		}
	}
	return best
}
