package security

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	// Tenant 3's row makes abs(pay) fail, so a stale decision to leave the barrier out would show.
	cachedScript = `CREATE TABLE staff (id int PRIMARY KEY, tenant int, pay bigint, name text, day date, email text);
		INSERT INTO staff VALUES (1, 1, 10, 'ana', '2026-01-01', 'a@example.com'), (2, 2, 20, 'it''s', '2026-01-02', 'b@example.com'),
		  (3, 3, -9223372036854775807 - 1, 'cy', '2026-01-03', 'c@example.com'), (4, 1, 40, 'di', '2026-01-04', 'd@example.com');
		INSERT INTO staff (id, tenant) WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT i, 9 FROM n`
	cachedConfig = `
limits: {requests_per_minute: 1000000}
datasets: [{name: staff, table: staff, columns: [id, tenant, pay, name, day, {name: email, pii: true}]}]
queries:
  - {name: pay_of, parameters: [{name: ids, type: integer, list: true}], sql: "SELECT pay FROM staff WHERE id IN ({{ids}}) ORDER BY id"}
  - name: share_of
    parameters: [{name: id, type: integer}, {name: parts, type: integer}]
    sql: SELECT 100 / {{parts}} AS share FROM staff WHERE id = {{id}}
roles:
  - {name: all, datasets: "*", pii_clearance: true, monitoring: true}
  - {name: partner, datasets: "*", queries: "*", row_filters: {staff: "tenant IN ::tenants"}}
keys:`
	// warmingRuns is enough for Postgres to keep a plan.
	warmingRuns = 15
)

var cachedKeys = harness.KeyEntry("all", "all", "") + harness.KeyEntry("steady", "all", "") +
	harness.KeyEntry("one", "partner", "attributes: {tenants: [1]}") +
	harness.KeyEntry("two", "partner", "attributes: {tenants: [2]}") + harness.KeyEntry("both", "partner", "attributes: {tenants: [1, 2]}") +
	harness.KeyEntry("none", "partner", "attributes: {tenants: []}") +
	harness.KeyEntry("many", "partner", "attributes: {tenants: ["+strings.Repeat("7, ", 70)+"2]}")

type cachingGateway struct {
	harness.ServedDatabase
	config string
	// colds counts the texts that have been sent cold.
	colds int
}

func onEachCache(t *testing.T, test func(t *testing.T, g *cachingGateway)) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		d := e.Load(t, cachedScript)
		config := d.ConfigFile(t, cachedConfig+cachedKeys)
		served := harness.ServedDatabase{Gateway: harness.Serve(t, config, d.Env...), Database: d}
		test(t, &cachingGateway{ServedDatabase: served, config: config})
	})
}

func (g *cachingGateway) hits(t *testing.T) int {
	return g.Gauges(t)["warehouse_mcp_query_cache_hits_total"]
}

func (g *cachingGateway) warm(t *testing.T, key, sql string) {
	t.Helper()
	before := g.hits(t)
	for range warmingRuns {
		g.PostSQL(t.Context(), key, sql)
	}
	if hits := g.hits(t) - before; hits < warmingRuns-1 {
		t.Fatalf("%s had %d hits", sql, hits)
	}
}

// want checks a reply, and that the same text with a new comment, which makes it miss, gets the same reply and audit line.
func (g *cachingGateway) want(t *testing.T, key, sql, want string) (hit bool) {
	t.Helper()
	before := g.hits(t)
	ask := func(sql string) string { return elapsedField.ReplaceAllString(g.PostSQL(t.Context(), key, sql), "") }
	got := ask(sql)
	hit = g.hits(t) > before
	g.colds++
	if cold := ask(fmt.Sprintf("%s -- %d", sql, g.colds)); got != cold || !strings.Contains(got, want) {
		t.Errorf("%s, as %s\n got %s\ncold %s\nwant %s", sql, key, got, cold, want)
	}
	if lines := g.AuditedCalls(t); !reflect.DeepEqual(lines[len(lines)-2], lines[len(lines)-1]) {
		t.Errorf("the audit lines differ: %+v", lines[len(lines)-2:])
	}
	return hit
}

func TestAWarmShapeServesEachKeyAndListItsOwnRows(t *testing.T) {
	onEachCache(t, func(t *testing.T, g *cachingGateway) {
		for _, sql := range []string{"SELECT pay FROM staff WHERE id = %d", "SELECT pay FROM staff WHERE id = %d AND abs(pay) > 0"} {
			g.warm(t, "all", fmt.Sprintf(sql, 2))
			g.warm(t, "one", fmt.Sprintf(sql, 1))
			if !g.want(t, "two", fmt.Sprintf(sql, 2), `"rows":[[20]]`) {
				t.Error("a role's keys do not share a shape")
			}
			for key, visible := range map[string][]int{"one": {1}, "two": {2}, "both": {1, 2}, "none": {}, "many": {2}} {
				for id := 1; id <= 3; id++ {
					rows := `"rows":[]`
					if slices.Contains(visible, id) {
						rows = fmt.Sprintf(`"rows":[[%d0]]`, id)
					}
					g.want(t, key, fmt.Sprintf(sql, id), rows)
				}
			}
		}
	})
}

func TestAnotherLiteralGetsItsOwnVerdict(t *testing.T) {
	onEachCache(t, func(t *testing.T, g *cachingGateway) {
		// A literal in an output stays in the shape where the engine names the column after its text.
		namesByText := g.Engine.Kind == "sqlite" || g.Engine.Kind == "mysql"
		type next struct {
			literal, want string
			hit           bool
		}
		for _, c := range []struct {
			sql, first string
			others     []next
		}{
			{"SELECT id FROM staff WHERE id = %s", "1", []next{
				{"4", "[[4]]", true}, {"3", "[]", true}, {"4.0", "[[4]]", false}, {"4.5", "[]", true}, {"4294967300", "[]", false},
				{"-4", "[]", false}, {"'4'", "[[4]]", false}, {"'four'", "", false}, {"1 OR abs(pay) < 0", "[[1]]", false},
			}},
			{"SELECT id FROM staff WHERE name = %s AND abs(pay) > 0", "'ana'", []next{
				{"'it''s'", "[[2]]", true}, {"'cy'", "[]", true}, {"''' OR 1=1 --'", "[]", true}, {"'email $1 ?1'", "[]", true}, {"5", "", false},
			}},
			{"SELECT id FROM staff WHERE day = %s", "'2026-01-01'", []next{
				{"'2026-01-04'", "[[4]]", true}, {"'2026-02-30'", "", false}, {"'2026-13-01'", "", true},
			}},
			{"SELECT id FROM staff WHERE name LIKE %s ORDER BY id", "'a%'", []next{{"'%i%'", "[[2],[4]]", true}, {`'c\'`, "", false}}},
			{"SELECT id FROM staff WHERE id IN (%s) ORDER BY 1", "1, 1", []next{{"2, 4", "[[2],[4]]", true}, {"1, 2, 4", "[[1],[2],[4]]", false}}},
			{"SELECT id FROM staff WHERE email = %s", "'pii_0123456789abcdef'", []next{
				{"'" + harness.Pseudonym("partner/both", "b@example.com") + "'", "[[2]]", true}, {"'b@example.com'", `"notice"`, false},
			}},
			{"SELECT (SELECT max(id) FROM staff WHERE id < %s) FROM staff LIMIT 1", "2", []next{{"3", "[[2]]", !namesByText}}},
			{"SELECT id > %[1]s, count(*) FROM staff GROUP BY id > %[1]s ORDER BY 1", "1", []next{{"2", ",1]]", false}}},
			{"SELECT tenant, id FROM staff ORDER BY %s DESC LIMIT 1", "1", []next{{"2", "[[1,4]]", false}}},
			{"SELECT tennt FROM staff WHERE id = %s", "1", []next{{"22222", "did you mean", true}}},
		} {
			g.warm(t, "both", fmt.Sprintf(c.sql, c.first))
			for _, other := range c.others {
				if sql := fmt.Sprintf(c.sql, other.literal); g.want(t, "both", sql, other.want) != other.hit {
					t.Errorf("%s: want hit %v", sql, other.hit)
				}
			}
		}
	})
}

func TestAWarmSavedQueryTakesEachCallsArguments(t *testing.T) {
	onEachCache(t, func(t *testing.T, g *cachingGateway) {
		ask := func(key, name string, arguments harness.Args) string {
			return elapsedField.ReplaceAllString(g.Post(t.Context(), key, name, arguments), "")
		}
		byZero := harness.Args{"id": 3, "parts": 0}
		cold := ask("two", "share_of", byZero)
		for range warmingRuns {
			ask("one", "pay_of", harness.Args{"ids": []int{1}})
			ask("one", "share_of", harness.Args{"id": 1, "parts": 2})
		}
		if hits, warm := g.hits(t), ask("two", "share_of", byZero); hits < 2*warmingRuns-1 || warm != cold {
			t.Errorf("after %d hits\n got %s\ncold %s", hits, warm, cold)
		}
		for want, got := range map[string]string{
			`"rows":[[20]]`:      ask("two", "pay_of", harness.Args{"ids": []int{2}}),
			`"rows":[]`:          ask("two", "pay_of", harness.Args{"ids": []int{1}}),
			`"rows":[[10],[40]]`: ask("one", "pay_of", harness.Args{"ids": []int{1, 4}}),
		} {
			if !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestBigQueryReusesOnlyTheSameText(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE staff (id int, tenant int, pay bigint, name text, day date, email text);
		INSERT INTO staff (id, tenant, pay) VALUES (1, 1, 10), (2, 2, 20)`
	g := &cachingGateway{ServedDatabase: harness.BigQuery.Load(t, script).Serve(t, cachedConfig+cachedKeys)}
	const sql = "SELECT pay FROM staff WHERE id = %d"
	g.want(t, "one", fmt.Sprintf(sql, 2), `"rows":[]`)
	if !g.want(t, "two", fmt.Sprintf(sql, 2), `"rows":[[20]]`) || g.want(t, "one", fmt.Sprintf(sql, 1), `"rows":[[10]]`) {
		t.Error("the same text must hit, and another literal must miss")
	}
}

func TestAReloadLeavesNoWarmShape(t *testing.T) {
	onEachCache(t, func(t *testing.T, g *cachingGateway) {
		const sql = "SELECT upper(name) FROM staff WHERE id = 4"
		for _, c := range []struct{ old, changed, want string }{
			{"tenant IN ::tenants", "tenant NOT IN ::tenants", `"rows":[]`},
			{"pay, name,", "pay, {name: name, pii: true},", `"rows":[["PII_`},
			{"pay, name,", "pay,", "query_failed"},
		} {
			original := harness.ReadFile(g.config)
			g.warm(t, "one", sql)
			g.want(t, "one", sql, `"rows":[["DI"]]`)
			harness.NoError(t, os.WriteFile(g.config, []byte(harness.ReplaceEach(t, original, c.old, c.changed)), 0o600))
			g.Reload(t, harness.ReloadedLine)
			if got := g.PostSQL(t.Context(), "one", sql); strings.Contains(got, `"DI"`) || !strings.Contains(got, c.want) {
				t.Errorf("with %s: got %s", c.changed, got)
			}
			harness.NoError(t, os.WriteFile(g.config, []byte(original), 0o600))
			g.Reload(t, harness.ReloadedLine)
		}
	})
}

func TestAChangedTableLeavesNoWarmShape(t *testing.T) {
	onEachCache(t, func(t *testing.T, g *cachingGateway) {
		const lookup, risky = "SELECT pay FROM staff WHERE id = 1", "SELECT id FROM staff WHERE abs(pay) > 30"
		soFar := cachedScript
		for _, c := range []struct{ key, sql, change, want string }{
			{"all", risky, `ALTER TABLE staff RENAME TO people; CREATE TABLE shown (id int); INSERT INTO shown VALUES (1);
				CREATE VIEW staff AS SELECT * FROM people WHERE tenant + 0 + 0 + 0 IN (SELECT id FROM shown)`, `"rows":[[4]]`},
			{"one", lookup, `DROP VIEW staff; CREATE TABLE staff (id int PRIMARY KEY, tenant int, pay text, name text, day date, email text);
				INSERT INTO staff (id, tenant, pay) VALUES (1, 1, 'ten')`, `"rows":[["ten"]]`},
			{"one", lookup, "ALTER TABLE staff RENAME COLUMN tenant TO unit", "dataset staff is offline"},
		} {
			g.warm(t, c.key, c.sql)
			g.Change(t, soFar, c.change)
			soFar += "; " + c.change
			for range 2 {
				g.want(t, c.key, c.sql, c.want)
			}
		}
	})
}
