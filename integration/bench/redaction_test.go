package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/pkg/demo"
)

// BenchmarkSpeedOfRedaction compares this build with the one that WAREHOUSE_MCP_TEST_BASELINE names.
func BenchmarkSpeedOfRedaction(b *testing.B) {
	baseline := baselineBinary(b)
	for _, source := range []struct {
		name     string
		comments func(*testing.B) []string
	}{{"demo", demoComments}, {"real", realComments}, {"contacts", contacts}} {
		for _, e := range harness.LocalEngines {
			b.Run(source.name+"/"+e.Name, func(b *testing.B) {
				db := e.Load(b, fixture.NotesScript(source.comments(b)))
				config := db.ConfigFile(b, fixture.NotesConfig)
				ours := harness.Serve(b, config, db.Env...).Connect(b, "analyst")
				theirs := harness.ServeBinary(b, baseline, config, db.Env...).Connect(b, "analyst")
				for _, query := range [][2]string{
					{"all", "SELECT sum(length(note)) FROM notes"},
					{"one", "SELECT note FROM notes LIMIT 1"},
				} {
					b.Run(query[0], func(b *testing.B) {
						now, then := inTurns(21, timeOf(b, ours, query[1]), timeOf(b, theirs, query[1]))
						reportRatio(b, "s", now, then)
					})
				}
			})
		}
	}
}

func timeOf(b *testing.B, c harness.Client, query string) func() float64 {
	return func() float64 { return seconds(func() { c.RunSQL(b, query) }) }
}

func demoComments(*testing.B) (comments []string) {
	tables := demo.Tables("wikipedia")
	column := slices.IndexFunc(tables[0].Columns, func(c demo.Column) bool { return c.Name == "comment" })
	for _, row := range tables[0].Rows {
		comments = append(comments, row[column])
	}
	return comments
}

// contacts has an address and a number in every text, so that no step is skipped.
func contacts(*testing.B) (texts []string) {
	for i := range 2000 {
		texts = append(texts, fmt.Sprintf("Write to ana%d@corp.example or ring 415-555-%04[1]d about the parcel", i))
	}
	return texts
}

func realComments(b *testing.B) []string {
	return harness.OpenDuckDB(b, harness.DuckDBFile(b, fixture.WikipediaScript(b))).Ask(b, "SELECT comment FROM edits").Texts()
}

// hostileTexts are a start, a piece to repeat and an end. Each aims at a step that could read the same text again and again.
var hostileTexts = map[string][3]string{
	"letters":      {"", "a", "@ a@b.cc"},
	"at signs":     {"", "a@", " a@b.cc"},
	"only at":      {"", "@", " a@b.cc"},
	"encoded at":   {"", "a%40", "@b.cc"},
	"labels":       {"a@", "1.", " a@b.cc"},
	"many domains": {"", "a@1.1.1.", "語@b.cc"},
	"addresses":    {"", "a@b.cc ", ""},
	"glued":        {"", "a@b.cc", ""},
	"apostrophes":  {"", "a'", "語@b.cc"},
	"unspaced":     {"", "語a", "@b.cc"},
	"endings":      {"a@b", ".png", "x@b.png "},
	"backslashes":  {"", `\`, `"phone":4155550123}`},
	"escapes":      {"", `\u00e9`, "@b.cc"},
	"digits":       {"", "1", "x"},
	"groups":       {"", "1 ", "4155550123"},
	"dotted":       {"", "1.", "1 4155550123"},
	"phones":       {"", "415-555-0123, ", ""},
	"cards":        {"", "4111 ", "41111"},
	"amounts":      {"1", " 000", " €"},
	"parentheses":  {"", "(1) ", "4155550123"},
	"gaps":         {"1 1 1 1", " ", "x 4155550123"},
	"label gaps":   {"tel", ": ", "x tel 5550123"},
	"kept words":   {"+1 ", "1.5 ", "x 4155550123"},
	"hex":          {"4155550123 ", "ab12", ""},
	"marks":        {"4155550123@", "<=", ">"},
	"words":        {"", "phone", " 5550123"},
	"keys":         {`{"`, "phone", `":4155550123}`},
	"quotes":       {"[", `\"`, `"a":4155550123}`},
	"blanks":       {`"a":`, " ", `"a":4155550123}`},
	"array":        {`{"phone":[`, "1,", `4155550123]}`},
	"open array":   {`x "a":[`, "1,", `"a":4155550123}`},
	"strings":      {`{"phone":[`, `"phone",`, `4155550123]}`},
	"members":      {"{", `"phone":1,`, `"phone":4155550123}`},
}

// BenchmarkSpeedOfRedactionOnHostileTexts compares a text with one an eighth as long. A ratio of 8 is linear, and 64 quadratic.
func BenchmarkSpeedOfRedactionOnHostileTexts(b *testing.B) {
	const shortBytes = 20_000
	names := slices.Sorted(maps.Keys(hostileTexts))
	var texts []string
	for _, name := range names {
		start, piece, end := hostileTexts[name][0], hostileTexts[name][1], hostileTexts[name][2]
		texts = append(texts, start+strings.Repeat(piece, 8*shortBytes/len(piece))+end, start+strings.Repeat(piece, shortBytes/len(piece))+end)
	}
	for _, e := range harness.LocalEngines {
		b.Run(e.Name, func(b *testing.B) {
			c := e.Serve(b, fixture.NotesScript(texts), fixture.NotesConfig).Connect(b, "analyst")
			for i, name := range names {
				b.Run(name, func(b *testing.B) {
					const query = "SELECT length(note), unmarked FROM notes WHERE id = %d"
					long, short := inTurns(3, timeOf(b, c, fmt.Sprintf(query, 2*i)), timeOf(b, c, fmt.Sprintf(query, 2*i+1)))
					reportRatio(b, "s", long, short)
				})
			}
		})
	}
}
