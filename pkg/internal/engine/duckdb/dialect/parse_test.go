package dialect

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func TestRefusals(t *testing.T) {
	for query, want := range map[string]string{
		`SELECT stats(title) FROM edits`:                        "stats",
		`SELECT title.STATS() FROM edits`:                       "stats",
		`SELECT 'threads'.current_setting()`:                    "current_setting",
		`SELECT system.main.getvariable('_gw_1')`:               "getvariable",
		`SELECT private.lower('a')`:                             "private.lower",
		`SELECT db.private.sum(1) OVER ()`:                      "db.private.sum",
		`SELECT 1 OPERATOR(private.+) 2`:                        "private.+",
		`SELECT list_aggregate([1], 'Mine')`:                    "mine",
		`SELECT title.list_aggr('mine', 'sum') FROM edits`:      "mine",
		`SELECT aggregate([1], 'su' || 'm')`:                    "constant name",
		`SELECT user`:                                           "user",
		`SELECT current_catalog AS current_catalog`:             "current_catalog",
		`FROM range(len(current_schema))`:                       "current_schema",
		`PIVOT edits USING count(*) GROUP BY current_catalog`:   "current_catalog",
		`FROM query_table('edits')`:                             "query_table",
		`FROM histogram(edits, id)`:                             "histogram",
		`FROM private.range(1)`:                                 "private.range",
		`FROM range((SELECT count(*) FROM duckdb_tables()))`:    "duckdb_tables",
		`SELECT NULL::STRUCT(a mood[])`:                         "mood",
		`SELECT mood 'ok'`:                                      "mood",
		`SELECT NULL::private.int`:                              "private.int",
		`PIVOT edits ON wiki IN mood`:                           "name of a type",
		`PIVOT edits ON wiki IN (SELECT version())`:             "version",
		`UNPIVOT edits ON stats(id)`:                            "stats",
		`SELECT * REPLACE (stats(id) AS id) FROM edits`:         "stats",
		`FROM (SUMMARIZE edits)`:                                "SUMMARIZE",
		`FROM (DESCRIBE SELECT 1)`:                              "DESCRIBE",
		`SHOW TABLES`:                                           "SHOW",
		`FROM edits AT (VERSION => 1)`:                          "time travel",
		`WITH d AS (DELETE FROM edits RETURNING *) FROM d`:      "inside WITH",
		`WITH d AS (SELECT 1) DELETE FROM edits`:                "DELETE",
		`explain SELECT 1`:                                      "EXPLAIN",
		"WITH \"a\u00a0b\" AS (SELECT 1) FROM \"a\u00a0b\"":     "CTE name",
		`SELECT (SELECT count(*) FROM (PIVOT edits ON id)) n`:   "inside an expression",
		`SELECT (SELECT 1 FROM edits) FROM (PIVOT edits ON id)`: "without an alias",
	} {
		if got := strings.Join(refusals(mustParse(t, query).Facts()), "; "); !strings.Contains(got, want) {
			t.Errorf("%s: refused %q, want %q", query, got, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1,\r\n 'é' FROM ) x": `line 2, column 11: syntax error at or near ")"`,
		" -- nothing\n;":             "no statement",
		"SELECT 'a":                  "column 8: unterminated string",
		"SELECT $x$a":                "column 8: unterminated dollar",
		"SELECT 1 /* a":              "unterminated /*",
		"SELECT 1 --\x00\n, 2":       "NUL",
		"ſelect 1":                   "resembles a keyword",
	} {
		_, err := duck.Parse(query, nil)
		if got := fault.From(err); got.Code != fault.SyntaxError || !strings.Contains(got.Message, want) {
			t.Errorf("%q: got %v, want %q", query, err, want)
		}
	}
}

func TestAllColumns(t *testing.T) {
	for query, want := range map[string]bool{
		`SELECT count(*), count(*) OVER () FROM edits ORDER BY ALL`: false,
		`SELECT e.id, e.title.lower() FROM edits e`:                 false,
		`FROM edits`:                                              true,
		`SELECT e FROM edits e`:                                   true,
		`SELECT e.to_json() FROM edits e`:                         true,
		`SELECT #2 FROM edits`:                                    true,
		`SELECT max(COLUMNS('i')) FROM edits`:                     true,
		`SELECT 1 FROM edits NATURAL JOIN b`:                      true,
		`SELECT q FROM edits e(p, q)`:                             true,
		`SELECT q FROM (edits CROSS JOIN b) j(q)`:                 true,
		`SELECT en FROM edits PIVOT (sum(id) FOR wiki IN ('en'))`: true,
	} {
		if got := mustParse(t, query).Facts().AllColumns; got != want {
			t.Errorf("%s: AllColumns = %v", query, got)
		}
	}
}

func TestColumnsParametersAndStatements(t *testing.T) {
	facts := mustParse(t, `SELECT "Title".lower(), É, $1, $2 FROM edits JOIN b USING (ID)`).Facts()
	if !slices.Equal(facts.Columns, []string{"id", "title", "É"}) || facts.Parameters != 2 {
		t.Errorf("got %+v", facts)
	}
	if got := mustParse(t, `SELECT ';'; SELECT 2`).Facts().Statements; got != 2 {
		t.Errorf("Statements = %d", got)
	}
}

func TestTablesThatOnlyResembleCTEs(t *testing.T) {
	for _, query := range []string{
		`WITH t AS (SELECT 1) FROM main.t`, `WITH t AS (SELECT 1) FROM recurring.t`, `WITH É AS (SELECT 1) FROM é`,
		`WITH x AS (SELECT 1) FROM t x`, `FROM 'data/t.csv'`, `FROM (SUMMARIZE SELECT * FROM t)`,
	} {
		if tables := mustParse(t, query).Facts().Tables; len(tables) != 1 || tables[0].CTE {
			t.Errorf("%s: got %+v", query, tables)
		}
	}
}

func nest(pattern string, depth int) string {
	text := "x"
	for range depth {
		text = strings.Replace(pattern, "?", text, 1)
	}
	return text
}

func columnList(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return strings.Join(names, ", ")
}

func TestTextThatTheParserWouldMultiplyIsRefused(t *testing.T) {
	for _, query := range []string{
		"PIVOT t ON " + nest("CASE ? WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40),
		"SELECT 1 GROUP BY " + nest("CASE t.when + t.end + ? WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40),
		"SELECT " + nest("(SELECT 1 GROUP BY ?)", 40),
		"SELECT 1 GROUP BY " + nest("(SELECT sum(1) OVER w + max(1) OVER w WINDOW w AS (ORDER BY ?))", 30),
		"SELECT 1 GROUP BY " + nest("ARRAY(SELECT 1 ORDER BY ?)", 30),
		"SELECT 1 GROUP BY " + nest("(1 ~ ANY(?))", 30),
		"SELECT 1 GROUP BY " + nest("? !~ ALL l", 30),
		"SELECT 1 GROUP BY " + nest("(WITH RECURSIVE r USING KEY (?) AS (SELECT 1 UNION SELECT 2) FROM r)", 30),
		"SELECT 1 GROUP BY " + columnList(5000),
		"SELECT 1 GROUP BY ROLLUP ((" + columnList(5000) + "))",
		"SELECT " + strings.Repeat("(SELECT 1 GROUP BY CUBE ("+columnList(15)+")), ", 100) + "1",
	} {
		if _, err := duck.Parse(query, nil); fault.From(err).Code != fault.TooExpensive {
			t.Errorf("%.60s: got %v", query, err)
		}
	}
}

func TestLargeOrdinaryQueriesParse(t *testing.T) {
	if testing.Short() {
		t.Skip("parses large texts")
	}
	for _, query := range []string{
		"SELECT 1 GROUP BY " + columnList(150),
		"SELECT 1 GROUP BY CUBE (" + columnList(12) + ")",
		"SELECT 1 GROUP BY x IN (" + columnList(3000) + "), y",
		"SELECT 1 GROUP BY CASE lower(x)" + strings.Repeat(" WHEN 1 THEN 2", 1000) + " END",
		"SELECT " + nest("CASE y WHEN 1 THEN 1 WHEN 2 THEN 2 ELSE ? END", 40),
		nest("SELECT a, b FROM (?) GROUP BY ROLLUP (a, b)", 30),
	} {
		mustParse(t, query)
	}
}
