package operations

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

type listedTables struct {
	Tables []struct {
		Name     string
		RowCount int `json:"row_count"`
	}
}

func TestShopDemo(t *testing.T) {
	t.Parallel()
	config := harness.WriteFile(t, "shop.yaml", `extends: demo:shop
roles:
  - {name: analyst, datasets: "*"}
  - {name: kitchen, datasets: [products], row_filters: {products: "category = 'kitchen'"}}`)
	got := fmt.Sprint(harness.Call[listedTables](t, harness.ConnectStdio(t, nil, "--config", config, "--role", "kitchen"), "list_tables",
		harness.Args{}))
	if got != "{[{products 12}]}" {
		t.Errorf("a filtered role is shown %s", got)
	}

	c := harness.ConnectStdio(t, nil, "--config", "demo:shop")
	var tools []string
	for tool, err := range c.Tools(t.Context(), nil) {
		tools = append(tools, harness.Must(tool, err).Name)
	}
	slices.Sort(tools)
	if !slices.Equal(tools, []string{"describe_table", "list_tables", "run_query"}) {
		t.Errorf("the tools are %q", tools)
	}
	rows := func(sql string) string {
		return string(harness.Call[harness.Table](t, c, "run_query", harness.Args{"sql": sql}).Rows)
	}
	var names []string
	for _, listed := range harness.Call[listedTables](t, c, "list_tables", harness.Args{}).Tables {
		names = append(names, listed.Name)
		if got := rows("SELECT count(*) FROM " + listed.Name); listed.RowCount == 0 || got != fmt.Sprintf("[[%d]]", listed.RowCount) {
			t.Errorf("%+v has %s rows", listed, got)
		}
	}
	if !slices.Equal(names, []string{"customers", "order_items", "orders", "products"}) {
		t.Errorf("the tables are %q", names)
	}
	text, _ := c.Try(t, "describe_table", harness.Args{"table": "customers"})
	if !strings.Contains(text, "Synthetic") || !strings.Contains(text, `"pii_`) || strings.Contains(text, "example.com") {
		t.Errorf("customers is described as %s", text)
	}
	// Every order has a customer who had joined, and a total that its items add up to.
	if got := rows(`SELECT count(*) FROM orders o JOIN customers c ON c.id = o.customer_id AND c.signup_date <= o.order_date
		JOIN (SELECT order_id, round(sum(quantity * price), 2) AS total FROM order_items JOIN products ON id = product_id GROUP BY 1) i
		ON i.order_id = o.id AND i.total = o.total`); got != "[[3000]]" {
		t.Errorf("%s orders are sound", got)
	}
	c.WantRefusal(t, "run_query", harness.Args{"sql": "DELETE FROM orders"}, "not_allowed")
	c.WantRefusal(t, "describe_table", harness.Args{"table": "sqlite_master"}, "unknown_dataset")
}
