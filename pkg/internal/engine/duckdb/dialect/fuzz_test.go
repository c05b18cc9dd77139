package dialect

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

// FuzzAgainstTheEngine holds each accepted query, once rewritten, against the
// engine's own parse of it. Nothing is bound or run.
func FuzzAgainstTheEngine(f *testing.F) {
	if testing.Short() {
		f.Skip("has the engine parse every seed")
	}
	for _, query := range slices.Concat(everySyntax, faithfulQueries) {
		f.Add(query)
	}
	for _, pattern := range everyPosition {
		f.Add(strings.NewReplacer("?", "(SELECT abs(id) FROM wikis)", "FROM a", "FROM edits").Replace(pattern))
	}
	db := openEngine(f)
	f.Fuzz(func(t *testing.T, text string) {
		assembled, err := dialecttest.Rewrite(t, duck, text)
		if err != nil {
			return
		}
		if parsed, err := duck.Parse(assembled.SQL, nil); err == nil {
			compareWithEngine(t, db, assembled.SQL, parsed.Facts())
		}
	})
}
