package barrier_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// viewSources gives the tables that testdata/views.txt describes. typeNames is in the order of their columns.
func viewSources(typeNames ...string) func(path []string) *schema.Table {
	var columns []schema.Column
	kinds := []schema.Kind{
		schema.Integer, schema.Integer, schema.Text, schema.Date, schema.Timestamp, schema.Decimal, schema.Bool, schema.Float,
	}
	for i, name := range []string{"id", "n", "title", "day", "moment", "price", "gone", "score"} {
		columns = append(columns, schema.Column{Name: name, Type: schema.Type{Kind: kinds[i], Name: typeNames[i]}})
	}
	german, net := columns[2], columns[1]
	german.Name, german.Collation, net.Name, net.Virtual = "german", "de", "net", true
	tables := map[string]*schema.Table{
		"t": {Stored: true, Columns: columns}, "pair": {Stored: true, Columns: columns[:2]},
		"odd": {Stored: true, Columns: []schema.Column{columns[0], columns[2], german, net}}, "secured": {Columns: columns},
	}
	return func(path []string) *schema.Table {
		if _, isScan := schema.ScanItem(path); isScan {
			return tables["pair"]
		}
		return tables[path[len(path)-1]]
	}
}

// describeView writes an outcome as testdata/views.txt does. The engine's names for the columns are taken from want.
func describeView(d dialect.Dialect, tables func([]string) *schema.Table, sql, want string) string {
	definition := barrier.Definition{SQL: sql, Tables: tables}
	_, names, _ := strings.Cut(want, ": ")
	for name := range strings.FieldsSeq(names) {
		definition.Columns = append(definition.Columns, schema.Column{Name: strings.TrimSuffix(name, "!"), Type: schema.Type{Name: "any"}})
	}
	derivation, columns := barrier.Derive(d, definition)
	outcome := "late"
	switch {
	case derivation.KeepsAllRows:
		outcome = "all"
	case !derivation.AdmitsPredicates:
		outcome = "barrier"
	case derivation.SingleScan:
		outcome = "scan"
	}
	if derivation.AdmitsPredicates {
		outcome += []string{", first", ", after predicates", ", after joins", ""}[derivation.Computes]
	} else if derivation.KeepsAllRows {
		outcome += ", opaque"
	}
	var marked []string
	for _, column := range columns {
		if column.Virtual {
			column.Name += "!"
		}
		marked = append(marked, column.Name)
	}
	return outcome + ": " + strings.Join(marked, " ")
}

func TestViewCases(t *testing.T) {
	cases, err := os.ReadFile("testdata/views.txt")
	if err != nil {
		t.Fatal(err)
	}
	for d, tables := range map[dialect.Dialect]func([]string) *schema.Table{
		postgresdialect.Dialect{}: viewSources("integer", "bigint", "text", "date", "timestamp without time zone", "numeric", "boolean", "real"),
		duckdbdialect.Dialect{}:   viewSources("INTEGER", "BIGINT", "VARCHAR", "DATE", "TIMESTAMP", "DECIMAL(9,2)", "BOOLEAN", "DOUBLE"),
		sqlitedialect.Dialect{}:   viewSources("INTEGER", "INTEGER", "TEXT", "DATE", "DATETIME", "NUMERIC", "BOOLEAN", "REAL"),
	} {
		t.Run(d.Name(), func(t *testing.T) {
			for line := range strings.Lines(string(cases)) {
				if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
					continue
				}
				if line[0] == '[' {
					only, rest, _ := strings.Cut(line[1:], "] ")
					if line = rest; !slices.Contains(strings.Fields(only), d.Name()) {
						continue
					}
				}
				sql, want, _ := strings.Cut(line, " => ")
				if _, err := d.Parse(sql, nil); err != nil {
					t.Errorf("%s: %v", sql, err)
				}
				if got := describeView(d, tables, sql, want); got != want {
					t.Errorf("%s\n got %s\nwant %s", sql, got, want)
				}
			}
		})
	}
}

func TestAViewThatIsTooLargeOrTooDeepKeepsItsBarrier(t *testing.T) {
	tables := viewSources("integer", "bigint", "text", "date", "timestamp without time zone", "numeric", "boolean", "real")
	for _, sql := range []string{
		"SELECT id FROM t WHERE id = 1" + strings.Repeat(" OR id = 1", 7000),
		"SELECT " + strings.Repeat("(", 300) + "id" + strings.Repeat(")", 300) + " FROM t",
	} {
		if got := describeView(postgresdialect.Dialect{}, tables, sql, ": id"); got != "barrier: id" {
			t.Errorf("%.40s…: %s", sql, got)
		}
	}
}

func TestAQuerysColumnsKeepTheirCollations(t *testing.T) {
	_, columns := barrier.Derive(postgresdialect.Dialect{}, barrier.Definition{
		SQL: "SELECT title, german, lower(german) FROM odd", Columns: make([]schema.Column, 3),
		Tables: viewSources("integer", "bigint", "text", "", "", "", "", ""),
	})
	if columns[0].Collation != "" || columns[1].Collation != "de" || columns[2].Collation != "de" {
		t.Errorf("got %+v", columns)
	}
}
