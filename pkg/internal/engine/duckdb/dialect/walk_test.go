package dialect

import (
	"database/sql"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// everySyntax holds what the engine's parser turns into calls, operators and casts.
var everySyntax = []string{
	`SELECT -1 + +2 * 3 / 4 // 5 % 6 ** 2 ^ 1, @(-1), 3!, ~1 & 2 | 3 << 1 >> 1, 'a' || 'b' ^@ 'a', 1 == 1, 1 != 2`,
	`SELECT [1] && [1], [1] <@ [1], [1] @> [1], [1.0] <-> [2.0], [1.0] <=> [2.0], '{}'::JSON -> 'a' ->> 'b'`,
	`SELECT 'a' LIKE 'a', 'a' NOT ILIKE 'b', 'a' LIKE 'a' ESCAPE '!', 'a' NOT ILIKE 'a' ESCAPE '!', 'a' GLOB '*', ` +
		`'a' SIMILAR TO 'a', 'a' ~ 'a', 'a' !~ 'a', 'a' ~* 'A', 'a' !~~ 'b'`,
	`SELECT 'a' ~ ANY(['a']), 1 IN [1], 1 = ANY([1]), 1 > ALL(SELECT 0), 1 IS DISTINCT FROM 2, true IS NOT FALSE, 1 ISNULL, ` +
		`1 NOT BETWEEN 2 AND 3`,
	`SELECT extract(year FROM now()), substring('a' FROM 1 FOR 1), trim(LEADING 'a' FROM 'a'), position('a' IN 'a'), ` +
		`overlay('a' PLACING 'b' FROM 1)`,
	`SELECT coalesce(1), ifnull(1, 2), nullif(1, 2), if(true, 1, 2), try(1), date('2020-01-01'), now() AT TIME ZONE 'UTC', ` +
		`'a' COLLATE nocase, current_date, current_timestamp, localtime`,
	`SELECT INTERVAL 1 YEAR, INTERVAL 1 QUARTER, INTERVAL (1) WEEK, INTERVAL '1' SECOND, INTERVAL 1 MILLENNIUM, ` +
		`INTERVAL 1 MICROSECOND, INTERVAL '1 day', DATE '2020-01-01'`,
	`SELECT 1::DOUBLE PRECISION, 1::NUMERIC(4, 1), 1::FLOAT(8), NULL::TIMESTAMP(3), NULL::TIMESTAMP WITH TIME ZONE, ` +
		`NULL::TIME WITH TIME ZONE, NULL::CHARACTER VARYING(3), NULL::INT[3], NULL::MAP(TEXT, INT[]), NULL::UNION(a INT), ` +
		`NULL::ROW(a BIT), 'a'::ENUM('a'), x'00', N'a', b'1'`,
	`SELECT [x + 1 FOR x IN [1] IF x > 0], [x FOR x, i IN [1] IF i > 0], [1][1:2], {'a': 1}.a, MAP {1: 2}[1], (1, 2)::TEXT, ` +
		`ARRAY[1], ARRAY(SELECT 1 ORDER BY 1), ['a'].list_transform(lambda s: s.upper()), [1].list_aggregate('sum')`,
	`SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n), mode() WITHIN GROUP (ORDER BY n), list(n ORDER BY n), ` +
		`sum(n) FILTER (n > 0), grouping(n), first(n) OVER () FROM range(2) r(n) GROUP BY ROLLUP (n)`,
	`SELECT key.upper(), u.v.abs(), unnest([1]) FROM json_each('{"a": 1}'), LATERAL unnest([1]) WITH ORDINALITY u(v), generate_series(1, 2)`,
	`WITH u AS (SELECT 'Ann' AS user) SELECT user, user.lower() FROM u`,
}

// everyPosition hides a table and a call in each place that takes an expression.
var everyPosition = []string{
	`SELECT DISTINCT ON (?) 1`, `SELECT 1 WHERE ?`, `SELECT 1 GROUP BY CUBE (?)`, `SELECT 1 HAVING ?`, `SELECT 1 QUALIFY ?`,
	`SELECT 1 ORDER BY ?`, `SELECT 1 LIMIT ?`, `SELECT 1 OFFSET ?`, `SELECT 1 LIMIT ? %`, `(SELECT 1 ORDER BY 1) UNION SELECT 2 ORDER BY ?`,
	`SELECT sum(1) FILTER (?)`, `SELECT list(1 ORDER BY ?)`, `SELECT lag(1, 2, ?) OVER ()`, `SELECT sum(1 ORDER BY ?) OVER ()`,
	`SELECT sum(1) OVER (PARTITION BY ?)`, `SELECT sum(1) OVER (ROWS BETWEEN 1 PRECEDING AND ? FOLLOWING)`,
	`SELECT sum(1) OVER (w ORDER BY 1) WINDOW w AS (PARTITION BY ?)`, `SELECT mode() WITHIN GROUP (ORDER BY ?)`,
	`SELECT * REPLACE (? AS a)`, `SELECT COLUMNS(?)`, `SELECT COLUMNS(* REPLACE (? AS a))`, `SELECT * LIKE ?`,
	`SELECT count(* REPLACE (? AS a), 1)`,
	`SELECT [1][1:2:?]`, `SELECT f(a := ?)`, `SELECT [x FOR x IN l IF ?]`, `SELECT 1 LIKE 2 ESCAPE ?`, `SELECT INTERVAL (?) DAY`,
	`SELECT ARRAY(SELECT 1 ORDER BY ?)`, `SELECT (1).f(1 ORDER BY ?)`, `SELECT CASE ? WHEN 1 THEN 2 END`, `SELECT lambda x: ?`,
	`VALUES (1), (?)`, `FROM range(?)`, `FROM a JOIN b ON ?`, `FROM a JOIN b NEAREST 1 BY DISTANCE ?`, `FROM a AT (VERSION => ?)`,
	`FROM a PIVOT (sum(?) FOR x IN (1))`, `FROM a PIVOT (sum(1) FOR x IN (?))`, `FROM a PIVOT (sum(1) FOR (?) IN (1))`,
	`PIVOT a ON x IN (SELECT ?)`, `UNPIVOT a ON ?`, `FROM (DESCRIBE SELECT ?)`,
	`WITH RECURSIVE r USING KEY (a, max(?)) AS (SELECT 1 UNION SELECT 2) FROM r`, `WITH unused AS (SELECT ?) SELECT 1`,
}

const planted = `(SELECT planted_call() FROM planted_table)`

func hasTable(facts *dialect.Facts, name string) bool {
	return slices.ContainsFunc(facts.Tables, func(ref dialect.TableRef) bool { return ref.Path[len(ref.Path)-1] == name })
}

// compareWithEngine checks that facts hold each table and call in the engine's
// own tree. It reports whether the engine gave a tree.
func compareWithEngine(t *testing.T, db *sql.DB, query string, facts *dialect.Facts) bool {
	t.Helper()
	var text string
	var tree map[string]any
	if err := db.QueryRow(`SELECT json_serialize_sql(?::VARCHAR)::VARCHAR`, query).Scan(&text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		t.Fatal(err)
	}
	statements, parsed := tree["statements"].([]any)
	if parsed && len(statements) != facts.Statements {
		t.Errorf("%q: the engine sees %d statements", query, len(statements))
	}
	calls := slices.Concat(facts.Functions, facts.TableFunctions, facts.Operators)
	eachObject(tree, func(object map[string]any) {
		if name, ok := object["table_name"].(string); ok && object["type"] == "BASE_TABLE" && !hasTable(facts, sqltext.Fold(name)) {
			t.Errorf("%q: missed the table %q", query, name)
		}
		if name, ok := object["function_name"].(string); ok && !slices.Contains(calls, sqltext.Fold(name)) {
			t.Errorf("%q: missed the call %q in %q", query, name, calls)
		}
	})
	return parsed
}

func eachObject(value any, yield func(map[string]any)) {
	switch v := value.(type) {
	case map[string]any:
		yield(v)
		for _, child := range v {
			eachObject(child, yield)
		}
	case []any:
		for _, child := range v {
			eachObject(child, yield)
		}
	}
}

func TestEveryPositionIsWalked(t *testing.T) {
	db := openEngine(t)
	for _, pattern := range everyPosition {
		query := strings.Replace(pattern, "?", planted, 1)
		facts := mustParse(t, query).Facts()
		if !hasTable(facts, "planted_table") || !slices.Contains(facts.Functions, "planted_call") {
			t.Errorf("%s: got %+v", pattern, facts)
		}
		compareWithEngine(t, db, query, facts)
	}
}

// Where the parser drops a clause, the engine must drop it too.
func TestOverriddenClausesAgreeWithTheEngine(t *testing.T) {
	db := openEngine(t)
	for _, pattern := range []string{
		`(SELECT 1 ORDER BY ?) ORDER BY 1`, `(SELECT 1 LIMIT ?) LIMIT 1`, `(SELECT 1 LIMIT ?) OFFSET 1`, `SELECT 1 WINDOW w AS (ORDER BY ?)`,
		`WITH RECURSIVE r AS (SELECT 1 UNION SELECT 2 LIMIT ? %) FROM r`, `SELECT count(* REPLACE (? AS a))`,
		`SELECT if(1, 2, 3 ORDER BY ?)`, `SELECT ifnull(1, 2) FILTER (?)`, `SELECT date(1) FILTER (?)`, `SELECT NULL::DECIMAL(?)`,
		`SELECT NULL::INT[?]`, `SELECT NULL::GEOMETRY(?)`, `SELECT NULL::TIMESTAMP(?)`, `SELECT 1 COLLATE ?`, `SELECT NULL::mine(?)`,
		`SELECT list(1 ORDER BY ?) WITHIN GROUP (ORDER BY 1)`, `SELECT rank() WITHIN GROUP (ORDER BY ?) OVER ()`,
		`SELECT ARRAY(SELECT 1 UNION SELECT 2 ORDER BY ?)`, `SELECT sum(1) OVER (w ORDER BY 1) WINDOW w AS (ORDER BY ?)`,
	} {
		query := strings.Replace(pattern, "?", planted, 1)
		if parsed, err := duck.Parse(query, nil); err == nil {
			compareWithEngine(t, db, query, parsed.Facts())
		}
	}
}

func TestOrdinarySyntaxIsAccepted(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every kind of syntax")
	}
	db := openEngine(t)
	for _, query := range everySyntax {
		mustAsk(t, db, assemble(t, query, nil).SQL)
		compareWithEngine(t, db, query, mustParse(t, query).Facts())
	}
}

func TestBenchmarkQueriesAreAcceptedAndKeepTheirNames(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every TPC-H and TPC-DS query")
	}
	for suite, load := range map[string]string{"tpch": "CALL dbgen(sf = 0)", "tpcds": "CALL dsdgen(sf = 0)"} {
		db := openEngine(t, load)
		queries := mustAsk(t, db, "SELECT query FROM "+suite+"_queries()")
		if len(queries) < 22 {
			t.Fatalf("%s has %d queries", suite, len(queries))
		}
		for _, query := range queries {
			if !compareWithEngine(t, db, query, mustParse(t, query).Facts()) {
				t.Errorf("%s: the engine gave no tree", query)
			}
			want, err := ask(db, query)
			if err != nil {
				t.Fatal(err)
			}
			got := run(t, db, assemble(t, query, func(name string) string { return "FROM memory.main." + name + " OFFSET 0" }))
			if !slices.Equal(got.names, want.names) {
				t.Errorf("%s: got %q, want %q", query, got.names, want.names)
			}
		}
	}
}

// Text that the parser takes for a string or a comment must not be SQL to the engine.
func TestTheEngineSplitsTextAsTheParserDoes(t *testing.T) {
	pieces := []string{
		"'", "'", "''", `"`, "`", `\`, "E'", "e", "x'", "N'", "U&", "$$", "$a$", "$", "$é$", "--", "/*", "*/", "/", "*", "-", "+", "#",
		"\n", "\r", "\f", "\v", " ", " ", ",", ";", "1", "1e", ".", "_", "::", "a", "\u00a0", "\u2028", "\u0085", "\u200b", "\u200e", "\ufeff",
		"\x01",
	}
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() (text string) {
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	rounds, atLeast := 30000, 500
	if testing.Short() {
		rounds, atLeast = 300, 3
	}
	db, compared := openEngine(t), 0
	for range rounds {
		query := "SELECT " + []string{"", "1", "a", "'a'"}[random.IntN(4)] + noise() + ", " + planted + " " + noise()
		parsed, err := duck.Parse(query, nil)
		if err != nil || parsed.Facts().Statements > 1 || parsed.Facts().Parameters > 0 || hasTable(parsed.Facts(), "planted_table") {
			continue
		}
		assembled := parsed.Assemble(dialect.Rewritten{Limit: 1})
		if compareWithEngine(t, db, assembled.SQL, parsed.Facts()) {
			compared++
		}
	}
	if compared < atLeast {
		t.Errorf("only %d texts were compared", compared)
	}
}
