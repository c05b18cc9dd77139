package sqlite

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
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
		`x'ff00'`: `null`, `9e999`: `null`, `-1e300`: `null`,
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
