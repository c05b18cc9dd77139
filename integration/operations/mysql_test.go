package operations

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestARestartOfMySQLCostsOnlyTheCallsInFlight(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		t.Parallel()
		server := testenv.StartMySQL(t, e.Flavor)
		g := e.LoadOnMySQL(t, server, server.CreateDatabase(t), fixture.NumbersScript).Serve(t, watchedConfig)
		lookUp := func() {
			for range 8 {
				fixture.WantSum(t, g.Gateway, "b")
			}
		}
		inFlight := g.BeginSQL(t.Context(), "a", fixture.ForeverSQL)
		g.AwaitBusyProcess(t)
		lookUp() // leaves an idle connection, with its prepared statements
		server.Stop()
		fixture.WantReply(t, "in flight", <-inFlight, "^unavailable")
		server.Start(t)
		lookUp()

		server.Stop()
		fixture.WantReply(t, "stopped", g.PostSQL(t.Context(), "a", fixture.SumSQL), "^unavailable")
		g.Await(t, downLine)
		server.Start(t)
		lookUp()
		awaitBackendUp(t, g.Gateway, "1")
	})
}

func TestADraftOfMySQLIsCheckedAndServed(t *testing.T) {
	t.Parallel()
	const script = `
CREATE TABLE customers (id int PRIMARY KEY, email varchar(40), region enum('north', 'south'));
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, placed_at timestamp, amount decimal(8,2),
  FOREIGN KEY (customer_id) REFERENCES customers (id));
INSERT INTO customers VALUES (1, 'ada@example.com', 'north'), (2, 'bo@example.com', 'south');
INSERT INTO orders VALUES (1, 1, '2025-01-05 10:00:00', 10.5), (2, 1, '2025-02-05 10:00:00', 20), (3, 2, '2025-02-06 10:00:00', 4)`
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, script)
		env := append([]string{"WAREHOUSE_MCP_PII_SALT=" + harness.Salt}, db.Env...)
		draft := harness.Run(t, env, "", "init", "--mysql-dsn-env", "TEST_DSN").Want(t, 0, "kind: mysql", "dsn_env: TEST_DSN", "placed_at")
		wantNone(t, draft.Stdout+draft.Stderr, "example.com", "reader-secret")
		config := harness.WriteFile(t, "config.yaml", draft.Stdout)

		c := harness.ConnectStdio(t, db.Env, "--config", config)
		c.WantRows(t, "SELECT email FROM customers WHERE id = 1", `[["`+harness.Pseudonym("analyst", "ada@example.com")+`"]]`)
		got := c.QueryMetrics(t, harness.Args{"dataset": "orders", "metrics": "sum_amount", "dimensions": "customer.region"})
		if string(got.Rows) != `[["north",30.50],["south",4.00]]` {
			t.Errorf("the metrics are %s", got.Rows)
		}

		const canWrite = `(?i)warning: .*login.*(write|INSERT)`
		if checked := harness.Run(t, env, "", "check", "--config", config).Want(t, 0); strings.Contains(checked.Stdout+checked.Stderr, "login") {
			t.Errorf("a login that only reads is warned of:\n%s%s", checked.Stdout, checked.Stderr)
		}
		db.Change(t, "", "GRANT INSERT ON orders TO "+db.Schema+"_reader")
		harness.Run(t, env, "", "check", "--config", config).Want(t, 0, canWrite)
	})
}
