package dialect

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

func mustParse(t *testing.T, sql string) *statement {
	t.Helper()
	s, err := parse(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return s
}

// ordinary is analytics that must never be refused.
var ordinary = []string{
	"SELECT SAFE.SUBSTR(a, 1), safe.NET.HOST(a), Net.Reg_Domain(a), HLL_COUNT.MERGE(s), `abs`(1), CURRENT_DATE FROM t",
	"SELECT (a).UPPER().REPLACE('a', 'b'), (a).(SAFE.LEFT)(2), ARRAY_FILTER(x, (e, i) -> e > i), ARRAY_TRANSFORM(x, e -> e + 1) FROM t",
	"SELECT PARSE_JSON(a, wide_number_mode => 'round'), JSON '1', NUMERIC '1', BIGNUMERIC '1', DATE '2020-01-01', b'a' b'b', " +
		"'a' 'b', 1.5, NULL, TRUE FROM t",
	"SELECT RANGE<DATE> '[2020-01-01, UNBOUNDED)', RANGE(a, b), INTERVAL '1 2' DAY TO HOUR, CAST(a AS RANGE<DATE>), ~a << 2, " +
		"a IS NOT DISTINCT FROM b FROM t",
	"SELECT DATE_TRUNC(d, WEEK(MONDAY)), EXTRACT(WEEK(SUNDAY) FROM d AT TIME ZONE 'UTC'), x[OFFSET(0)], x[SAFE_ORDINAL(1)].f, j['a'] FROM t",
	"SELECT SAFE_CAST(a AS ARRAY<STRUCT<n NUMERIC(9, 2), STRING>>), CAST(d AS STRING FORMAT 'YYYY' AT TIME ZONE 'UTC'), " +
		"ARRAY<INT64>[1], STRUCT(1 AS a), (1, 2) FROM t",
	"SELECT CASE a WHEN 1 THEN 2 END, CASE WHEN a OR b AND c THEN 2 END, WITH(n AS a + 1, n * n), a BETWEEN 1 AND 2, " +
		"a LIKE ANY ('a', 'b'), a = ANY (SELECT 1) FROM t",
	"SELECT ARRAY_AGG(DISTINCT a IGNORE NULLS ORDER BY a DESC NULLS LAST LIMIT 2), ANY_VALUE(a HAVING MAX b), COUNT(*) FROM t GROUP BY ALL",
	"SELECT a FROM t GROUP BY GROUPING SETS (a, ROLLUP (a, b), CUBE (b), ()) HAVING GROUPING(a) = 0 ORDER BY a COLLATE 'und:ci' " +
		"LIMIT 1 OFFSET 2",
	"SELECT SUM(a) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM t WINDOW w AS (PARTITION BY b ORDER BY c)",
	"SELECT * EXCEPT (a) REPLACE (1 AS b), t.*, t.s.* EXCEPT (c), ARRAY(SELECT AS STRUCT 1, 2), (SELECT AS VALUE t), FROM t",
	"SELECT 1 FROM t WHERE a IN UNNEST(t.x) AND a IN (1, 2) AND a NOT IN (SELECT a FROM u) AND EXISTS (SELECT 1 FROM t.x)",
	"SELECT 1 FROM t JOIN u USING (a) LEFT JOIN (v CROSS JOIN w) ON TRUE, UNNEST(t.x) AS e WITH OFFSET AS n, t.y WITH OFFSET",
	"SELECT 1 FROM t JOIN u JOIN v ON u.a = v.a ON t.a = u.a",
	"SELECT * FROM t PIVOT (SUM(a) AS s FOR b IN ('x' AS x, 'y')) AS p, u UNPIVOT INCLUDE NULLS ((a, b) FOR q IN ((c, d) AS 'one'))",
	"SELECT a FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY a) = 1",
	"SELECT a FROM (SELECT a FROM t GROUP BY a HAVING TRUE) qualify (RANK() OVER w) = (SELECT 1 " +
		"FROM u AS v QUALIFY RANK() OVER () = 1) WINDOW w AS ()",
	"SELECT a FROM t JOIN u USING (a) QUALIFY RANK() OVER () = 1 UNION ALL SELECT a FROM t, UNNEST(x) WITH OFFSET QUALIFY RANK() OVER () = 1",
	"SELECT t.qualify FROM t GROUP BY 1 HAVING TRUE QUALIFY RANK() OVER () = 1 UNION ALL SELECT t.having FROM t QUALIFY RANK() OVER () = 1",
	"WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n, t",
	"(SELECT a FROM t) FULL OUTER UNION ALL BY NAME ON (a) (SELECT a FROM u)",
	"SELECT a FROM t INTERSECT DISTINCT STRICT CORRESPONDING SELECT a FROM u",
	`FROM t |> WHERE a > 1 |> EXTEND a + 1 AS b |> SET b = 2 |> DROP c |> RENAME d AS e |> AS p |> LEFT JOIN u ON p.a = u.a |> DISTINCT
		|> WINDOW RANK() OVER () AS r |> AGGREGATE SUM(a) AS s DESC GROUP AND ORDER BY b |> UNION ALL (FROM v), (FROM w)
		|> PIVOT (SUM(s) FOR b IN (1)) |> UNPIVOT (v FOR k IN (_1)) |> WITH c AS (FROM t) |> JOIN c USING (k) |> SELECT k |> ORDER BY k
		|> LIMIT 1`,
	"(SELECT 1 AS a) AS p |> WHERE a IN (SELECT a FROM t)",
	`SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY a ORDER BY b MEASURES FIRST(c) AS f, MATCH_NUMBER() AS n AFTER MATCH SKIP PAST LAST ROW
		PATTERN (^ (lo | hi)+? lo{2} hi{1,3} lo? () $) DEFINE lo AS c < PREV(c), hi AS c > 1 OPTIONS (use_longest_match = TRUE))`,
	"# a\r\n/* b */ SELECT '''c\n''', r\"\\d\", `größe`\u00a0FROM t -- d\n;;",
}

func TestOrdinaryAnalyticsIsAccepted(t *testing.T) {
	for _, sql := range ordinary {
		if err := check(sql); err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		checkAgainstReflection(t, sql)
		checkAssembly(t, sql)
	}
}

func TestRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()":   "FOR SYSTEM_TIME AS OF is",
		"SELECT * FROM t TABLESAMPLE SYSTEM (1 PERCENT)":              "RAND()",
		"FROM t |> TABLESAMPLE SYSTEM (1 PERCENT)":                    "RAND()",
		"SELECT * FROM EXTERNAL_QUERY('c', 'SELECT 1')":               `table function "external_query"`,
		"FROM t |> CALL d.F()":                                        `table function "d.F"`,
		"SELECT * FROM ML.PREDICT(MODEL d.m, (SELECT 1))":             "MODEL",
		"SELECT * FROM APPENDS(TABLE d.t)":                            "TABLE before",
		"SELECT * FROM (TABLE t)":                                     "TABLE before",
		"SELECT AI.GENERATE('a')":                                     `function "ai.generate"`,
		"SELECT SAFE.KEYS.NEW_KEYSET('a')":                            `function "keys.new_keyset"`,
		"SELECT AEAD.ENCRYPT(a, b, c)":                                `function "aead.encrypt"`,
		"SELECT DETERMINISTIC_DECRYPT_STRING(a, b, c)":                `function "deterministic_decrypt_string"`,
		"SELECT OBJ.MAKE_REF('a', 'b')":                               `function "obj.make_ref"`,
		"SELECT SESSION_USER()":                                       `function "session_user"`,
		"SELECT (a).ST_REGIONSTATS('b')":                              `function "st_regionstats"`,
		"SELECT d.Upper(a)":                                           `function "d.Upper"`,
		"SELECT `p.d.F`(a)":                                           `function "p.d.F"`,
		"SELECT `net.host`(a)":                                        "function \"`net.host`\"",
		"SELECT `safe.abs`(a)":                                        `function "safe.abs"`,
		"SELECT safe.safe.abs(a)":                                     `function "safe.abs"`,
		"SELECT (a).(d.upper)()":                                      `function "d.upper"`,
		"SELECT COUNT(d.f(a))":                                        `function "d.f"`,
		"SELECT CAST(a AS ARRAY<STRUCT<b d.Proto>>)":                  `type "d.proto"`,
		"SELECT AS d.Proto 1":                                         "SELECT AS with",
		"SELECT NEW d.Proto(1 AS a)":                                  "NewConstructor",
		"SELECT a.(d.e) FROM t":                                       "DotGeneralizedField",
		"SELECT @@project_id":                                         "system variable",
		"SELECT @_gw_1":                                               "parameters",
		"SELECT @`_gw_1`":                                             "parameters",
		"SELECT 1 LIMIT @ _gw_1":                                      "parameters",
		"SELECT 1 FROM t WHERE a = ?":                                 "parameters",
		"@{a = 1} SELECT 1":                                           "hint",
		"SELECT EXISTS @{b = 1} (SELECT 1)":                           "hint",
		"SELECT 1 FROM t HASH JOIN u ON TRUE":                         "hint",
		"SELECT WITH DIFFERENTIAL_PRIVACY COUNT(*) FROM t":            "SELECT WITH",
		"SELECT 1 FROM t FOR UPDATE":                                  "FOR UPDATE",
		"FROM t |> INSERT INTO d.u":                                   "PipeInsert",
		"FROM t |> CREATE TABLE d.u":                                  "PipeCreateTable",
		"FROM t |> EXPORT DATA OPTIONS (uri = 'a')":                   "PipeExportData",
		"FROM t |> DESCRIBE":                                          "PipeDescribe",
		"WITH `d.t` AS (SELECT 1) SELECT * FROM `d.t`":                "CTE name with a dot",
		"SELECT (WITH `_GW_1` AS (SELECT 1) SELECT 1)":                "reserved",
		"FROM t |> WITH _gw_2 AS (SELECT 1) |> JOIN t AS u USING (a)": "reserved",
		"EXPORT DATA OPTIONS (uri = 'a') AS SELECT 1":                 "EXPORT is",
		"delete t WHERE TRUE":                                         "DELETE is",
		"BEGIN SELECT 1; END":                                         "BEGIN is",
		"@{a = 1} DELETE t WHERE TRUE":                                "a statement of this kind is",
		"EXECUTE IMMEDIATE 'SELECT 1'":                                "EXECUTE is",
		"DECLARE a INT64; SELECT a":                                   "not 2",
		"SELECT 1; SELECT 2;":                                         "not 2",
	} {
		err := check(sql)
		if err == nil || fault.From(err).Code != fault.NotAllowed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", sql, err, want)
		}
	}
}

func TestColumns(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT Upper(`Ä`) AS x, COUNT(*), CAST(T.b AS STRING) FROM d.t JOIN u USING (c)": "b c t Ä",
		"SELECT (SELECT MAX(e) FROM t.items AS e) FROM t":                                 "e items t",
		"SELECT * FROM t":                             "all",
		"SELECT t.* EXCEPT (a) FROM t":                "all",
		"SELECT TO_JSON_STRING(T) FROM t":             "all",
		"SELECT COUNT(r) FROM d.t AS r":               "all",
		"SELECT 1 FROM t NATURAL JOIN u":              "all",
		"SELECT ARRAY(FROM t |> DISTINCT)":            "all",
		"SELECT 1 FROM t PIVOT (SUM(a) FOR b IN (1))": "all",
	} {
		facts := mustParse(t, sql).facts
		got := strings.Join(facts.Columns, " ")
		if facts.AllColumns {
			got = "all"
		}
		if got != want {
			t.Errorf("%s reads %s, want %s", sql, got, want)
		}
	}
}

var nodeType = reflect.TypeFor[ast.Node]()

// reflectedChildren finds a node's children without its own help.
func reflectedChildren(node ast.Node) []ast.Node {
	var children []ast.Node
	var add func(reflect.Value)
	add = func(v reflect.Value) {
		switch {
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				add(v.Index(i))
			}
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				add(v.Field(i))
			}
		case v.Kind() == reflect.Interface:
			add(v.Elem())
		case v.Kind() == reflect.Pointer && !v.IsNil() && v.Type().Implements(nodeType):
			children = append(children, v.Interface().(ast.Node))
		}
	}
	add(reflect.ValueOf(node).Elem())
	return children
}

// checkAgainstReflection compares an accepted query's facts with what a walk
// that knows no node finds.
func checkAgainstReflection(t *testing.T, sql string) {
	t.Helper()
	s := mustParse(t, sql)
	src, _ := lex(sql)
	trees, _ := parseTrees(src.forParser())
	paths, selects := 0, 0
	for queue := reflectedChildren(trees[0]); len(queue) > 0; queue = append(queue[1:], reflectedChildren(queue[0])...) {
		switch n := queue[0].(type) {
		case *ast.TablePathExpression:
			if n.Path != nil {
				paths++
			}
		case *ast.FunctionCall:
			if !slices.Contains(s.facts.Functions, functionName(n.Function)) {
				t.Errorf("%s: the walk missed the function %s", sql, functionName(n.Function))
			}
		case *ast.SimpleType:
			if !slices.Contains(s.facts.Types, sqltext.Fold(strings.Join(namesOf(n.Name), "."))) {
				t.Errorf("%s: the walk missed the type %s", sql, n.Name.Names[0].Name)
			}
		case *ast.Select:
			if strings.EqualFold(sql[n.Pos():min(n.Pos()+len("SELECT"), len(sql))], "SELECT") {
				selects++
			}
		case *ast.FromQuery, *ast.FromClause, *ast.Join, *ast.ParenthesizedJoin, *ast.TableSubquery,
			*ast.PipeJoin, *ast.PipeJoinLhsPlaceholder, *ast.PipeWith: // the scopes' own
		default:
			if _, allowed := checkNode(n); !allowed {
				t.Errorf("%s: the walk missed a %T", sql, n)
			}
		}
	}
	if got := len(s.facts.Tables) + len(s.arrayPaths); got != paths {
		t.Errorf("%s: the walk found %d paths in FROM, and reflection %d", sql, got, paths)
	}
	for i := range src.tokens {
		if src.is(i, "SELECT") {
			selects--
		}
	}
	if selects != 0 {
		t.Errorf("%s: the parser dropped a SELECT from its tree", sql)
	}
}

// The walk relies on Children, so each field that can hold a node must be there.
func TestChildrenHasNoHoles(t *testing.T) {
	kinds := typesOf(&ast.Join{}, &ast.TablePathExpression{})
	for kind := range allowedNodes {
		kinds[kind] = true
	}
	sample := func(kind reflect.Type) reflect.Value {
		if kind.Kind() == reflect.Interface {
			return reflect.ValueOf(&ast.NullLiteral{})
		}
		return reflect.New(kind.Elem())
	}
	for kind := range kinds {
		for field := range kind.Elem().Fields() {
			node := reflect.New(kind.Elem())
			slot := node.Elem().FieldByIndex(field.Index)
			if slot.Kind() == reflect.Slice {
				slot.Set(reflect.MakeSlice(slot.Type(), 1, 1))
				slot = slot.Index(0)
			}
			if !slot.Type().Implements(nodeType) {
				continue
			}
			slot.Set(sample(slot.Type()))
			if !slices.Contains(node.Interface().(ast.Node).Children(), slot.Interface().(ast.Node)) {
				t.Errorf("Children of %s leaves out %s", kind, field.Name)
			}
		}
	}
}
