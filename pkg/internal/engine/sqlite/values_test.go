package sqlite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

func TestValuesComeAsStored(t *testing.T) {
	b := open(t, newFile(t, `CREATE TABLE t (a DATETIME, b DATE, c TIMESTAMP, d BOOLEAN, e);
		INSERT INTO t VALUES ('2024-01-02 03:04:05+02:00', 'soon', 1700000000, 2, 1),
			(NULL, '2024-01-02', 2460000.5, -1, CAST(x'41ff' AS TEXT))`), 1)
	table := backendtest.WantRows(t, b, backendtest.Query("SELECT *, d / 2.0, iif(d > 0, 1, 1.5), NULL, x'' FROM t"),
		`[["2024-01-02 03:04:05+02:00","soon",1700000000,2,1,1,1,null,""],[null,"2024-01-02",2460000.5,-1,"A\ufffd",-0.5,1.5,null,""]]`)
	if want := strings.Fields("DATETIME DATE TIMESTAMP BOOLEAN ANY REAL NUMERIC ANY BLOB"); !slices.Equal(table.ColumnTypes, want) {
		t.Errorf("the types are %q, want %q", table.ColumnTypes, want)
	}
}

func TestAddedFunctions(t *testing.T) {
	b := open(t, newFile(t, `CREATE TABLE t (g, x, root AS (abs(x)));
		INSERT INTO t VALUES (1, 1), (1, 10), (1, NULL), (1, 2), (1, 4), (2, NULL);
		PRAGMA writable_schema = 1; UPDATE sqlite_schema SET sql = replace(sql, 'abs', 'sqrt')`), 1)
	for _, c := range []struct{ sql, want string }{
		{"log10(1000), log(1000), log2(8), log(2, 8), ln(exp(1)), ln(0), log(1, 5), sqrt(-1)", "3,3,3,3,1,null,null,null"},
		{
			"typeof(ceil(1)), typeof(ceil(1.5)), floor(-1.5), trunc('-1.5'), ceiling(9007199254740993)",
			`"integer","real",-2,-1,"9007199254740993"`,
		},
		{
			"pow(2, 10), power(' 2 ', '1e1'), mod(7.5, 2), mod(1, 0), pow(10, 400), sqrt('4x'), sqrt(NULL), sqrt(x'34')",
			`1024,1024,1.5,null,"Infinity",null,null,null`,
		},
		{"degrees(pi()), radians(180) = pi(), atan2(0, 1), cos(0), acosh(1), asin(2)", "180,1,0,1,0,null"},
		{"soundex('Robert'), soundex(' tymczak'), soundex('Ashcraft'), soundex(NULL), soundex('1')", `"R163","T522","A226","?000","?000"`},
		{"'abc' REGEXP '^a.c$', 12 REGEXP '^1', 'x' NOT REGEXP 'x', NULL REGEXP 'x'", "1,1,0,null"},
		{"median(x), percentile(x, 25), percentile_cont(x, 1), percentile_disc(x, 0.5), sum(root = 2) FROM t", "3,1.75,10,2,1"},
		{"median(x) FROM t WHERE g = 2", "null"},
		{"median(x) FROM t WHERE 0", "null"},
		{
			"_gw_pseudonym('a', 'bc'), _gw_pseudonym('a', NULL), _gw_redact(''), _gw_redact('a@b.de, 415-555-0123')",
			`"pii_ba7816bf8f01cfea",null,"","[email], [phone]"`,
		},
		{"datetime(0, 'unixepoch', 'localtime')", `"1970-01-01 00:00:00"`},
	} {
		backendtest.WantRows(t, b, backendtest.Query("SELECT "+c.sql), "[["+c.want+"]]")
	}
}

func TestEveryAllowedFunctionExists(t *testing.T) {
	b := open(t, newFile(t, "CREATE TABLE t (x)"), 1)
	for _, name := range sqlitedialect.Functions() {
		_, err := b.Run(t.Context(), backendtest.Query(fmt.Sprintf(`SELECT "%s"()`, name)))
		if err != nil && strings.Contains(fmt.Sprintf("%#v", err), "no such function") {
			t.Errorf("the engine has no %s", name)
		}
	}
}

func TestFailuresSayWhatToMend(t *testing.T) {
	b := open(t, newFile(t, backendtest.Fixture), 1)
	for sql, want := range map[string]string{
		"SELECT id FROM items a, items b": `the column name "id" is ambiguous`,
		"SELECT x.* FROM items":           `no table or alias "x"`,
		"WITH _gw_cte_a AS (SELECT * FROM _gw_cte_a) SELECT * FROM _gw_cte_a": `the CTE "a" refers to itself`,
		"SELECT 1 FROM items WHERE count(*) > 1":                              "misuse of aggregate",
		"SELECT abs(1, 2)":                                                    "wrong number of arguments to function abs()",
		"SELECT 1 ORDER BY 2":                                                 "out of range",
		"SELECT 1 UNION SELECT 1, 2":                                          "same number of result columns",
		"SELECT 1 IN (SELECT 1, 2)":                                           "sub-select returns 2 columns",
		"SELECT abs(-9223372036854775807 - id) FROM items":                    "integer overflow",
		"SELECT json(name) FROM items":                                        "malformed JSON",
		"SELECT json_extract('{}', name) FROM items":                          "a JSON path is malformed",
		"SELECT 'a' REGEXP name || '(' FROM items":                            "RE2 syntax",
		"SELECT median(name) FROM items":                                      "finite numbers",
		"SELECT percentile(id, id) FROM items":                                "one position",
		"SELECT median(id) OVER () FROM items":                                "may not be used as a window function",
		"SELECT ntile(0) OVER () FROM items":                                  "positive integer",
		"SELECT 1 LIMIT (SELECT name FROM items)":                             "datatype mismatch",
	} {
		failure := backendtest.Fail(t.Context(), t, b, backendtest.Query(sql))
		if all := fmt.Sprintf("%#v", failure); failure.Code != fault.QueryFailed || strings.Contains(all, "planted") ||
			!strings.Contains(failure.Summary+failure.Detail, want) {
			t.Errorf("%s\n got %s\nwant %s", sql, all, want)
		}
	}
}
