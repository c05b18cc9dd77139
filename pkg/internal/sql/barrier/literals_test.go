package barrier_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	duckdb "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
	postgres "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	sqlite "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestOnlyALiteralThatIsComparedIsJustAValue(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 'é' FROM t WHERE a = 1 AND (2 < b OR NOT c IN (3, 4)) AND d BETWEEN 5 AND 6 AND lower(e) LIKE '7' LIMIT 9":    "1 2 3 4 5 6 7",
		"WITH c AS (SELECT 9 FROM t WHERE a = 1) SELECT 9 FROM c JOIN (SELECT 9 FROM t WHERE a = 2) d ON a = 3":               "1 2 3",
		"SELECT (SELECT 9 FROM t WHERE a = 1) x FROM t WHERE EXISTS (SELECT 9 WHERE a = 2) UNION SELECT 9 WHERE b = 3":        "1 2 3",
		"SELECT a = 9, (SELECT 9 FROM t WHERE a = 9) FROM t WHERE b = 1 GROUP BY a = 9 HAVING a = 9 ORDER BY 1":               "1",
		"SELECT 9 FROM t WHERE 9 = 9 AND a = 9 + 9 AND 9 IN (a, b) AND a IN (9, b) AND abs(a - 9) = 1 AND coalesce(a = 9, b)": "1",
	} {
		for _, d := range []dialect.Dialect{postgres.Dialect{}, duckdb.Dialect{}, sqlite.Dialect{}} {
			statement, err := d.Parse(sql, func(string) []schema.Column { return nil })
			if err != nil {
				t.Fatal(err)
			}
			found := barrier.ComparedLiterals(statement)
			for offset, value := range found {
				if !strings.HasPrefix(strings.TrimPrefix(sql[offset:], "'"), value) {
					t.Errorf("%s: %s is not at %d in %s", d.Name(), value, offset, sql)
				}
			}
			if got := strings.Join(slices.Sorted(maps.Values(found)), " "); got != want {
				t.Errorf("%s: %s gives %s", d.Name(), sql, got)
			}
		}
	}
}
