package result

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestCells(t *testing.T) {
	number := func(text string) func(*Builder) { return func(b *Builder) { b.Number([]byte(text)) } }
	document := func(text string) func(*Builder) { return func(b *Builder) { b.JSON([]byte(text)) } }
	moment := time.Date(2025, 3, 1, 14, 30, 0, 120_000_000, time.FixedZone("", 3600))
	for _, test := range []struct {
		write func(*Builder)
		want  string
	}{
		{func(b *Builder) { b.Int(1<<53 - 1) }, `9007199254740991`},
		{func(b *Builder) { b.Int(-1 << 53) }, `"-9007199254740992"`},
		{number("9007199254740991"), `9007199254740991`},
		{number("9007199254740992"), `"9007199254740992"`},
		{func(b *Builder) { b.String("a%40b.cc") }, `"[email]"`},
		{func(b *Builder) { b.String("a＠b.cc") }, `"[email]"`},
		{func(b *Builder) { b.String(`a\u0040b.cc`) }, `"[email]"`},
		{number("1."), `"1."`},
		{number("-.5"), `"-.5"`},
		{number("1.2.3"), `"1.2.3"`},
		{number("007"), `"007"`},
		{number("2328.60"), `2328.60`},
		{number("-1234567890.12345"), `-1234567890.12345`},
		{number("1234567890.123456"), `"1234567890.123456"`},
		{number("0.000000000000000012"), `0.000000000000000012`},
		{number("NaN"), `"NaN"`},
		{func(b *Builder) { b.Float(float64(float32(0.1)), 32) }, `0.1`},
		{func(b *Builder) { b.Float(1e300, 64) }, `1e+300`},
		{func(b *Builder) { b.Float(math.Inf(-1), 64) }, `"-Infinity"`},
		{func(b *Builder) { b.Instant(moment) }, `"2025-03-01T13:30:00.12Z"`},
		{func(b *Builder) { b.Date(moment.AddDate(10000, 0, 0)) }, `"+12025-03-01"`},
		{func(b *Builder) { b.Date(moment.AddDate(-2068, 0, 0)) }, `"-0043-03-01"`},
		{func(b *Builder) { b.Interval(14, -3, 3_610_500_000) }, `"P1Y2M-3DT1H10.5S"`},
		{func(b *Builder) { b.Interval(0, 0, -500_000) }, `"PT-0.5S"`},
		{func(b *Builder) { b.Interval(0, 0, 0) }, `"PT0S"`},
		{func(b *Builder) { b.Bytes([]byte{0, 255}) }, `"AP8="`},
		{func(b *Builder) { b.String("<é>\n\"\xff") }, `"<é>\n\"\ufffd"`},
		{func(b *Builder) { b.String(strings.Repeat(" ", 55) + "ann@example.com") }, `"` + strings.Repeat(" ", 55) + `[emai…"`},
		{document(`{"a\u0040b.cc": [12345678901234567890, 1e2, null], "": {}}`), `{"[email]":["12345678901234567890",100,null],"":{}}`},
		{document(`1e999`), `"1e999"`},
		{document(`{oops`), `"{oops"`},
		{document("[" + strings.Repeat("1,", 5000) + "1]"), `"[` + strings.Repeat("1,", 29) + `1…"`},
		{document(strings.Repeat("[", 500) + strings.Repeat("]", 500)), `"` + strings.Repeat("[", 60) + `…"`},
	} {
		b := NewBuilder(Caps{MaxRows: 1, MaxChars: 1000, MaxCellChars: 60, RedactEmails: true}, []string{"a", "b"}, []string{"", ""})
		b.BeginRow()
		test.write(b)
		b.Null()
		b.EndRow()
		if got := string(b.Table().Rows); got != "[["+test.want+",null]]" {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestAnyTableIsValidAndWithinItsCaps(t *testing.T) {
	var write func(t *rapid.T, b *Builder, depth int)
	write = func(t *rapid.T, b *Builder, depth int) {
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case kind == 0 && depth < 4:
			b.BeginObject()
			for range rapid.IntRange(0, 4).Draw(t, "fields") {
				b.Key(rapid.String().Draw(t, "key"))
				write(t, b, depth+1)
			}
			b.EndObject()
		case kind == 1:
			b.Number([]byte(rapid.StringMatching(`-?[0-9.]{0,20}`).Draw(t, "number")))
		default:
			b.Text(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		caps := Caps{
			MaxRows:      rapid.IntRange(1, 5).Draw(t, "rows"),
			MaxChars:     rapid.IntRange(20, 300).Draw(t, "chars"),
			MaxCellChars: rapid.IntRange(1, 30).Draw(t, "cell"),
		}
		b := NewBuilder(caps, []string{"a"}, []string{"t"})
		offered := rapid.IntRange(0, 7).Draw(t, "offered")
		for i := 0; i < offered && b.BeginRow(); i++ {
			write(t, b, 0)
			b.EndRow()
		}
		table := b.Table()
		var reply struct{ Rows [][]json.RawMessage }
		if err := json.Unmarshal(table.JSON(Extras{}), &reply); err != nil {
			t.Fatalf("%v in %s", err, table.Rows)
		}
		if len(reply.Rows) != table.RowCount || table.RowCount > caps.MaxRows || len([]rune(string(table.Rows))) > caps.MaxChars ||
			table.Truncated() != (table.RowCount < offered) {
			t.Fatalf("%d rows gave %+v", offered, table)
		}
	})
}

func TestOnlyPickedColumnsKeepAddresses(t *testing.T) {
	const kept, none = `[["[email]"],{"a@b.cc":"a@b.cc"},"[email]"]`, `[["[email]"],{"[email]":"[email]"},"[email]"]`
	for _, test := range []struct {
		keep ColumnSet
		row  string
	}{
		{ColumnSet{ByPosition: []bool{false, true, false}}, kept},
		{ColumnSet{ByName: []string{"b"}}, kept},
		{ColumnSet{ByPosition: []bool{true, true}}, none},
		{ColumnSet{}, none},
	} {
		caps := Caps{MaxRows: 2, MaxChars: 1000, MaxCellChars: 60, RedactEmails: true, KeepEmails: test.keep}
		b := NewBuilder(caps, []string{"a", "B", "c"}, make([]string, 3))
		for b.BeginRow() {
			b.JSON([]byte(`["a@b.cc"]`))
			b.JSON([]byte(`{"a@b.cc": "a@b.cc"}`))
			b.String("a@b.cc")
			b.EndRow()
		}
		if got := string(b.Table().Rows); got != "["+test.row+","+test.row+"]" {
			t.Errorf("%+v: got %s", test.keep, got)
		}
	}
}
