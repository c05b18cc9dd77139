package security

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	metricsTool = "warehouse_query_metrics"
	annsToken   = "0a1b2c3d-0000-4000-8000-00000000000f"
)

// Cy is in the south. Her code is no number.
const lookupTables = `
CREATE TABLE users (id int, region text, email text, badge int, born date, code text);
INSERT INTO users VALUES (1, 'north', 'ann@example.com', 7, '1990-05-17', '11'), (2, 'north', 'bo''s@example.org', 8, '1985-01-02', '12'),
	(3, 'south', 'cy@example.net', 9, '1970-03-04', 'x'), (4, 'north', NULL, NULL, NULL, NULL);
CREATE TABLE orders (id int, user_id int, amount int);
INSERT INTO orders VALUES (1, 1, 10), (2, 1, 20), (3, 2, 40), (4, 3, 80), (5, NULL, 160)`

const lookupDatasets = `
datasets:
  - name: users
    table: users
    primary_key: [id]
    columns:
      - id
      - region
      - {name: email, pii: true}
      - {name: badge, pii: true}
      - {name: born, pii: true}
      - {name: code, pii: true}
      - {name: number, sql: CAST(code AS bigint), pii: true}
    metrics:
      - {name: n, sql: count(*)}
      - {name: addresses, sql: count(DISTINCT email)}
  - name: orders
    table: orders
    columns: [id, user_id, amount]
    metrics:
      - {name: revenue, sql: sum(amount)}
      - {name: whole, sql: "(SELECT count(*) FROM (SELECT DISTINCT * FROM users) AS u) + count(*)"}
    references: [{name: customer, dataset: users, columns: {user_id: id}}]
roles:
  - {name: support, datasets: "*", lookups: {users: [email, badge, born]}}
  - name: north
    datasets: "*"
    lookups: {users: [email, badge, number]}
    row_filters: {users: region = 'north', orders: "true"}
  - {name: analyst, datasets: "*"}
keys:`

func lookupKeys() (keys string) {
	for _, role := range []string{"support", "north", "analyst"} {
		keys += harness.KeyEntry(role, role, "")
	}
	return keys
}

func usersWhere(column, op string, value any) harness.Args {
	return harness.Args{"dataset": "users", "metrics": "n", "dimensions": "id", "order_by": "id", "descending": false,
		"filters": harness.Where(column, op, value)}
}

func wantFound(t *testing.T, c harness.Client, request harness.Args, rows string) {
	t.Helper()
	if got := c.QueryMetrics(t, request); string(got.Rows) != rows || !strings.Contains(got.Notice, "exact raw value") {
		t.Errorf("%v\n got %s with the notice %q\nwant %s", request, got.Rows, got.Notice, rows)
	}
}

func wantAuditedLookups(t *testing.T, g *harness.Gateway, values ...string) {
	t.Helper()
	lines := slices.Collect(strings.Lines(g.AuditText()))
	var last struct{ Lookups []string }
	harness.NoError(t, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	if !slices.EqualFunc(last.Lookups, values, func(got, value string) bool { return got == harness.Pseudonym(":audit", value) }) {
		t.Errorf("want the pseudonyms of %q in %s", values, lines[len(lines)-1])
	}
}

// withBigint names that type as the engine's casts do.
func withBigint(e harness.Engine, config string) string {
	if own := map[string]string{"bigquery": "INT64", "mysql": "SIGNED"}[e.Kind]; own != "" {
		return strings.Replace(config, "bigint", own, 1)
	}
	return config
}

func TestLookups(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, lookupTables, withBigint(e, lookupDatasets)+lookupKeys())
		support, north := g.Connect(t, "support"), g.Connect(t, "north")
		revenue := func(op string, value any) harness.Args {
			return harness.Args{"dataset": "orders", "metrics": "revenue", "filters": harness.Where("customer.email", op, value)}
		}
		everyone := []string{"ann@example.com", "bo's@example.org", "cy@example.net", "nobody@example.com"}

		wantFound(t, support, usersWhere("email", "in", everyone), "[[1,1],[2,1],[3,1]]")
		wantAuditedLookups(t, g, everyone...)
		for _, near := range []string{"ANN@example.com", "ann@example.com ", "ann@%", "", `' OR ''='\`} {
			wantFound(t, support, usersWhere("email", "=", near), "[]")
		}
		wantFound(t, support, usersWhere("badge", "in", []string{"007", "+8.0"}), "[[1,1],[2,1]]")
		wantAuditedLookups(t, g, "7", "8")
		wantFound(t, support, usersWhere("born", "=", "1990-05-17T00:00:00Z"), "[[1,1]]")
		wantAuditedLookups(t, g, "1990-05-17")
		wantFound(t, support, revenue("=", "ann@example.com"), "[[30]]")

		// The reply shows the mask, however it groups and sorts.
		ann, bo := harness.Pseudonym("support", everyone[0]), harness.Pseudonym("support", everyone[1])
		wantFound(t, support, usersWhere("email", "=", everyone[0]).With(harness.Args{
			"metrics": "addresses", "dimensions": "email", "order_by": "email"}), `[["`+ann+`",1]]`)
		wantFound(t, support, revenue("=", everyone[0]).With(harness.Args{"dimensions": "customer.email"}), `[["`+ann+`",30]]`)
		support.WantRefusal(t, metricsTool, revenue("=", everyone[0]).With(harness.Args{"metrics": "whole"}),
			"invalid_argument: metric whole reads whole rows")

		// A pseudonym matches as it does without lookups.
		wantFound(t, support, revenue("in", []string{bo, everyone[0]}), "[[70]]")
		wantAuditedLookups(t, g, everyone[0])
		if got := support.QueryMetrics(t, revenue("=", bo)); string(got.Rows) != "[[40]]" || got.Notice != "" {
			t.Errorf("by pseudonym: %+v", got)
		}
		wantAuditedLookups(t, g)

		// A hidden row is not found, and its code, which is no number, fails nothing.
		wantFound(t, north, usersWhere("email", "in", everyone), "[[1,1],[2,1]]")
		wantFound(t, north, usersWhere("badge", "=", 9), "[]")
		wantFound(t, north, revenue("in", everyone), "[[70]]")
		wantFound(t, north, usersWhere("number", "in", []int{11, 0}), "[[1,1]]")

		var refusals string
		for _, op := range []string{"!=", "<", "<=", ">", ">=", "like", "not in"} {
			refusals += support.WantRefusal(t, metricsTool, usersWhere("email", op, everyone[0]), "invalid_argument")
		}
		refusals += support.WantRefusal(t, metricsTool, usersWhere("email", "is null", nil), "invalid_argument")
		refusals += support.WantRefusal(t, metricsTool, usersWhere("badge", "=", everyone[0]), "invalid_argument")
		refusals += support.WantRefusal(t, metricsTool, usersWhere("badge", "=", "7.00000000000000000000001"), "invalid_argument")
		refusals += support.WantRefusal(t, metricsTool, usersWhere("born", "=", "1990-05-17T00:00:00.0001Z"), "invalid_argument")
		refusals += support.WantRefusal(t, metricsTool, usersWhere("code", "=", everyone[0]), "invalid_argument")
		refusals += g.Connect(t, "analyst").WantRefusal(t, metricsTool, revenue("=", everyone[0]), "invalid_argument")
		twenty := usersWhere("email", "in", slices.Repeat(everyone, 5))
		wantFound(t, support, twenty, "[[1,1],[2,1],[3,1]]")
		twenty["filters"] = append(twenty["filters"].([]harness.Args), harness.Where("badge", "=", 7)...)
		refusals += support.WantRefusal(t, metricsTool, twenty, "invalid_argument: the call looks up 21 values")

		support.WantRows(t, "SELECT id FROM users WHERE email = 'ann@example.com'", "[]")
		all := refusals + support.QueryMetrics(t, revenue("=", everyone[0])).SQL + g.AuditText() + g.Output.String()
		if strings.Contains(all, "ann@") {
			t.Errorf("the value is in:\n%s", all)
		}
	})
}

func TestALookupIsExactUnderAnyCollationAndSpelling(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		engine      harness.Engine
		setup, text string
	}{
		"sqlite":  {harness.SQLite, "", "TEXT COLLATE NOCASE"},
		"rtrim":   {harness.SQLite, "", "TEXT COLLATE RTRIM"},
		"untyped": {harness.SQLite, "", ""},
		"duckdb":  {harness.DuckDB, "", "TEXT COLLATE NOCASE"},
		"mariadb": {harness.MariaDB, "", "text COLLATE latin1_swedish_ci"},
		"citext":  {harness.Postgres, "CREATE EXTENSION citext;", "citext"},
		"icu": {harness.Postgres,
			"CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);", "text COLLATE blind"},
	} {
		t.Run(name, func(t *testing.T) {
			g := c.engine.Serve(t, c.setup+"CREATE TABLE t (id int, login "+c.text+`, token uuid);
				INSERT INTO t VALUES (1, 'ann', '`+annsToken+`'), (2, 'ANN', NULL), (3, 'ann ', NULL); INSERT INTO t VALUES (4, 70, NULL);
				CREATE VIEW v AS SELECT * FROM t`, `
datasets:
  - name: stored
    table: t
    columns: &columns [id, {name: login, pii: true}, {name: token, pii: true}]
    metrics: &n [{name: n, sql: count(*)}]
  - {name: filtered, table: t, columns: *columns, metrics: *n}
  - {name: viewed, table: v, columns: *columns, metrics: *n}
roles:
  - name: r
    datasets: "*"
    lookups: {stored: &both [login, token], filtered: *both, viewed: *both}
    row_filters: {stored: "true", filtered: id > 0, viewed: "true"}
keys:`+harness.KeyEntry("k", "r", ""))
			client := g.Connect(t, "k")
			for _, dataset := range []string{"stored", "filtered", "viewed"} {
				in := harness.Args{"dataset": dataset}
				for value, rows := range map[string]string{"ann": "[[1,1]]", "ANN": "[[2,1]]", "Ann": "[]", "70": "[[4,1]]", "070": "[]"} {
					wantFound(t, client, usersWhere("login", "=", value).With(in), rows)
				}
				wantFound(t, client, usersWhere("token", "=", strings.ToUpper(annsToken)).With(in), "[[1,1]]")
				wantAuditedLookups(t, g, annsToken)
			}
		})
	}
}

func TestAValueThatTheEngineRefusesReachesNoErrorOrLog(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.DuckDB}, func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, `CREATE TYPE blood AS ENUM ('A', 'B'); CREATE TABLE users (id int, email text, blood blood, badge bigint, span interval);
			INSERT INTO users VALUES (1, 'ann@example.com', 'A', 7, '1 day')`, `
datasets:
  - name: users
    table: users
    columns: [id, {name: email, pii: true}, {name: blood, pii: true}, {name: badge, pii: true}, {name: span, pii: true}]
    metrics: [{name: n, sql: count(*)}]
roles: [{name: r, datasets: "*", masks: {users: {email: clear}}, lookups: {users: [email, blood, badge, span]}}]
keys:`+harness.KeyEntry("k", "r", ""))
		c := g.Connect(t, "k")
		wantFound(t, c, usersWhere("blood", "=", "A"), "[[1,1]]")
		wantFound(t, c, usersWhere("email", "=", "ann@example.com").With(harness.Args{"dimensions": "email", "order_by": "n"}),
			`[["ann@example.com",1]]`)
		for column, value := range map[string]string{"blood": "unheard", "span": "unheard", "badge": strings.Repeat("987654321", 6)} {
			reply, _ := c.Try(t, metricsTool, usersWhere(column, "=", value))
			if all := reply + g.AuditText() + g.Output.String(); strings.Contains(all, value) {
				t.Errorf("%s: the value is in:\n%s", column, all)
			}
		}
	})
}
