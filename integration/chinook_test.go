package integration

import (
	"fmt"
	"os"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func TestChinookOnPostgres(t *testing.T) {
	_, reader := postgresDatabase(t, string(must(os.ReadFile(testenv.Data(t, "chinook/postgres.sql")))))
	config := writeFile(t, "chinook.yaml", "extends: "+example("chinook.yaml")+"\nkeys:"+
		keyEntry("europe", "partner", "attributes: {countries: [Germany, France]}")+
		keyEntry("germany", "partner", "attributes: {countries: [Germany]}")+
		keyEntry("staff", "analyst", "")+
		keyEntry("desk", "support", ""))

	overBothTransports(t, config, []string{"WAREHOUSE_MCP_POSTGRES_DSN=" + reader}, func(t *testing.T, as func(string) client) {
		const leonie = "SELECT first_name, last_name FROM customers WHERE customer_id = 2"
		names := func(scope string) string {
			return fmt.Sprintf("[[%q,%q]]", pseudonym(scope, "Leonie"), pseudonym(scope, "Köhler"))
		}

		partner := as("europe")
		partner.wantRows(t, "SELECT country, count(*) FROM customers GROUP BY 1 ORDER BY 1", `[["France",5],["Germany",4]]`)
		partner.wantRows(t, "SELECT billing_country, count(*) FROM invoices GROUP BY 1 ORDER BY 1", `[["France",35],["Germany",28]]`)
		partner.wantRows(t, "SELECT count(*) FROM invoice_lines", `[[342]]`)
		partner.wantRows(t, "SELECT count(*) FROM invoice_lines JOIN invoices USING (invoice_id) JOIN customers USING (customer_id)", `[[342]]`)
		partner.wantRows(t, leonie, names("partner/europe"))
		partner.wantRows(t, "SELECT count(*) FROM customers WHERE last_name = 'Köhler'", `[[0]]`)
		partner.wantSQLRefusal(t, "SELECT company FROM customers", "query_failed")
		partner.wantSQLRefusal(t, "SELECT * FROM customer", "unknown_dataset")
		as("germany").wantRows(t, leonie, names("partner/germany"))

		analyst := as("staff")
		analyst.wantRows(t, leonie, names("analyst"))
		for _, dataset := range []string{"invoices", "invoice_lines"} {
			if got := analyst.metrics(t, args{"dataset": dataset, "metrics": []string{"revenue"}}); string(got.Rows) != "[[2328.60]]" {
				t.Errorf("revenue of %s is %s", dataset, got.Rows)
			}
		}

		as("desk").wantRows(t, leonie, `[["Leonie","Köhler"]]`)
	})
}
