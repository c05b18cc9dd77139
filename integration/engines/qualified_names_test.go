package engines

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const qualifiedScript = `
CREATE TABLE orders (id int, region text, amount int, buyer text, margin int);
INSERT INTO orders VALUES (1, 'north', 5, 'Ana', 1), (2, 'south', 0, 'Bo', 2), (3, 'north', 10, 'Cy', 3);
CREATE TABLE raw_people (id int); INSERT INTO raw_people VALUES (1), (3);
CREATE TABLE shared (id int); INSERT INTO shared VALUES (1);
CREATE TABLE payroll (id int); INSERT INTO payroll VALUES (1);
CREATE TABLE vault (id int); INSERT INTO vault VALUES (1)`

var qualifiedConfig = `
limits: {requests_per_minute: 100000}
datasets:
  - {name: orders, table: orders, columns: [id, region, amount, {name: buyer, pii: true}, margin]}
  - {name: all_orders, table: orders, columns: [id]}
  - {name: people, table: raw_people, columns: [id]}
  - {name: hidden_people, table: raw_people, columns: [id]}
  - {name: one, table: shared, columns: [id]}
  - {name: two, table: shared, columns: [id]}
  - {name: payroll, table: payroll, columns: [id]}
  - {name: selected, sql: SELECT id FROM vault, columns: [id]}
roles:
  - name: r
    datasets: [orders, all_orders, people, one, two, selected]
    hidden_columns: {orders: [margin]}
    row_filters: {orders: "region = 'north'", all_orders: true, people: true, one: true, two: true, selected: true}
keys:` + harness.KeyEntry("k", "r", "")

var defaultSchemas = map[string]string{"postgres": "public", "duckdb": "main", "sqlite": "main", "bigquery": "warehouse"}

// inDefaultSchema writes the schema's name for each $, and MySQL's quotes.
func inDefaultSchema(db harness.Database) func(string) string {
	if db.Engine.Kind == "mysql" {
		return strings.NewReplacer(`"$"`, "`"+db.Schema+"`", `"orders"`, "`orders`", `"id"`, "`id`", "$", db.Schema).Replace
	}
	return strings.NewReplacer("$", defaultSchemas[db.Engine.Name]).Replace
}

func TestAQualifiedTableNameMeansItsDataset(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		s := e.Load(t, qualifiedScript).Serve(t, qualifiedConfig)
		c, in := s.Connect(t, "k"), inDefaultSchema(s.Database)
		firstOrder := `[[1,"north",5,"` + harness.Pseudonym("r", "Ana") + `"]]`
		queries := map[string]string{
			"SELECT id FROM $.orders ORDER BY orders.id":                                                      "[[1],[3]]",
			"SELECT * FROM $.orders o WHERE o.id = 1":                                                         firstOrder,
			"SELECT max(raw_people.id) FROM $.raw_people":                                                     "[[3]]",
			"SELECT count(*) FROM $.orders JOIN people USING (id)":                                            "[[2]]",
			"SELECT (SELECT count(*) FROM $.orders)":                                                          "[[2]]",
			"SELECT * FROM (SELECT (SELECT count(*) FROM $.orders)) x":                                        "[[2]]",
			"WITH orders AS (SELECT id FROM $.orders) SELECT count(*) FROM orders":                            "[[2]]",
			"WITH people AS (SELECT 9 AS id) SELECT max(id) FROM $.raw_people":                                "[[3]]",
			"WITH orders AS (SELECT 9 AS id) SELECT id, (SELECT sum(id) FROM $.orders) FROM orders":           "[[9,4]]",
			"WITH orders AS (SELECT 9 AS id) SELECT * FROM (SELECT (SELECT sum(id) FROM $.orders)) x, orders": "[[4,9]]",
		}
		add := func(want string, texts ...string) {
			for _, sql := range texts {
				queries[sql] = want
			}
		}
		if e.Name == "bigquery" {
			add("[[4]]", "SELECT sum(id) FROM `$.orders`", "SELECT sum(orders.id) FROM `test-project.$.orders`",
				"SELECT sum(id) FROM `test-project`.$.orders", "SELECT sum(id) FROM test-project.$.orders",
				"SELECT sum(`$.orders`.id) FROM `$.orders`")
			for _, sql := range []string{"FROM $.orders WHERE 10 / orders.amount > 0", "FROM `$.orders` WHERE 10 / `$.orders`.amount > 0"} {
				c.WantSQLRefusal(t, in("SELECT id "+sql), "not_allowed: an expression that can fail")
			}
		} else {
			add("[[4]]", `SELECT sum($.orders.id) FROM $.orders`, `SELECT sum("$" . /* c */ "orders"."id") FROM "$"."orders"`,
				"SELECT sum($.ORDERS.id) FROM orders", "SELECT sum(id) FROM $.orders WHERE 10 / $.orders.amount > 0",
				"SELECT sum(id) FROM (SELECT $.orders.id FROM $.orders) orders",
				"WITH orders AS (SELECT $.orders.id FROM $.orders) SELECT sum(id) FROM orders",
				"SELECT sum(id) FROM $.orders WHERE EXISTS (SELECT 1 FROM $.raw_people WHERE $.raw_people.id = $.orders.id)")
			if e.Kind == "mysql" { // whose table names mind case, and where an alias around a subquery counts against a qualifier in it
				delete(queries, "SELECT sum($.ORDERS.id) FROM orders")
				delete(queries, "SELECT sum(id) FROM (SELECT $.orders.id FROM $.orders) orders")
			}
			// Without its schema the name would mean the inner table.
			c.WantSQLRefusal(t, in("SELECT id FROM $.orders WHERE EXISTS (SELECT 1 FROM people orders WHERE $.orders.id = 3)"),
				"not_allowed: the qualifier")
			c.WantSQLRefusal(t, in("SELECT $.orders.margin FROM $.orders"), "query_failed")
			wantNotice(t, "a qualified column", c.RunSQL(t, in("SELECT max($.orders.buyer) FROM $.orders")), "orders.buyer")
		}
		switch e.Name {
		case "postgres":
			database := s.Admin.Config().ConnConfig.Database
			add("[[4]]", "SELECT sum("+database+".$.orders.id) FROM "+database+".$.orders", "SELECT sum(id) FROM (TABLE $.orders) o",
				"SELECT sum(id) FROM (SELECT $.orders.* FROM ONLY $.orders) o")
			c.WantSQLRefusal(t, "SELECT 1 FROM other.public.orders", "unknown_dataset")
		case "duckdb":
			add("[[4]]", "SELECT sum(data.$.orders.id) FROM data.$.orders", "SELECT sum(data.orders.id) FROM data.orders",
				"SELECT sum(id) FROM (TABLE $.orders)", "SELECT north FROM (PIVOT (SELECT region, id FROM $.orders) ON region USING sum(id))")
		case "sqlite":
			add("[[1]]", "SELECT 3 IN $.raw_people")
			got := c.RunSQL(t, "SELECT main.orders.id, main.orders.id + 1 FROM orders").Columns
			if !slices.Equal(got, []string{"id", "main.orders.id + 1"}) {
				t.Errorf("the columns are %q", got)
			}
		}
		for sql, want := range queries {
			text, _ := c.Try(t, "warehouse_run_sql", harness.Args{"sql": in(sql)})
			if !strings.Contains(text, `"rows":`+want) || strings.Contains(text, "_gw") {
				t.Errorf("%s\n got %s\nwant %s", sql, text, want)
			}
		}

		wantNotice(t, "a sort", c.RunSQL(t, in("SELECT id FROM $.orders ORDER BY buyer")), "orders.buyer")
		wantNotice(t, "no use", c.RunSQL(t, in("SELECT buyer FROM $.orders JOIN $.raw_people USING (id)")), "")
		if lines := s.AuditedCalls(t); !slices.Equal(lines[len(lines)-1].Datasets, []string{"orders", "people"}) {
			t.Errorf("the audit line is %+v", lines[len(lines)-1])
		}

		c.WantSQLRefusal(t, "SELECT 1 FROM raw_people", "unknown_dataset")
		for _, name := range []string{"$.shared", "$.payroll", "$.vault", "$.absent"} {
			c.WantSQLRefusal(t, in("SELECT 1 FROM "+name), in(`unknown_dataset: there is no dataset "`+name+`"; list the datasets`))
		}
		for _, name := range []string{"other.orders", "$.people"} {
			c.WantSQLRefusal(t, in("SELECT 1 FROM "+name), in(`unknown_dataset: there is no dataset "`+name+`"`))
		}
	})
}

func TestTablesOfOneNameInTwoSchemasStayApart(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.DuckDB}, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, `CREATE SCHEMA sales; CREATE TABLE sales.orders AS SELECT 1 AS id;
			CREATE SCHEMA old; CREATE TABLE old.orders AS SELECT 2 AS id; CREATE TABLE old."Items" AS SELECT 3 AS id`, `
datasets:
  - {name: orders, table: sales.orders, columns: [id]}
  - {name: old_orders, table: old.orders, columns: [id]}
  - {name: items, table: old.Items, columns: [id]}
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		c.WantRows(t, `SELECT a.id, b.id, "Items".id FROM sales.orders a, "old".orders b, "old"."Items"`, "[[1,2,3]]")
		c.WantRows(t, `SELECT sales.orders.id FROM sales.orders UNION ALL SELECT "old".orders.id FROM "old".orders ORDER BY 1`, "[[1],[2]]")
		c.WantSQLRefusal(t, `SELECT (SELECT sales.orders.id FROM "old".orders) FROM sales.orders`, "not_allowed: the qualifier")
		c.WantSQLRefusal(t, `SELECT "old".orders.id FROM orders`, "not_allowed: the qualifier")
	})
}

func TestAnOfflineDatasetIsUnavailableByItsTablesNameToo(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Load(t, qualifiedScript+"; ALTER TABLE orders DROP COLUMN amount").Serve(t, qualifiedConfig)
		c, in := s.Connect(t, "k"), inDefaultSchema(s.Database)
		for _, sql := range []string{"SELECT o.id FROM orders o", "SELECT o.id FROM $.orders o", "SELECT $.orders.id FROM $.orders"} {
			c.WantSQLRefusal(t, in(sql), "unavailable: dataset orders is offline")
		}
		c.WantRows(t, in("SELECT count(*) FROM $.raw_people"), "[[2]]")
	})
}

func TestDatasetNamesOfAnyScript(t *testing.T) {
	t.Parallel()
	const long = "история_изменений_заказов_клиентов_за_год" // past 63 bytes
	harness.OnEach(t, harness.AllEngines, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, qualifiedScript, `
datasets:
  - {name: café, table: raw_people, primary_key: [id], columns: [id], metrics: [{name: n, sql: count(*)}]}
  - {name: `+long+`, sql: SELECT id FROM raw_people, columns: [id], metrics: [{name: n, sql: count(*)}]}
  - {name: ग्राहक, table: raw_people, columns: [id], metrics: [{name: n, sql: count(*)}]}
  - name: 订单
    table: orders
    columns: [id, region, {name: buyer, pii: true}]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: person, dataset: café, columns: {id: id}}]
roles:
  - name: r
    datasets: "*"
    row_filters: {订单: 'id IN (SELECT id FROM café)', café: id > 0, `+long+`: true, ग्राहक: true}
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		quote := `"`
		if e.Name == "bigquery" {
			quote = "`"
		}
		for _, name := range []string{"订单", "café", long, "ग्राहक"} {
			c.WantRows(t, strings.ReplaceAll("SELECT sum($.id) FROM $", "$", quote+name+quote), "[[4]]")
			if unquoted := strings.ReplaceAll("SELECT sum($.id) FROM $", "$", name); e.Name == "bigquery" {
				if text := c.WantSQLRefusal(t, unquoted, "syntax_error"); !strings.Contains(text, "backticks") {
					t.Errorf("the refusal is %s", text)
				}
			} else {
				c.WantRows(t, unquoted, "[[4]]")
			}
			if got := c.QueryMetrics(t, harness.Args{"dataset": name, "metrics": "n"}); string(got.Rows) != "[[2]]" {
				t.Errorf("%s: got %s", name, got.Rows)
			}
		}
		wantNotice(t, "a sort", c.RunSQL(t, "SELECT id FROM "+quote+"订单"+quote+" ORDER BY buyer"), "订单.buyer")
		got := c.QueryMetrics(t, harness.Args{"dataset": "订单", "metrics": "n", "dimensions": "person.id"})
		c.WantRows(t, got.SQL, "[[1,1],[3,1]]")
	})
}

func TestARefusedCatalogQueryNamesTheServedTools(t *testing.T) {
	t.Parallel()
	queries := []string{
		"DESCRIBE orders", "/* c */ desc orders;", "SHOW TABLES", "SHOW COLUMNS FROM orders", "PRAGMA table_info(orders)", `\d orders`, `\dt+`,
		".tables", "SELECT * FROM information_schema.columns WHERE table_name = 'orders'", "SELECT * FROM w.INFORMATION_SCHEMA.TABLES",
		"SELECT c.relname FROM pg_catalog.pg_class c WHERE c.relowner = current_user", "SELECT * FROM pg_tables",
		"SELECT name FROM sqlite_master", "SELECT * FROM duckdb_tables()", "SELECT * FROM pragma_table_info('orders')",
	}
	harness.OnEach(t, harness.AllEngines, func(t *testing.T, e harness.Engine) {
		database := e.Load(t, qualifiedScript)
		for toolset, tools := range map[string][3]string{
			"warehouse": {"warehouse_run_sql", "warehouse_list_datasets", "warehouse_describe_dataset"},
			"tables":    {"run_query", "list_tables", "describe_table"},
		} {
			c := database.Serve(t, "toolset: "+toolset+qualifiedConfig).Connect(t, "k")
			namesTools := func(sql string) bool {
				text, refused := c.Try(t, tools[0], harness.Args{"sql": sql})
				return refused && strings.Contains(text, "call "+tools[1]) && strings.Contains(text, tools[2])
			}
			for _, sql := range queries {
				if !namesTools(sql) {
					t.Errorf("%s: %s is not answered with the tools' names", toolset, sql)
				}
			}
			if e.Name == "duckdb" && !namesTools("SELECT * FROM (DESCRIBE orders)") || namesTools("DELETE FROM orders") {
				t.Errorf("%s: the advice is missing or out of place", toolset)
			}
		}
	})
}
