package result

import (
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHugeValuesAreNotCopied(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: big input")
	}
	addresses := strings.Repeat("a@b.cc é", 500_000)
	text, document, narrow := []byte(addresses), []byte(`{"k": ["`+addresses+`"]}`), []byte(strings.Repeat("x", 2000))
	for name, write := range map[string]func(*Builder){
		"text": func(b *Builder) { b.Text(text) },
		"JSON": func(b *Builder) { b.JSON(document) },
		"row": func(b *Builder) {
			for range 2000 {
				b.Text(narrow)
			}
		},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		b := NewBuilder(Caps{MaxRows: 1, MaxChars: 10_000, MaxCellChars: 2000, RedactEmails: true}, nil, nil)
		b.BeginRow()
		write(b)
		b.EndRow()
		table := b.Table()
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 || table.CutBySize == (table.CutCells == 1) || !json.Valid(table.Rows) {
			t.Errorf("%s: %d bytes were allocated for %.200s", name, used, table.Rows)
		}
	}
}

func TestAnyDocumentKeepsItsValue(t *testing.T) {
	var values func(depth int) *rapid.Generator[any]
	values = func(depth int) *rapid.Generator[any] {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("\"\\,:]}{ \n<é😀a")), 0, 6, -1)
		kinds := []*rapid.Generator[any]{
			text.AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil), rapid.SampledFrom([]float64{0, -1.5, 1e30, 7}).AsAny(),
		}
		if depth > 0 {
			kinds = append(kinds, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), rapid.MapOfN(text, values(depth-1), 0, 3).AsAny())
		}
		return rapid.OneOf(kinds...)
	}
	documents := values(3)
	rapid.Check(t, func(t *rapid.T) {
		want := documents.Draw(t, "value")
		document, _ := json.MarshalIndent(want, " ", "\t")
		b := NewBuilder(Caps{MaxRows: 1, MaxChars: math.MaxInt, MaxCellChars: math.MaxInt32, RedactEmails: true}, nil, nil)
		b.BeginRow()
		b.JSON(document)
		b.EndRow()
		var got [][]any
		if rows := b.Table().Rows; json.Unmarshal(rows, &got) != nil || !reflect.DeepEqual(got, [][]any{{want}}) {
			t.Fatalf("%s gave %s", document, rows)
		}
	})
}
