package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// shopScript makes 50,000 customers of ten tenants, 400,000 orders of one year and a million lines, all indexed.
// Tenant 1 has the customers and orders whose id ends in 1.
const shopScript = `
CREATE TABLE customers (id bigint PRIMARY KEY, tenant int NOT NULL, region text, name text);
CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL, at timestamp, amount numeric(10,2));
CREATE TABLE lines (id bigint PRIMARY KEY, order_id bigint NOT NULL, qty int, price numeric(10,2));
INSERT INTO customers SELECT i, i % 10, 'region ' || i % 7, 'customer ' || i FROM generate_series(1, 50000) i;
INSERT INTO orders SELECT i, 1 + (i - 1) % 50000, timestamp '2026-01-01' + i * interval '78 seconds', i % 9973 / 10.0
  FROM generate_series(1, 400000) i;
INSERT INTO lines SELECT i, 1 + (i - 1) * 2 / 5, 1 + i % 9, i % 997 / 10.0 FROM generate_series(1, 1000000) i;
CREATE INDEX ON customers (tenant); CREATE INDEX ON orders (customer_id); CREATE INDEX ON orders (at); CREATE INDEX ON lines (order_id);`

// shopRowSecurity copies the shop, under policies of the form that Postgres runs best.
const shopRowSecurity = `
CREATE SCHEMA secured;
CREATE TABLE secured.customers (LIKE customers INCLUDING ALL); INSERT INTO secured.customers TABLE customers;
CREATE TABLE secured.orders (LIKE orders INCLUDING ALL); INSERT INTO secured.orders TABLE orders;
CREATE TABLE secured.lines (LIKE lines INCLUDING ALL); INSERT INTO secured.lines TABLE lines;
ALTER TABLE secured.customers ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON secured.customers USING (tenant = 1);
ALTER TABLE secured.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secured.orders USING (EXISTS (SELECT FROM secured.customers c WHERE c.id = customer_id));
ALTER TABLE secured.lines ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secured.lines USING (EXISTS (SELECT FROM secured.orders o WHERE o.id = order_id));`

const chainedShop = `
limits: {requests_per_minute: 100000000}
datasets:
  - {name: customers, table: customers, columns: [id, tenant, region, name]}
  - {name: orders, table: orders, columns: [id, customer_id, at, amount]}
  - {name: lines, table: lines, columns: [id, order_id, qty, price]}
roles:
  - name: partner
    datasets: '*'
    row_filters:
      customers: tenant = :tenant
      orders: customer_id IN (SELECT id FROM customers)
      lines: order_id IN (SELECT id FROM orders)
keys:`

// loadShop fills Postgres with the shop, and runs a further script.
func loadShop(b *testing.B, script string) harness.Database {
	db := harness.Postgres.Load(b, shopScript+script)
	harness.Must(db.Admin.Exec(b.Context(), "VACUUM"))
	return db
}

// openInSchema connects straight to Postgres, as a driver that prepares nothing does.
func openInSchema(b *testing.B, db harness.Database, schema string) *harness.DirectConn {
	_, dsn, _ := strings.Cut(db.Env[0], "=")
	return harness.OpenDirect(b, "pgx", dsn+"&default_query_exec_mode=exec&search_path="+schema)
}

// withKey writes a query around a varying number below limit that ends in 1.
func withKey(format string, limit int) func() string {
	return func() string { return fmt.Sprintf(format, rand.IntN(limit/10)*10+1) }
}

func always(sql string) func() string { return func() string { return sql } }

// compareWithDirect times a query through the gateway, less an empty call, against the same on a direct connection.
// Both must give the same rows.
func compareWithDirect(b *testing.B, name string, e toolEndpoint, direct *harness.DirectConn, query func() string) {
	const rounds = 21
	b.Run(name, func(b *testing.B) {
		conn := e.dial()
		defer conn.Close()
		var ours, theirs, empty []float64
		for range rounds {
			var reply []byte
			ask := func(sql string) float64 {
				return 1000 * seconds(func() { reply = harness.Must(conn.ask(harness.Args{"sql": sql})) })
			}
			sql := query()
			empty, ours = append(empty, ask("SELECT 1")), append(ours, ask(sql))
			want := direct.Ask(b, sql)
			theirs = append(theirs, 1000*want.Took.Seconds())
			var call struct {
				Result struct{ StructuredContent harness.Table }
			}
			harness.NoError(b, json.Unmarshal(reply, &call))
			if difference := want.Differs(call.Result.StructuredContent, false); difference != "" {
				b.Fatalf("%s: %s", sql, difference)
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric((median(ours)-median(empty))/median(theirs), "ratio")
		b.ReportMetric(median(ours), "ms")
		b.ReportMetric(median(theirs), "ms-direct")
		b.ReportMetric(median(empty), "ms-empty-call")
	})
}

// BenchmarkSpeedOfChains compares filters that are chained from lines to orders to customers with Postgres's own row security.
func BenchmarkSpeedOfChains(b *testing.B) {
	db := loadShop(b, shopRowSecurity)
	e := runSQLEndpoint(db.Serve(b, chainedShop+harness.KeyEntry("partner", "partner", "attributes: {tenant: 1}")).Gateway, "partner")
	secured := openInSchema(b, db, "secured")
	compare := func(name string, query func() string) { compareWithDirect(b, name, e, secured, query) }
	compare("one_order", withKey("SELECT sum(qty * price) FROM lines WHERE order_id = %d", 400_000))
	compare("one_order_by_a_join", withKey("SELECT sum(qty * price) FROM lines l JOIN orders o ON o.id = l.order_id WHERE o.id = %d", 400_000))
	compare("one_customer_by_a_cte", withKey(`WITH theirs AS (SELECT id FROM orders WHERE customer_id = %d)
		SELECT sum(qty * price) FROM lines l JOIN theirs ON theirs.id = l.order_id`, 50_000))
	compare("one_customer_by_in", withKey(`WITH customer AS (SELECT * FROM customers WHERE id = %d)
		SELECT sum(qty * price) FROM lines WHERE order_id IN (SELECT o.id FROM orders o JOIN customer c ON c.id = o.customer_id)`, 50_000))
	compare("latest_ten", always("SELECT id, amount * 1.2 FROM orders ORDER BY at DESC LIMIT 10"))
	compare("all_lines", always("SELECT sum(qty * price) FROM lines"))
}
