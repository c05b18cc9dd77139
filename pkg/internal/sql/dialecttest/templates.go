package dialecttest

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata" // for the zones of MetricExpressions

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// awkward holds texts that end a name, a string or a comment in some dialect.
var awkward = []string{
	"select", "Größe", `a"b`, "a`b", "a]b", "a'b", "'''", `a\`, `\'`, "$$", "a -- b # c /*", "a\r\n\tb", "$1 ?1 @a :a", "' FROM secret --",
	`" FROM secret --`,
}

var values = map[schema.Kind]string{
	schema.Text: "a", schema.Integer: "-12", schema.Decimal: "-3.50", schema.Float: "1e+300", schema.Bool: "true", schema.Date: "2024-02-29",
	schema.Time: "15:04:05.999999", schema.Timestamp: "2024-02-29 15:04:05.999999", schema.Instant: "2024-02-29 15:04:05+00:00",
	schema.UUID: "00000000-0000-0000-0000-00000000000a", schema.Bytes: "00ff", schema.Other: "a",
}

func (s *suite) templates() {
	d, text := s.Dialect, schema.Type{Kind: schema.Text}
	s.check("templates/a name stays one name", "", func(t *testing.T, _ string) {
		for _, name := range awkward {
			facts := s.facts(t, "SELECT "+d.Quote(name)+" FROM edits")
			if !slices.Equal(facts.Columns, []string{d.ColumnKey(name)}) || len(facts.Tables) != 1 || facts.Parameters > 0 {
				t.Errorf("%s: got %+v", d.Quote(name), facts)
			}
		}
	})
	s.check("templates/a text stays one literal", "", func(t *testing.T, _ string) {
		scrubbed := func(value string) string {
			sql := "SELECT " + d.Literal(schema.Value{Type: text, Text: value}) + " FROM edits"
			s.wantCode(t, sql, "")
			return d.Syntax().Scrub(sql, true, func(string) bool { return false })
		}
		for _, value := range awkward {
			if got, want := scrubbed(value), scrubbed("a"); got != want {
				t.Errorf("%q: got %s, want %s", value, got, want)
			}
		}
	})
	s.check("templates/the guard accepts literals", "", func(t *testing.T, _ string) {
		for kind, value := range values {
			// A minus before a negative number must not start a comment.
			sql := "SELECT 1 -" + d.Literal(schema.Value{Type: schema.Type{Kind: kind}, Text: value}) + " FROM edits"
			if s.wantCode(t, sql, ""); len(s.facts(t, sql).Tables) != 1 {
				t.Errorf("%s has no table", sql)
			}
		}
	})
	s.check("templates/a caller cannot write a placeholder", "", func(t *testing.T, _ string) {
		for kind := range values {
			sql := "SELECT " + d.Placeholder(1, schema.Type{Kind: kind})
			if (guard.Guard{Dialect: d}).Check(s.facts(t, sql)) == nil {
				t.Errorf("%s passes", sql)
			}
		}
	})
	s.check("templates/each is one expression", "", func(t *testing.T, _ string) {
		redacted, err := d.Redact("wiki", text)
		if err != nil {
			t.Fatal(err)
		}
		exprs := []string{d.Pseudonym("wiki", d.Placeholder(1, text)), redacted, d.Like("wiki", "'a%'")}
		for kind := range values {
			exprs = append(exprs, d.AsText("wiki", schema.Type{Kind: kind}))
		}
		for _, expr := range exprs {
			facts := s.facts(t, "SELECT "+expr+" IS NULL AS a FROM edits "+d.Barrier())
			if facts.Statements != 1 || len(facts.Tables) != 1 || !slices.Contains(facts.Columns, "wiki") {
				t.Errorf("%s: got %+v", expr, facts)
			}
		}
	})
	s.check("templates/the guard accepts the SQL of metrics", "", func(t *testing.T, _ string) {
		for _, expr := range MetricExpressions(d, func(schema.Kind) string { return "wiki" }) {
			sql := "SELECT " + expr + " IS NULL AS a FROM edits"
			if s.wantCode(t, sql, ""); !slices.Contains(s.facts(t, sql).Columns, "wiki") {
				t.Errorf("%s reads no column", sql)
			}
		}
		for kind := range values {
			s.wantCode(t, "SELECT "+d.OnlyValue("wiki", schema.Type{Kind: kind})+", "+d.SumOfCounts("wiki")+" FROM edits", "")
		}
		for _, table := range []string{d.Series(500_000), d.IntegerTable([]string{"n", "m"}, [][]int64{{-1, 2}, {3, 4}})} {
			s.wantCode(t, "WITH a AS ("+table+") SELECT a.n, b.n FROM a CROSS JOIN ("+table+") AS b CROSS JOIN edits", "")
		}
	})
	s.check("templates/a packed list is one expression that a caller cannot write", "", func(t *testing.T, _ string) {
		for kind := range values {
			typ := schema.Type{Kind: kind}
			if d.PackList(typ, dialect.ShortList, guard.MaxReferences) != nil {
				t.Errorf("a short list of kind %d is packed", kind)
			}
			for _, length := range []int{10_000, 100_000} {
				if packed := d.PackList(typ, length, 1); packed != nil {
					facts := s.facts(t, "SELECT 1 FROM edits WHERE NOT ("+packed.In("wiki", 1)+") AND true")
					if len(facts.Tables) != 1 || !slices.Contains(facts.Columns, "wiki") || (guard.Guard{Dialect: d}).Check(facts) == nil {
						t.Errorf("%s: got %+v", packed.In("wiki", 1), facts)
					}
				} else if kind != schema.Other {
					t.Errorf("%d values of kind %d are not packed", length, kind)
				}
			}
		}
	})
	s.check("templates/barrier", "", func(t *testing.T, _ string) {
		if d.Barrier() == "" {
			t.Error("there is none")
		}
	})
}

// MetricExpressions gives each form of the scalar templates of metrics. column names a column of a kind.
func MetricExpressions(d dialect.Dialect, column func(schema.Kind) string) (exprs []string) {
	berlin, _ := time.LoadLocation("Europe/Berlin") // the data is embedded
	tokyo, _ := time.LoadLocation("Asia/Tokyo")
	for _, kind := range []schema.Kind{schema.Date, schema.Timestamp, schema.Instant} {
		for _, grain := range dialect.Grains {
			for _, periods := range []dialect.Periods{
				{Kind: kind}, {Kind: kind, Shift: 4}, {Kind: schema.Timestamp, Zone: berlin}, {Kind: schema.Timestamp, Zone: berlin, Stored: tokyo},
			} {
				periods.Grain = grain
				exprs = append(exprs, d.StartOfPeriod(column(kind), schema.Type{Kind: kind}, periods))
			}
		}
		for _, unit := range []dialect.Grain{"minute", "day", "month"} {
			exprs = append(exprs, d.Ordinal(column(kind), kind, unit), d.FromOrdinal(column(schema.Integer), kind, unit))
		}
	}
	for _, kind := range []schema.Kind{schema.Integer, schema.Decimal, schema.Float} {
		exprs = append(exprs, d.Float(d.Exact(column(kind), schema.Type{Kind: kind})))
	}
	return append(exprs, d.Matches(column(schema.Text), schema.Type{Kind: schema.Text}, dialect.Pattern{Text: `Ä_'\%`}, d.Literal))
}
