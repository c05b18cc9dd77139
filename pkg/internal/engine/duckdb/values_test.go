package duckdb

import (
	"encoding/json"
	"slices"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
)

// Each of these is also tried inside a list and inside a variant.
var valueCases = [][2]string{
	{`false`, `false`},
	{`(-128)::TINYINT`, `-128`},
	{`(-32768)::SMALLINT`, `-32768`},
	{`255::UTINYINT`, `255`},
	{`65535::USMALLINT`, `65535`},
	{`4294967295::UINTEGER`, `4294967295`},
	{`(-9007199254740992)::BIGINT`, `"-9007199254740992"`},
	{`18446744073709551615::UBIGINT`, `"18446744073709551615"`},
	{`(-5)::HUGEINT`, `-5`},
	{`'-170141183460469231731687303715884105728'::HUGEINT`, `"-170141183460469231731687303715884105728"`},
	{`'340282366920938463463374607431768211455'::UHUGEINT`, `"340282366920938463463374607431768211455"`},
	{`'-12345678901234567890123456789012345678901234'::BIGNUM`, `"-12345678901234567890123456789012345678901234"`},
	{`0::BIGNUM`, `0`},
	{`(-0.05)::DECIMAL(4, 3)`, `-0.050`},
	{`12.5::DECIMAL(9, 2)`, `12.50`},
	{`7::DECIMAL(18, 0)`, `7`},
	{`'-0.1234567890123456'::DECIMAL(38, 16)`, `"-0.1234567890123456"`},
	{`0.1::FLOAT`, `0.1`},
	{`'-inf'::FLOAT`, `"-Infinity"`},
	{`'nan'::DOUBLE`, `"NaN"`},
	{`'a longer text' || chr(0)`, `"a longer text\u0000"`},
	{`'\x00\xFF'::BLOB`, `"AP8="`},
	{`'0010110011'::BIT`, `"0010110011"`},
	{`'b'::ENUM('a', 'b')`, `"b"`},
	{`'00000000-0000-0001-0002-000000000003'::UUID`, `"00000000-0000-0001-0002-000000000003"`},
	{`DATE '0044-03-15 (BC)'`, `"-0043-03-15"`},
	{`DATE '5881580-07-10'`, `"+5881580-07-10"`},
	{`DATE '-infinity'`, `"-infinity"`},
	{`TIME '24:00:00'`, `"24:00:00"`},
	{`'01:02:03.000000004'::TIME_NS`, `"01:02:03.000000004"`},
	{`'01:00:00.5+02:30'::TIMETZ`, `"22:30:00.5Z"`},
	{`'1969-12-31 23:59:59'::TIMESTAMP_S`, `"1969-12-31T23:59:59"`},
	{`'1969-12-31 23:59:59.12'::TIMESTAMP_MS`, `"1969-12-31T23:59:59.12"`},
	{`'1969-12-31 23:59:59.123456789'::TIMESTAMP_NS`, `"1969-12-31T23:59:59.123456789"`},
	{`'infinity'::TIMESTAMP_S`, `"infinity"`},
	{`TIMESTAMP '0001-01-01 (BC) 10:00:00'`, `"0000-01-01T10:00:00"`},
	{`'2024-01-01 00:00:00'::TIMESTAMPTZ`, `"2024-01-01T00:00:00Z"`},
	{`'2024-01-01 01:00:00.000000001+01'::TIMESTAMPTZ_NS`, `"2024-01-01T00:00:00.000000001Z"`},
	{`INTERVAL '-14 months 3 days -1.5 seconds'`, `"P-1Y-2M3DT-1.5S"`},
	{`[[1, NULL], [], NULL]`, `[[1,null],[],null]`},
	{`[[1, 2], [3, 4]]::INTEGER[2][2]`, `[[1,2],[3,4]]`},
	{`{a: [DATE '2024-01-01'], b: {c: NULL}}`, `{"a":["2024-01-01"],"b":{"c":null}}`},
	{`NULL`, `null`},
}

var compositeCases = [][2]string{
	{`{z: 1, a: 2}`, `{"z":1,"a":2}`},
	{`struct_pack()`, `{}`},
	{`(1, 'a')`, `[1,"a"]`},
	{`MAP {'z': 1, 'a': NULL}`, `{"z":1,"a":null}`},
	{`MAP {2: 'x', 1: 'y'}`, `{"2":"x","1":"y"}`},
	{`MAP {DATE '2024-01-01': 1}`, `{"2024-01-01":1}`},
	{`MAP {[1, 2]: 1}`, `{"[1,2]":1}`},
	{`'x'::UNION(n INTEGER, s VARCHAR)`, `"x"`},
	{`'{"z": 123456789012345678901234567890, "a": 1.10}'::JSON`, `{"z":"123456789012345678901234567890","a":1.10}`},
	{`'POINT(1 2)'::GEOMETRY`, `"POINT (1 2)"`},
	{`{"a b": ['POINT(1 2)'::GEOMETRY], n: 1.50, t: (1, get_type(1))}`, `{"a b":["POINT (1 2)"],"n":1.50,"t":[1,"INTEGER"]}`},
	{`get_type(1)`, `"INTEGER"`},
}

func TestValues(t *testing.T) {
	b := shop(t, "")
	for _, c := range slices.Concat(valueCases, compositeCases) {
		t.Run(c[0], func(t *testing.T) {
			want(t, b, "SELECT v, [v, NULL] FROM (SELECT "+c[0]+" AS v)", "[["+c[1]+",["+c[1]+",null]]]")
		})
	}
	for _, c := range valueCases {
		t.Run("variant "+c[0], func(t *testing.T) {
			want(t, b, "SELECT {k: v}::VARIANT FROM (SELECT "+c[0]+" AS v), range(2)", `[[{"k":`+c[1]+`}],[{"k":`+c[1]+`}]]`)
		})
	}
}

func TestEveryTypeOfTheEngineCanBeRead(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "")
	for _, sql := range []string{"FROM test_all_types()", "SELECT COLUMNS(*)::VARIANT FROM test_all_types()"} {
		table, err := b.Run(t.Context(), backendtest.Query(sql))
		if err != nil {
			t.Fatalf("%s: %#v", sql, err)
		}
		if table.RowCount != 3 || !json.Valid(table.Rows) || slices.Contains(table.ColumnTypes, "UNKNOWN") {
			t.Errorf("%s: got %q and %s", sql, table.ColumnTypes, table.Rows)
		}
	}
}

func TestStoredVariants(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "CREATE TABLE docs AS SELECT range AS id, {n: range, s: ['x' || range]}::VARIANT AS v FROM range(130000)")
	want(t, b, "SELECT v FROM _gw_db.docs WHERE id IN (1, 70000) ORDER BY id", `[[{"n":1,"s":["x1"]}],[{"n":70000,"s":["x70000"]}]]`)
}

func TestRowsSpanChunks(t *testing.T) {
	backendtest.SkipIfShort(t)
	query := backendtest.Query("SELECT nullif(range, 4999) FROM range(5001)")
	query.Caps.MaxRows = 5000
	table, err := shop(t, "").Run(t.Context(), query)
	var rows [][]*int
	if err != nil || json.Unmarshal(table.Rows, &rows) != nil || len(rows) != 5000 || !table.CutByRows {
		t.Fatalf("got %d rows, %#v", len(rows), err)
	}
	if *rows[4998][0] != 4998 || rows[4999][0] != nil {
		t.Errorf("the last rows are wrong: %s", table.Rows[len(table.Rows)-30:])
	}
}
