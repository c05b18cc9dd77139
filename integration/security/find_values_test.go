package security

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const valuesTool = "warehouse_find_values"

const shoppers = `CREATE TABLE shoppers (id INTEGER, city VARCHAR(20), email VARCHAR(30), phone VARCHAR(20), vip BOOLEAN,
		born DATE, seen TIMESTAMP, credit DECIMAL(8,2), site VARCHAR(2), secret VARCHAR(9));
	INSERT INTO shoppers VALUES
		(1, 'MÜNCHEN', 'ann@example.com', '555-0123', TRUE, '1988-03-14', '2024-03-01 10:30:00', 12.25, 'eu', 'x'),
		(2, 'MÜNCHEN', 'bo@example.com', '555-0456', FALSE, '1988-07-30', '2024-03-02 10:30:00', 7, 'eu', 'x'),
		(3, '100%_sure', 'cy@example.org', '555-0123', FALSE, '1975-11-02', NULL, NULL, 'eu', 'x'),
		(14, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'eu', 'x'),
		(15, 'Münster', 'hidden@example.net', '555-0999', TRUE, '2001-01-01', '2024-03-01 10:30:00', 12.25, 'us', 'x');
	CREATE TABLE visits (shopper_id INTEGER);
	INSERT INTO visits VALUES (3), (3), (1), (15)`

var shoppersConfig = `
datasets:
  - name: shoppers
    table: shoppers
    primary_key: [id]
    columns: [id, city, {name: email, pii: true}, {name: phone, pii: true}, vip, born, seen, credit, site, secret]
    metrics: [{name: rows, sql: count(DISTINCT email)}]
  - name: visits
    table: visits
    columns: [shopper_id]
    references: [{name: shopper, dataset: shoppers, columns: {shopper_id: id}}]
roles:
  - name: eu
    datasets: "*"
    run_sql: false
    row_filters: {shoppers: "site = 'eu'", visits: true}
    hidden_columns: {shoppers: [secret]}
    lookups: {shoppers: [email]}
  - {name: masked, datasets: [shoppers], masks: {shoppers: {email: domain, phone: {last: 4}, born: year, city: blank}}}
keys:` + harness.KeyEntry("eu", "eu", "") + harness.KeyEntry("masked", "masked", "") +
	harness.KeyEntry("capped", "eu", "limits: {rows_per_day: 2}")

// sameValues allows for SQLite's booleans, which are numbers.
func sameValues(got harness.Table, want string) bool {
	return string(got.Rows) == want || string(got.Rows) == strings.NewReplacer("true", "1", "false", "0").Replace(want)
}

func TestFindValuesShowsWhatTheRoleSees(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, shoppers, shoppersConfig)
		eu, masked := g.Connect(t, "eu"), g.Connect(t, "masked")
		for _, test := range []struct {
			client                       harness.Client
			column, search, rows, notice string
		}{
			{eu, "city", "", `[["MÜNCHEN",2],["100%_sure",1],[null,1]]`, ""},
			{eu, "city", "mün", `[["MÜNCHEN",2]]`, ""},
			{eu, "city", "%_", `[["100%_sure",1]]`, ""},
			{eu, "city", "m_n", `[]`, ""},
			{eu, "city", `'\ OR 1=1 --`, `[]`, ""},
			{eu, "id", "1", `[[1,1],[14,1]]`, ""},
			{eu, "vip", "FALSE", `[[false,2]]`, ""},
			{eu, "born", "1988-03", `[["1988-03-14",1]]`, ""},
			{eu, "credit", "2.25", `[[12.25,1]]`, ""},
			{masked, "email", "", `[["example.com",2],["example.net",1],["example.org",1],[null,1]]`, "shoppers.email"},
			{masked, "email", "ann", `[]`, "only the domain"},
			{masked, "phone", "012", `[["***0123",2]]`, "only the last 4"},
			{masked, "born", "-03-", `[]`, "first day of its year"},
		} {
			ask := harness.Args{"dataset": "shoppers", "column": test.column, "search": test.search}
			got := harness.Call[harness.Table](t, test.client, valuesTool, ask)
			if !sameValues(got, test.rows) || !strings.Contains(got.Notice, test.notice) || (got.Notice == "") != (test.notice == "") ||
				!slices.Equal(got.Columns, []string{"value", "rows"}) {
				t.Errorf("%s with %q: got %v %s and the notice %q, want %s", test.column, test.search, got.Columns, got.Rows, got.Notice, test.rows)
			}
		}

		// Whatever a result shows can be searched for.
		for _, column := range []string{"email", "seen"} {
			ask := harness.Args{"dataset": "shoppers", "column": column, "limit": 3}
			value := strings.Split(string(harness.Call[harness.Table](t, eu, valuesTool, ask).Rows), `"`)[1]
			got := harness.Call[harness.Table](t, eu, valuesTool, ask.With(harness.Args{"search": value}))
			if string(got.Rows) != `[["`+value+`",1]]` || strings.Contains(value, "example") {
				t.Errorf("a search for %s gave %s", value, got.Rows)
			}
		}

		path := harness.Args{"dataset": "visits", "column": "shopper.city", "search": "N"}
		if got := harness.Call[harness.Table](t, eu, valuesTool, path); string(got.Rows) != `[["MÜNCHEN",1]]` {
			t.Errorf("a path gave %s", got.Rows)
		}
		for _, test := range []struct {
			client                harness.Client
			column, search, cause string
		}{
			{eu, "email", "ann@example.com", "give it exactly in a filter"},
			{eu, "phone", "555", "this role sees a pseudonym"},
			{masked, "email", "ann@example.com", "only the domain"},
			{masked, "phone", "555-0123", "only the last 4"},
			{masked, "city", "m", "always NULL"},
			{eu, "secret", "", `there is no column "secret" in dataset shoppers`},
			{eu, "citty", "", `did you mean "city"`},
			{eu, "rows", "", "is a metric"},
			{eu, "city", strings.Repeat("x", 201), "more than 200"},
			{eu, "city", "a\x00", "search"},
		} {
			ask := harness.Args{"dataset": "shoppers", "column": test.column, "search": test.search}
			if got := test.client.WantRefusal(t, valuesTool, ask, "invalid_argument"); !strings.Contains(got, test.cause) {
				t.Errorf("%s with %q: got %s", test.column, test.search, got)
			}
		}
		masked.WantRefusal(t, valuesTool, path, "unknown_dataset")

		capped, ids := g.Connect(t, "capped"), harness.Args{"dataset": "shoppers", "column": "id"}
		if got := harness.Call[harness.Table](t, capped, valuesTool, ids); string(got.Rows) != "[[1,1],[2,1]]" || !got.Truncated {
			t.Errorf("a budget of 2 rows gave %s", got.Rows)
		}
		capped.WantRefusal(t, valuesTool, ids, "too_expensive")
	})
}

func TestFindValuesCountsASummarysGroups(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		finance := e.Serve(t, employees, summariesConfig).Connect(t, "finance")
		for _, test := range []struct{ column, search, rows string }{
			{"department", "", `[["Ops",1],["Sales",1],[null,1]]`},
			{"department", "legal", `[]`},
			{"people", "", `[[3,3],[4,1]]`},
			{"pooled", "true", `[[true,1]]`},
		} {
			got := harness.Call[harness.Table](t, finance, valuesTool, harness.Args{"dataset": "pay", "column": test.column, "search": test.search})
			if !sameValues(got, test.rows) || !strings.Contains(got.Notice, "groups, not people") {
				t.Errorf("%s with %q: got %s with the notice %q", test.column, test.search, got.Rows, got.Notice)
			}
		}
	})
}

func TestFindValuesSearchesOtherTypesAsText(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.DuckDB}, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, `CREATE TYPE mood AS ENUM ('Calm', 'Cross');
			CREATE TABLE things (mood mood, doc json, tags text[], code uuid, paid timestamptz, share float8, raw bytea);
			INSERT INTO things VALUES
				('Calm', '{"a":"Red"}', ARRAY['Red'], 'aaaaaaaa-0000-0000-0000-000000000000', '2024-03-01 10:30:00+01', 0.25, 'a'),
				('Cross', '{"a":"Blue"}', ARRAY['Blue'], 'bbbbbbbb-0000-0000-0000-000000000000', '2024-03-01 09:31:00+00', 0.5, 'b')`, `
datasets: [{name: things, table: things, columns: [mood, doc, tags, code, paid, share, raw]}]
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		for column, search := range map[string]string{
			"mood": "cal", "doc": "red", "tags": "RED", "code": "AAAA", "paid": "2024-03-01T09:30:00Z", "share": ".25",
		} {
			ask := harness.Args{"dataset": "things", "column": column, "search": search}
			if got := harness.Call[harness.Table](t, c, valuesTool, ask); got.RowCount != 1 {
				t.Errorf("%s with %q: got %s", column, search, got.Rows)
			}
		}
		c.WantRefusal(t, valuesTool, harness.Args{"dataset": "things", "column": "raw", "search": "YQ"}, "invalid_argument: search needs")
	})
}
