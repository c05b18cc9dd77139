package security

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const addressesScript = `
CREATE TABLE users (id integer PRIMARY KEY, notes text, email text, boss integer);
INSERT INTO users VALUES (1, 'cc no@x.org', 'Ana@x.org', NULL);
CREATE TABLE leads (email text, id integer PRIMARY KEY);
INSERT INTO leads VALUES ('no@y.org', 1);
CREATE TABLE staff (mail text, id integer PRIMARY KEY, lead_id integer);
INSERT INTO staff VALUES ('bo@z.org', 1, 1)`

const addressesConfig = `
datasets:
  - name: users
    table: users
    columns: [id, notes, {name: email, pii: true}, boss]
    metrics: [{name: n, sql: count(*)}, {name: one, sql: max(email)}, {name: note, sql: max(notes)}]
  - {name: leads, table: leads, primary_key: [id], columns: [email, id]}
  - name: staff
    table: staff
    columns: [{name: mail, pii: true}, id, lead_id]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: lead, dataset: leads, columns: {lead_id: id}}]
roles:
  - {name: support, datasets: [users, leads], masks: {users: {email: clear}}}
  - {name: hr, datasets: [staff], pii_clearance: true}
  - {name: sales, datasets: [leads]}
  - {name: includes_cleared, datasets: [leads], includes: [hr]}
  - {name: is_cleared, datasets: [staff], pii_clearance: true, includes: [sales]}
keys:
`

// addressCase is a query, its rows, and whether the reply must say that a clear address may have been taken out.
type addressCase struct {
	sql, rows string
	warns     bool
	// on lists the engines that have the syntax, unless all do.
	on string
}

var clearMaskCases = []addressCase{
	{sql: "SELECT email, notes FROM users", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "SELECT * FROM users", rows: `[[1,"cc [email]","Ana@x.org",null]]`},
	{sql: "SELECT notes AS email, u.email notes FROM users u", rows: `[["cc [email]","Ana@x.org"]]`},
	{sql: "SELECT lower(email), upper(notes), CAST(email AS text) || ' #' || CAST(id AS text) FROM users",
		rows: `[["ana@x.org","CC [email]","Ana@x.org #1"]]`},
	{sql: "WITH a(x, y) AS (SELECT notes, email FROM users), b AS (SELECT y, x FROM a) SELECT * FROM b", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "WITH users AS (SELECT email FROM leads) SELECT email, notes FROM users, (SELECT 'a' AS notes) n", rows: `[["[email]","a"]]`},
	{sql: "SELECT (SELECT email FROM users), (SELECT email FROM leads)", rows: `[["Ana@x.org","[email]"]]`},
	{sql: "SELECT * FROM leads l JOIN users u ON u.id = l.id", rows: `[["[email]",1,1,"cc [email]","Ana@x.org",null]]`},
	{sql: "SELECT * FROM users JOIN leads USING (id)", rows: `[[1,"cc [email]","Ana@x.org",null,"[email]"]]`},
	{sql: "SELECT u.*, l.email FROM leads l JOIN users u USING (id)", rows: `[[1,"cc [email]","Ana@x.org",null,"[email]"]]`},
	{sql: "SELECT * FROM (SELECT id, email, notes FROM users) u JOIN (SELECT email AS other, id FROM leads) l USING (id)",
		rows: `[[1,"Ana@x.org","cc [email]","[email]"]]`},
	{sql: "SELECT email, notes FROM users UNION SELECT email, 'cc no@x.org' FROM users", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "SELECT email FROM users EXCEPT SELECT email FROM leads", rows: `[["Ana@x.org"]]`},
	{sql: "SELECT CASE WHEN notes LIKE 'cc%' THEN email ELSE NULL END, notes FROM users", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "SELECT max(email) OVER (ORDER BY notes), notes FROM users", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "SELECT email, v.* FROM users, (VALUES ('no@v.org', 2)) v WHERE notes <> ''", rows: `[["Ana@x.org","[email]",2]]`},
	{sql: "WITH RECURSIVE r AS (SELECT id, email, notes FROM users UNION ALL SELECT u.id, u.email, u.notes FROM users u, r " +
		"WHERE u.boss = r.id) SELECT email, notes FROM r", rows: `[["Ana@x.org","cc [email]"]]`},
	{sql: "SELECT json_build_object('a', email), ARRAY[notes] FROM users", rows: `[[{"a":"Ana@x.org"},["cc [email]"]]]`, on: "postgres"},
	{sql: "SELECT {'a': email}, [notes], * EXCLUDE notes FROM users", rows: `[[{"a":"Ana@x.org"},["cc [email]"],1,"Ana@x.org",null]]`,
		on: "duckdb"},
	{sql: "TABLE public.users", rows: `[[1,"cc [email]","Ana@x.org",null]]`, on: "postgres"},
	{sql: "SELECT x FROM users, unnest(ARRAY[email]) AS t(x)", rows: `[["Ana@x.org"]]`, on: "postgres duckdb"},

	{sql: "SELECT email || ' ' || notes, email FROM users", rows: `[["[email] cc [email]","Ana@x.org"]]`, warns: true},
	{sql: "SELECT email FROM users UNION ALL SELECT email FROM leads", rows: `[["[email]"],["[email]"]]`, warns: true},
	{sql: "WITH RECURSIVE r(n, a, b, c) AS (SELECT 0, email, email, notes FROM users UNION ALL SELECT n + 1, b, c, c FROM r WHERE n < 2) " +
		"SELECT a FROM r WHERE n = 2", rows: `[["cc [email]"]]`, warns: true},
	{sql: "SELECT x FROM users, unnest(ARRAY[email, notes]) AS t(x) ORDER BY length(x)", rows: `[["[email]"],["cc [email]"]]`,
		warns: true, on: "postgres duckdb"},
	{sql: "SELECT u FROM (SELECT email, notes FROM users) u", rows: `[[{"email":"[email]","notes":"cc [email]"}]]`, warns: true, on: "duckdb"},
	{sql: "SELECT email, unnest({'a': notes, 'b': notes}) FROM users", rows: `[["[email]","cc [email]","cc [email]"]]`, warns: true,
		on: "duckdb"},
	{sql: "SELECT COLUMNS('email|notes') FROM users", rows: `[["cc [email]","[email]"]]`, warns: true, on: "duckdb"},
	{sql: `WITH "Leads" AS (SELECT email FROM users) SELECT email FROM leads`, rows: `[["[email]"]]`, on: "postgres"},
	{sql: "WITH a AS (SELECT email FROM users), users AS (SELECT email FROM leads) SELECT * FROM a", rows: `[["[email]"]]`, on: "sqlite"},
}

var clearanceCases = []addressCase{
	{sql: "SELECT mail FROM staff", rows: `[["bo@z.org"]]`},
	{sql: "SELECT email FROM leads", rows: `[["[email]"]]`},
	{sql: "SELECT * FROM staff s JOIN leads l ON l.id = s.lead_id", rows: `[["bo@z.org",1,1,"[email]",1]]`},
	{sql: "SELECT * FROM leads JOIN staff USING (id)", rows: `[[1,"[email]","bo@z.org",1]]`, on: "postgres"},
	{sql: "SELECT * FROM leads JOIN staff USING (id)", rows: `[["[email]",1,"bo@z.org",1]]`, on: "duckdb sqlite"},
	{sql: "SELECT (SELECT email FROM leads) AS mail FROM staff", rows: `[["[email]"]]`},
	{sql: "SELECT mail FROM staff UNION ALL SELECT email FROM leads", rows: `[["[email]"],["[email]"]]`, warns: true},
}

func wantAddresses(t *testing.T, e harness.Engine, c harness.Client, cases []addressCase) {
	t.Helper()
	for _, want := range cases {
		if want.on != "" && !slices.Contains(strings.Fields(want.on), e.Kind) {
			continue
		}
		got := c.RunSQL(t, want.sql)
		if string(got.Rows) != want.rows || strings.Contains(got.Notice, "an address that you may read") != want.warns {
			t.Errorf("%s\n got %s, with the notice %q\nwant %s", want.sql, got.Rows, got.Notice, want.rows)
		}
	}
}

func TestAddressesAreKeptOnlyInClearColumns(t *testing.T) {
	t.Parallel()
	config := addressesConfig
	for _, role := range []string{"support", "includes_cleared", "is_cleared"} {
		config += harness.KeyEntry(role, role, "")
	}
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, addressesScript, config)
		wantPart := func(c harness.Client, tool string, arguments harness.Args, want string) {
			t.Helper()
			if got, _ := c.Try(t, tool, arguments); !strings.Contains(got, want) || strings.Contains(got, "may read") {
				t.Errorf("%s %v\n got %s\nwant %s", tool, arguments, got, want)
			}
		}
		support := s.Connect(t, "support")
		wantAddresses(t, e, support, clearMaskCases)
		wantPart(support, "warehouse_describe_dataset", harness.Args{"dataset": "users"}, `[[1,"cc [email]","Ana@x.org",null]]`)
		wantPart(support, "warehouse_query_metrics", harness.Args{"dataset": "users", "metrics": []string{"one", "note"},
			"dimensions": []string{"notes", "email"}, "filters": harness.Where("n", ">", 0)},
			`[["cc [email]","Ana@x.org","Ana@x.org","cc [email]"]]`)

		for _, role := range []string{"includes_cleared", "is_cleared"} {
			c := s.Connect(t, role)
			wantAddresses(t, e, c, clearanceCases)
			wantPart(c, "warehouse_describe_dataset", harness.Args{"dataset": "staff"}, `[["bo@z.org",1,1]]`)
			wantPart(c, "warehouse_describe_dataset", harness.Args{"dataset": "leads"}, `[["[email]",1]]`)
			wantPart(c, "warehouse_query_metrics", harness.Args{"dataset": "staff", "metrics": "n", "dimensions": []string{"lead.email", "mail"}},
				`[["[email]","bo@z.org",1]]`)
		}
	})
}
