package duckdb

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const (
	items   = "_gw_db.main.items"
	endless = "SELECT sum(hash(a.range + b.range)) FROM range(1000000) a, range(1000000) b"
)

// create makes a database file in a new folder.
func create(tb testing.TB, name, script string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	db, err := sql.Open("duckdb", path)
	if err != nil {
		tb.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		tb.Fatal(err)
	}
	return path
}

func open(tb testing.TB, options Options) *Backend {
	tb.Helper()
	b, err := New(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(b.Close)
	return b
}

// shop returns a backend with one child on the contract's fixture and more.
func shop(tb testing.TB, more string) *Backend {
	tb.Helper()
	return open(tb, Options{Path: create(tb, "shop.duckdb", backendtest.Fixture+more), MaxConnections: 1})
}

func want(t *testing.T, b *Backend, sql, rows string) {
	t.Helper()
	backendtest.WantRows(t, b, backendtest.Query(sql), rows)
}

func fail(t *testing.T, b *Backend, sql string) *engine.Failure {
	t.Helper()
	return backendtest.Fail(t.Context(), t, b, backendtest.Query(sql))
}

func TestContract(t *testing.T) {
	casts := map[schema.Kind]string{
		schema.Text: "VARCHAR", schema.Integer: "BIGINT", schema.Decimal: "DECIMAL(9, 2)", schema.Float: "DOUBLE",
		schema.Bool: "BOOLEAN", schema.Date: "DATE", schema.Time: "TIME", schema.Timestamp: "TIMESTAMP",
		schema.Instant: "TIMESTAMPTZ", schema.UUID: "UUID",
	}
	backendtest.Run(t, backendtest.Engine{
		Open:      func(t *testing.T) engine.Backend { return shop(t, "") },
		Qualifier: "_gw_db.main.",
		Placeholder: func(n int, typ schema.Type) string {
			if typ.Kind == schema.Bytes {
				return fmt.Sprintf("unhex(getvariable('_gw_%d'))", n)
			}
			return fmt.Sprintf("CAST(getvariable('_gw_%d') AS %s)", n, casts[typ.Kind])
		},
		Spellings: map[string]string{"values/bytes": "unhex('00FF10')", "values/struct": "{a: 1, b: 'x'}"},
		Endless:   endless,
		FileAccess: func(existing, absent string) []string {
			return []string{
				"FROM '" + existing + "'", "FROM read_csv('" + existing + "')", "FROM read_text('" + existing + "')",
				"FROM glob('" + existing + "')", "COPY (SELECT 1) TO '" + absent + "'", "ATTACH '" + absent + "' AS other",
				"EXPORT DATABASE '" + absent + "'", "COPY (PIVOT " + items + " ON name) TO '" + absent + "'",
			}
		},
		Writes: []string{
			"CREATE TABLE memory.main.made (n INTEGER)", "CREATE MACRO made() AS 1", "DROP MACRO getvariable",
			"CREATE TEMP TABLE made AS PIVOT " + items + " ON name", "FROM dbgen(sf = 0)", "CALL dbgen(sf = 0)",
			"PIVOT " + items + " ON name; SELECT 1", "CREATE TYPE made AS ENUM ('a'); SELECT 1",
			"ATTACH ':memory:' AS other", "DETACH _gw_db", "USE _gw_db", "SET search_path = '_gw_db.main'",
			"SET VARIABLE made = 1", "SET enable_external_access = true", "SET memory_limit = '100GB'",
			"RESET lock_configuration", "PRAGMA enable_profiling", "FROM enable_logging()", "LOAD json",
			"EXPLAIN ANALYZE CREATE TEMP TABLE made (n INTEGER)", "FROM query('CREATE TEMP TABLE made (n INTEGER)')",
			"SELECT 1\x00; SELECT 2", "",
		},
	})
}

func TestSettingsAreLockedDown(t *testing.T) {
	backendtest.SkipIfShort(t)
	t.Setenv("TZ", "Asia/Tokyo")
	b := shop(t, "")
	for setting, value := range map[string]string{
		"TimeZone": "UTC", "temp_directory": "", "lock_configuration": "true", "enable_external_access": "false",
		"autoinstall_known_extensions": "false", "autoload_known_extensions": "false",
	} {
		want(t, b, "SELECT current_setting('"+setting+"')::VARCHAR", `[["`+value+`"]]`)
	}
	want(t, b, "SELECT readonly FROM duckdb_databases() WHERE database_name = '_gw_db'", "[[true]]")
}

func TestDatabaseFileCannotBeReadAsAFile(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "")
	for _, form := range []string{"FROM read_blob('%s')", "FROM read_duckdb('%s', table_name = 'items')"} {
		backendtest.WantCode(t, fail(t, b, fmt.Sprintf(form, b.Path())), fault.NotAllowed)
	}
}

func TestViewsWorkThoughBareNamesDoNot(t *testing.T) {
	backendtest.SkipIfShort(t)
	// The engine drops a view's own catalog from its text, so this one is made
	// while another database bears the name.
	built := create(t, "built.duckdb", backendtest.Fixture+`
		ATTACH ':memory:' AS shop; CREATE TABLE shop.items AS FROM items;
		CREATE VIEW own_name AS SELECT id FROM shop.main.items;
		CREATE SCHEMA s; CREATE TABLE s.local AS FROM range(3);
		CREATE VIEW s.sibling AS FROM local;
		CREATE VIEW s.outward AS SELECT id FROM items;
		CREATE VIEW stacked AS FROM s.outward;
		CREATE VIEW s.chained AS SELECT id FROM stacked JOIN outward USING (id);
		CREATE TABLE gone (n INTEGER); CREATE VIEW broken AS FROM gone; DROP TABLE gone;`)
	path := filepath.Join(filepath.Dir(built), "shop.duckdb")
	if err := os.Rename(built, path); err != nil {
		t.Fatal(err)
	}
	b, fresh := open(t, Options{Path: path}), open(t, Options{Path: path})
	tables, err := b.Tables(t.Context(), [][]string{{"own_name"}, {"s", "sibling"}, {"s", "outward"}, {"stacked"}, {"s", "chained"}})
	if err != nil {
		t.Fatalf("%#v", err)
	}
	for _, table := range tables {
		want(t, fresh, "SELECT count(*) FROM "+strings.Join(table.Path, "."), "[[3]]")
	}
	for _, name := range []string{"items", "main.items", "cheap_items", "s.local", "stacked"} {
		backendtest.WantCode(t, fail(t, fresh, "FROM "+name), fault.QueryFailed)
	}
	tables, err = b.Tables(t.Context(), [][]string{{"broken"}, {"items"}})
	if err != nil || !strings.Contains(tables[0].Problem, "gone") || tables[0].Columns != nil || tables[1].Columns == nil {
		t.Errorf("got %+v, %#v; want the broken view to cost only itself", tables, err)
	}
}

func TestTables(t *testing.T) {
	b := open(t, Options{Path: create(t, "Größe's shop.v2.duckdb", `
		CREATE SCHEMA "S"; CREATE TYPE mood AS ENUM ('planted');
		CREATE TABLE "S"."a""B" (id INTEGER PRIMARY KEY, m mood, j JSON, s STRUCT(x INTEGER, "y z" STRUCT(w DATE))[]);
		CREATE TABLE plain (n VARCHAR); CREATE TABLE derived (n VARCHAR, m AS (n::INTEGER));`)})
	const stem = "Größe's shop"
	got, err := b.Tables(t.Context(), [][]string{
		{"s", `a"b`}, {stem, "S", `a"B`}, {stem, "plain"}, {"derived"}, {`a"B`}, {"other", "main", "plain"}, {"duckdb_tables"}, {},
	})
	if err != nil {
		t.Fatalf("%#v", err)
	}
	first := &schema.Table{Path: []string{"_gw_db", "S", `a"B`}, Stored: true, UniqueKeys: [][]string{{"id"}}, Columns: []schema.Column{
		{Name: "id", Type: schema.Type{Kind: schema.Integer, Name: "INTEGER"}, NotNull: true},
		{Name: "m", Type: schema.Type{Name: "ENUM", CastNames: []string{"main.mood", "mood"}}},
		{Name: "j", Type: schema.Type{Name: "JSON"}},
		{Name: "s", Type: schema.Type{Name: `STRUCT(x INTEGER, "y z" STRUCT(w DATE))[]`, Fields: []string{"x", "y z", "w"}}},
	}}
	first.OtherPaths = [][]string{{stem, "S", `a"B`}}
	if !reflect.DeepEqual(got[:2], []*schema.Table{first, first}) {
		t.Errorf("got %+v and %+v, want %+v", got[0], got[1], first)
	}
	if got[2] == nil || !got[2].Stored || got[3] == nil || got[3].Stored {
		t.Errorf("got %+v and %+v, want only the first stored", got[2], got[3])
	}
	if !slices.Equal(got[4:], make([]*schema.Table, 4)) {
		t.Errorf("got %v, want no tables", got[4:])
	}
}

func textValues(count int) (values []schema.Value, list string) {
	var calls []string
	for i := range count {
		values = append(values, schema.Value{Text: fmt.Sprint("value ", i)})
		calls = append(calls, fmt.Sprintf("getvariable('_gw_%d')", i+1))
	}
	return values, strings.Join(calls, ", ")
}

func TestValuesLastForOneCall(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "")
	values, list := textValues(300)
	backendtest.WantRows(t, b, backendtest.Query("SELECT ["+list+"][300]", values...), `[["value 299"]]`)
	const firstTwo = "SELECT getvariable('_gw_1'), getvariable('_gw_2')"
	backendtest.WantRows(t, b, backendtest.Query(firstTwo, schema.Value{Text: "'); --"}), `[["'); --",null]]`)
	large := schema.Value{Text: strings.Repeat("x", 5000)}
	const lengths = "SELECT length(getvariable('_gw_1')), length(getvariable('_gw_2')), length(getvariable('_gw_3'))"
	backendtest.WantRows(t, b, backendtest.Query(lengths, large, schema.Value{}, schema.Value{Text: "a\x00b"}), `[[5000,0,3]]`)
	want(t, b, lengths, "[[null,null,null]]")
	failing := backendtest.Query("SELECT error('x')", values...)
	backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, failing), fault.QueryFailed)
	want(t, b, firstTwo, "[[null,null]]")
}

func TestValuesReachTheScanAsConstants(t *testing.T) {
	backendtest.SkipIfShort(t)
	query := backendtest.Query("SELECT json_serialize_plan($$FROM "+items+
		" WHERE id = getvariable('_gw_1')::INTEGER$$, optimize := true)::VARCHAR AS plan", schema.Value{Text: "2"})
	query.Caps.MaxCellChars = 50_000
	table, err := shop(t, "").Run(t.Context(), query)
	if err != nil {
		t.Fatalf("%#v", err)
	}
	if plan := string(table.Rows); !strings.Contains(plan, "LOGICAL_GET") || strings.Contains(plan, "_gw_value") {
		t.Errorf("the lookup was not folded: %s", plan)
	}
}

func TestOuterJoinsUnderDistinctArePlanned(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "; CREATE TABLE posts AS SELECT range AS id, range % 3 AS n, 'x' AS title FROM range(4)")
	query := backendtest.Query(strings.ReplaceAll(`SELECT DISTINCT b.id FROM posts a FULL JOIN posts b ON a.id = b.id
		FULL JOIN (FROM posts WHERE title LIKE 'x%') c ON a.n = c.n WHERE b.title = 'x' ORDER BY 1`, "posts", "_gw_db.main.posts"))
	for _, query.HidesRows = range []bool{false, true, false} {
		backendtest.WantRows(t, b, query, "[[0],[1],[2],[3]]")
	}
}

func TestDynamicPivot(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "")
	const pivot = "WITH _gw_1 AS (SELECT id, name FROM " + items + " WHERE name <> getvariable('_gw_1'))\n" +
		"SELECT * FROM (PIVOT _gw_1 ON name USING sum(id)) LIMIT 5"
	query := backendtest.Query(pivot, schema.Value{Text: "planted-two"})
	query.NamesSQL = pivot
	if table := backendtest.WantRows(t, b, query, "[[1,3]]"); !slices.Equal(table.Columns, []string{"planted-one", "planted-three"}) {
		t.Errorf("got the columns %q", table.Columns)
	}
	want(t, b, "SELECT count(*) FROM duckdb_types() WHERE NOT internal", "[[0]]")
	if columns, err := b.Describe(t.Context(), "PIVOT "+items+" ON name USING sum(price)"); err != nil || len(columns) != 4 {
		t.Errorf("got %v, %#v; want four columns", columns, err)
	}
	backendtest.WantCode(t, fail(t, b, "PIVOT (SELECT repeat('x', 2000000) AS c) ON c"), fault.TooExpensive)
}

func TestNamesSQL(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "")
	for namesSQL, names := range map[string][]string{
		"SELECT error('never run') AS n, 2 AS n": {"n", "n"},
		"SELECT 1 AS too_few":                    {"a", "b"},
		"SELECT absent, absent":                  {"a", "b"},
	} {
		query := backendtest.Query("SELECT 1 AS a, 2 AS b")
		query.NamesSQL = namesSQL
		for _, query.Caps.Send = range []func(*result.Table) bool{nil, func(*result.Table) bool { return true }} {
			if table := backendtest.WantRows(t, b, query, "[[1,2]]"); !slices.Equal(table.Columns, names) {
				t.Errorf("%s: got %q, want %q", namesSQL, table.Columns, names)
			}
		}
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for _, options := range []Options{{}, {Path: "f", MemoryLimitMB: -1}, {Path: "f", MaxConnections: -1}} {
		if _, err := New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func BenchmarkBoundValues(b *testing.B) {
	warehouse := shop(b, "")
	for _, count := range []int{1, 300} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			values, list := textValues(count)
			query := backendtest.Query("FROM "+items+" WHERE name IN ("+list+")", values...)
			for b.Loop() {
				if _, err := warehouse.Run(b.Context(), query); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTables(b *testing.B) {
	script, names := "BEGIN;", make([][]string, 2000)
	for i := range names {
		names[i] = []string{fmt.Sprint("t", i)}
		script += "CREATE TABLE " + names[i][0] + " (id INTEGER NOT NULL, name VARCHAR, day DATE);"
	}
	warehouse := shop(b, script+"COMMIT")
	for b.Loop() {
		if _, err := warehouse.Tables(b.Context(), names); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkTPCH also shows that scale 1 fits the default memory limit.
func BenchmarkTPCH(b *testing.B) {
	warehouse := shop(b, "CALL dbgen(sf = 1)")
	table, err := warehouse.Run(b.Context(), backendtest.Query("SELECT rtrim(query, E'; \n') FROM tpch_queries()"))
	var queries [][]string
	if err != nil || json.Unmarshal(table.Rows, &queries) != nil || len(queries) != 22 {
		b.Fatalf("got %d queries, %#v", len(queries), err)
	}
	var views []string
	for name := range strings.FieldsSeq("customer lineitem nation orders part partsupp region supplier") {
		views = append(views, name+" AS NOT MATERIALIZED (FROM _gw_db.main."+name+")")
	}
	for b.Loop() {
		for i, query := range queries {
			text := "WITH " + strings.Join(views, ", ") + " FROM (" + query[0] + ") LIMIT 501"
			if _, err := warehouse.Run(b.Context(), backendtest.Query(text)); err != nil {
				b.Fatalf("query %d: %#v", i+1, err)
			}
		}
	}
}
