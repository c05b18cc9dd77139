package mysql

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
)

// errorCases give part of what a caller is told. A server that has nothing in a case, not even in both, answers its query.
var errorCases = []struct{ sql, both, mariadb, mysql string }{
	{sql: "SELECT id FROM items ORDER BY 5", both: "no column number 5"},
	{sql: "SELECT id FROM items GROUP BY id HAVING name > ''", both: "HAVING knows no column `name`"},
	{sql: "SELECT id FROM items a, items b", both: "column `id` is ambiguous"},
	{sql: "SELECT z.* FROM items", both: "no table or alias `z`"},
	{sql: "SELECT SUM (id) FROM items", both: "write SUM( with no space"},
	{sql: "SELECT nofn(1)", both: "this server has no function nofn"},
	{sql: "SELECT any_value(id) FROM items", mariadb: "no function any_value; use MIN()"},
	{sql: "SELECT NVL(1, 2)", mysql: "no function NVL; use COALESCE"},
	{sql: "SELECT concat()", both: "concat takes another number"},
	{sql: "SELECT name, count(*) FROM items GROUP BY id", both: "column `name` is neither grouped nor aggregated"},
	{sql: "SELECT name, count(*) FROM items", both: "neither grouped nor aggregated"},
	{sql: "SELECT id FROM items WHERE count(*) > 1", both: "use HAVING"},
	{sql: "SELECT 'a' COLLATE utf8mb4_bin = 'a' COLLATE utf8mb4_general_ci", both: "do not mix"},
	{sql: "SELECT 'a' COLLATE nope", both: "no collation `nope`"},
	{sql: "SELECT * FROM (SELECT 1)\nLIMIT 5", both: "needs an alias"},
	{sql: "SELECT * FROM (SELECT 1 a, 2 a) t", both: "two columns named `a`"},
	{sql: "SELECT 1 FROM items WHERE id IN (SELECT id FROM items LIMIT 1)", both: "wrap it"},
	{sql: "WITH {cte}a AS (SELECT 1) SELECT 1 FROM {cte}a, {cte}a", both: "are named `a`"},
	{sql: "WITH a (x, y) AS (SELECT 1) SELECT * FROM a", both: "column list"},
	{sql: "WITH " + numbered("w%d AS (SELECT 1)", 65) + " SELECT 1", mariadb: "64 queries in one WITH"},
	{sql: "SELECT 1 FROM " + numbered("items t%d", 62), both: "at most 61 tables"},
	{sql: "SELECT (SELECT id FROM items)", both: "more than one row"},
	{sql: "SELECT 1 UNION SELECT 1, 2", both: "different numbers of columns"},
	{sql: "WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT max(n) FROM r) SELECT * FROM r", both: "a recursive query must be"},
	{sql: "SELECT id FROM items WHERE row_number() OVER () > 1", both: "compute it in a subquery"},
	{sql: "SELECT rank() OVER w FROM items", both: "a named window"},
	{sql: "SELECT count(DISTINCT id) OVER () FROM items", both: "cannot take DISTINCT"},
	{sql: "SELECT sum(id) OVER (ORDER BY id, price RANGE 1 PRECEDING) FROM items", both: "frame is not valid"},
	{sql: "SELECT lag(id, 1, 0) OVER (ORDER BY id) FROM items", mariadb: "take no default"},
	{sql: "SELECT name->>'$.a' FROM items", mariadb: "use JSON_EXTRACT", mysql: "JSON_VALID"},
	{sql: "SELECT json_extract('{}', name) FROM items", mysql: "a JSON path is not valid"},
	{sql: "SELECT * FROM items, LATERAL (SELECT id AS n) t", mariadb: "no LATERAL"},
	{sql: "SELECT CAST(1 AS JSON)", mariadb: "cannot CAST to JSON"},
	{sql: "SELECT CAST(1 AS INTEGER)", mysql: "AS SIGNED"},
	{sql: "SELECT CAST(1 AS VARCHAR(5))", mysql: "AS CHAR"},
	{sql: "SELECT id FROM items FETCH FIRST 1 ROWS ONLY", mysql: "write LIMIT"},
	{sql: "SELECT median(id) OVER () FROM items", mysql: "ROW_NUMBER"},
	{sql: "SELECT 1 AS rank", mysql: `at "rank"; if that is a name`},
	{sql: "SELECT id FROM items GROUP BY id WITH ROLLUP ORDER BY id", mariadb: "put it in a subquery"},
	{sql: "SELECT name REGEXP '(' FROM items", both: "regular expression"},
	{sql: "SELECT 9223372036854775807 + length(concat(name, 'planted')) FROM items", both: "overflows"},
	{sql: "SELECT * FROM mysql.user", both: "lacks a privilege"},
	{sql: "SELECT ?", both: "stands for no value"},

	// The servers would answer these wrongly, with only a warning.
	{sql: "SELECT length(group_concat(repeat(name, 200000))) FROM items", both: "over 4 MiB"},
	{sql: "SELECT count(*) FROM items WHERE repeat(name, 100000000) IS NULL", both: "longer than the warehouse allows"},
	{sql: "WITH RECURSIVE r AS (SELECT 1 n UNION ALL SELECT n + 1 FROM r WHERE n < 5000) SELECT max(n) FROM r", both: "limit on iterations"},
	{sql: "SELECT concat(repeat('a', 50), 'b') REGEXP '^(a+)+$'", both: "too much time"},

	{sql: "SELECT repeat('x', 5000000)", both: "a row is larger than 4 MiB"},
	{sql: "SELECT repeat('x', 15000000), repeat('y', 15000000)", both: "a row is larger than 4 MiB"},
	{sql: "SELECT repeat('x', 4000000) FROM items"},
	{sql: "SELECT group_concat(repeat(name, 1000)) FROM items"},
}

func numbered(format string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func TestErrorsTeach(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		b := openBackend(t, d.reader+"&sql_mode=ONLY_FULL_GROUP_BY", 1)
		for _, c := range errorCases {
			want := cmp.Or(c.both, map[testenv.Flavor]string{testenv.MariaDB: c.mariadb, testenv.MySQL: c.mysql}[server.Flavor])
			query := backendtest.Query(strings.ReplaceAll(c.sql, "{cte}", mysqldialect.CTEPrefix))
			if want == "" {
				if _, err := b.Run(t.Context(), query); err != nil {
					t.Errorf("%.100s\nfailed: %#v", c.sql, err)
				}
				continue
			}
			failure := backendtest.Fail(t.Context(), t, b, query)
			if !strings.Contains(cmp.Or(failure.Detail, failure.Summary), want) {
				t.Errorf("%.100s\n got %#v\nwant %q", c.sql, failure, want)
			}
			shown := fmt.Sprint(failure.Summary, failure.Detail, failure.Quotes)
			if strings.Contains(shown, "planted") || strings.Contains(shown, "_gw") || strings.Contains(shown, d.name) {
				t.Errorf("%.100s\ntells too much: %s", c.sql, shown)
			}
		}
	})
}

func TestASortWithoutMemoryIsOutOfRoom(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE t (word mediumtext); INSERT INTO t VALUES (repeat('a', 200000)), (repeat('b', 200000))")
		b := openBackend(t, d.reader+"&sort_buffer_size=32768&max_sort_length=1000000", 1)
		if failure := backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT word FROM t ORDER BY word")); !failure.OutOfRoom {
			t.Errorf("got %#v", failure)
		}
	})
}
