package barrier_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// datasetsOf gives the datasets that testdata/cases.txt describes.
func datasetsOf(integer, text, date, wide string) map[string]*barrier.Dataset {
	plain := func(name string, kind schema.Kind, typeName string) barrier.Column {
		return barrier.Column{Column: schema.Column{Name: name, Type: schema.Type{Kind: kind, Name: typeName}}, StoredSQL: name}
	}
	columns := map[string]barrier.Column{
		"id": plain("id", schema.Integer, integer), "n": plain("n", schema.Integer, integer), "title": plain("title", schema.Text, text),
		"day": plain("day", schema.Date, date), "wide": plain("wide", schema.Decimal, wide),
		"editor": {Column: schema.Column{Name: "editor", Type: schema.Type{Kind: schema.Text, Name: text}}},
		"net":    {Column: schema.Column{Name: "net", Type: schema.Type{Kind: schema.Integer, Name: integer}}, Computed: true},
	}
	german, viewed := plain("german", schema.Text, text), maps.Clone(columns)
	german.Collation = "de"
	columns["german"] = german
	for name, column := range viewed {
		column.StoredSQL = ""
		viewed[name] = column
	}
	return map[string]*barrier.Dataset{
		"t":      {Columns: columns, IsPlainTable: true, HasComputedColumn: true},
		"joined": {Columns: columns, IsPlainTable: true, HasComputedColumn: true, FilterHasSubquery: true},
		"chained": {Columns: columns, IsPlainTable: true, HasComputedColumn: true, FilterHasSubquery: true, CanFilterOnScan: true,
			KeyColumns: []string{"id"}},
		"ranked": {Columns: columns, IsPlainTable: true, HasComputedColumn: true, HasWindowColumn: true},
		"viewed": {Columns: viewed},
	}
}

func decide(t *testing.T, d dialect.Dialect, datasets map[string]*barrier.Dataset, sql string) string {
	t.Helper()
	statement, err := d.Parse(sql, nil)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	decisions := barrier.Plan(d, statement, func(name string) *barrier.Dataset { return datasets[name] })
	var outcomes []string
	byPosition := func(a, b dialect.TableRef) int { return a.Span.Start - b.Span.Start }
	for _, table := range slices.SortedFunc(slices.Values(statement.Facts().Tables), byPosition) {
		switch decision := decisions[table.Span]; {
		case table.CTE:
		case decision.FilterOnScan:
			outcomes = append(outcomes, "on scan")
		case decision.OmitBarrier:
			outcomes = append(outcomes, "omitted")
		default:
			outcomes = append(outcomes, strings.Join(append([]string{"barrier"}, decision.Predicates...), " + "))
		}
	}
	return strings.Join(outcomes, "; ")
}

func TestCases(t *testing.T) {
	cases, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for d, datasets := range map[dialect.Dialect]map[string]*barrier.Dataset{
		postgresdialect.Dialect{}: datasetsOf("integer", "text", "date", "money"),
		duckdbdialect.Dialect{}:   datasetsOf("INTEGER", "VARCHAR", "DATE", "DECIMAL(38,30)"),
		mysqldialect.Dialect{}:    datasetsOf("int", "varchar", "date", "decimal(65,30)"),
		sqlitedialect.Dialect{}:   datasetsOf("INTEGER", "TEXT", "DATE", "NUMERIC"),
	} {
		t.Run(d.Name(), func(t *testing.T) {
			for line := range strings.Lines(string(cases)) {
				if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
					continue
				}
				if only, rest, limited := strings.Cut(line, "] "); limited {
					if line = rest; !strings.Contains(only, d.Name()) {
						continue
					}
				}
				sql, want, _ := strings.Cut(line, " => ")
				if got := decide(t, d, datasets, sql); got != want {
					t.Errorf("%s\n got %s\nwant %s", sql, got, want)
				}
			}
		})
	}
}

func TestTheWorkOnCTEsThatDoubleIsBounded(t *testing.T) {
	sql := "WITH c0 AS (SELECT id FROM t)"
	for i := range 60 {
		sql += fmt.Sprintf(", c%d AS (SELECT a.id FROM c%d a JOIN c%[2]d b ON a.id = b.id)", i+1, i)
	}
	sql += " SELECT 1 FROM c60"
	if got := decide(t, postgresdialect.Dialect{}, datasetsOf("integer", "text", "date", "money"), sql); got != "barrier" {
		t.Errorf("the proof went on: %s", got)
	}
}

func TestTheWorkOnNestedSubqueriesIsBounded(t *testing.T) {
	const depth = 60
	sql := strings.Repeat("SELECT count(*) FROM t WHERE 1 = (", depth) +
		"SELECT count(*) FROM t WHERE id = 1" + strings.Repeat(" OR id = 1", 2000) + strings.Repeat(")", depth)
	if got := decide(t, postgresdialect.Dialect{}, datasetsOf("integer", "text", "date", "money"), sql); strings.Contains(got, "omitted") {
		t.Errorf("the proof went on: %s", got)
	}
}
