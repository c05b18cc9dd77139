package dialect

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Each case lists, in the text's order, the names that are taken for tables.
func TestWhichNamesAreTables(t *testing.T) {
	for sql, want := range map[string]string{
		// Paths.
		"SELECT 1 FROM Edits, `p-1.d.t`, p-1.d.u, `p`.`d.v`, `example.com:p.d.w`": "Edits p-1/d/t p-1/d/u p/d/v example.com:p/d/w",
		"SELECT 1 FROM `d.t_*`, `t$20200101`, `t@-60`":                            "d/t_* t$20200101 t@-60",
		"SELECT 1 FROM `region-us`.INFORMATION_SCHEMA.JOBS":                       "region-us/INFORMATION_SCHEMA/JOBS",

		// CTEs.
		"WITH T AS (SELECT 1) SELECT 1 FROM t, `T` AS u, d.t AS v":                "d/t",
		"WITH `Ä` AS (SELECT 1) SELECT 1 FROM `ä`":                                "ä",
		"WITH t AS (SELECT 1 FROM t) SELECT 1 FROM t":                             "t",
		"WITH a AS (FROM b), b AS (FROM a) SELECT 1":                              "b",
		"WITH RECURSIVE a AS (FROM b), b AS (FROM b) SELECT 1":                    "",
		"WITH a AS (SELECT 1) SELECT (WITH b AS (FROM a) SELECT 1 FROM b) FROM b": "b",
		"(WITH a AS (SELECT 1) SELECT 1 FROM a) UNION ALL SELECT 1 FROM a":        "a",
		"(WITH a AS (SELECT 1) SELECT 1) ORDER BY (SELECT 1 FROM a)":              "a",
		"(WITH a AS (SELECT 1) SELECT 1) |> CROSS JOIN a":                         "a",
		"WITH a AS (SELECT 1) SELECT 1 |> CROSS JOIN a":                           "",
		"FROM a |> WITH a AS (FROM b), b AS (FROM a) |> CROSS JOIN b":             "a b",
		"WITH secret AS (SELECT 1) SELECT 1 FROM secret.t":                        "secret/t",
		"WITH c AS (SELECT [1] AS x) SELECT 1 FROM c, c.x":                        "",

		// A range variable in scope makes a path an array.
		"SELECT 1 FROM t, T.items, items.parts AS p LEFT JOIN p.a.b":                          "t",
		"SELECT 1 FROM (SELECT 1) AS s, s.x, UNNEST(s.y) AS e, e.z":                           "",
		"SELECT (SELECT 1 FROM t.a) FROM t WHERE EXISTS (FROM (FROM t.b))":                    "t",
		"SELECT 1 FROM t ORDER BY (SELECT 1 FROM t.a)":                                        "t",
		"SELECT 1 FROM t JOIN u ON EXISTS (FROM t.a, u.b), UNNEST(ARRAY(FROM u.c))":           "t u",
		"SELECT 1 FROM (t JOIN t.a ON TRUE) JOIN t.b ON TRUE":                                 "t",
		"SELECT 1 FROM t PIVOT (SUM(a) FOR b IN (1)) AS p, p.x":                               "t",
		"SELECT 1 FROM t, LATERAL (FROM t.a)":                                                 "t",
		"FROM t |> WHERE TRUE |> DROP a |> JOIN t.b |> SELECT (FROM b.c) |> AS u |> JOIN u.d": "t",

		// Out of scope, the same path reads a table.
		"SELECT 1 FROM t, t":                                      "t t",
		"SELECT 1 FROM secret.x, t AS secret":                     "secret/x t",
		"SELECT 1 FROM t AS a, t.x":                               "t t/x",
		"SELECT 1 FROM t, `t.x`, t.`y.z`":                         "t t/x t/y/z",
		"SELECT 1 FROM t AS `p-1`, p-1.d.x":                       "t p-1/d/x",
		"SELECT 1 FROM t, (SELECT 1 FROM t.x)":                    "t t/x",
		"SELECT 1 FROM (SELECT 1 FROM t), t.x":                    "t t/x",
		"SELECT 1 FROM t JOIN (t.x JOIN u ON TRUE) ON TRUE":       "t t/x u",
		"SELECT 1 FROM t JOIN u JOIN t.x ON TRUE ON TRUE":         "t u t/x",
		"SELECT 1 FROM u JOIN v ON EXISTS (FROM t.x), t":          "u v t/x t",
		"SELECT 1 FROM UNNEST(ARRAY(FROM e.x)) AS e":              "e/x",
		"SELECT 1 FROM UNNEST(e), e.x":                            "e/x",
		"SELECT (WITH c AS (FROM t.x) SELECT 1) FROM t":           "t/x t",
		"SELECT 1 FROM t UNION ALL SELECT 1 FROM t.x":             "t t/x",
		"SELECT 1 FROM t UNION ALL SELECT 1 ORDER BY (FROM t.x)":  "t t/x",
		"(SELECT 1 FROM t) ORDER BY (FROM t.x)":                   "t t/x",
		"SELECT 1 FROM t LIMIT (FROM t.x)":                        "t t/x",
		"SELECT 1 AS secret FROM secret.x":                        "secret/x",
		"SELECT 1 FROM t PIVOT (SUM(a) FOR b IN (1)), t.x":        "t t/x",
		"SELECT 1 FROM t AS a UNPIVOT (v FOR k IN (b)) AS p, a.x": "t a/x",
		"SELECT 1 FROM t, u PIVOT (SUM((FROM t.x)) FOR b IN (1))": "t u t/x",
		"SELECT 1 FROM t |> JOIN t.x":                             "t t/x",
		"FROM t |> SELECT a |> JOIN t.x":                          "t t/x",
		"FROM t |> AGGREGATE COUNT(*) |> JOIN t.x":                "t t/x",
		"FROM t |> AS u |> JOIN t.x":                              "t t/x",
		"FROM t |> SET t = 1 |> JOIN t.x":                         "t t/x",
		"FROM t |> DROP T |> JOIN t.x":                            "t t/x",
		"FROM t |> UNION ALL (FROM t.x) |> JOIN t.y":              "t t/x t/y",
		"FROM t |> JOIN (FROM t.x) ON TRUE":                       "t t/x",
		"FROM t |> WITH c AS (FROM t.x) |> JOIN c":                "t t/x",
	} {
		tables := mustParse(t, sql).facts.Tables
		slices.SortFunc(tables, func(a, b dialect.TableRef) int { return a.Span.Start - b.Span.Start })
		var got []string
		for _, table := range tables {
			if !table.CTE {
				got = append(got, strings.Join(table.Path, "/"))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q, want %q", sql, got, want)
		}
	}
}
