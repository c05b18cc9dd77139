package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// loadLake loads a configuration from a folder whose own name looks like a glob.
func loadLake(t *testing.T, connection, source string) (cfg *Config, folder string, err error) {
	t.Helper()
	folder = filepath.Join(t.TempDir(), "[old]")
	text := "connection: " + connection + "\ndatasets: [{name: 订单, " + source + ", columns: [id]}]\nroles: [{name: r, datasets: '*'}]\n"
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "c.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err = Load(filepath.Join(folder, "c.yaml"), func(string) string { return "" })
	return cfg, folder, err
}

func TestALakesPathsStartAtTheConfigurationsFolder(t *testing.T) {
	cfg, folder, err := loadLake(t, "{kind: DuckDB, allowed_paths: [lake/], attach: {Ref: ref.duckdb}}", "files: lake/**/*.parquet")
	if err != nil {
		t.Fatal(err)
	}
	c := cfg.Connections[0]
	if c.Kind != DuckDB || c.Path != "" || !slices.Equal(c.AllowedPaths, []string{folder + "/lake"}) ||
		!maps.Equal(c.Attach, map[string]string{"Ref": folder + "/ref.duckdb"}) {
		t.Errorf("got %+v", c)
	}
	if got, want := cfg.Datasets[0].Files, filepath.Dir(folder)+"/[[]old]/lake/**/*.parquet"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMistakesInALake(t *testing.T) {
	const lake = "{kind: duckdb, allowed_paths: [lake]}"
	for _, c := range []struct{ connection, source, want string }{
		{lake, "files: lake2/a.csv", "in no folder of the connection's allowed_paths"},
		{lake, "files: lake/../a.csv", "in no folder"},
		{lake, "files: lake*/a.csv", "in no folder"},
		{lake, "files: 's3://bucket/a.csv'", "not a URL"},
		{lake, "files: lake/a.csv, excluded_rows_public: true", "excluded_rows_public is for a view or sql, and the files of"},
		{lake, "files: lake/a.csv, table: t", "exactly one of table, sql, files and summary"},
		{"{kind: duckdb, path: a.db}", "files: a.csv", "in no folder"},
		{"{kind: sqlite, path: a.db}", "files: a.csv", "files needs a duckdb connection"},
		{"{kind: duckdb, allowed_paths: []}", "table: t", `needs the key "path", "allowed_paths" or "attach"`},
		{"{kind: duckdb, allowed_paths: ['https://example.com/']}", "table: t", "not a URL"},
		{"{kind: duckdb, attach: {Temp: a.db}}", "table: t", "keeps the name"},
		{"{kind: duckdb, attach: {a: a.db, A: b.db}}", "table: t", "already declared"},
		{"{kind: duckdb, attach: {a.b: a.db}}", "table: t", "an attached file's name must be"},
	} {
		if _, _, err := loadLake(t, c.connection, c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.connection, c.source, err, c.want)
		}
	}
}
