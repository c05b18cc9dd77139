// Package suggest owns the "did you mean" of error messages: the name that a
// mistyped one probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// longestName bounds the work that one mistyped name can cause.
const longestName = 128

// Nearest returns the candidate closest to name, ignoring case. It allows
// one edit, and one more for every three characters of name.
func Nearest(name string, candidates []string) (string, bool) {
	if len(name) > longestName {
		return "", false
	}
	typed := []rune(strings.ToLower(name))
	best, bestDistance := "", len(typed)/3+2
	for _, candidate := range candidates {
		known := []rune(strings.ToLower(candidate))
		if gap := len(known) - len(typed); max(gap, -gap) >= bestDistance {
			continue
		}
		if d := distance(typed, known); d < bestDistance && d < len(known) {
			best, bestDistance = candidate, d
		}
	}
	return best, best != ""
}

// Hint returns `; did you mean "x"?` to end a message with, or nothing.
func Hint(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// distance is the Levenshtein distance: the fewest insertions, deletions and substitutions that turn a into b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
