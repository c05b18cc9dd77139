package operations

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func (d draftConfig) wantMetrics(t *testing.T, c harness.Client, dataset, metrics, rows string) {
	t.Helper()
	got := c.QueryMetrics(t, harness.Args{"dataset": dataset, "metrics": strings.Fields(metrics)})
	if string(got.Rows) != rows {
		t.Errorf("%s of %s is %s, want %s:\n%s", metrics, dataset, got.Rows, rows, d.text)
	}
}

func TestInitSumsAndAveragesMoney(t *testing.T) {
	t.Parallel()
	d := initFrom(t, harness.Postgres, `CREATE DOMAIN cash AS money;
		CREATE TABLE sales (paid money, tip cash, unit_price money, quantity int);
		INSERT INTO sales VALUES (1000.25, 1, 2, 3), (0.25, 2, 4, 1)`)
	c, _ := d.serveAll(t)
	d.wantMetrics(t, c, "sales", "sum_paid sum_tip total_value", "[[1000.50,3.00,10.00]]")
	d.wantMetrics(t, c, "sales", "avg_paid avg_unit_price", "[[500.2500000000000000,3.0000000000000000]]")
	wantNone(t, d.text, "sum_unit_price")
}

func TestInitFindsForeignKeysOnPartitions(t *testing.T) {
	t.Parallel()
	d := initFrom(t, harness.Postgres, `
		CREATE TABLE shops (id int PRIMARY KEY, city text); CREATE TABLE vans (id int PRIMARY KEY);
		CREATE TABLE orders (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE orders_1 PARTITION OF orders FOR VALUES FROM (0) TO (9);
		CREATE TABLE payments (n int, shop_id int, order_id int, place_id int) PARTITION BY LIST (n);
		CREATE TABLE p1 PARTITION OF payments (FOREIGN KEY (shop_id) REFERENCES shops, FOREIGN KEY (place_id) REFERENCES shops,
			FOREIGN KEY (order_id) REFERENCES orders_1) FOR VALUES IN (1);
		CREATE TABLE p2 PARTITION OF payments (FOREIGN KEY (shop_id) REFERENCES shops, FOREIGN KEY (place_id) REFERENCES vans)
			FOR VALUES IN (2);
		CREATE TABLE p3 PARTITION OF payments DEFAULT;
		INSERT INTO shops VALUES (1, 'Lyon'); INSERT INTO payments VALUES (1, 1), (2, 1), (3, 1)`)
	d.wantDatasets(t, "orders", "payments", "shops", "vans")
	d.wantComments(t, "3 child tables", `from "place_id" are no reference: its child tables lead to different tables`)
	var targets []string
	for _, reference := range d.dataset(t, "payments").References {
		targets = append(targets, reference.Name+">"+reference.Dataset)
	}
	if fmt.Sprint(targets) != "[shop>shops order>orders]" {
		t.Errorf("the references are %q", targets)
	}
	c, _ := d.serveAll(t)
	got := c.QueryMetrics(t, harness.Args{"dataset": "payments", "metrics": "row_count", "dimensions": "shop.city"})
	if string(got.Rows) != `[["Lyon",3]]` {
		t.Errorf("got %s", got.Rows)
	}
}

func TestInitSaysWhyEachTableOrColumnIsLeftOut(t *testing.T) {
	t.Parallel()
	owner, reader := harness.PostgresDatabase(t, `CREATE TABLE plain (id int); CREATE TABLE bare ();
		CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS n, 'a'::text AS word WITH NO DATA;
		CREATE VIEW numbers AS SELECT n FROM unfilled; CREATE VIEW words AS SELECT word FROM unfilled;
		CREATE EXTENSION pg_buffercache`)
	harness.SharedPostgres(t).Exec(t, owner, `CREATE SCHEMA vault; CREATE TABLE vault.closed (id int);
		SET ROLE pg_database_owner; CREATE TABLE denied (id int PRIMARY KEY);
		CREATE TABLE half (open int REFERENCES denied, shut int); GRANT SELECT (open) ON half TO PUBLIC`)
	d := runInit(t, []string{"TEST_DSN=" + reader}, "--postgres-dsn-env", "TEST_DSN")
	d.wantDatasets(t, "half", "plain")
	d.wantComments(t, `"public.unfilled" is left out: it is a materialized view that has not been populated`,
		`"public.numbers" is left out: it cannot be read: `, `"public.words" is left out: it cannot be read: `,
		`"public.pg_buffercache" is left out: it belongs to the extension pg_buffercache`,
		`"public.bare" is left out: it has no column`, `"vault.closed" is left out: the login has no USAGE`,
		`"public.denied" is left out: the login has no SELECT`, `"half.shut" is left out: the login has no SELECT`,
		`from "open" to "public.denied" is no reference`)
	d.serveAll(t)
}

func TestInitNamesADatasetInItsTablesScript(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		d := initFrom(t, e, `CREATE TABLE "客户" (id int PRIMARY KEY); CREATE TABLE "Заказы 2" (id int);
			CREATE TABLE "订单" (id int, "客户_id" int REFERENCES "客户" (id), "金额" int);
			INSERT INTO "客户" VALUES (1); INSERT INTO "订单" VALUES (1, 1, 5), (2, 1, 6)`)
		d.wantDatasets(t, "заказы_2", "客户", "订单")
		c, _ := d.serveAll(t)
		c.WantRows(t, "SELECT count(*) FROM 订单", "[[2]]")
		d.wantMetrics(t, c, "订单", "sum_金额 distinct_客户", "[[11,1]]")
	})
}

func TestInitAndScanFindPayByItsTablesName(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		db := e.Load(t, `CREATE TABLE compensation_history (employee_id int, base_amount decimal(9, 2), since date);
			CREATE TABLE invoices (employee_id int, base_amount decimal(9, 2));
			INSERT INTO compensation_history VALUES (7, 81234.50, '2024-01-02'); INSERT INTO invoices VALUES (7, 12.50)`)
		d := initOn(t, db)
		d.wantMarks(t, "compensation_history.base_amount", "compensation_history.employee_id compensation_history.since invoices.base_amount")
		_, rows := d.serveAll(t)
		wantNone(t, rows, "81234")
		open := db.ConfigFile(t, `
datasets:
  - {name: changes, table: compensation_history, columns: [employee_id, base_amount, since]}
  - {name: invoices, table: invoices, columns: [employee_id, base_amount]}
roles: [{name: analyst, datasets: "*"}]`)
		harness.Run(t, db.Env, "", "scan", "--config", open).
			Want(t, 1, "changes.base_amount: its table's name suggests a person's pay", " 1 finding")
	})
}

func TestInitOnSomeSchemas(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.DuckDB}, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, `CREATE SCHEMA sales; CREATE SCHEMA "Old"; CREATE SCHEMA staging;
			CREATE TABLE sales.orders (id int); CREATE TABLE staging.orders (id int); CREATE TABLE "Old".items (id int)`)
		if db.Admin != nil {
			harness.Must(db.Admin.Exec(t.Context(), `GRANT USAGE ON SCHEMA sales, "Old" TO PUBLIC`))
		}
		d := initOn(t, db, "--schema", "sales", "--schema", "old")
		d.wantDatasets(t, "items", "orders")
		wantNone(t, d.text, "staging")
		d.serveAll(t)
		got := harness.Run(t, db.Env, "", append(initArguments(db), "--schema", "sales", "--schema", "sale")...).
			Want(t, 1, `no schema "sale" .*"Old" "sales" "staging"`)
		if got.Stdout != "" {
			t.Errorf("it wrote %s", got.Stdout)
		}
	})
}

// Each script has something that real databases have, and that a draft must start on.
func TestInitsFileServesUnedited(t *testing.T) {
	t.Parallel()
	var fortyTwo string
	for i := range 42 {
		fortyTwo += fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, amount int, dropped int);", i)
	}
	for name, test := range map[string]struct {
		engine   harness.Engine
		script   string
		datasets int
	}{
		"a dropped column": {harness.DuckDB, fortyTwo + "ALTER TABLE t7 DROP COLUMN dropped", 42},
		"enums and extensions' types": {harness.Postgres, `CREATE EXTENSION cube; CREATE EXTENSION ltree; CREATE EXTENSION citext;
			CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE moods (m mood PRIMARY KEY); CREATE TABLE nodes (path ltree PRIMARY KEY);
			CREATE TABLE t (m mood REFERENCES moods, path ltree REFERENCES nodes, box cube, note citext, doc json, spot point, page xml);
			INSERT INTO moods VALUES ('a'); INSERT INTO nodes VALUES ('x.y');
			INSERT INTO t VALUES ('a', 'x.y', '(1, 2)', 'Hi', '{"a": 1}', '(1, 2)', NULL)`, 3},
		"schemas and keys": {harness.Postgres, `CREATE SCHEMA sales; CREATE TABLE sales.customers (id int PRIMARY KEY, name text);
			CREATE TABLE sales.orders (id int PRIMARY KEY, customer_id int REFERENCES sales.customers, placed timestamptz)`, 2},
		"text that cannot be redacted": {harness.PostgresWith("SQL_ASCII", "C"), `CREATE TABLE t (id int, notes text);
			INSERT INTO t VALUES (1, 'fine')`, 1},
		"text that is not UTF-8": {harness.PostgresWith("SQL_ASCII", "C"), `CREATE TABLE t (amount int, word text, surname text);
			INSERT INTO t VALUES (5, convert_from('\xe9', 'SQL_ASCII'), convert_from('\x52e9', 'SQL_ASCII'))`, 1},
		"a nondeterministic collation": {harness.Postgres, `CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2',
			deterministic = false); CREATE TABLE t (notes text COLLATE loose); INSERT INTO t VALUES ('fine')`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := initFrom(t, test.engine, test.script)
			if len(d.Datasets) != test.datasets {
				t.Errorf("got\n%s", d.text)
			}
			d.serveAll(t)
		})
	}
}

func TestInitOnAStandby(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t)
	db := harness.Postgres.LoadOn(t, server, `CREATE TABLE t (id int, word text); CREATE UNLOGGED TABLE scratch (id int)`)
	login := harness.Must(url.Parse(strings.TrimPrefix(db.Env[0], "TEST_DSN="))).User.Username()
	harness.Must(db.Admin.Exec(t.Context(), "ALTER ROLE "+login+" SET default_transaction_isolation = serializable"))
	server.RestartAsStandby(t)
	d := initOn(t, db)
	d.wantDatasets(t, "t")
	d.wantComments(t, `"public.scratch" is left out: it is unlogged`)
	d.serveAll(t)
}
