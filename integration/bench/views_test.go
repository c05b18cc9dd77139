package bench

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	salesSQL = `SELECT o.id, o.customer_id, o.at, o.amount, c.tenant, c.region FROM orders o JOIN customers c ON c.id = o.customer_id`
	// shopViews has the views as everyone sees them, and in a schema of its own as tenant 1 does.
	shopViews = `
CREATE VIEW plain AS SELECT id, customer_id, at, amount FROM orders;
CREATE VIEW sales AS ` + salesSQL + `;
CREATE VIEW queried AS ` + salesSQL + `;
CREATE VIEW stacked AS SELECT id, tenant, at, amount * 1.2 AS gross FROM sales WHERE amount > 0;
CREATE VIEW totals AS SELECT customer_id, count(*) AS orders, sum(amount) AS total FROM orders GROUP BY customer_id;
CREATE SCHEMA filtered;
CREATE VIEW filtered.plain AS SELECT * FROM plain WHERE customer_id IN (SELECT id FROM customers WHERE tenant = 1);
CREATE VIEW filtered.sales AS SELECT * FROM sales WHERE tenant = 1;
CREATE VIEW filtered.queried AS SELECT * FROM queried WHERE tenant = 1;
CREATE VIEW filtered.stacked AS SELECT * FROM stacked WHERE tenant = 1;
CREATE VIEW filtered.totals AS SELECT * FROM totals WHERE customer_id IN (SELECT id FROM customers WHERE tenant = 1);`

	viewedShop = `
limits: {requests_per_minute: 100000000}
datasets:
  - {name: customers, table: customers, columns: [id, tenant]}
  - {name: plain, table: plain, columns: [id, customer_id, at, amount]}
  - {name: sales, table: sales, columns: [id, customer_id, at, amount, tenant, region]}
  - {name: queried, sql: "` + salesSQL + `", columns: [id, customer_id, at, amount, tenant, region]}
  - {name: stacked, table: stacked, columns: [id, tenant, at, gross]}
  - {name: totals, table: totals, columns: [customer_id, orders, total]}
roles:
  - {name: public, datasets: '*'}
  - name: filtered
    datasets: '*'
    row_filters:
      customers: tenant = :tenant
      plain: customer_id IN (SELECT id FROM customers)
      sales: tenant = :tenant
      queried: tenant = :tenant
      stacked: tenant = :tenant
      totals: customer_id IN (SELECT id FROM customers)
keys:`
)

// BenchmarkSpeedOfViews compares views and sql datasets with the same views in Postgres, without a row filter and with one.
func BenchmarkSpeedOfViews(b *testing.B) {
	db := loadShop(b, shopViews)
	g := db.Serve(b, viewedShop+harness.KeyEntry("public", "public", "")+harness.KeyEntry("filtered", "filtered", "attributes: {tenant: 1}"))
	oneDay := func(dataset string) func() string {
		return func() string {
			const sql = "SELECT region, count(*), sum(amount) FROM %s WHERE at >= '2026-03-%02d' AND at < '2026-03-%02d' GROUP BY region"
			day := 1 + rand.IntN(28)
			return fmt.Sprintf(sql, dataset, day, day+1)
		}
	}
	for _, role := range []string{"public", "filtered"} {
		e, direct := runSQLEndpoint(g.Gateway, role), openInSchema(b, db, role)
		compare := func(name string, query func() string) { compareWithDirect(b, role+"/"+name, e, direct, query) }
		compare("one_order", withKey("SELECT * FROM plain WHERE id = %d", 400_000))
		compare("latest_ten", always("SELECT * FROM plain ORDER BY at DESC LIMIT 10"))
		compare("one_day_of_a_join", oneDay("sales"))
		compare("one_order_of_sql", withKey("SELECT * FROM queried WHERE id = %d", 400_000))
		compare("one_day_of_sql", oneDay("queried"))
		compare("one_order_of_a_view_of_a_view", withKey("SELECT * FROM stacked WHERE id = %d", 400_000))
		compare("one_group", withKey("SELECT * FROM totals WHERE customer_id = %d", 50_000))
	}
}

// BenchmarkStartOnViews times a start on 2,000 views, each of which joins a table of its own to one that they share.
func BenchmarkStartOnViews(b *testing.B) {
	const views, perScript = 2000, 100
	for _, e := range harness.LocalEngines {
		b.Run(e.Name, func(b *testing.B) {
			db := e.Load(b, "CREATE TABLE kinds (id int, name text)")
			var scripts []string
			config := "roles: [{name: all, datasets: '*'}]\ndefault_role: all\ndatasets:"
			for i := range views {
				if i%perScript == 0 {
					scripts = append(scripts, "")
				}
				scripts[i/perScript] += fmt.Sprintf(`CREATE TABLE t%d (id int, kind int, status text, amount decimal(9, 2), created timestamp);
					CREATE VIEW v%[1]d AS SELECT t.id, k.name, amount * 2 AS twice, created FROM t%[1]d t JOIN kinds k ON k.id = t.kind
					WHERE status <> 'void';`, i)
				config += fmt.Sprintf("\n- {name: v%d, table: v%[1]d, columns: [id, name, twice, created]}", i)
			}
			if db.Admin == nil {
				scripts = []string{strings.Join(scripts, "")}
			}
			for _, script := range scripts {
				db.Change(b, "CREATE TABLE kinds (id int, name text)", script)
			}
			path, program := db.ConfigFile(b, config), harness.Binary(b)
			var cpu float64
			for b.Loop() { // with no input, the server stops as soon as it has started
				cmd := exec.Command(program, "--config", path)
				cmd.Env = db.Env
				harness.Must(cmd.Output())
				cpu += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
		})
	}
}
