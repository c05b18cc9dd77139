package dialect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// nestedQuery writes a query of one column, wiki, in which a and b are by turns
// tables and CTEs.
func nestedQuery(random *rand.Rand, depth int) string {
	name := func() string { return []string{"a", "b", `"A"`}[random.IntN(3)] }
	if depth == 0 {
		return "SELECT wiki FROM " + name()
	}
	sub := func() string { return nestedQuery(random, random.IntN(depth)) }
	const unpivot = "SELECT wiki FROM (UNPIVOT (%s) ON COLUMNS(*) INTO NAME wiki VALUE n)"
	switch random.IntN(8) {
	case 0:
		return fmt.Sprintf("WITH %s AS (SELECT wiki || '%d' AS wiki FROM (%s)) FROM (%s)", name(), depth, sub(), sub())
	case 1:
		return fmt.Sprintf("WITH a AS (%s), b AS (SELECT 'x' AS wiki) FROM (%s)", sub(), sub())
	case 2:
		return fmt.Sprintf("WITH b AS (%s), a AS (%s) (%s)", sub(), sub(), sub())
	case 3:
		return fmt.Sprintf("WITH RECURSIVE %s AS ((%s) UNION SELECT left(wiki, 1) FROM (%s)) FROM (%s)", name(), sub(), sub(), sub())
	case 4:
		return fmt.Sprintf("(%s) UNION (%s)", sub(), sub())
	case 5:
		return fmt.Sprintf(unpivot, "PIVOT (FROM ("+sub()+")) ON wiki IN ("+sub()+")")
	default:
		return fmt.Sprintf(unpivot, "PIVOT (FROM ("+sub()+")) ON wiki")
	}
}

func TestNoScopingReachesATableBehindTheViews(t *testing.T) {
	if testing.Short() {
		t.Skip("runs hundreds of generated queries")
	}
	db := governed(t)
	onlyVisible := openEngine(t, `CREATE TABLE a AS FROM (`+visibleEdits+`) t(id, wiki); CREATE TABLE b AS FROM a`)
	random, answered := rand.New(rand.NewPCG(3, 4)), 0
	for range 300 {
		query := nestedQuery(random, 4)
		if len(mustParse(t, query).Facts().Unsupported) > 0 {
			continue
		}
		want, wantErr := ask(onlyVisible, query)
		got, err := ask(db, assemble(t, query, editsView).SQL)
		if strings.Contains(fmt.Sprint(got, err), "secret") || err != nil && wantErr == nil {
			t.Fatalf("%s: got %q, %v", query, got, err)
		}
		if err == nil {
			answered++
		}
		// In finding a PIVOT's columns, the engine may also take a table for a CTE.
		if !strings.Contains(query, "PIVOT") && !slices.Equal(slices.Sorted(slices.Values(got.rows)), slices.Sorted(slices.Values(want.rows))) {
			t.Errorf("%s: got %q, want %q", query, got.rows, want.rows)
		}
	}
	if answered < 150 {
		t.Errorf("only %d queries were answered", answered)
	}
}
