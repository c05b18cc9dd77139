package security

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/harness"
)

const savedLookupPolicy = `
datasets:
  - name: users
    table: users
    primary_key: [id]
    columns: [id, region, {name: email, pii: true}, {name: badge, pii: true}, {name: born, pii: true},
      {name: number, sql: CAST(code AS bigint), pii: true}]
  - {name: orders, table: orders, columns: [id, user_id, amount]}
roles:
  - name: north
    datasets: "*"
    queries: "*"
    masks: {users: {email: domain, badge: blank, born: year, number: blank}}
    lookups: {users: [email, badge, born, number]}
    row_filters: {users: region = 'north', orders: "true"}
  - {name: support, datasets: "*", queries: [q0], lookups: {users: [email]}}
  - {name: analyst, datasets: "*", queries: [q0]}
keys:`

func TestSavedQueriesLookUp(t *testing.T) {
	t.Parallel()
	const ann, bo, cy = "ann@example.com", "bo's@example.org", "cy@example.net"
	const annsRow = `[[1,"north","example.com",null,"1990-01-01",null]]`
	type lookupCase struct {
		parameter, sql string
		argument       any
		rows           string
	}
	byEngine := map[string][]lookupCase{"mysql": {
		{"text", "SELECT id FROM users WHERE email = {{p}} AND id > 0 || id = 4 ORDER BY id", ann, "[[1],[4]]"},
		{"text", "SELECT id FROM users WHERE id > 0 && email = {{p}} XOR id < 3", ann, "[[2]]"},
		{"text", "SELECT o.id FROM orders o STRAIGHT_JOIN users u ON u.id = o.user_id WHERE `email` = {{p}}", bo, "[[3]]"},
	}}
	cases := []lookupCase{
		{"text", "SELECT id FROM users WHERE email = {{p}}", ann, "[[1]]"},
		{"text", "SELECT id FROM users WHERE email = {{p}}", "example.com", "[]"},
		{"text", "SELECT id FROM users WHERE email = {{p}}", "ANN@example.com", "[]"},
		{"text", "SELECT id FROM users WHERE email = {{p}}", cy, "[]"},
		{"text", "SELECT * FROM users WHERE ({{p}} = EMAIL)", ann, annsRow},
		{"text", "SELECT * FROM users u WHERE u.email = {{p}} OR id = 77", ann, annsRow},
		{"text, list: true", "SELECT id FROM users WHERE email IN ({{p}}) ORDER BY id", []string{ann, bo, cy}, "[[1],[2]]"},
		{"integer", "SELECT id FROM users WHERE badge = {{p}}", 8, "[[2]]"},
		{"integer", "SELECT id FROM users WHERE number = {{p}}", 11, "[[1]]"},
		{"date", "SELECT id FROM users WHERE born = {{p}}", "1990-05-17", "[[1]]"},
		{"text", "SELECT sum(o.amount) AS n FROM orders o JOIN users AS u ON u.id = o.user_id WHERE u.email = {{p}}", ann, "[[30]]"},
		{"text", "SELECT sum(amount) AS n FROM orders JOIN users ON users.id = user_id AND email = {{p}}", bo, "[[40]]"},
		{"text", "SELECT o.id FROM orders o LEFT JOIN users u ON u.id = o.user_id WHERE u.email = {{p}}", bo, "[[3]]"},
		{"text", "SELECT count(*) AS a, count(u.id) AS b FROM orders o LEFT JOIN users u ON u.id = user_id AND email = {{p}}", ann, "[[5,2]]"},
		{"text", "SELECT count(*) AS a, count(o.id) AS b FROM users u LEFT JOIN orders o ON u.id = user_id AND email = {{p}}", bo, "[[3,1]]"},
		{"text", "SELECT b.id FROM users a JOIN users b ON a.region = b.region WHERE a.email = {{p}} ORDER BY 1", ann, "[[1],[2],[4]]"},
		{"text", "WITH found AS (SELECT * FROM users WHERE email = {{p}}) SELECT * FROM found", ann, annsRow},
		{"text", "WITH people AS (SELECT * FROM users) SELECT * FROM people WHERE email = {{p}}", ann, annsRow},
		{"text", "SELECT id FROM (SELECT id, email AS address FROM users) AS t WHERE t.address = {{p}}", bo, "[[2]]"},
		{"text", "SELECT id FROM orders WHERE user_id IN (SELECT id FROM users WHERE email = {{p}})", bo, "[[3]]"},
		{"text", "SELECT id FROM users WHERE email = {{p}} UNION ALL SELECT count(*) FROM users ORDER BY 1", bo, "[[2],[3]]"},
		{"text", "SELECT sum(CASE WHEN email = {{p}} THEN 10 ELSE 1 END) AS n FROM users", ann, "[[12]]"},
		// User 4 has no badge, which blank hides.
		{"integer", "SELECT id FROM users WHERE NOT badge = {{p}} ORDER BY id", 7, "[[2],[4]]"},
	}
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		config := withBigint(e, savedLookupPolicy) + lookupKeys() + "\nqueries:"
		cases := slices.Concat(cases, byEngine[e.Kind])
		for i, c := range cases {
			config += fmt.Sprintf("\n- {name: q%d, parameters: [{name: p, type: %s}], sql: %q}", i, c.parameter, c.sql)
		}
		g := e.Serve(t, lookupTables, config)
		north, support, analyst := g.Connect(t, "north"), g.Connect(t, "support"), g.Connect(t, "analyst")
		for i, c := range cases {
			t.Run(c.sql, func(t *testing.T) {
				got := harness.Call[harness.Table](t, north, fmt.Sprint("q", i), harness.Args{"p": c.argument})
				if string(got.Rows) != c.rows || !strings.Contains(got.Notice, "exact raw value") || strings.Contains(got.Notice, "never looks up") {
					t.Errorf("with %v\n got %v %s with the notice %q\nwant %s", c.argument, got.Columns, got.Rows, got.Notice, c.rows)
				}
				values, isList := c.argument.([]string)
				if !isList {
					values = []string{fmt.Sprint(c.argument)}
				}
				wantAuditedLookups(t, g, values...)
			})
		}
		north.WantRefusal(t, "q6", harness.Args{"p": strings.Split("a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u", ",")},
			"invalid_argument: the call looks up 21 values")

		// A pseudonym matches with or without lookups, and is not counted.
		for role, c := range map[string]harness.Client{"support": support, "analyst": analyst} {
			got := harness.Call[harness.Table](t, c, "q0", harness.Args{"p": harness.Pseudonym(role, bo)})
			if string(got.Rows) != "[[2]]" || got.Notice != "" {
				t.Errorf("%s got %s with the notice %q", role, got.Rows, got.Notice)
			}
			wantAuditedLookups(t, g)
		}
		got := harness.Call[harness.Table](t, analyst, "q0", harness.Args{"p": ann})
		if string(got.Rows) != "[]" || !strings.Contains(got.Notice, "never equals a value that is not a pseudonym") {
			t.Errorf("without a lookup: %s with the notice %q", got.Rows, got.Notice)
		}
		if notice := support.RunSQL(t, "SELECT id FROM users WHERE email = 'x'").Notice; !strings.Contains(notice, "know, call q0, or") {
			t.Errorf("the notice does not name the query: %s", notice)
		}
		if logs := g.AuditText() + g.Output.String(); strings.Contains(logs, "@example") {
			t.Errorf("a value is in the logs:\n%s", logs)
		}
	})
}

const savedQueriesByRole = `
datasets:
  - {name: users, table: users, columns: [id, region, badge]}
  - {name: orders, table: orders, columns: [id, user_id, amount]}
queries:
  - {name: revenue, description: All that was spent, sql: SELECT sum(amount) AS n FROM orders}
  - {name: badges, sql: SELECT max(badge) AS n FROM users}
roles:
  - {name: support, datasets: "*", queries: [badges], run_sql: false}
  - {name: north, datasets: "*", queries: "*", hidden_columns: {users: [badge]}}
  - {name: analyst, includes: [support], run_sql: false}
  - {name: misfit, datasets: [users], queries: [revenue, badges], hidden_columns: {users: [badge]}}
keys:`

func savedTools(t *testing.T, c harness.Client) (names []string) {
	t.Helper()
	for _, tool := range harness.Must(c.ListTools(t.Context(), nil)).Tools {
		if !strings.Contains(tool.Name, "_") {
			names = append(names, tool.Name)
		}
	}
	return names
}

func TestARoleHasOnlyItsOwnSavedQueries(t *testing.T) {
	t.Parallel()
	for toolset, e := range map[string]harness.Engine{"warehouse": harness.Postgres, "tables": harness.SQLite} {
		db := e.Load(t, lookupTables)
		config := db.ConfigFile(t, "toolset: "+toolset+savedQueriesByRole+lookupKeys()+harness.KeyEntry("misfit", "misfit", ""))
		harness.Run(t, append(db.Env, "WAREHOUSE_MCP_PII_SALT="+harness.Salt), "", "check", "--config", config).Want(t, 1,
			`config.yaml:7:\d+: role misfit cannot run the query revenue: it reads orders`,
			`config.yaml:8:\d+: role misfit cannot run the query badges: the engine refuses it: .*badge`)
		harness.OverBothTransports(t, config, db.Env, func(t *testing.T, as func(string) harness.Client) {
			for role, want := range map[string][]string{"support": {"badges"}, "north": {"revenue"}, "analyst": nil} {
				c := as(role)
				if got := savedTools(t, c); !slices.Equal(got, want) {
					t.Errorf("%s has %v, want %v", role, got, want)
				}
				_, madeUp := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "nothing"})
				for name, rows := range map[string]string{"badges": "[[9]]", "revenue": "[[310]]"} {
					if slices.Contains(want, name) {
						if got := harness.Call[harness.Table](t, c, name, nil); string(got.Rows) != rows {
							t.Errorf("%s gives %s %s", name, role, got.Rows)
						}
					} else if _, err := c.CallTool(t.Context(), &mcp.CallToolParams{Name: name}); err == nil ||
						strings.ReplaceAll(err.Error(), name, "nothing") != madeUp.Error() {
						t.Errorf("%s can tell %s from no tool: %v, and %v", role, name, err, madeUp)
					}
				}
			}
			// The refusal names neither the dataset nor the column that the role lacks.
			for _, name := range []string{"revenue", "badges"} {
				if text, _ := as("misfit").Try(t, name, nil); text !=
					"not_allowed: this role cannot run this saved query; the gateway's operator can find the cause with check" {
					t.Errorf("%s: %s", name, text)
				}
			}
		})
	}
}
