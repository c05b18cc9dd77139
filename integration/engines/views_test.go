package engines

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const viewsScript = `
CREATE TABLE customers (id int PRIMARY KEY, tenant int, region varchar(9));
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, tenant int, placed int, amount numeric, status varchar(9));
CREATE TABLE old_orders (id int PRIMARY KEY, customer_id int, tenant int, placed int, amount numeric, status varchar(9));
INSERT INTO orders WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
  SELECT i, 1 + i % 3000, i % 2, i, i, 'paid' FROM n;
INSERT INTO old_orders SELECT -id, customer_id, tenant, -placed, amount, status FROM orders;
INSERT INTO customers SELECT id, id % 2, 'north' FROM orders WHERE id <= 3000;
CREATE INDEX by_placed ON orders (placed); CREATE INDEX by_customer ON orders (customer_id);
CREATE VIEW plain AS SELECT * FROM orders;
CREATE VIEW paid (id, customer_id, tenant, placed, gross) AS
  SELECT id, customer_id, tenant, placed, amount * 1.2 + 1 FROM plain WHERE status IN ('paid', 'sent') AND amount > 0;
CREATE VIEW joined AS SELECT o.id, customer_id, o.tenant, placed, region FROM paid o LEFT JOIN customers c ON c.id = o.customer_id;
CREATE VIEW staged AS WITH a AS (SELECT * FROM orders), b AS (SELECT id, customer_id, tenant, amount / 100 AS price FROM a) SELECT * FROM b;
CREATE VIEW years AS SELECT id, customer_id, tenant, 2026 AS y FROM orders UNION ALL SELECT id, customer_id, tenant, 2025 FROM old_orders;
CREATE VIEW totals AS SELECT customer_id, tenant, count(*) AS n, max(amount) AS most FROM orders GROUP BY customer_id, tenant;
CREATE VIEW odd AS SELECT id, customer_id, tenant FROM orders WHERE amount / placed > 0;
ANALYZE`

const viewsConfig = `
datasets:
- {name: customers, table: customers, columns: [id, tenant]}
- {name: plain, table: plain, columns: [id, customer_id, tenant, placed]}
- {name: paid, table: paid, columns: [id, customer_id, tenant, placed, gross]}
- {name: joined, table: joined, columns: [id, customer_id, tenant, placed, region]}
- {name: staged, table: staged, columns: [id, customer_id, tenant, price]}
- {name: years, table: years, columns: [id, customer_id, tenant, y]}
- {name: totals, table: totals, columns: [customer_id, tenant, n, most]}
- {name: queried, sql: "SELECT o.*, region FROM plain o JOIN customers c ON c.id = customer_id", columns: [id, customer_id, tenant, region]}
- {name: odd, table: odd, columns: [id]}
- {name: public, table: odd, columns: [id], excluded_rows_public: true}
- {name: needless, table: orders, columns: [id], excluded_rows_public: true}
roles:
- {name: all, datasets: '*'}
- name: tenant
  datasets: [plain, paid, joined, staged, years, totals, queried, public]
  row_filters: {plain: tenant = 1, paid: tenant = 1, joined: tenant = 1, staged: tenant = 1, years: tenant = 1, totals: tenant = 1,
    queried: tenant = 1, public: tenant = 1}
- name: chained
  datasets: [paid, joined]
  row_filters: {customers: tenant = 1, paid: customer_id IN (SELECT id FROM customers), joined: customer_id IN (SELECT id FROM customers)}
`

func TestViewsKeepTheirIndexes(t *testing.T) {
	t.Parallel()
	readsAll := regexp.MustCompile(`Seq Scan on \w*orders|Sort Key|` +
		`SCAN (main\.)?(\w*orders|o)\]|TEMP B-TREE FOR ORDER BY|by_customer \(customer_id=`)
	harness.OnEach(t, []harness.Engine{harness.Postgres, harness.SQLite}, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, viewsScript)
		config, direct := db.ConfigFile(t, viewsConfig), db.OpenDirect(t)
		for _, c := range []struct {
			roles, sql string
			scans      bool
		}{
			{"all tenant", "SELECT * FROM plain WHERE id = 77", false},
			{"all tenant chained", "SELECT * FROM paid WHERE id = 77", false},
			{"all tenant", "SELECT * FROM paid WHERE id = 77 AND 1 / gross > 0", false},
			{"all tenant", "SELECT * FROM paid ORDER BY placed DESC LIMIT 10", false},
			{"all tenant", "SELECT max(region) FROM joined WHERE placed BETWEEN 5 AND 9", false},
			{"chained", "SELECT * FROM joined WHERE id = 77", false},
			{"all", "SELECT p.gross FROM plain o JOIN paid p ON p.id = o.customer_id WHERE o.id = 77", false},
			{"all tenant", "SELECT * FROM staged WHERE id = 77", false},
			{"all tenant", "SELECT * FROM years WHERE id = 77", false},
			{"all tenant", "SELECT * FROM queried WHERE id = 77", false},
			{"all", "SELECT * FROM public WHERE id = 77", false},
			{"tenant", "SELECT * FROM public WHERE id = 77", true},
			{"all", "SELECT * FROM odd WHERE id = 77", true},
		} {
			for role := range strings.FieldsSeq(c.roles) {
				if plan := planOf(t, db, direct, config, role, c.sql); readsAll.MatchString(plan) != c.scans {
					t.Errorf("%s: %s:\n%s", role, c.sql, plan)
				}
			}
		}
		if plan := planOf(t, db, direct, config, "tenant", "SELECT * FROM totals WHERE customer_id = 77"); !regexp.MustCompile(
			`Index Cond: \(customer_id = 77\)|by_customer \(customer_id=`).MatchString(plan) {
			t.Errorf("a lookup by a grouping key:\n%s", plan)
		}
	})
}

// Postgres may compute a sort key before the join that drops a row.
func TestAViewThatJoinsKeepsItsBarrierFromAKeyThatCanFail(t *testing.T) {
	t.Parallel()
	db := harness.Postgres.Load(t, viewsScript)
	config := db.ConfigFile(t, viewsConfig)
	for dataset, want := range map[string]bool{"joined": true, "paid": false} {
		got := harness.Run(t, db.Env, "", "explain", "--config", config, "--role", "all", "SELECT id FROM "+dataset+" ORDER BY 1 / placed")
		if strings.Contains(got.Want(t, 0).Stdout, "OFFSET 0") != want {
			t.Error(got.Stdout)
		}
	}
}

// planOf has the engine explain the SQL that the gateway would send it.
func planOf(t *testing.T, db harness.Database, direct *harness.DirectConn, config, role, sql string) string {
	t.Helper()
	rewritten := harness.Run(t, db.Env, "", "explain", "--config", config, "--role", role, sql).Want(t, 0).Stdout
	explain := map[string]string{"postgres": "EXPLAIN ", "sqlite": "EXPLAIN QUERY PLAN "}[db.Engine.Kind]
	return fmt.Sprint(direct.Ask(t, explain+rewritten).Rows)
}

func TestCheckSaysWhyAViewKeepsItsBarrier(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, viewsScript)
		got := harness.Run(t, db.Env, "", "check", "--config", db.ConfigFile(t, viewsConfig)).Want(t, 0,
			`note: odd: the barrier keeps queries from its indexes and partitions, since one of its own predicates .*excluded_rows_public: true`,
			`note: public: the barrier .* on a row that it leaves out\n`,
			`warning: .*config.yaml:13:\d+: dataset needless: excluded_rows_public does nothing`)
		if notes := regexp.MustCompile(`note: .*\b(plain|staged|years|totals|queried)\b.*`).FindString(got.Stdout); notes != "" {
			t.Error(notes)
		}
	})
}

func TestViewsOverParquetKeepTheirPartitions(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	scan := "read_parquet('" + folder + "/sales/*/*.parquet', hive_partitioning = true)"
	db := harness.DuckDB.Load(t, `COPY (SELECT DATE '2024-01-01' + (range // 4)::INTEGER AS day, ['a', 'b'][range % 2 + 1] AS tenant,
		range AS n, true AS kept FROM range(40)) TO '`+folder+`/sales' (FORMAT parquet, PARTITION_BY day);
		CREATE VIEW sales AS FROM `+scan+`; CREATE VIEW by_path AS FROM '`+folder+`/sales/*/*.parquet' WHERE n > 0;
		CREATE SCHEMA mart; CREATE VIEW mart.kept AS SELECT day, tenant, n, n / 2 AS half FROM sales
		WHERE kept = true AND day > DATE '2020-01-01'`)
	for i, path := range harness.Must(filepath.Glob(folder + "/sales/*/*.parquet")) {
		if i != 1 {
			spoilPages(t, path)
		}
	}
	db.Settings += ", allowed_paths: ['" + folder + "']"
	g := db.Serve(t, `
datasets:
- {name: sales, table: sales, columns: [day, n]}
- {name: by_path, table: by_path, columns: [day, n]}
- {name: kept, table: mart.kept, columns: [day, n, half]}
- {name: queried, sql: "SELECT * FROM `+scan+` WHERE n > 0", columns: [day, n]}
roles:
- {name: all, datasets: '*'}
- {name: tenant, datasets: '*', row_filters: {sales: tenant = 'a', by_path: tenant = 'a', kept: tenant = 'a', queried: tenant = 'a'}}
keys:`+harness.KeyEntry("all", "all", "")+harness.KeyEntry("tenant", "tenant", ""))
	for key, total := range map[string]string{"all": "[[22]]", "tenant": "[[10]]"} {
		c := g.Connect(t, key)
		for _, dataset := range []string{"sales", "by_path", "kept", "queried"} {
			c.WantRows(t, "SELECT sum(n) FROM "+dataset+" WHERE day = '2024-01-02'", total)
			c.WantRows(t, "SELECT sum(n) FROM "+dataset+" WHERE day = '2024-01-02' AND 1 / n > 0", total)
			c.WantSQLRefusal(t, "SELECT sum(n) FROM "+dataset+" WHERE day = '2024-01-03'", "query_failed")
		}
	}
}

// Once code is text, code = 1 is a cast, which fails on the hidden row.
func TestAFileThatRetypesAQuerysColumnIsSeen(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write := func(first, second string) {
		const script = "COPY (FROM (VALUES (%s, 'a'), (%s, 'z')) v(code, tenant)) TO '%s/new' (FORMAT parquet)"
		harness.DuckDBFile(t, fmt.Sprintf(script, first, second, folder))
		harness.NoError(t, os.Rename(folder+"/new", folder+"/codes.parquet"))
	}
	write("1", "2")
	g := serveLake(t, folder, `
  - {name: codes, sql: "FROM read_parquet('@/codes.parquet') WHERE tenant NOT IN ('b', 'c', 'd', 'e', 'f', 'g', 'z')",
     columns: [code]}`, "codes")
	c := g.Connect(t, "all")
	c.WantRows(t, "SELECT code FROM codes WHERE code = 1", "[[1]]")
	write("'1'", "'secret'")
	c.WantRows(t, "SELECT code FROM codes WHERE code = 1", `[["1"]]`)
	described := harness.Call[struct{ Columns []struct{ Type string } }](t, c, "warehouse_describe_dataset", harness.Args{"dataset": "codes"})
	if got := described.Columns[0].Type; got != "VARCHAR" {
		t.Errorf("code is described as %s", got)
	}
}
