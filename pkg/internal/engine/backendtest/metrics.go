package backendtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// MetricEngine is what RunMetrics needs to know of one engine.
type MetricEngine struct {
	Dialect dialect.Dialect
	// Open, Types and Value are as in MaskEngine.
	Open  func(t *testing.T, script string) engine.Backend
	Types map[string]string
	Value func(sql, typeName string) string
	// TimeTypes and TextTypes are the engine's own, beside the standard ones. An enum has $labels for its labels.
	TimeTypes, TextTypes []string
	// OtherValues maps further types, which a metric may have, to the SQL of a value.
	OtherValues map[string]string
	// HasInfinity is set if times may be infinite, and HasFloatDecimals if long numbers lose digits.
	HasInfinity, HasFloatDecimals bool
	// HasNarrowInstants is set if an instant must lie between 1970 and 2038.
	HasNarrowInstants bool
}

// metricSuite stores columns, and then runs the checks that read them.
type metricSuite struct {
	MetricEngine
	backend engine.Backend
	script  strings.Builder
	checks  []func(*testing.T)
}

// storedColumn is the column v of a table t, whose column id numbers the values.
type storedColumn struct {
	schema.Type
	from string
}

// RunMetrics checks dialect.MetricTemplates, on stored values, against what Go computes.
func RunMetrics(t *testing.T, e MetricEngine) {
	s := &metricSuite{MetricEngine: e}
	s.periods()
	s.patterns()
	s.numbers()
	s.onlyValues()
	s.backend = e.Open(t, s.script.String())
	for _, check := range s.checks {
		check(t)
	}
	t.Run("tables", s.tables)
}

// store adds a column of those values, and a check of it.
func (s *metricSuite) store(name, typeName string, values []string, check func(*testing.T, storedColumn)) {
	table, typeName := fmt.Sprint("metric_", len(s.checks)), cmp.Or(s.Types[typeName], typeName)
	rows := make([]string, len(values))
	for i, value := range values {
		if s.Value != nil {
			value = s.Value(value, typeName)
		}
		rows[i] = fmt.Sprintf("(%d, %s)", i, value)
	}
	fmt.Fprintf(&s.script, "CREATE TABLE %s (id INTEGER, v %s);\nINSERT INTO %[1]s (id, v) VALUES %[3]s;\n",
		table, typeName, strings.Join(rows, ", "))
	s.checks = append(s.checks, func(t *testing.T) {
		t.Run(name+"/"+typeName, func(t *testing.T) {
			tables, err := s.backend.Tables(t.Context(), [][]string{{table}})
			if err != nil || tables[0] == nil {
				t.Fatalf("got %v, %#v", tables, err)
			}
			check(t, storedColumn{tables[0].Columns[1].Type, " FROM " + quotePath(s.Dialect, tables[0].Path) + " AS t"})
		})
	})
}

func quotePath(d dialect.Dialect, path []string) string {
	parts := make([]string, len(path))
	for i, part := range path {
		parts[i] = d.Quote(part)
	}
	return strings.Join(parts, ".")
}

// cells gives the JSON of each cell, without the quotes of a string or the zeros of a scale.
func (s *metricSuite) cells(t *testing.T, exprs []string, from string, values ...schema.Value) (rows [][]string) {
	t.Helper()
	outputs := make([]string, len(exprs))
	for i, expr := range exprs {
		outputs[i] = fmt.Sprintf("%s AS c%d", expr, i)
	}
	query := Query("SELECT "+strings.Join(outputs, ", ")+from, values...)
	query.Caps = result.Caps{MaxRows: 1000, MaxChars: 10 << 20, MaxCellChars: 2000}
	table, err := s.backend.Run(t.Context(), query)
	if err != nil {
		t.Fatalf("%.2000s\nfailed: %#v", query.SQL, err)
	}
	var raw [][]json.RawMessage
	if err := json.Unmarshal(table.Rows, &raw); err != nil || len(raw) == 0 {
		t.Fatalf("got %s, %v", table.Rows, err)
	}
	for _, cells := range raw {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = trailingZeros.ReplaceAllString(strings.Trim(string(cell), `"`), "$1$2")
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *metricSuite) wantRow(t *testing.T, exprs []string, from string, want ...string) {
	t.Helper()
	if got := s.cells(t, exprs, from)[0]; !slices.Equal(got, want) {
		t.Errorf("%q%.300s\n got %q\nwant %q", exprs, from, got, want)
	}
}

func (s *metricSuite) tables(t *testing.T) {
	d := s.Dialect
	for _, count := range []int{1, 3000} {
		from := " FROM (WITH a AS (" + d.Series(count) + ") SELECT a.n FROM a CROSS JOIN (" + d.Series(2) + ") AS b) AS t"
		s.wantRow(t, []string{"count(*)", "count(DISTINCT n)", "min(n)", "max(n * 1000000000)"}, from,
			fmt.Sprint(2*count), fmt.Sprint(count), "0", fmt.Sprint((count-1)*1e9))
	}
	s.wantRow(t, []string{"count(*)"}, " FROM ("+d.Series(0)+") AS t", "0")
	s.wantRow(t, []string{"a * 2000000000"}, " FROM ("+d.IntegerTable([]string{"a"}, [][]int64{{-2}})+") AS t", "-4000000000")
	var rows [][]int64
	for i := range int64(1000) {
		rows = append(rows, []int64{i, -i << 40})
	}
	s.wantRow(t, []string{d.SumOfCounts("a"), "min(b)"}, " FROM ("+d.IntegerTable([]string{"a", "b"}, rows)+") AS t",
		"499500", fmt.Sprint(-999<<40))
}

func (s *metricSuite) numbers() {
	d := s.Dialect
	for _, c := range []struct {
		typeName, value, square, half string
		isLong                        bool
	}{
		{"INTEGER", "2000000001", "4000000004000000001", "1000000000.5", false},
		{"BIGINT", "9000000000000000001", "81000000000000000018000000000000000001", "4.5e+18", true},
		{"DECIMAL(10, 2)", "99999999.99", "9999999998000000.0001", "49999999.995", true},
		{"DOUBLE PRECISION", "1.5", "2.25", "0.75", false},
	} {
		if c.isLong && s.HasFloatDecimals {
			continue
		}
		s.store("arithmetic", c.typeName, []string{c.value}, func(t *testing.T, column storedColumn) {
			v := d.Exact("t.v", column.Type)
			s.wantRow(t, []string{v + " * " + v + " + " + v + " - " + v, d.Float(v) + " / " + d.Float("2")}, column.from, c.square, c.half)
		})
	}
}

func (s *metricSuite) onlyValues() {
	values := map[string]string{"TEXT": "'a'", "BOOLEAN": "false", "DATE": "'2024-02-29'", "DECIMAL(10, 2)": "-1.25"}
	maps.Copy(values, s.OtherValues)
	for typeName, value := range values {
		s.store("only value", typeName, []string{"NULL", value, "NULL"}, func(t *testing.T, column storedColumn) {
			only := []string{s.Dialect.OnlyValue("t.v", column.Type)}
			s.wantRow(t, only, column.from, s.cells(t, []string{"t.v"}, column.from+" WHERE id = 1")[0]...)
			s.wantRow(t, only, column.from+" WHERE id <> 1", "null")
		})
	}
}

func (s *metricSuite) patterns() {
	repeated := strings.Repeat("1", 200)
	texts := []string{"Ärger", "ÄRGER", "Arger", "ΟΔΟΣ", "οδος", "Дом", "İzmir", "50%_a", "a.b*[c]?", `a\b$`, "two\nlines", "", repeated}
	like := func(text string) dialect.Pattern { return dialect.Pattern{Text: text} }
	part := func(text string) dialect.Pattern { return dialect.Pattern{Text: text, Anywhere: true} }
	all := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	// Each gives the places of the texts that it matches.
	matches := map[dialect.Pattern][]int{
		like("ärger"): {0, 1}, like("_RGER"): {0, 1, 2}, like("rger"): nil, like("är"): nil, like("%οσ"): {3, 4}, like("дО%"): {5},
		like("izmIr"): {6}, like("a.b*[c]?"): {8}, like("a*"): nil, like(`A\_$`): {9}, like("two_lines"): {10}, like("t%%S"): {10},
		like("two"): nil, like(""): {11}, like("%"): all, like("%.*"): nil, like(strings.Repeat("%1_", 30) + "2"): nil,
		part("%_"): {7}, part("Δ"): {3, 4}, part("ς"): {3, 4}, part("[C]"): {8}, part("."): {8}, part(`\`): {9}, part("^"): nil, part(""): all,
	}
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = s.Dialect.Literal(schema.Value{Type: schema.Type{Kind: schema.Text}, Text: text})
	}
	for _, typeName := range append([]string{"TEXT"}, s.TextTypes...) {
		typeName = strings.ReplaceAll(typeName, "$labels", strings.Join(values, ", "))
		s.store("matches", typeName, append(slices.Clone(values), "NULL"), func(t *testing.T, column storedColumn) {
			var bound []schema.Value
			bind := func(value schema.Value) string {
				bound = append(bound, value)
				return s.Dialect.Placeholder(len(bound), value.Type)
			}
			var exprs []string
			var wants [][]int
			for pattern, want := range matches {
				for _, write := range []func(schema.Value) string{s.Dialect.Literal, bind} {
					test := s.Dialect.Matches("t.v", column.Type, pattern, write)
					exprs, wants = append(exprs, "CASE WHEN "+test+" THEN 'true' WHEN NOT "+test+" THEN 'false' END"), append(wants, want)
				}
			}
			for i, row := range s.cells(t, exprs, column.from+" ORDER BY id", bound...) {
				for j, got := range row {
					want := fmt.Sprint(slices.Contains(wants[j], i))
					if i == len(texts) {
						want = "null"
					}
					if got != want {
						t.Errorf("row %d: %s gives %s", i, exprs[j], got)
					}
				}
			}
		})
	}
}
