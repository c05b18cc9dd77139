package bigquery

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

// valueCases run on the stand-in, and on the service in the live suite.
var valueCases = []struct{ expr, typeName, json string }{
	{`[1, 9007199254740993]`, "ARRAY<INT64>", `[1,"9007199254740993"]`},
	{`CAST(NULL AS ARRAY<STRING>)`, "ARRAY<STRING>", `[]`},
	{`[STRUCT(NUMERIC '1.50' AS price, ['a', 'b'] AS tags, STRUCT(DATE '2024-02-29' AS day) AS due)]`,
		"ARRAY<STRUCT<price NUMERIC, tags ARRAY<STRING>, due STRUCT<day DATE>>>", `[{"price":1.5,"tags":["a","b"],"due":{"day":"2024-02-29"}}]`},
	{`STRUCT(CAST(NULL AS BOOL) AS a, 2.5)`, "STRUCT<a BOOL, _field_2 FLOAT64>", `{"a":null,"_field_2":2.5}`},
	{
		`BIGNUMERIC '-123456789012345678901234567890.12345678901234567890123456789012345678'`, "BIGNUMERIC",
		`"-123456789012345678901234567890.12345678901234567890123456789012345678"`,
	},
	{`NUMERIC '0.000000001'`, "NUMERIC", `0.000000001`},
	{`TIMESTAMP '1969-12-31 23:59:59.999999+00'`, "TIMESTAMP", `"1969-12-31T23:59:59.999999Z"`},
	{`TIMESTAMP '9999-12-31 23:59:59.999999+00'`, "TIMESTAMP", `"9999-12-31T23:59:59.999999Z"`},
	{`DATETIME '2020-10-10 10:10:10'`, "DATETIME", `"2020-10-10T10:10:10"`},
	{`RANGE(DATE '2024-01-01', NULL)`, "RANGE<DATE>", `"[2024-01-01, UNBOUNDED)"`},
}

func checkValues(t *testing.T, b *Backend) {
	t.Helper()
	for _, c := range valueCases {
		table := backendtest.WantRows(t, b, backendtest.Query("SELECT "+c.expr+" AS v"), "[["+c.json+"]]")
		if !slices.Equal(table.ColumnTypes, []string{c.typeName}) {
			t.Errorf("%s has the type %q, want %s", c.expr, table.ColumnTypes, c.typeName)
		}
	}
}

func TestValues(t *testing.T) {
	_, b := standIn(t)
	checkValues(t, b)
}

func oneCell(field, cell string) script {
	return script{Result: fmt.Appendf(nil, `{"schema": {"fields": [{"name": "v", %s}]}, "rows": [{"f": [{"v": %s}]}]}`, field, cell)}
}

// The stand-in's engine does not produce these forms, so they are scripted.
func TestValuesAsTheAPIWritesThem(t *testing.T) {
	const during = `"type": "RANGE", "rangeElementType": {"type": "TIMESTAMP"}`
	server, b := standIn(t)
	for _, c := range [][3]string{
		{`"type": "FLOAT"`, `"NaN"`, `"NaN"`},
		{`"type": "FLOAT"`, `"1.0E300"`, `1e+300`},
		{`"type": "NUMERIC"`, `"1E-9"`, `0.000000001`},
		{`"type": "BIGNUMERIC"`, `"1.2E+3"`, `1200`},
		{`"type": "DATE"`, `"1-01-01"`, `"0001-01-01"`},
		{`"type": "TIME"`, `"10:00:00.250000"`, `"10:00:00.25"`},
		{`"type": "DATETIME"`, `"2020-10-10T10:10:10.000000"`, `"2020-10-10T10:10:10"`},
		{`"type": "TIMESTAMP"`, `"-62135596800000000"`, `"0001-01-01T00:00:00Z"`},
		{`"type": "INTERVAL"`, `"-0-3 0 -0:30:0.5"`, `"P-3MT-30M-0.5S"`},
		{`"type": "INTERVAL"`, `"10000-0 -3660000 87840000:0:0"`, `"P10000Y-3660000DT87840000H"`},
		{`"type": "INTERVAL"`, `"0-0 0 0:0:0"`, `"PT0S"`},
		{`"type": "GEOGRAPHY"`, `"POINT(1 2)"`, `"POINT(1 2)"`},
		{`"type": "JSON"`, `"null"`, `null`},
		{
			`"type": "RECORD", "fields": [{"name": "during", ` + during + `}]`, `{"f": [{"v": "[1500000, UNBOUNDED)"}]}`,
			`{"during":"[1970-01-01T00:00:01.5Z, UNBOUNDED)"}`,
		},
		{`"type": "A_NEW_TYPE"`, `"its text"`, `"its text"`},
	} {
		server.Script(t, oneCell(c[0], c[1]))
		backendtest.WantRows(t, b, backendtest.Query("SELECT 1"), "[["+c[2]+"]]")
	}
	for _, c := range [][2]string{
		{`"type": "INTEGER"`, `[]`},
		{`"type": "STRING", "mode": "REPEATED"`, `"x"`},
		{`"type": "RECORD", "fields": [{"type": "STRING"}]`, `"x"`},
	} {
		server.Script(t, oneCell(c[0], c[1]))
		backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT 1")), fault.Unavailable)
	}
}

func TestNestedValuesAreCutAndRedacted(t *testing.T) {
	_, b := standIn(t)
	query := backendtest.Query("SELECT [STRUCT('ann@example.org' AS a)] AS mail, GENERATE_ARRAY(1, 1000) AS many")
	query.Caps.MaxCellChars, query.Caps.RedactEmails = 20, true
	backendtest.WantRows(t, b, query, `[[[{"a":"[email]"}],"[1,2,3,4,5,6,7,8,9,1…"]]`)
}

func TestAHugeRowIsRefused(t *testing.T) {
	server, b := standIn(t)
	server.Script(t, oneCell(`"type": "STRING"`, `"`+strings.Repeat("x", maxReplyBytes)+`"`))
	backendtest.WantCode(t, backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT 1")), fault.TooExpensive)
}
