package sqlite

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestMasks(t *testing.T) {
	type values = map[string]string
	const huge = `CAST(zeroblob(17000000) AS TEXT)`
	bucket, period := backendtest.Bucket, backendtest.Period
	spellings := values{
		`1706745600`: `"2024-02-01"`, `1706745600000`: `"2024-02-01"`, `2460341.5`: `"2024-02-01"`, `20240215`: `"2024-02-01"`,
		`'2024/2/15'`: `"2024-02-01"`, `'2024-02-15T10:00:00Z'`: `"2024-02-01"`, `'2024-02-15 10:00:00 +0100 CET'`: `"2024-02-01"`,
		`''`: `null`, `'now'`: `null`, `1990`: `null`, `'0000-00-00'`: `null`, `'0000-06-01'`: `null`, `'2024-13-01'`: `null`, `'10:00'`: `null`,
		huge: `null`, `x'ff00'`: `null`, `9e999`: `null`, `-1e300`: `null`,
	}
	loose := values{
		`15`: `10`, `15.5`: `10`, `10.0`: `10`, `-0.5`: `-10`,
		`''`: `null`, `'15 kg'`: `null`, `x'31'`: `null`, `9e999`: `null`, `-9e999`: `null`,
	}
	for _, encoding := range []string{"UTF-8", "UTF-16le"} {
		cases := []backendtest.MaskCase{
			{Name: "last with a NUL", Type: "TEXT", Mask: backendtest.Last(2), Values: values{
				`'abc' || char(0) || 'dé'`: `"***dé"`, `char(0)`: `"***"`,
			}},
			{Name: "first with a NUL", Type: "TEXT", Mask: backendtest.First(1), Values: values{`'é' || char(0)`: `"é***"`}},
			{Name: "domain with a NUL", Type: "TEXT", Mask: backendtest.Domain, Values: values{`'a@x.com' || char(0) || 'b'`: `null`}},
			{Name: "spellings", Type: "DATETIME", Mask: period("month", "UTC"), Values: spellings},
			{Name: "spellings in a zone", Type: "DATETIME", Mask: period("month", "Asia/Tokyo"), Values: spellings},
			{Name: "loose integers", Type: "INTEGER", Mask: bucket("10"), Values: loose},
			{Name: "loose decimals", Type: "NUMERIC", Mask: bucket("10"), Values: loose},
			{Name: "loose reals", Type: "REAL", Mask: bucket("10"), Values: loose},
			{Name: "huge decimals", Type: "NUMERIC", Mask: bucket("10"), Values: values{
				`1e300`: `1e+300`, `90071992547409939`: `"90071992547409930"`,
			}},
		}
		if encoding == "UTF-8" {
			cases = append(cases,
				backendtest.MaskCase{Name: "no text", Type: "", Mask: backendtest.Last(2), Values: values{
					`12345`: `"***45"`, `CAST('aéb' AS BLOB)`: `"***éb"`, `CAST(x'ff6162' AS TEXT)`: `"***ab"`, `x''`: `"***"`, huge: `null`,
				}},
				backendtest.MaskCase{Name: "no address", Type: "", Mask: backendtest.Domain, Values: values{
					`1.5`: `null`, `CAST('a@X.com' AS BLOB)`: `"x.com"`, `'a@x' || x'ff' || '.com'`: `null`, `x'ff' || '@x.com'`: `"x.com"`, huge: `null`,
				}})
		}
		t.Run(encoding, func(t *testing.T) {
			backendtest.RunMasks(t, backendtest.MaskEngine{
				Dialect: sqlitedialect.Dialect{},
				Open: func(t *testing.T, script string) engine.Backend {
					return open(t, newFile(t, strings.Join([]string{"PRAGMA encoding = '" + encoding + "'", "BEGIN", script + "COMMIT"}, ";")), 1)
				},
				Exceptions: map[string]string{"bucket of long decimals": "a decimal is a float"},
				Cases:      cases,
			})
		})
	}
}

func TestTheQuickDomainAgreesWithTheFullOne(t *testing.T) {
	sql := `WITH RECURSIVE letters(c) AS (VALUES ('Z'), ('1'), ('.'), ('@'), ('_'), ('-'), ('[')),
		texts(v) AS (SELECT '' UNION ALL SELECT v || c FROM texts, letters WHERE length(v) < 6)
		SELECT count(mask) > 0, sum(mask IS NOT ` + sqlitedialect.DomainFunction + `(v))
		FROM (SELECT v, ` + sqlitedialect.Dialect{}.Domain("v", schema.Type{}) + ` AS mask FROM texts)`
	backendtest.WantRows(t, open(t, newFile(t, backendtest.Fixture), 1), backendtest.Query(sql), "[[1,0]]")
}

func TestTheQuickPeriodAgreesWithTheEngine(t *testing.T) {
	sql := `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 32),
		years(y) AS (VALUES ('0000'), ('1000'), ('2023'), ('2024'), ('20x4')),
		endings(e) AS (VALUES (''), ('Z'), (' '), (' 23:59'), (' 23:59:59'), ('T23:59:59.999999999Z'), (' 24:00:00'), (' 23:60:00'),
			(' 23:59:60'), (' 23:59:59.'), (' 23:59:59-01:00'), (' 00:00:00.5+01:00'), (' 23:59:59Zx'), ('-23:59:59'), (' 1 :00:00')),
		times(v) AS (SELECT printf('%s-%02d-%02d%s', y, m.i, d.i, e) FROM years, n m, n d, endings WHERE m.i < 14)
		SELECT count(*), sum(month IS NOT date(v, 'start of month'))
		FROM (SELECT v, ` + sqlitedialect.PlainPeriodFunction + `(v, 7) AS month FROM times) WHERE month IS NOT NULL`
	// Three years of 365 days, with three endings.
	backendtest.WantRows(t, open(t, newFile(t, backendtest.Fixture), 1), backendtest.Query(sql), "[[3285,0]]")
}

func TestTheFloatBucketAgreesWithTheSQLOfOtherEngines(t *testing.T) {
	b := open(t, newFile(t, backendtest.Fixture), 1)
	for _, size := range []dialect.BucketSize{"1", "7", "999999999999999", "0.1", "0.07", "2.5", "0.000001", "10000.5"} {
		inSQL := dialect.FloatBucket{
			Value: "v", Size: size,
			Floor: func(expr string) string { return "CAST(" + expr + " AS INTEGER)" },
			Round: func(expr string) string { return "round(" + expr + ")" },
		}
		sql := `WITH RECURSIVE n(i) AS (SELECT -300 UNION ALL SELECT i + 1 FROM n WHERE i < 300),
			units(u) AS (VALUES (5e-324), (1e-7), (0.01), (0.35), (1), (1e9), (1e14), (30000000000000001), (1e29), (1e306)),
			numbers(v) AS (SELECT i * u FROM n, units UNION ALL SELECT i * 30000000000000 * 20001 / 2 - 1 FROM n)
			SELECT sum(` + sqlitedialect.Dialect{}.Bucket("v", schema.Type{Kind: schema.Float}, size).SQL +
			` IS NOT CAST(` + inSQL.SQL() + ` AS REAL)) FROM numbers`
		backendtest.WantRows(t, b, backendtest.Query(sql), "[[0]]")
	}
}

func TestALongPartIsWhole(t *testing.T) {
	d, text := sqlitedialect.Dialect{}, strings.Repeat("é", 40)
	sql := "SELECT " + d.First("v", schema.Type{}, 41) + ", " + d.Last("v", schema.Type{}, 41) + " FROM (SELECT 'a" + text + "z' AS v)"
	backendtest.WantRows(t, open(t, newFile(t, backendtest.Fixture), 1), backendtest.Query(sql), `[["a`+text+`***","***`+text+`z"]]`)
}
