package mysql

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
)

func TestStoredValuesAreExact(t *testing.T) {
	cases := []struct{ declared, literal, want string }{
		{"float", "16777216", `16777216`},
		{"float", "1.2345678", `1.2345678`},
		{"double", "1.7976931348623157e308", `1.7976931348623157e+308`},
		{"double", "-2.2250738585072014e-308", `-2.2250738585072014e-308`},
		{"bigint unsigned", "18446744073709551615", `"18446744073709551615"`},
		{"int unsigned", "4294967295", `4294967295`},
		{"int(5) zerofill", "42", `42`},
		{"decimal(8,2) zerofill", "0.5", `0.50`},
		{"decimal(65,30)", "-1.5", `-1.500000000000000000000000000000`},
		{"boolean", "2", `2`},
		{"bit(1)", "1", `1`},
		{"bit(12)", "300", `300`},
		{"bit(64)", "18446744073709551615", `"18446744073709551615"`},
		{"year", "2024", `2024`},
		{"date", "'0000-00-00'", `"0000-00-00"`},
		{"datetime(3)", "'2024-02-00 10:00:00'", `"2024-02-00T10:00:00"`},
		{"datetime", "'0000-00-00'", `"0000-00-00T00:00:00"`},
		{"timestamp(6) NULL", "'2024-03-01 01:00:00.50'", `"2024-03-01T01:00:00.5Z"`},
		{"time(6)", "'-838:59:58.000010'", `"-838:59:58.00001"`},
		{"time", "'100:00:00'", `"100:00:00"`},
		{"varchar(9) CHARACTER SET latin1", "'Größe'", `"Größe"`},
		{"char(5)", "'a'", `"a"`},
		{"set('a','b')", "'b,a'", `"a,b"`},
		{"binary(3)", "X'FF'", `"/wAA"`},
		{"point", "POINT(1, 2)", `"AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA=="`},
	}
	var columns, literals []string
	for i, c := range cases {
		columns, literals = append(columns, fmt.Sprintf("c%d %s", i, c.declared)), append(literals, c.literal)
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "SET sql_mode = ''; CREATE TABLE t ("+strings.Join(columns, ", ")+");"+
			"INSERT INTO t VALUES ("+strings.Join(literals, ", ")+")")
		for i, c := range cases {
			d.wantRowsEitherWay(t, backendtest.Query(fmt.Sprintf("SELECT c%d AS `%s` FROM t", i, c.declared)), "[["+c.want+"]]")
		}
	})
}

func TestComputedValues(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE t (flag bit(1), bits bit(8), word varchar(30)); INSERT INTO t VALUES (1, 200, '1.5')")
		for expression, want := range map[string]string{
			"max(flag)": "1", "coalesce(flag)": "1", "(SELECT flag FROM t)": "1", "max(bits)": "200",
			"word / 7": "0.21428571428571427", "round(word, 1) / 7": "0.21428571428571427", "bits / 3": "66.6667", "pi()": "3.141592653589793",
			"NULL": "null", "from_unixtime(word)": `"1970-01-01T00:00:01.5"`, "sec_to_time(word + 0e0)": `"00:00:01.5"`,
			"coalesce(date('2024-01-02'), now())": `"2024-01-02T00:00:00"`, "timediff(word, '0:0:0')": `"00:00:01.5"`,
		} {
			d.wantRowsEitherWay(t, backendtest.Query("SELECT "+expression+" FROM t"), "[["+want+"]]")
		}
		// MySQL converts this one as if it were text.
		if table, err := d.Run(t.Context(), backendtest.Query("SELECT if(flag, bits, bits) FROM t")); err != nil {
			wantEqual(t, err.Error(), strings.Contains(err.Error(), "add 0"), true)
		} else {
			wantEqual(t, "a choice of bits", string(table.Rows), "[[200]]")
		}
	})
}

func TestABitThatCouldBeADigitHasANotice(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE t (bits bit(8)); INSERT INTO t VALUES (53)")
		for sql, want := range map[string][]string{"SELECT bits FROM t": {doubtfulBitsNotice}, "SELECT bits + 0 FROM t": nil} {
			wantEqual(t, sql, backendtest.WantRows(t, d, backendtest.Query(sql), "[[53]]").Notices, want)
		}
	})
}

func TestRepeatedNamesAndTheOrderOfRowsAreKept(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		query := backendtest.Query("SELECT id, id FROM items ORDER BY id DESC")
		query.Caps.MaxRows = 2
		wantEqual(t, "names", backendtest.WantRows(t, d, query, "[[3,3],[2,2]]").Columns, []string{"id", "id"})
	})
}
