package dialect

import (
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestBindRepeatsValuesAndLeavesTextAlone(t *testing.T) {
	d, text, integer := Dialect{}, schema.Type{Kind: schema.Text}, schema.Type{Kind: schema.Integer}
	packed := d.PackList(text, 10_000, 1)
	list, _ := packed.Pack([]string{`a'b\`, "?/*1:1*/"})
	first, second := d.Placeholder(1, text), d.Placeholder(2, integer)
	sql, args, err := Bind("SELECT '"+first+"', "+second+"+"+first+"+"+second+" # "+first+"\nWHERE "+packed.In("a", 3),
		[]schema.Value{{Type: text, Text: "x"}, {Type: integer, Text: "18446744073709551615"}, {Type: text, Text: list}})
	const big = "CAST(? AS DECIMAL(20, 0)) "
	want := "SELECT '" + first + "', " + big + "+? +" + big + " # " + first + "\nWHERE a IN ('a''b\\\\','?/*1:1*/' )"
	if err != nil || sql != want || !reflect.DeepEqual(args, []any{"18446744073709551615", "x", "18446744073709551615"}) {
		t.Errorf("got %q, %q, %v\nwant %q", sql, args, err, want)
	}
}

func TestBindRefusesWhatItCannotSendExactly(t *testing.T) {
	decimal := schema.Type{Kind: schema.Decimal}
	for sql, value := range map[string]string{"?/*1:3*/": "0." + strings.Repeat("1", 31), "?/*2:3*/": "1", "?+1": "1"} {
		if _, _, err := Bind("SELECT "+sql, []schema.Value{{Type: decimal, Text: value}}); err == nil {
			t.Errorf("%s was bound to %s", sql, value)
		}
	}
}
