package rewrite_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

var token = regexp.MustCompile(`\s*(\w+|'[^']*'|"[^"]*"|\S)`)

// Edits of whole tokens leave far more texts that parse than a fuzzer's edits of bytes.
func TestSplicedQueries(t *testing.T) {
	rounds, atLeast := 3000, 100
	if testing.Short() {
		rounds, atLeast = 150, 5
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, d := range dialects {
		_, _, queries := cases(t, d)
		pick := func() []string { return token.FindAllString(queries[random.IntN(len(queries))], -1) }
		accepted := 0
		for range rounds {
			text, donor := pick(), pick()
			at, from := random.IntN(len(text)+1), random.IntN(len(donor))
			text = slices.Replace(text, at, min(at+random.IntN(4), len(text)), donor[from:min(from+random.IntN(7), len(donor))]...)
			if _, err := dialecttest.Rewrite(t, d, strings.Join(text, "")); err == nil {
				accepted++
			}
		}
		if accepted < atLeast {
			t.Errorf("%s accepted only %d texts", d.Name(), accepted)
		}
	}
}
