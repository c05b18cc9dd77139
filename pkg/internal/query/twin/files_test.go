package twin

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// inLake fills a DuckDB file, which datasets with sql go on reading, and copies each table and view to Parquet files beside it.
// They are partitioned by the column that most row filters test, so that whole files are hidden.
func inLake(t *testing.T) loader {
	path := filepath.Join(t.TempDir(), "data.db")
	return func(script string) (string, string) {
		check(os.RemoveAll(path))
		check(os.RemoveAll(lakeBeside(path)))
		db := filled("duckdb", path, script)
		for _, name := range relationsOf(db) {
			folder := filepath.Join(lakeBeside(path), name)
			check(os.MkdirAll(folder, 0o700))
			written := must(db.Exec(fmt.Sprintf("COPY %s TO '%s' (FORMAT parquet, PARTITION_BY org)", name, folder)))
			if must(written.RowsAffected()) == 0 {
				must(db.Exec(fmt.Sprintf("COPY %s TO '%s/empty.parquet'", name, folder)))
			}
		}
		check(db.Close())
		return fmt.Sprintf("{%s, path: %s, allowed_paths: [%s]}", duckDBSettings, path, lakeBeside(path)), path
	}
}

func lakeBeside(path string) string { return filepath.Join(filepath.Dir(path), "lake") }

// relationsOf lists those that a dataset may name.
func relationsOf(db *sql.DB) (names []string) {
	rows := must(db.Query("SHOW TABLES"))
	defer rows.Close()
	for rows.Next() {
		var name string
		check(rows.Scan(&name))
		if !strings.HasPrefix(name, "old_") && !strings.HasPrefix(name, "under_") && name != "vault" {
			names = append(names, name)
		}
	}
	check(rows.Err())
	return names
}

var tableKey = regexp.MustCompile(`\btable: (\w+)`)

// withFiles makes each dataset with a table read its copy.
func withFiles(policy, path string) string {
	return tableKey.ReplaceAllString(policy, `files: "`+lakeBeside(path)+`/$1/**/*.parquet"`)
}
