package engines

import (
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// Tenant 1 has the odd customers and orders, and the lines of those. Each hidden line has qty 0 and a note that is no number.
const chainsScript = `
CREATE TABLE customers (id int PRIMARY KEY, tenant int);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, placed int);
CREATE TABLE lines (id int PRIMARY KEY, order_id int, qty int, note varchar(9));
CREATE TABLE blocked (order_id int);
INSERT INTO orders WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 90)
  SELECT a.i * 90 + b.i - 90, 1 + (a.i * 90 + b.i - 91) % 3000, a.i * 90 + b.i - 90 FROM n a, n b;
INSERT INTO customers SELECT id, id % 2 FROM orders WHERE id <= 3000;
INSERT INTO lines SELECT id, id, id % 2, CASE WHEN id % 2 = 1 THEN '7' ELSE 'hidden' END FROM orders;
INSERT INTO lines VALUES (0, NULL, 0, 'hidden');
INSERT INTO blocked SELECT id FROM orders WHERE id % 2 = 0;
CREATE INDEX by_placed ON orders (placed); CREATE INDEX by_customer ON orders (customer_id); CREATE INDEX by_order ON lines (order_id);
ANALYZE`

const chainsConfig = `
datasets:
- {name: customers, table: customers, columns: [id, tenant]}
- {name: orders, table: orders, columns: [id, customer_id, placed]}
- {name: lines, table: lines, columns: [id, order_id, qty, note]}
- {name: blocked, table: blocked, columns: [order_id]}
roles:
- name: chained
  datasets: [customers, orders, lines]
  row_filters: {customers: tenant = 1, orders: customer_id IN (SELECT id FROM customers), lines: order_id IN (SELECT id FROM orders)}
- name: negated
  datasets: [customers, orders, lines]
  row_filters:
    {customers: tenant = 1, orders: customer_id IN (SELECT id FROM customers), lines: order_id NOT IN (SELECT order_id FROM blocked)}
- name: either
  datasets: [customers, orders, lines]
  row_filters:
    {customers: tenant = 1, orders: customer_id IN (SELECT id FROM customers), lines: id < 0 OR order_id IN (SELECT id FROM orders)}
keys:`

// failsOnHiddenLines is 7 for a visible line. SQLite and MySQL cast anything, so there an integer overflows.
func failsOnHiddenLines(e harness.Engine) string {
	if e.Kind == "sqlite" {
		return "(abs(-9223372036854775807 - 1 + qty) - 9223372036854775800)"
	}
	if e.Kind == "mysql" {
		return "(CAST(qty AS UNSIGNED) - 1 + 7)"
	}
	return "CAST(note AS int)"
}

func TestEachFormOfAChainedFilterGivesTheSameRows(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		const computed = "WITH l AS (SELECT id, FAILS AS x FROM lines) "
		const fiveWayJoin = "lines a JOIN orders b ON a.order_id = b.id JOIN orders c ON b.id = c.id JOIN orders d ON c.id = d.id " +
			"JOIN customers e ON d.id = e.id"
		roles, config := []string{"chained", "negated", "either"}, chainsConfig
		for _, role := range roles {
			config += harness.KeyEntry(role, role, "")
		}
		spelling := strings.NewReplacer("FAILS", failsOnHiddenLines(e))
		if e.Kind == "mysql" { // which reserves the word
			spelling = strings.NewReplacer("FAILS", failsOnHiddenLines(e), " lines", " `lines`",
				"ANALYZE", "ANALYZE TABLE customers, orders, `lines`")
		}
		s := e.Serve(t, spelling.Replace(chainsScript), config)
		for _, role := range roles {
			c := s.Connect(t, role)
			for sql, want := range map[string]string{
				"SELECT sum(FAILS) FROM lines":                                                       "[[28350]]",
				"SELECT id, FAILS FROM lines WHERE id IN (0, 1, 2) ORDER BY 2":                       "[[1,7]]",
				"SELECT id FROM lines ORDER BY FAILS, id LIMIT 2":                                    "[[1],[3]]",
				"SELECT count(FAILS) FROM lines WHERE order_id IS NULL":                              "[[0]]",
				"SELECT sum(FAILS) FROM lines l JOIN orders o ON o.placed = l.id WHERE o.placed < 5": "[[14]]",
				"SELECT sum(FAILS) FROM " + fiveWayJoin:                                              "[[10500]]",
				computed + "SELECT max(x) FROM l WHERE id IN (1, 2)":                                 "[[7]]",
				computed + "SELECT count(x) FROM l RIGHT JOIN (SELECT 2 AS id) d USING (id)":         "[[0]]",
			} {
				c.WantRows(t, spelling.Replace(sql), want)
			}
		}
	})
}

func TestChainedFiltersKeepTheirIndexes(t *testing.T) {
	t.Parallel()
	readsAll := regexp.MustCompile(`Seq Scan on (lines|orders)|Sort Key|SCAN (main\.)?(lines|orders|customers)|LIST SUBQUERY`)
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.SQLite}, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, chainsScript)
		config, direct := db.ConfigFile(t, strings.TrimSuffix(chainsConfig, "keys:")), db.OpenDirect(t)
		const theirs = "WITH o AS (SELECT id FROM orders WHERE customer_id = 77) SELECT count(7 / qty) FROM lines JOIN o ON "
		queries := map[string]bool{
			"SELECT count(7 / qty) FROM lines WHERE order_id = 77": false,
			theirs + "o.id = order_id":                             false,
			theirs + "o.id = order_id / qty":                       true,
		}
		if e.Kind == "postgres" {
			queries["SELECT id, 7 / placed FROM orders ORDER BY placed DESC LIMIT 10"] = false
			queries["SELECT 7 / qty FROM lines WHERE order_id IN (SELECT id FROM (SELECT * FROM orders) o WHERE customer_id = 77)"] = false
		}
		for sql, scans := range queries {
			if plan := planOf(t, db, direct, config, "chained", sql); readsAll.MatchString(plan) != scans {
				t.Errorf("%s:\n%s", sql, plan)
			}
		}
	})
}
