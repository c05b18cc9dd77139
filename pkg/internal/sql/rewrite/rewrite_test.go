package rewrite_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	bigquerydialect "warehouse-mcp/pkg/internal/engine/bigquery/dialect"
	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

var dialects = []dialect.Dialect{
	postgresdialect.Dialect{}, duckdbdialect.Dialect{}, sqlitedialect.Dialect{}, bigquerydialect.Dialect{}, mysqldialect.Dialect{},
}

// cases returns a dialect's file, and its queries: the lines that are not
// indented. In both, ⏎ stands for a line break.
func cases(tb testing.TB, d dialect.Dialect) (path, file string, queries []string) {
	tb.Helper()
	path = "testdata/" + d.Name() + ".txt"
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "\t") {
			queries = append(queries, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n"))
		}
	}
	return path, string(data), queries
}

var shorten = strings.NewReplacer("\n", "⏎", dialecttest.View("edits"), "<edits>", dialecttest.View("wikis"), "<wikis>").Replace

func TestCases(t *testing.T) {
	for _, d := range dialects {
		path, want, queries := cases(t, d)
		var all strings.Builder
		for _, sql := range queries {
			assembled, err := dialecttest.Rewrite(t, d, sql)
			got := shorten(sql) + "\n\t" + shorten(assembled.SQL)
			if err != nil {
				got += shorten(err.Error())
			} else if assembled.NamesSQL != "" {
				got += "\n\tnames: " + shorten(assembled.NamesSQL)
			}
			all.WriteString(got + "\n")
			if !*update && !strings.Contains(want, got+"\n") {
				t.Errorf("not in %s:\n%s", path, got)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(all.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestABreachIsNoticed(t *testing.T) {
	view := "WITH _gw_1 AS (" + dialecttest.View("edits") + ") "
	for _, d := range dialects {
		for sql, want := range map[string]string{
			"SELECT * FROM _gw_1":             "",
			"SELECT * FROM edits":             "reads edits outside a view",
			"SELECT * FROM _gw_1, raw.edits":  "reads raw.edits outside a view",
			"SELECT secret(1) FROM _gw_1":     "is refused",
			"SELECT * FROM _gw_1; SELECT 1":   "is refused",
			"SELECT * FROM (SELECT 1 -- c) x": "does not parse",
		} {
			if got, _, _ := strings.Cut(dialecttest.Breach(d, view+sql), ":"); got != want {
				t.Errorf("%s: %s: got %q, want %q", d.Name(), sql, got, want)
			}
		}
	}
}

// FuzzQuery hands each text to the guard and the rewriter of every dialect.
func FuzzQuery(f *testing.F) {
	for _, d := range dialects {
		_, _, queries := cases(f, d)
		if testing.Short() {
			queries = queries[:5]
		}
		for _, sql := range queries {
			f.Add(sql)
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range dialects {
			_, err := dialecttest.Rewrite(t, d, sql)
			d.Syntax().Scrub(sql, err == nil, func(string) bool { return false })
		}
	})
}
