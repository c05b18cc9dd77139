package engines

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// listCase is a column that holds two values that are in list, one that is not, and NULL.
type listCase struct {
	columnType, first, second, other string
	list                             []string
}

var commonListCases = []listCase{
	{"text", `'a "b", {c}\'`, `''`, `'A "B", {C}\'`, []string{`a "b", {c}\`, "", "NULL", "é\n😀"}},
	{"int", "-12", "0", "13", []string{"-12", "+0", "5000000000"}},
	{"bigint", "9007199254740993", "7", "9007199254740992", []string{"9007199254740993", "007"}},
	{"decimal(6,2)", "3.5", "4", "1.25", []string{"3.50", "4", "1.251"}},
	{"double precision", "0.1", "1e300", "0.3", []string{"0.1", "1e300", "0.30000000000000004"}},
	{"boolean", "true", "true", "false", []string{"true"}},
	{"date", "'2024-02-29'", "'2024-03-02'", "'2024-03-01'", []string{"2024-02-29", "2024-03-02"}},
	{"timestamp", "'2024-02-29 01:02:03'", "'2024-03-02 00:00:00'", "'2024-02-29 01:02:04'", []string{"2024-02-29T01:02:03", "2024-03-02"}},
}

var (
	uuidCase = listCase{"uuid", "'0000000a-0000-0000-0000-000000000001'", "'0000000A-0000-0000-0000-000000000001'",
		"'0000000b-0000-0000-0000-000000000001'", []string{"0000000A-0000-0000-0000-000000000001"}}
	instantCase = listCase{"timestamptz", "'2024-02-29 01:00:00+01'", "'2024-02-29 00:00:00+00'", "'2024-02-29 01:00:00+00'",
		[]string{"2024-02-29T02:00:00+02:00"}}
	intervalCase = listCase{"interval", "'24 hours'", "'1 day'", "'2 days'", []string{"1 day"}}
	realCase     = listCase{"real", "0.1", "2", "0.2", []string{"0.1", "2"}}
	timeCase     = listCase{"time", "'01:02:03'", "'01:02:00'", "'01:02:04'", []string{"01:02:03", "01:02"}}
)

func caseBlind(columnType string) listCase {
	return listCase{columnType, "'Ann'", "'ANN'", "'Anna'", []string{"aNN"}}
}

const moodEnum = "CREATE TYPE mood AS ENUM ('a', 'b', 'c');"

var listCases = map[string]struct {
	setup string
	cases []listCase
}{
	"postgres": {"CREATE EXTENSION citext; CREATE DOMAIN code AS int;" + moodEnum + caseBlindCollation, []listCase{
		uuidCase, instantCase, intervalCase, realCase, timeCase, caseBlind("citext"), caseBlind("text COLLATE blind"),
		{"mood", "'a'", "'b'", "'c'", []string{"a", "b"}},
		{"char(3)", "'a'", "'b'", "'abc'", []string{"a", "b ", "abcd"}},
		{"varchar(3)", "'a'", "'b'", "'abc'", []string{"a", "b", "abcd"}},
		{"smallint", "1", "2", "3", []string{"1", "2", "65539"}},
		{"code", "1", "2", "3", []string{"1", "2"}},
		{"money", "1", "2.5", "3", []string{"1", "2.5"}},
		{"bytea", `'\x00ff'`, "''", `'\x00fe'`, []string{"AP8=", ""}},
		{"inet", "'10.0.0.1'", "'::1'", "'10.0.0.2'", []string{"10.0.0.1", "0::1"}},
		{"jsonb", `'{"a": 1}'`, "'[]'", "'{}'", []string{`{"a":1}`, "[]"}},
		{"int[]", "'{1,2}'", "'{}'", "'{1}'", []string{"{1,2}", "{}"}},
	}},
	"duckdb": {moodEnum, []listCase{
		uuidCase, instantCase, realCase, timeCase, caseBlind("text COLLATE NOCASE"),
		{"mood", "'a'", "'b'", "'c'", []string{"a", "b", "no label"}},
		{"tinyint", "1", "2", "3", []string{"1", "2", "259"}},
		{"ubigint", "18446744073709551615", "2", "3", []string{"18446744073709551615", "2", "-3"}},
		{"timestamp_s", "'2024-01-01'", "'2024-01-02'", "'2024-01-03'", []string{"2024-01-01", "2024-01-02", "2024-01-03 00:00:00.1"}},
		{"blob", `'\x00\xFF'`, "''", `'\x00\xFE'`, []string{"AP8=", ""}},
		{"json", `'{"a":1}'`, "'[]'", "'{}'", []string{`{"a":1}`, "[]"}},
	}},
	"mysql": {mindCase["mysql"], []listCase{
		timeCase,
		{"float", "0.1", "2", "0.2", []string{"0.1", "2"}},
		{"enum('a', 'b', 'c')", "'a'", "'b'", "'c'", []string{"a", "b", "3", "no label"}},
		{"char(3)", "'a'", "'b'", "'abc'", []string{"a", "b", "abcd"}},
		{"tinyint", "1", "2", "3", []string{"1", "2", "259"}},
		{"bigint unsigned", "18446744073709551615", "2", "18446744073709551614", []string{"18446744073709551615", "2", "-2"}},
		{"timestamptz", "'2024-02-29 00:00:00'", "'2024-02-29 00:00:00'", "'2024-02-29 02:00:00'", instantCase.list},
		{"varbinary(2)", "x'00ff'", "''", "x'00fe'", []string{"AP8=", ""}},
	}},
	"sqlite": {"", []listCase{
		uuidCase, realCase, timeCase, caseBlind("text COLLATE NOCASE"),
		{"text COLLATE RTRIM", "'a '", "'b'", "' a'", []string{"a", "b "}},
		{"text", "12", "'1e1'", "'012'", []string{"12", "1e1"}},
		{"int", "2.5", "'3'", "2", []string{"2.5", "3.0"}},
		{"real", "9007199254740992", "1.7976931348623157e308", "1", []string{"9007199254740992", "1.7976931348623157e308"}},
		{"", "12", "'012'", "'12'", []string{"012"}},
		{"string", "12", "'x'", "0", []string{"012", "x"}},
		{"blob", "x'00ff'", "x''", "x'00fe'", []string{"AP8=", ""}},
		{"datetime", "1736937000", "'2025-01-15T11:30:00+01:00'", "'2025-01-15'", []string{"2025-01-15 10:30:00"}},
	}},
}

func TestALongListMeansWhatAShortOneDoes(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		lengths := map[string]int{"short": 1, "long": 100}
		if e.Kind == "duckdb" {
			lengths["longer"] = 7000
		}
		if e.Kind == "mysql" {
			lengths["longer"] = 300
		}
		checkLongLists(t, e, lengths)
	})
}

func TestBigQueryLongLists(t *testing.T) {
	t.Parallel()
	checkLongLists(t, harness.BigQuery, map[string]int{"longer": 1400})
}

// checkLongLists gives each key the same lists, repeated to its length. The key longer names each
// dataset three times, at which the engine takes the form that it has for the longest lists.
func checkLongLists(t *testing.T, e harness.Engine, lengths map[string]int) {
	script, cases := listCases[e.Kind].setup, slices.Concat(commonListCases, listCases[e.Kind].cases)
	var datasets, keys string
	filters := map[string]map[string]string{"in": {}, "out": {}}
	for i, c := range cases {
		script += fmt.Sprintf("CREATE TABLE t%d (id int, v %s); INSERT INTO t%[1]d VALUES (1, %[3]s), (2, %s), (4, %s), (8, NULL);",
			i, c.columnType, c.first, c.second, c.other)
		datasets += fmt.Sprintf("\n  - {name: t%d, table: t%[1]d, columns: [id]}", i)
		filters["in"][fmt.Sprint("t", i)] = fmt.Sprint("v IN ::l", i)
		filters["out"][fmt.Sprint("t", i)] = fmt.Sprint("v NOT IN ::l", i)
	}
	for key, length := range lengths {
		attributes := map[string][]string{}
		for i, c := range cases {
			attributes[fmt.Sprint("l", i)] = slices.Repeat(c.list, 1+length/len(c.list))
		}
		for role := range filters {
			keys += harness.KeyEntry(key+role, role, "attributes: "+asJSON(attributes))
		}
	}
	gateway := e.Serve(t, strings.TrimSuffix(script, ";"), "limits: {requests_per_minute: 10000}\ndatasets:"+datasets+`
roles:
  - {name: in, datasets: "*", row_filters: `+asJSON(filters["in"])+`}
  - {name: out, datasets: "*", row_filters: `+asJSON(filters["out"])+`}
keys:`+keys)
	for key := range lengths {
		for role, ids := range map[string]string{"in": "[[3]]", "out": "[[4]]"} {
			client := gateway.Connect(t, key+role)
			for i, c := range cases {
				sql := fmt.Sprint("SELECT sum(id) FROM t", i)
				if key == "longer" {
					sql = fmt.Sprintf("SELECT sum(id) FROM t%d JOIN t%[1]d b USING (id) JOIN t%[1]d c USING (id)", i)
				}
				if reply, _ := client.Try(t, "warehouse_run_sql", harness.Args{"sql": sql}); !strings.Contains(reply, `"rows":`+ids) {
					t.Errorf("%s list, %s %q: got %s, want %s", key, role, c.columnType, reply, ids)
				}
			}
		}
	}
}

func TestALongListOfWhichNoValueFitsMatchesNoRow(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		checkUnfitLists(t, e, "smallint", "99999", 1, 70, 7000)
	})
}

func TestBigQueryLongListOfWhichNoValueFits(t *testing.T) {
	t.Parallel()
	checkUnfitLists(t, harness.BigQuery, "bigint", "99999999999999999999", 1400)
}

// checkUnfitLists names each dataset three times, so that the longest list takes the engine's last form.
func checkUnfitLists(t *testing.T, e harness.Engine, columnType, value string, lengths ...int) {
	var datasets string
	filters, want, attributes := map[string]string{}, map[string]string{}, map[string][]string{}
	for _, length := range lengths {
		name, values := fmt.Sprint("l", length), slices.Repeat([]string{value}, length)
		attributes[name] = values
		lists := []string{"::" + name}
		if e.Kind != "bigquery" { // there such a literal is a decimal, and is not packed
			lists = append(lists, "("+strings.Join(values, ",")+")")
		}
		for _, list := range lists {
			for filter, rows := range map[string]string{"v IN %s": "[[null]]", "v NOT IN %s": "[[3]]", "NOT (v IN %s OR id = 1)": "[[2]]"} {
				dataset := fmt.Sprintf("%s_%d", name, len(filters))
				datasets += "\n  - {name: " + dataset + ", table: t, columns: [id]}"
				filters[dataset], want[dataset] = fmt.Sprintf(filter, list), rows
			}
		}
	}
	script := "CREATE TABLE t (id int, v " + columnType + "); INSERT INTO t VALUES (1, 0), (2, 32767), (4, NULL)"
	c := e.Serve(t, script, "datasets:"+datasets+`
roles: [{name: r, datasets: "*", row_filters: `+asJSON(filters)+`}]
keys:`+harness.KeyEntry("k", "r", "attributes: "+asJSON(attributes))).Connect(t, "k")
	for dataset, rows := range want {
		c.WantRows(t, fmt.Sprintf("SELECT sum(id) FROM %s JOIN %[1]s b USING (id) JOIN %[1]s c USING (id)", dataset), rows)
	}
}

func asJSON(value any) string { return string(harness.Must(json.Marshal(value))) }
