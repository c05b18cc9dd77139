package mysql

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/redact"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var randomTexts = flag.Int("random-texts", 1000, "how many random texts each server redacts; a twentieth as many long ones follow")

func redactOn(t *testing.T, server *testenv.MySQLServer, texts []string) []string {
	t.Helper()
	rows := make([]string, len(texts))
	for i, text := range texts {
		rows[i] = fmt.Sprintf("(%d, %s)", i, quoteText(text))
	}
	d := newDatabase(t, server, "CREATE TABLE notes (id int PRIMARY KEY, v longtext); INSERT INTO notes VALUES "+strings.Join(rows, ","))
	sql, _ := templates.Redact("v", schema.Type{Kind: schema.Text})
	// A barrier makes the server store the results, at the width that it expects of them.
	query := backendtest.Query("SELECT r FROM (SELECT id, " + sql + " AS r FROM notes " + templates.Barrier() + ") AS t ORDER BY id")
	query.Caps = result.Caps{MaxRows: len(texts), MaxChars: 100 << 20, MaxCellChars: 100_000}
	table, err := d.Run(t.Context(), query)
	if err != nil {
		t.Fatalf("%#v", err)
	}
	var cells [][1]string
	if err := json.Unmarshal(table.Rows, &cells); err != nil || len(cells) != len(texts) {
		t.Fatalf("got %d rows for %d texts: %v", len(cells), len(texts), err)
	}
	redacted := make([]string, len(cells))
	for i, cell := range cells {
		redacted[i] = cell[0]
	}
	return redacted
}

func wantRedactedAsInGo(t *testing.T, texts []string) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		for i, got := range redactOn(t, server, texts) {
			if want := redact.Text(texts[i]); got != want {
				t.Errorf("%.200q\n gives %.200q\n  want %.200q", texts[i], got, want)
			}
		}
	})
}

func randomPieces(count int) (text string) {
	for range count {
		text += testenv.RedactionPieces[rand.IntN(len(testenv.RedactionPieces))]
	}
	return text
}

func TestRedactionIsThatOfOtherEngines(t *testing.T) {
	texts := []string{"", "😀 a@b.co 😀 4155550123 😀", "a@2x.png\n", "$1 \\1 a@b.co $0", "[1,\"4155550123\"]\u2028", "a\x00b@c.de"}
	for _, c := range testenv.RedactionCases(t) {
		texts = append(texts, c.Text)
	}
	for range *randomTexts {
		texts = append(texts, randomPieces(rand.IntN(30)))
	}
	wantRedactedAsInGo(t, texts)
}

// weight is a text's length as the limit counts it.
func weight(text string) (weight int) {
	for _, r := range text {
		switch {
		case strings.ContainsRune(`<\",%`, r):
			weight += 8
		case unicode.IsDigit(r):
			weight += 3
		default:
			weight++
		}
	}
	return weight
}

// longest repeats the middle part as often as the limit allows.
func longest(parts [3]string) string {
	return parts[0] + strings.Repeat(parts[1], (4000-weight(parts[0]+parts[2]))/weight(parts[1])) + parts[2]
}

// These make the servers backtrack, or make many marks.
var costlyTexts = [][3]string{
	{"", "<", "a@b.co"}, {"", `\n`, "a@b.co"}, {"[", "1,", `"a@b.co"]`}, {"[", `"",`, `"a@b.co"]`}, {"", "%20", "a@b.co"},
	{`"`, "Tel", " a@b.co"}, {`"`, "Tel", `":1,"a@b.co`}, {`{"`, " ph ", `":4155550123}`}, {`"`, "card", " a@b.co"},
	{"a", `\u0040a`, " a@b.co"}, {"", "+1 ", "a@b.co"}, {"", "01 1.5 ", "a@b.co"}, {"", "(1)", "a@b.co"}, {"a@", "a.", "1 4155550123"},
	{"", "$1", " a@b.co"}, {"", "٤€", " a@b.co"}, {"", strings.Repeat("a", 21) + `\u0040`, " a@b.co"},
}

func TestTheLongestTextsStayWithinTheServersLimits(t *testing.T) {
	var texts []string
	for _, parts := range costlyTexts {
		texts = append(texts, longest(parts))
	}
	for range *randomTexts / 20 {
		texts = append(texts, longest([3]string{randomPieces(rand.IntN(3)), randomPieces(1 + rand.IntN(4)), randomPieces(2) + " a@b.co"}))
	}
	wantRedactedAsInGo(t, texts)
}

func TestALongerTextIsWithheld(t *testing.T) {
	texts := []string{strings.Repeat("a@b.co ", 100_000)}
	for _, parts := range costlyTexts {
		texts = append(texts, longest(parts)+parts[1])
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		for i, got := range redactOn(t, server, texts) {
			if got != mysqldialect.TooLong {
				t.Errorf("%.40q gives %.40q", texts[i], got)
			}
		}
	})
}
