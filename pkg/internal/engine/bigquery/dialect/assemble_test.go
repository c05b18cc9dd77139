package dialect

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/rewrite"
)

func assemble(t *testing.T, sql string) string {
	t.Helper()
	return rewrite.Query(sql, mustParse(t, sql), func(dialect.TableRef) dialect.View { return dialect.View{SQL: "FROM raw.t"} }, 10).SQL
}

// checkAssembly holds that, once assembled, a query names no table but those of
// its views, and no array that the engine could take for one.
func checkAssembly(t *testing.T, sql string) {
	t.Helper()
	assembled := assemble(t, sql)
	s := mustParse(t, assembled)
	for _, table := range s.facts.Tables {
		if name := strings.Join(table.Path, "."); !table.CTE && name != "raw.t" {
			t.Errorf("%s reads %s", assembled, name)
		}
	}
	if len(s.arrayPaths) > 0 || s.facts.Statements != 1 {
		t.Errorf("%s holds %d statements and %d bare arrays", assembled, s.facts.Statements, len(s.arrayPaths))
	}
}

func TestAssemble(t *testing.T) {
	const view = "_gw_1 AS (FROM raw.t )"
	for sql, want := range map[string]string{
		"#legacySQL\nSELECT 1; -- a":                         "SELECT 1",
		"/* WITH */ SELECT a FROM t ORDER BY a;":             "WITH " + view + " SELECT a FROM _gw_1 AS `t` ORDER BY a",
		"FROM`t`e,u":                                         "WITH " + view + ", _gw_2 AS (FROM raw.t ) FROM _gw_1 e, _gw_2 AS `u`",
		"-- a\nwith`c`AS (FROM t x) FROM c":                  "with " + view + ", `c`AS (FROM _gw_1 x) FROM c",
		"WITH /* a */ RECURSIVE # b\nc AS (FROM t x) FROM c": "WITH /* a */ RECURSIVE " + view + ", # b c AS (FROM _gw_1 x) FROM c",
		"((WITH RECURSIVE c AS (FROM t x) FROM c))":          "((WITH RECURSIVE " + view + ", c AS (FROM _gw_1 x) FROM c))",
		"(SELECT a FROM t x ORDER BY a)":                     "(WITH " + view + " SELECT a FROM _gw_1 x ORDER BY a)",
		"(WITH c AS (SELECT 1) FROM c) UNION ALL (FROM t x)": "WITH " + view + " (WITH c AS (SELECT 1) FROM c) UNION ALL (FROM _gw_1 x)",
		"((SELECT 1) UNION ALL (FROM t x))":                  "(WITH " + view + " (SELECT 1) UNION ALL (FROM _gw_1 x))",
		"FROM t x, x.a WITH OFFSET JOIN`a`.b c": "WITH " + view + " FROM _gw_1 x, " +
			"UNNEST(x.a) AS `a` WITH OFFSET JOIN UNNEST(`a`.b) c",
		"SELECT a FROM t QUALIFY RANK() OVER () = 1": "WITH " + view + " SELECT a FROM _gw_1 AS `t` QUALIFY RANK() OVER () = 1",
	} {
		if got := strings.Join(strings.Fields(assemble(t, sql)), " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
		checkAssembly(t, sql)
	}
}
