package dialect

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// reflectNodes visits every node that a value's fields hold, and so does not
// depend on the parser's Children.
func reflectNodes(value reflect.Value, visit func(ast.Node)) {
	switch value.Kind() {
	case reflect.Interface:
		reflectNodes(value.Elem(), visit)
	case reflect.Pointer:
		if node, ok := value.Interface().(ast.Node); ok && !value.IsNil() {
			visit(node)
		}
		reflectNodes(value.Elem(), visit)
	case reflect.Slice:
		for i := range value.Len() {
			reflectNodes(value.Index(i), visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			reflectNodes(value.Field(i), visit)
		}
	}
}

// wantWholeWalk checks that the facts miss no table, call or parameter.
func wantWholeWalk(t *testing.T, sql string) {
	t.Helper()
	parsed, err := Dialect{}.Parse(sql, noDatasets)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	var want, got []string
	parameters := 0
	reflectNodes(reflect.ValueOf(parsed.(*statement).root), func(node ast.Node) {
		switch n := node.(type) {
		case *ast.QualifiedName:
			want = append(want, strings.Join(pathOf(n), "."))
		case *ast.FuncCall:
			want = append(want, sqltext.Fold(n.Name.Name))
		case *ast.BindParam:
			parameters++
		}
	})
	facts := parsed.Facts()
	for _, table := range facts.Tables {
		got = append(got, strings.Join(table.Path, "."))
	}
	got = slices.Concat(got, facts.Functions, facts.TableFunctions)
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), slices.Compact(want)) || facts.Parameters != parameters {
		t.Errorf("%s\n got %q and %d parameters\nwant %q and %d", sql, got, facts.Parameters, want, parameters)
	}
}

// everyPlace has a % in each field of the tree that holds an expression.
const everyPlace = `WITH c(x) AS MATERIALIZED (VALUES (%, %), (%, %))
SELECT DISTINCT % + %, -%, (%), (%, %), % LIKE % ESCAPE %, % IS NOT %, % NOTNULL, % BETWEEN % AND %,
  % IN (%, %), % IN (SELECT %), % IN u, % IN v(%), CASE % WHEN % THEN % ELSE % END, CAST(% AS text), % COLLATE nocase,
  EXISTS (SELECT %), RAISE(ABORT, %), g(% ORDER BY %) FILTER (WHERE %),
  h() OVER (PARTITION BY % ORDER BY % ROWS BETWEEN % PRECEDING AND % FOLLOWING) AS n
FROM a JOIN b(%) ON % JOIN (SELECT %) ON % JOIN (d JOIN e ON %) ON % JOIN (i) ON % JOIN ((j ON %)) k, (l(%)) m
WHERE % GROUP BY % HAVING % WINDOW w AS (PARTITION BY % ORDER BY % RANGE BETWEEN % PRECEDING AND % FOLLOWING)
UNION SELECT % ORDER BY % LIMIT % OFFSET %`

func TestWalkMissesNothing(t *testing.T) {
	parts := strings.Split(everyPlace, "%")
	for i := 1; i < len(parts); i++ {
		sql := strings.Join(parts[:i], "1") + " (SELECT planted_call(?) FROM planted_table) " + strings.Join(parts[i:], "1")
		wantWholeWalk(t, sql)
	}
}

type futureNode struct{ ast.Literal }

func TestAnUnknownNodeIsRefused(t *testing.T) {
	s := &statement{root: &ast.SelectStmt{Cores: []ast.SelectCore{&ast.ValuesClause{Rows: [][]ast.Expr{{&futureNode{}}}}}}}
	if walkQuery(s, noDatasets); len(s.facts.Unsupported) != 1 {
		t.Errorf("got %+v", s.facts)
	}
}

func TestRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 1 IN secret":                 "unknown_dataset",
		"SELECT 1 IN main.edits":             "unknown_dataset",
		"SELECT * FROM [secret]":             "unknown_dataset",
		"SELECT * FROM json_each":            "unknown_dataset",
		"SELECT 1 IN json_each()":            "not_allowed: a table function with no arguments",
		"SELECT 1 IN pragma_table_info('t')": "not_allowed: the table function",
		"SELECT * FROM temp.json_each('[]')": "not_allowed: the table function",
		"SELECT * FROM generate_series(1, 3)": "not_allowed: generate_series, which SQLite's library lacks, " +
			"is not allowed; count with",
		"SELECT ROWID FROM edits":                                       "not_allowed: rowid is not allowed; use the dataset's primary key",
		`SELECT "_rowid_" FROM edits`:                                   "not_allowed: _rowid_",
		"SELECT e.oid FROM edits e":                                     "not_allowed: oid",
		"SELECT * FROM edits INDEXED BY i":                              "not_allowed: INDEXED BY is not allowed; leave it out",
		"SELECT * FROM edits, (wikis INDEXED BY i)":                     "not_allowed: INDEXED BY",
		"SELECT RAISE(IGNORE)":                                          "not_allowed: RAISE",
		"SELECT wiki MATCH 'a' FROM edits":                              "not_allowed: the operator",
		"SELECT _GW_redact('a')":                                        "not_allowed: a function whose name starts with _gw",
		"SELECT changes()":                                              "not_allowed: the function",
		"SELECT sqlite_offset(id) FROM edits":                           "not_allowed: the function",
		"SELECT @a, :b, ?":                                              "not_allowed: parameters",
		"WITH a AS (SELECT 1) DELETE FROM edits LIMIT 1":                "not_allowed: DELETE",
		"REPLACE INTO edits VALUES (1)":                                 "not_allowed: INSERT",
		"; attach 'f' AS f":                                             "not_allowed: ATTACH",
		"SELECT 1 AS [False] WHERE 1 IN (SELECT id FROM edits)":         "not_allowed: a column named true or false",
		"WITH e AS (SELECT id FROM edits) SELECT 1 'true' WHERE 1 IN e": "not_allowed: a column named true or false",
		"SELECT\n'é' FROM FROM":                                         `syntax_error: line 2, column 10: near "FROM"`,
		"SELECT 1 +":                                                    "syntax_error: line 1, column 11",
		"SELECT " + strings.Repeat("~", 15000) + "1":                    "too_expensive",
	} {
		if _, err := dialecttest.Rewrite(t, Dialect{}, sql); err == nil || !strings.HasPrefix(fault.From(err).Error(), want) {
			t.Errorf("%.100s\n got %v\nwant %s", sql, err, want)
		}
	}
}

func TestAssembleListsThePolicyViews(t *testing.T) {
	const sql = "WITH a AS NOT MATERIALIZED (SELECT ')' FROM wikis), b(_gw_1) AS MATERIALIZED (SELECT 1) SELECT (1) FROM edits, a"
	assembled, err := dialecttest.Rewrite(t, Dialect{}, sql)
	want := []string{dialecttest.View("wikis"), dialecttest.View("edits")}
	if got := assembled.Views; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
