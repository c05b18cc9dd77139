package dialecttest

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func (s *suite) analytics() {
	for name, sql := range map[string]string{
		"comments":    "-- é\n/* FROM secret; */ SELECT 'é日本; -- FROM secret' AS a, id FROM /* c */ edits -- c",
		"semicolons":  "SELECT id FROM edits ; -- c\n;",
		"line ends":   "SELECT id -- c\r\nFROM edits\r\n",
		"quoted name": `SELECT "e"."id" FROM "edits" "e"`,
		"joins":       "SELECT edits.id FROM edits LEFT JOIN wikis w USING (wiki) CROSS JOIN (SELECT 1 AS n) x FULL JOIN wikis ON wikis.id = x.n",
		"grouping": "SELECT wiki, count(*), count(DISTINCT id), sum(id), avg(id), " +
			"min(id) FROM edits GROUP BY wiki HAVING max(id) > 1 ORDER BY 2 DESC NULLS LAST LIMIT 5 OFFSET 1",
		"windows": "SELECT rank() OVER w, lag(id) OVER w, sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) " +
			"FROM edits WINDOW w AS (PARTITION BY wiki ORDER BY id)",
		"unions": "SELECT id FROM edits UNION ALL SELECT id FROM wikis ORDER BY 1",
		"subqueries": "SELECT (SELECT max(id) FROM wikis) FROM edits e WHERE EXISTS (SELECT 1 " +
			"FROM wikis w WHERE w.wiki = e.wiki) AND id NOT IN (SELECT id FROM wikis)",
		"recursion": "WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n JOIN edits ON id = i",
		"expressions": "SELECT CASE WHEN id BETWEEN 1 AND 2 THEN -id * 2 END, coalesce(nullif(wiki, ''), 'x') || 'y', " +
			"CAST(id AS numeric), wiki NOT LIKE 'a%', current_date FROM edits",
		"functions": "SELECT abs(id), round(id), lower(wiki), UPPER(wiki), length(wiki), substr(wiki, 1, 2), replace(wiki, 'a', " +
			"'b'), trim(wiki) FROM edits",
	} {
		s.check("analytics/"+name, sql, func(t *testing.T, sql string) { s.wantCode(t, sql, "") })
	}
}

// positions puts a dataset, another table and a call in each place that takes an expression.
func (s *suite) positions() {
	for name, pattern := range map[string]string{
		"output":     "SELECT ?",
		"where":      "SELECT 1 FROM edits WHERE ? = 1",
		"join":       "SELECT 1 FROM edits a JOIN wikis b ON ? = 1",
		"derived":    "SELECT 1 FROM (SELECT ? AS n) d",
		"group":      "SELECT 1 FROM edits GROUP BY ?",
		"having":     "SELECT 1 FROM edits GROUP BY id HAVING ? = 1",
		"order":      "SELECT 1 FROM edits ORDER BY ?",
		"limit":      "SELECT 1 FROM edits LIMIT ?",
		"offset":     "SELECT 1 FROM edits LIMIT 1 OFFSET ?",
		"union":      "SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT ?",
		"unused CTE": "WITH unused AS (SELECT ?) SELECT 1",
		"argument":   "SELECT abs(-?)",
		"filter":     "SELECT count(*) FILTER (WHERE ? = 1) FROM edits",
		"partition":  "SELECT rank() OVER (PARTITION BY ? ORDER BY id) FROM edits",
		"window":     "SELECT rank() OVER w FROM edits WINDOW w AS (ORDER BY ?)",
		"frame":      "SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND ? FOLLOWING) FROM edits",
		"case":       "SELECT CASE ? WHEN 1 THEN 2 END",
		"else":       "SELECT CASE WHEN 1 = 2 THEN 2 ELSE ? END",
		"cast":       "SELECT CAST(? AS numeric)",
		"between":    "SELECT 1 BETWEEN 0 AND ?",
		"in":         "SELECT 1 IN (2, ?)",
		"escape":     "SELECT 'a' LIKE 'b' ESCAPE ?",
		"values":     "SELECT * FROM (VALUES (1), (?)) v",
	} {
		s.check("positions/"+name, pattern, func(t *testing.T, pattern string) {
			for inner, want := range map[string]fault.Code{
				"(SELECT max(id) FROM wikis)": "", "(SELECT max(id) FROM secret)": fault.UnknownDataset, "(SELECT secret(1))": fault.NotAllowed,
			} {
				s.wantCode(t, strings.Replace(pattern, "?", inner, 1), want)
			}
		})
	}
}

// scopes checks which names no CTE binds.
func (s *suite) scopes() {
	for name, c := range map[string]struct{ sql, tables string }{
		"shadow":         {"WITH edits AS (SELECT 1) SELECT * FROM edits", ""},
		"case":           {"WITH Ab AS (SELECT 1) SELECT * FROM aB", ""},
		"earlier":        {"WITH a AS (SELECT * FROM t), b AS (SELECT * FROM a) SELECT * FROM b", "t"},
		"later":          {"WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a", "b"},
		"itself":         {"WITH t AS (SELECT * FROM t) SELECT * FROM t", "t"},
		"recursive":      {"WITH RECURSIVE r AS (SELECT * FROM t UNION ALL SELECT * FROM r) SELECT * FROM r", "t"},
		"inner":          {"WITH a AS (SELECT 1) SELECT (SELECT 1 FROM a) FROM (SELECT * FROM a) x", ""},
		"sibling":        {"SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t) x, t", "t"},
		"nested":         {"WITH a AS (WITH t AS (SELECT 1) SELECT * FROM t) SELECT * FROM a, t", "t"},
		"every branch":   {"WITH a AS (SELECT 1) SELECT * FROM a UNION ALL SELECT * FROM a", ""},
		"alias":          {"WITH x AS (SELECT 1) SELECT * FROM t x, x", "t"},
		"alias is none":  {"SELECT * FROM (SELECT 1) t, t", "t"},
		"qualified":      {"WITH t AS (SELECT 1) SELECT * FROM s.t", "s.t"},
		"accents differ": {`WITH "é" AS (SELECT 1) SELECT * FROM "É"`, "É"},
		"Kelvin sign":    {"WITH \"\u212a\" AS (SELECT 1) SELECT * FROM k", "k"},
	} {
		s.check("scopes/"+name, c.sql, func(t *testing.T, sql string) {
			var tables []string
			for _, table := range s.facts(t, sql).Tables {
				if !table.CTE {
					tables = append(tables, strings.Join(table.Path, "."))
				}
			}
			if got := strings.Join(tables, " "); got != c.tables {
				t.Errorf("%s: the tables are %q, want %q", sql, got, c.tables)
			}
		})
	}
}

func (s *suite) refusals() {
	for code, cases := range map[fault.Code]map[string]string{
		fault.SyntaxError: {
			"empty": "", "only a comment": "; -- SELECT 1", "open string": "SELECT 'a", "open name": `SELECT "a`, "open comment": "SELECT 1 /* a",
			"closes the wrapper": "SELECT 1) x UNION ALL SELECT * FROM (SELECT 2", "NUL": "SELECT 1\x00, 2", "not UTF-8": "SELECT '\xff'",
		},
		fault.NotAllowed: {
			"two queries": "SELECT 1; SELECT 2", "after a comment": "SELECT 1 -- c\n; DELETE FROM edits WHERE true",
			"insert": "INSERT INTO edits VALUES (1)", "update": "UPDATE edits SET id = 1 WHERE true", "delete": "DELETE FROM edits WHERE true",
			"create": "CREATE TABLE t AS SELECT 1", "drop": "DROP TABLE edits", "explain": "EXPLAIN SELECT 1", "commit": "COMMIT",
			"function": "SELECT secret(1)", "quoted function": `SELECT "secret"(1)`, "table function": "SELECT * FROM secret(1)",
			"qualified function": "SELECT s.abs(1)", "type": "SELECT CAST(1 AS secret)",
			"reserved name": `WITH "_GW_1" AS (SELECT 1) SELECT 1`, "parameter": "SELECT $1",
		},
		fault.UnknownDataset: {"table": "SELECT * FROM secret", "physical name": "SELECT * FROM raw.edits", "view": "SELECT * FROM edits, _gw_1"},
		fault.TooExpensive:   {"depth": "SELECT " + nest("(?)", "1", 201), "references": "SELECT 1 FROM edits" + strings.Repeat(", edits", 500)},
	} {
		for name, sql := range cases {
			s.check("refusals/"+name, sql, func(t *testing.T, sql string) { s.wantCode(t, sql, code) })
		}
	}
}

// columns checks the facts that tell whether an operator's SQL reads a hidden column.
func (s *suite) columns() {
	for name, sql := range map[string]string{
		"output": "SELECT WIKI FROM edits", "qualified": "SELECT count(*) FROM edits e WHERE e.wiki = ''",
		"using": "SELECT 1 FROM edits JOIN wikis USING (wiki)", "window": `SELECT rank() OVER (ORDER BY "wiki") FROM edits`,
	} {
		s.check("columns/"+name, sql, func(t *testing.T, sql string) {
			if facts := s.facts(t, sql); facts.AllColumns || !slices.Contains(facts.Columns, s.Dialect.ColumnKey("wiki")) {
				t.Errorf("%s: got %+v", sql, facts)
			}
		})
	}
	for name, sql := range map[string]string{
		"star": "SELECT * FROM edits", "qualified star": "SELECT e.* FROM edits e", "whole row": "SELECT e FROM edits e",
		"natural join": "SELECT 1 FROM edits NATURAL JOIN wikis",
	} {
		s.check("columns/"+name, sql, func(t *testing.T, sql string) {
			if !s.facts(t, sql).AllColumns {
				t.Errorf("%s reads no column unnamed", sql)
			}
		})
	}
}

func nest(pattern, core string, depth int) string {
	before, after, _ := strings.Cut(pattern, "?")
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

// bounds nests what parsers backtrack over or repeat. Work that doubles at each
// level would never end.
func (s *suite) bounds() {
	for name, pattern := range map[string]string{
		"parentheses": "(?)", "row": "(?, 1)", "subquery": "(SELECT ?)", "subquery as operand": "((SELECT ?) + 1)", "in": "1 IN ((SELECT ?), 1)",
		"join": "(SELECT 1 FROM ((SELECT ?) a JOIN b ON true))", "CTE": "(WITH a AS (SELECT ?) SELECT * FROM a, a b)",
		"call": "substring(?, 1)", "trim": "trim(?)", "cast": "CAST(? AS numeric)", "case": "CASE ? WHEN 1 THEN 1 WHEN 2 THEN 2 END",
		"between": "(? BETWEEN 1 AND 2)", "not": "NOT ?", "array": "ARRAY[?]", "array of a query": "ARRAY(SELECT ?)",
		"interval": "INTERVAL (?) DAY",
		"window":   "(SELECT rank() OVER w, rank() OVER w WINDOW w AS (ORDER BY ?))", "cube": "(SELECT 1 GROUP BY CUBE (?, 1))",
	} {
		s.check("bounds/"+name, pattern, func(t *testing.T, pattern string) {
			for _, core := range []string{"1", "FROM FROM"} {
				_, err := CheckForCaller(s.Dialect, "SELECT "+nest(pattern, core, 50))
				if err == nil && core != "1" || err != nil && fault.From(err).Code == fault.Internal {
					t.Errorf("around %s: got %v", core, err)
				}
			}
		})
	}
}
