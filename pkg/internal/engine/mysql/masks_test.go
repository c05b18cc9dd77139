package mysql

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var templates = mysqldialect.Dialect{}

// laxMode lets a script store zero dates.
const laxMode = "SET sql_mode = 'ALLOW_INVALID_DATES';"

var offsetTime = regexp.MustCompile(`^'(.*[-+]\d\d:\d\d)'$`)

// withoutOffset writes an instant in UTC, since MariaDB reads no offset.
func withoutOffset(sql, _ string) string {
	if match := offsetTime.FindStringSubmatch(sql); match != nil {
		at, _ := time.Parse(time.DateTime+"-07:00", match[1])
		return at.UTC().Format("'2006-01-02 15:04:05.999999'")
	}
	return sql
}

func TestMasks(t *testing.T) {
	type values = map[string]string
	first, last, domain, bucket, period := backendtest.First, backendtest.Last, backendtest.Domain, backendtest.Bucket, backendtest.Period
	const latin1 = "varchar(30) CHARACTER SET latin1"
	zeroDates := values{
		`'0000-00-00'`: `null`, `'2024-00-00'`: `null`, `'2024-05-00'`: `null`, `'2024-00-05'`: `null`, `'0000-06-01'`: `null`,
	}
	nines := strings.Repeat("9", 65)
	cases := []backendtest.MaskCase{
		{Name: "padding", Type: "char(9)", Mask: last(2), Values: values{`'abc '`: `"***bc"`, `'ab'`: `"***"`}},
		{Name: "enum", Type: "enum('low', 'higher')", Mask: first(3), Values: values{`'low'`: `"***"`, `'higher'`: `"hig***"`}},
		{Name: "latin1 first", Type: latin1, Mask: first(1), Values: values{`'Éa'`: `"É***"`}},
		{Name: "latin1 domain", Type: latin1, Mask: domain, Values: values{`'é@É.com'`: `"é.com"`}},
		{Name: "utf16 last", Type: "text CHARACTER SET utf16", Mask: last(1), Values: values{`'a😀'`: `"***😀"`, `'😀'`: `"***"`}},
		{Name: "Turkish", Type: "text COLLATE utf8mb4_turkish_ci", Mask: domain, Values: values{`'a@IBM.com'`: `"ibm.com"`}},
		{Name: "long domains", Type: "longtext", Mask: domain, Values: values{
			`CONCAT('a@', REPEAT('a.', 1990), '1')`: `null`, `CONCAT('a@', REPEAT('a.', 500000), 'com')`: `null`, `'a@x.com\r'`: `null`,
		}},
		{Name: "blank bytes", Type: "varbinary(3)", Mask: backendtest.Blank, Values: values{`x'ff'`: `null`}},
		{Name: "zero dates", Type: "date", Mask: period("year", "UTC"), Values: zeroDates},
		{Name: "zero datetimes", Type: "datetime", Mask: period("month", "UTC"), Values: zeroDates},
		{Name: "zero datetimes in a zone", Type: "datetime", Mask: period("year", "Europe/Berlin"), Values: zeroDates},
		{Name: "early years", Type: "date", Mask: period("month", "UTC"), Values: values{`'0069-03-04'`: `"0069-03-01"`}},
		{Name: "timestamps", Type: "timestamp(6) NULL", Mask: period("year", "America/New_York"), Values: values{
			`'2024-01-01 04:59:59.999999'`: `"2023-01-01"`, `'2024-01-01 05:00:00'`: `"2024-01-01"`, `'1970-01-01 00:00:01'`: `"1969-01-01"`,
			`'0000-00-00'`: `null`,
		}},
		{Name: "tinyint", Type: "tinyint", Mask: bucket("1000"), Values: values{`-128`: `-1000`, `127`: `0`}},
		{Name: "zerofill", Type: "int(5) zerofill", Mask: bucket("10"), Values: values{`3`: `0`, `4294967295`: `4294967290`}},
		{Name: "unsigned", Type: "bigint unsigned", Mask: bucket("10"), Values: values{
			`0`: `0`, `18446744073709551615`: `"18446744073709551610"`,
		}},
		{Name: "unsigned fraction", Type: "bigint unsigned", Mask: bucket("2.5"), Values: values{
			`1`: `0`, `18446744073709551614`: `"18446744073709551612.5"`,
		}},
		{Name: "bits", Type: "bit(64)", Mask: bucket("10"), Values: values{`19`: `10`, `~0`: `"18446744073709551610"`}},
		{Name: "year", Type: "year", Mask: bucket("10"), Values: values{`1999`: `1990`, `0`: `0`}},
		{Name: "widest decimal", Type: "decimal(65,0)", Mask: bucket("10"), Values: values{
			nines: `"` + nines[1:] + `0"`, "-" + nines: `null`, `-1`: `-10`,
		}},
		{Name: "widest decimal with a fraction", Type: "decimal(65,0)", Mask: bucket("0.5"), Values: values{nines: `null`, `-1`: `-1`}},
		{Name: "finest decimal", Type: "decimal(65,30)", Mask: bucket("0.5"), Values: values{
			"0." + nines[:30]: `0.5`, "-0." + strings.Repeat("0", 29) + "1": `-0.5`, "-" + nines[:35] + ".1": `"-` + nines[:35] + `.5"`,
		}},
		{Name: "unsigned decimal", Type: "decimal(5,2) unsigned", Mask: bucket("10"), Values: values{`0`: `0`, `19.99`: `10`}},
		{Name: "float", Type: "float", Mask: bucket("0.1"), Values: values{`0.7`: `0.7`, `0.69`: `0.6`, `1e-45`: `0`, `-0.01`: `-0.1`}},
		{Name: "fixed double", Type: "double(10,2)", Mask: bucket("0.125"), Values: values{`0.13`: `0.125`, `0.12`: `0`}},
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		backendtest.RunMasks(t, backendtest.MaskEngine{
			Dialect: templates, Value: withoutOffset, Cases: cases,
			Open: func(t *testing.T, script string) engine.Backend {
				return newDatabase(t, server, laxMode+script).Backend
			},
			// The common instants reach beyond a timestamp's years. Sessions are in UTC, so a datetime takes the same SQL.
			Types:      map[string]string{"TIMESTAMP": "datetime(6)", "TIMESTAMP WITH TIME ZONE": "datetime(6)"},
			Exceptions: map[string]string{"bucket of no number": "there are no such values"},
		})
	})
}

// onColumn stores one value, and gives the table and the value's type. The column is v.
func (d *database) onColumn(t *testing.T, n int, typeName, value string) (from string, column schema.Type) {
	t.Helper()
	name := fmt.Sprint("t", n)
	d.exec(laxMode + "CREATE TABLE " + name + " (v " + typeName + "); INSERT INTO " + name + " VALUES (" + value + ")")
	tables, err := d.Tables(t.Context(), [][]string{{name}})
	if err != nil || tables[0] == nil {
		t.Fatalf("got %v, %#v", tables, err)
	}
	return " FROM " + name, tables[0].Columns[0].Type
}

func TestPseudonymsAreOfTheTextThatOtherEnginesGive(t *testing.T) {
	cases := [][3]string{
		{"varchar(9)", "'Zoë😀 '", "Zoë😀 "}, {"char(9) CHARACTER SET latin1", "'Zoë€'", "Zoë€"}, {"text CHARACTER SET utf8mb3", "'日本'", "日本"},
		{"text CHARACTER SET utf16", "'a😀'", "a😀"}, {"enum('a', 'é') CHARACTER SET latin1", "'é'", "é"}, {"set('a', 'b')", "'b,a'", "a,b"},
		{"int(6) zerofill", "42", "42"}, {"bigint", "-9223372036854775808", "-9223372036854775808"}, {"year", "1999", "1999"},
		{"bigint unsigned", "~0", "18446744073709551615"}, {"bit(9)", "300", "300"}, {"decimal(8,2) zerofill", "1.5", "1.50"},
		{"boolean", "1", "true"}, {"boolean", "2", "2"}, {"bit(1)", "0", "false"},
		{"double", "0.1", "0.1"}, {"float", "16777215", "16777215"},
		{"date", "'0987-06-05'", "0987-06-05"}, {"date", "'2024-00-00'", "2024-00-00"}, {"time(3)", "'-100:00:10.50'", "-100:00:10.5"},
		{"datetime", "'2024-02-29 10:20:00'", "2024-02-29 10:20:00"}, {"datetime(6)", "'2024-02-29 10:20:00'", "2024-02-29 10:20:00"},
		{"datetime(3)", "0", "0000-00-00 00:00:00"}, {"timestamp(6) NULL", "'2024-02-29 10:20:30.25'", "2024-02-29 10:20:30.25+00"},
		{"varbinary(3)", "x'00FF'", `\x00ff`}, {"json", `'{"é": 1}'`, `{"é": 1}`},
		{"point", "point(1, 0)", `\x000000000101000000000000000000f03f0000000000000000`},
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d, key := newDatabase(t, server, "DO 0"), schema.Value{Type: schema.Type{Kind: schema.Text}, Text: "key"}
		for i, c := range cases {
			from, column := d.onColumn(t, i, c[0], c[1]+"), (NULL")
			text, digest := templates.AsText("v", column), sha256.Sum256([]byte("key"+c[2]))
			sql := "SELECT " + text + ", " + templates.Pseudonym(text, templates.Placeholder(1, key.Type)) + from
			backendtest.WantRows(t, d, backendtest.Query(sql, key), fmt.Sprintf(`[[%q,"pii_%x"],[null,null]]`, c[2], digest[:8]))
		}
	})
}

func TestAMaskKeepsItsColumnsCollation(t *testing.T) {
	collations := []string{"utf8mb4_bin", "utf8mb4_unicode_520_ci", "latin1_german1_ci", "utf8mb3_general_ci", "utf16_bin", "cp1250_czech_cs"}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "DO 0")
		for i, collation := range collations {
			from, column := d.onColumn(t, i, "varchar(20) COLLATE "+collation, "'Ä a@b.co'")
			masked, _ := templates.Redact(templates.AsText("v", column), column)
			const shown = "SELECT m, COLLATION(m), COERCIBILITY(m) FROM (SELECT %s AS m%s) AS t"
			want := `[["Ä [email]","` + collation + `",%d]]`
			stored, other := templates.Traits().KeepStoredCollation(masked, "v", column), templates.KeepCollation(masked, "v", column)
			backendtest.WantRows(t, d, backendtest.Query(fmt.Sprintf(shown, stored, from)), fmt.Sprintf(want, 2)) // as a column's
			backendtest.WantRows(t, d, backendtest.Query(fmt.Sprintf(shown, other, from)), fmt.Sprintf(want, 0))
		}
	})
}

func TestLikeHasNoEscapeCharacter(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "DO 0")
		from, column := d.onColumn(t, 0, "varchar(9) COLLATE latin1_swedish_ci", `'É\\!x'`)
		for pattern, want := range map[string]string{
			`É\!x`: "1,1,1", `_\!_`: "1,1,1", `É\%`: "1,1,1", `%!%`: "1,1,1", `é%`: "0,1,1", `E%`: "0,1,0", `É\!x %`: "0,0,0", `É!x`: "0,0,0",
		} {
			like := templates.Like("v", templates.Literal(schema.Value{Type: column, Text: pattern}))
			own := templates.ColumnLike("v", column, pattern, templates.Literal)
			anyCase := templates.Matches("v", column, dialect.Pattern{Text: pattern}, templates.Literal)
			backendtest.WantRows(t, d, backendtest.Query("SELECT "+like+", "+own+", "+anyCase+from), "[["+want+"]]")
		}
	})
}
