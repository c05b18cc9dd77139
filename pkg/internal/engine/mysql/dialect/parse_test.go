package dialect

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestWhatTheParserWouldBacktrackOverIsRefusedAtOnce(t *testing.T) {
	for _, pattern := range []string{
		"1 + INTERVAL ?", "1 + INTERVAL 1 + day + ?", "1 + INTERVAL (?) DAY", "1 + INTERVAL abs(?) DAY", "json_value(?, '$')",
		"((SELECT ?) UNION SELECT 1)", "1 IN ((SELECT ?))", "(SELECT 1 FROM ((SELECT ?) a JOIN b))",
	} {
		before, after, _ := strings.Cut(pattern, "?")
		_, err := dialecttest.CheckForCaller(Dialect{}, "SELECT "+strings.Repeat(before, 40)+"FROM FROM"+strings.Repeat(after, 40))
		if err == nil || fault.From(err).Code != fault.TooExpensive {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestManyIntervalsSideBySideAreAccepted(t *testing.T) {
	sql := "SELECT CASE " + strings.Repeat("WHEN id > now() - INTERVAL weekday(now()) + 7 * e.id DAY THEN 1 ", 100) + "END FROM edits e"
	if _, err := dialecttest.CheckForCaller(Dialect{}, sql); err != nil {
		t.Error(err)
	}
}

func TestATextThatWasNotParsedSaysSo(t *testing.T) {
	for sql, want := range map[string]bool{"SELECT ann@example.org": true, "DELETE 'O'Brien' 'a": true, "SELECT 1; a b": true, "SELECT 1": false} {
		if parsed, err := (Dialect{}).Parse(sql, nil); err == nil && parsed.Facts().OnlyLexed != want {
			t.Errorf("%s: got %+v", sql, parsed.Facts())
		}
	}
}

func TestATablesNameKeepsItsCaseUnlessItIsADatasets(t *testing.T) {
	parsed, err := Dialect{}.Parse("SELECT 1 FROM Edits, Shop.Orders", func(name string) []schema.Column {
		return map[string][]schema.Column{"edits": {{Name: "id"}}}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	if tables := parsed.Facts().Tables; !slices.Equal(slices.Concat(tables[0].Path, tables[1].Path), []string{"edits", "Shop", "Orders"}) {
		t.Errorf("got %+v", tables)
	}
}
