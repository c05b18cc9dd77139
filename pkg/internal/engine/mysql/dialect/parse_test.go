package dialect

import (
	"fmt"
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
		"`json_value`(?, '$')", "j\u017fon_value(?, '$')", "1 + INTERVAL NOT day + ?", "1 + INTERVAL BINARY day + ?",
	} {
		before, after, _ := strings.Cut(pattern, "?")
		_, err := dialecttest.CheckForCaller(Dialect{}, "SELECT "+strings.Repeat(before, 40)+"FROM FROM"+strings.Repeat(after, 40))
		if err == nil || fault.From(err).Code != fault.TooExpensive {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}

func TestWhatAServerWouldDoubleAtEachStepIsRefused(t *testing.T) {
	// chain writes CTEs, each of which reads the one before as ?.
	chain := func(with, step string, steps int, backwards bool) string {
		ctes := []string{"t0 AS (SELECT id AS a FROM edits)"}
		for i := range steps {
			ctes = append(ctes, fmt.Sprintf("t%d %s", i+1, strings.ReplaceAll(step, "?", fmt.Sprint("t", i))))
		}
		if backwards {
			slices.Reverse(ctes)
		}
		return fmt.Sprintf("%s %s SELECT * FROM t%d WHERE a > 0", with, strings.Join(ctes, ", "), steps)
	}
	const twice = "AS (SELECT a FROM ? UNION ALL SELECT a FROM ?)"
	unused := strings.Replace(chain("WITH", twice, 30, false), "* FROM t30", "* FROM t0", 1)
	refused := []string{chain("WITH RECURSIVE", twice, 30, true), unused}
	for _, step := range []string{
		twice, "AS (SELECT (SELECT a FROM ?) AS a FROM ?)", "AS (SELECT a + a AS a FROM ?)", "(a) AS (SELECT A + a FROM ?)",
		"AS (SELECT a + a AS ' a' FROM ?)", "AS (SELECT 1 AS a UNION SELECT a + a AS b FROM ?)",
		"AS (SELECT * FROM (SELECT a * a AS a FROM ?) d)",
		"AS (SELECT a + a AS a FROM ? OFFSET 0 ROWS)", "AS (SELECT nullif(a, 0) AS a FROM ?)",
	} {
		refused = append(refused, chain("WITH", step, 30, false))
	}
	for _, pattern := range []string{
		"nullif(?, 9)", "greatest(1, ?)", "timediff(?, 1)", "(? <=> 1)", "(? IN (SELECT 1))", "(? > ALL (SELECT 1))", "(? IN (1, 'a'))",
		"CASE ? WHEN 1 THEN 1 WHEN 'a' THEN 2 END",
	} {
		before, after, _ := strings.Cut(pattern, "?")
		refused = append(refused, "SELECT "+strings.Repeat(before, 30)+"id"+strings.Repeat(after, 30)+" FROM edits")
	}
	aliases := "SELECT id AS a0"
	for i := range 30 {
		aliases += fmt.Sprintf(", (SELECT a%d + a%[1]d) AS a%d", i, i+1)
	}
	refused = append(refused, aliases+" FROM edits")
	for _, sql := range refused {
		if _, err := dialecttest.CheckForCaller(Dialect{}, sql); err == nil || fault.From(err).Code != fault.TooExpensive {
			t.Errorf("%.200s: got %v", sql, err)
		}
	}
	for _, sql := range []string{
		chain("WITH", twice, 7, false), chain("WITH", "AS (SELECT a + 1 AS a, a * a AS b FROM ?)", 60, false),
		chain("WITH", "AS (SELECT a + a AS a FROM ? LIMIT 9)", 30, false),
		chain("WITH", "AS (SELECT greatest(least(a, 9), 0) AS a FROM ?)", 6, false),
		"SELECT " + strings.Repeat("replace(CASE WHEN id IN (1, 2) THEN ", 40) + "wiki" + strings.Repeat(" END, 'a', 'b')", 40) + " FROM edits",
		"SELECT 1" + strings.Repeat(" UNION ALL SELECT CASE WHEN id > 0 THEN id END AS id FROM edits", 100),
	} {
		if _, err := dialecttest.CheckForCaller(Dialect{}, sql); err != nil {
			t.Errorf("%.200s: %v", sql, err)
		}
	}
}

// MariaDB takes ilike for an alias here, and reads the table.
func TestAKeywordBeforeADotIsNotTakenForAName(t *testing.T) {
	for _, sql := range []string{"SELECT wiki ilike FROM.`secret`", "SELECT wiki ilike FROM. secret", "SELECT sql_cache FROM./**/secret"} {
		if _, err := (Dialect{}).Parse(sql, nil); err == nil {
			t.Errorf("%s was parsed", sql)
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
	for sql, want := range map[string]bool{
		"SELECT ann@example.org": true, "DELETE 'O'Brien' OR 'D'Arcy'": true, "SELECT 1; a b": true, "SELECT 1": false,
	} {
		if parsed, err := (Dialect{}).Parse(sql, nil); err != nil || parsed.Facts().OnlyLexed != want {
			t.Errorf("%s: got %+v, %v", sql, parsed, err)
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
