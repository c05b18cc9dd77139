package security

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const company = `
	CREATE TABLE staff (id INTEGER, name TEXT, team TEXT); INSERT INTO staff VALUES (1, 'Ana', 'a'), (2, 'Bo', 'b');
	CREATE TABLE customers (id INTEGER, name TEXT, region TEXT, added_later TEXT);
	INSERT INTO customers VALUES (1, 'Cy', 'eu', 'x'), (2, 'Di', 'us', 'y');
	CREATE TABLE orders (id INTEGER, customer_id INTEGER); INSERT INTO orders VALUES (10, 1), (20, 2)`

var companyConfig = `
datasets:
  - {name: staff, table: staff, columns: [id, {name: name, pii: true}, team]}
  - name: customers
    table: customers
    primary_key: [id]
    columns: [id, {name: name, pii: true}, region, added_later]
    metrics: [{name: last_name, sql: max(name)}]
  - name: orders
    table: orders
    columns: [id, customer_id]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: customer, dataset: customers, columns: {customer_id: id}}]
roles:
  - {name: hr, datasets: [staff], pii_clearance: true, run_sql: false, limits: {max_rows: 1}}
  - name: sales
    datasets: [customers, orders]
    visible_columns: {customers: [id, name, region]}
    row_filters: {customers: region = :region, orders: customer_id IN (SELECT id FROM customers)}
  - {name: eu_orders, datasets: [orders], row_filters: {customers: region = 'eu', orders: customer_id IN (SELECT id FROM customers)}}
  - {name: us_orders, datasets: [orders], row_filters: {customers: region = 'us', orders: customer_id IN (SELECT id FROM customers)}}
  - {name: both, includes: [hr, sales], run_sql: true}
  - {name: chief, datasets: "*", includes: [sales], pii_clearance: true, pseudonym_scope: board}
  - {name: auditor, datasets: [customers], includes: [us_orders], row_filters: {customers: region = 'eu'}}
keys:` + harness.KeyEntry("both", "both", "attributes: {region: eu}") + harness.KeyEntry("chief", "chief", "attributes: {region: eu}") +
	harness.KeyEntry("auditor", "auditor", "")

func TestOneRolesClearanceNeverReachesAnothersDataset(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, company, companyConfig)
		for key, scope := range map[string]string{"both": "both/both", "chief": "board"} {
			c, cy := s.Connect(t, key), harness.Pseudonym(scope, "Cy")
			c.WantRows(t, "SELECT name FROM staff ORDER BY id", `[["Ana"],["Bo"]]`)
			c.WantRows(t, "SELECT * FROM customers", fmt.Sprintf(`[[1,%q,"eu"]]`, cy))
			c.WantRows(t, "SELECT s.name, c.name FROM staff s JOIN customers c USING (id)", fmt.Sprintf(`[["Ana",%q]]`, cy))
			c.WantRows(t, "SELECT count(*) FROM staff WHERE EXISTS (SELECT 1 FROM customers WHERE customers.name = 'Cy')", `[[0]]`)
			c.WantRows(t, "SELECT id FROM orders", `[[10]]`)
			byPath := c.QueryMetrics(t, harness.Args{"dataset": "orders", "metrics": "n", "dimensions": "customer.name"})
			byMetric := c.QueryMetrics(t, harness.Args{"dataset": "customers", "metrics": "last_name"})
			described, _ := c.Try(t, "warehouse_describe_dataset", harness.Args{"dataset": "customers"})
			for _, text := range []string{string(byPath.Rows), string(byMetric.Rows), described} {
				if !strings.Contains(text, cy) || strings.Contains(text, "Cy") || strings.Contains(text, "added_later") {
					t.Errorf("%s sees %s", key, text)
				}
			}
		}
		// The subquery in an included filter keeps the filter of its own role.
		auditor := s.Connect(t, "auditor")
		auditor.WantRows(t, "SELECT id FROM orders", `[[20]]`)
		auditor.WantRows(t, "SELECT id FROM customers", `[[1]]`)
	})
}
