package duckdb

import (
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
)

func TestMasks(t *testing.T) {
	type values = map[string]string
	blank, bucket, period := backendtest.Blank, backendtest.Bucket, backendtest.Period
	farTimes := values{
		`'infinity'`: `null`, `'-infinity'`: `null`, `'0044-03-15 (BC)'`: `null`, `'290000-01-01 (BC)'`: `null`, `'294246-12-31'`: `null`,
	}
	nanoseconds := values{
		`'2023-12-31 23:59:59.9999999'`: `"2023-01-01"`, `'1969-12-31 23:59:59.9999999'`: `"1969-01-01"`, `'infinity'`: `null`,
	}
	const lowestHugeint, nines = `'-170141183460469231731687303715884105728'`, "99999999999999999999999999999999999999"
	backendtest.RunMasks(t, backendtest.MaskEngine{
		Dialect: duckdbdialect.Dialect{},
		Open: func(t *testing.T, script string) engine.Backend {
			b := shop(t, script)
			backendtest.WantUnknownZoneRefused(t, b, duckdbdialect.Dialect{})
			return b
		},
		Cases: []backendtest.MaskCase{
			{Name: "NUL", Type: "TEXT", Mask: backendtest.Last(2), Values: values{`'abc' || chr(0) || 'de'`: `"***de"`}},
			{Name: "collated", Type: "TEXT COLLATE NOCASE.NOACCENT", Mask: backendtest.Domain, Values: values{
				"'e\u0301e\u0301@É.com'": `"é.com"`, `'a@x.com' || chr(0) || 'b'`: `null`,
			}},
			{Name: "blank array", Type: "INT[2]", Mask: blank, Values: values{`[1, 2]`: `null`}},
			{Name: "blank struct", Type: "STRUCT(a MAP(INT, TEXT))", Mask: blank, Values: values{`{a: MAP {1: 'x'}}`: `null`}},
			{Name: "blank enum", Type: "ENUM('a')", Mask: blank, Values: values{`'a'`: `null`}},
			{Name: "blank JSON", Type: "JSON", Mask: blank, Values: values{`'{}'`: `null`}},
			{Name: "far dates", Type: "DATE", Mask: period("year", "UTC"), Values: values{`'5881580-07-10'`: `null`, `'-infinity'`: `null`}},
			{Name: "far timestamps", Type: "TIMESTAMP", Mask: period("year", "Asia/Tokyo"), Values: farTimes},
			{Name: "far instants", Type: "TIMESTAMPTZ", Mask: period("month", "UTC"), Values: farTimes},
			{Name: "seconds", Type: "TIMESTAMP_S", Mask: period("year", "Asia/Tokyo"), Values: values{`'2023-12-31 15:00:00'`: `"2024-01-01"`}},
			{Name: "milliseconds", Type: "TIMESTAMP_MS", Mask: period("year", "UTC"), Values: farTimes},
			{Name: "nanoseconds", Type: "TIMESTAMP_NS", Mask: period("year", "UTC"), Values: nanoseconds},
			{Name: "nanoseconds in a zone", Type: "TIMESTAMPTZ_NS", Mask: period("year", "Africa/Abidjan"), Values: values{
				`'2023-12-31 23:59:59.9999999+00'`: `"2023-01-01"`,
			}},
			{Name: "TINYINT", Type: "TINYINT", Mask: bucket("1000"), Values: values{`-128`: `-1000`}},
			{Name: "UBIGINT", Type: "UBIGINT", Mask: bucket("10"), Values: values{`18446744073709551615`: `"18446744073709551610"`}},
			{Name: "BIGINT", Type: "BIGINT", Mask: bucket("0.3"), Values: values{`-9223372036854775808`: `"-9223372036854775808.1"`, `1`: `0.9`}},
			{Name: "HUGEINT", Type: "HUGEINT", Mask: bucket("10"), Values: values{lowestHugeint: `null`, `-1`: `-10`}},
			{Name: "fraction of HUGEINT", Type: "HUGEINT", Mask: bucket("0.3"), Values: values{lowestHugeint: `null`, `1`: `0.9`}},
			{Name: "BIGNUM", Type: "BIGNUM", Mask: bucket("10"), Values: values{`'` + nines + nines + `'`: `null`, `'-11'`: `-20`}},
			{Name: "FLOAT", Type: "FLOAT", Mask: bucket("0.1"), Values: values{`0.7`: `0.7`, `0.69`: `0.6`, `'-0'`: `0`, `'NaN'`: `null`}},
			{Name: "18 digits", Type: "DECIMAL(18, 3)", Mask: bucket("10"), Values: values{`-999999999999999.999`: `-1000000000000000`, `15`: `10`}},
			{Name: "38 digits", Type: "DECIMAL(38, 0)", Mask: bucket("10"), Values: values{`'-` + nines + `'`: `null`, `'-1'`: `-10`}},
			{Name: "only a fraction", Type: "DECIMAL(38, 38)", Mask: bucket("2"), Values: values{`'-0.` + nines + `'`: `-2`, `'0.5'`: `0`}},
			{Name: "half of a fraction", Type: "DECIMAL(38, 38)", Mask: bucket("0.5"), Values: values{`'0.` + nines + `'`: `0.5`}},
		},
	})
}
