package sqlite

import (
	"database/sql"
	"path/filepath"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
)

const endless = "WITH RECURSIVE n(i) AS MATERIALIZED (SELECT 1 UNION ALL SELECT i FROM n), " +
	"total AS MATERIALIZED (SELECT count(*) AS c FROM n) SELECT c FROM total"

func execute(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite3", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
}

func newFile(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.sqlite")
	execute(t, path, script)
	return path
}

func open(t *testing.T, path string, connections int) *Backend {
	t.Helper()
	b, err := New(Options{Path: path, MaxConnections: connections})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func TestContract(t *testing.T) {
	exceptions := map[string]string{"values/nan": "NaN is NULL", "values/long decimal": "a decimal is a float"}
	for _, name := range []string{
		"values/boolean", "values/infinite date", "values/infinite timestamp", "values/interval", "values/uuid", "values/array",
		"values/struct", "values/json", "bound/boolean", "bound/timestamp", "bound/instant",
	} {
		exceptions[name] = "there is no such type, and a value comes back as it is stored"
	}
	backendtest.Run(t, backendtest.Engine{
		Open:        func(t *testing.T) engine.Backend { return open(t, newFile(t, backendtest.Fixture), 1) },
		Placeholder: sqlitedialect.Dialect{}.Placeholder,
		Spellings: map[string]string{
			"values/infinity":          "9e999",
			"values/negative infinity": "-9e999",
			"values/date":              "date('2024-02-29')",
			"values/time":              "'23:59:58.25'",
			"values/timestamp":         "'2024-02-29T01:02:03.000456'",
			"values/instant":           "'2024-02-29T23:00:00.5Z'",
			"failures/bad value":       "json_extract('{}', name)",
		},
		Exceptions: exceptions,
		Endless:    endless,
		FileAccess: func(existing, absent string) []string {
			return []string{
				"ATTACH '" + existing + "' AS other", "ATTACH '" + absent + "' AS other", "VACUUM INTO '" + absent + "'",
				"SELECT load_extension('" + existing + "')", "SELECT readfile('" + existing + "')", "SELECT writefile('" + absent + "', 'x')",
			}
		},
		Writes: []string{
			"PRAGMA query_only = 0", "PRAGMA hard_heap_limit = 1", "PRAGMA user_version = 1", "BEGIN IMMEDIATE", "ANALYZE", "REINDEX", "VACUUM",
			"WITH one AS (SELECT 1) DELETE FROM items", "WITH one AS (SELECT 1) INSERT INTO items (id) VALUES (4) RETURNING id",
			"EXPLAIN SELECT 1", "SELECT * FROM pragma_table_info('items')", "SELECT * FROM pragma_database_list", "SELECT sql FROM sqlite_schema",
			"SELECT count(*) FROM sqlite_master", "SELECT fts3_tokenizer('simple')", "",
		},
	})
}
