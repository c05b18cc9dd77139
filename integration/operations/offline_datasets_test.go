package operations

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"warehouse-mcp/integration/harness"
)

// changingWarehouse is a database whose tables change under a gateway.
type changingWarehouse struct {
	harness.Database
	soFar string
}

func newChangingWarehouse(t *testing.T, e harness.Engine, script string) *changingWarehouse {
	return &changingWarehouse{e.Load(t, script), script}
}

func (w *changingWarehouse) change(t *testing.T, script string) {
	t.Helper()
	w.Change(t, w.soFar, script)
	w.soFar += "; " + script
}

const tableCount = 42

func createTable(name string) string {
	return fmt.Sprintf("CREATE TABLE %s (id int, tenant int, day date); "+
		"INSERT INTO %[1]s VALUES (1, 1, '2025-01-01'), (2, 2, '2025-01-02')", name)
}

// manyTables has t0 to t41. Each refers to t0, and the partner's filter for t1 reads it.
func manyTables() (script, config string) {
	var scripts, filters []string
	config = "datasets:"
	for i := range tableCount {
		name := fmt.Sprint("t", i)
		scripts, filters = append(scripts, createTable(name)), append(filters, name+`: "tenant = :tenant"`)
		config += fmt.Sprintf("\n  - {name: %s, table: %[1]s, columns: [id, day], time_column: day, primary_key: [id], "+
			"metrics: [{name: total, sql: sum(id)}], references: [{name: first, dataset: t0, columns: {id: id}}]}", name)
	}
	filters[1] = "t1: id IN (SELECT id FROM t0)"
	return strings.Join(scripts, "; "), config + `
roles:
  - {name: staff, datasets: "*", monitoring: true, limits: {requests_per_minute: 1000000, max_rows: 100}}
  - {name: partner, datasets: "*", limits: {requests_per_minute: 1000000}, row_filters: {` + strings.Join(filters, ", ") + `}}
keys:` + harness.KeyEntry("staff", "staff", "") + harness.KeyEntry("partner", "partner", "attributes: {tenant: 1}")
}

func wantOfflineCount(t *testing.T, g *harness.Gateway, count int) {
	t.Helper()
	line := fmt.Sprintf("warehouse_mcp_datasets_offline{connection=\"default\"} %d\n", count)
	if _, metrics := g.Request(t, http.MethodGet, "/metrics", "staff", ""); !strings.Contains(metrics, line) {
		t.Errorf("the metrics lack %s", line)
	}
}

// callTheOthers keeps calling every dataset that does not need t0, and all of them once more when it is stopped.
func callTheOthers(t *testing.T, g *harness.Gateway) (stop func()) {
	var next atomic.Int32
	call := func() {
		i := 1 + next.Add(1)%(tableCount-1)
		request := harness.Args{"dataset": fmt.Sprint("t", i), "metrics": []string{"total"}}
		if got := g.Post(t.Context(), "staff", "warehouse_query_metrics", request); !strings.Contains(got, `"rows":[[3]]`) {
			t.Errorf("staff on t%d: %s", i, got)
		}
		if got := g.PostSQL(t.Context(), "partner", fmt.Sprint("SELECT id FROM t", max(i, 2))); !strings.Contains(got, `"rows":[[1]]`) {
			t.Errorf("the partner on t%d: %s", i, got)
		}
	}
	stopCalling := harness.InBackground(t, call)
	return func() {
		stopCalling()
		for range tableCount - 1 {
			call()
		}
	}
}

func TestOneChangingTableTakesNoOtherDownAcrossReloadsAndRestarts(t *testing.T) {
	t.Parallel()
	const dropTable = "DROP TABLE t0; "
	changes := []struct {
		name, change, undo string
		// offline counts the datasets that some role loses.
		offline int
	}{
		{"dropped", "DROP TABLE t0", createTable("t0"), 2},
		{"a column dropped", "ALTER TABLE t0 DROP COLUMN day", dropTable + createTable("t0"), 2},
		{"retyped", dropTable + "CREATE TABLE t0 (id date, tenant date, day int)", dropTable + createTable("t0"), 2},
		{"renamed", "ALTER TABLE t0 RENAME TO away", "ALTER TABLE away RENAME TO t0", 2},
		{"replaced by a view", dropTable + "CREATE VIEW t0 AS SELECT id, day FROM t2", "DROP VIEW t0; " + createTable("t0"), 2},
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		script, config := manyTables()
		w := newChangingWarehouse(t, e, script)
		path := w.ConfigFile(t, config)
		original := harness.ReadFile(path)
		g := harness.Serve(t, path, w.Env...)
		for i, c := range changes {
			wantOffline := func() {
				t.Helper()
				for _, dataset := range []string{"t0", "t1"} {
					want := "unavailable: dataset " + dataset + " is offline"
					if got := g.PostSQL(t.Context(), "partner", "SELECT id FROM "+dataset); !strings.HasPrefix(got, want) {
						t.Errorf("%s: %s gives %s", c.name, dataset, got)
					}
				}
				wantOfflineCount(t, g, c.offline)
			}
			stop := callTheOthers(t, g)
			logged := len(g.Output.String())
			w.change(t, c.change)
			wantOffline()
			edited := strings.Replace(original, "max_rows: 100", fmt.Sprint("max_rows: ", 10+i), 1)
			harness.NoError(t, os.WriteFile(path, []byte(edited), 0o600))
			g.Reload(t, harness.ReloadedLine)
			wantOffline()
			stop()
			if log := g.Output.String()[logged:]; strings.Count(log, `msg="a dataset is offline" connection=default dataset=t0 `) != 1 {
				t.Errorf("%s: the log does not say so once:\n%s", c.name, log)
			}

			g.Stop(t)
			g = harness.Serve(t, path, w.Env...)
			stop = callTheOthers(t, g)
			wantOffline()
			w.change(t, c.undo)
			harness.Eventually(t, "t0 to come back", func() bool {
				return strings.Contains(g.PostSQL(t.Context(), "partner", "SELECT id FROM t1"), `"rows":[[1]]`)
			})
			g.Await(t, regexp.MustCompile(`msg="a dataset is back" connection=default dataset=t0`))
			wantOfflineCount(t, g, 0)
			stop()
		}
	})
}

func TestEachToolNamesAnOfflineDataset(t *testing.T) {
	t.Parallel()
	script, config := manyTables()
	w := newChangingWarehouse(t, harness.SQLite, script)
	g, tables := w.Serve(t, config), w.Serve(t, "toolset: tables\n"+config)
	w.change(t, "DROP TABLE t0")

	listing := harness.Call[struct {
		Tables []harness.Args
		Notice string
	}](t, tables.Connect(t, "staff"), "list_tables", harness.Args{})
	if len(listing.Tables) != tableCount || listing.Tables[0]["row_count"] != nil || listing.Tables[1]["row_count"] != 2.0 ||
		!strings.Contains(listing.Notice, "dataset t0 is offline") {
		t.Errorf("got %+v", listing)
	}
	c, total := g.Connect(t, "staff"), harness.Args{"dataset": "t5", "metrics": []string{"total"}}
	const offline = "unavailable: dataset t0 is offline"
	c.WantRefusal(t, "warehouse_describe_dataset", harness.Args{"dataset": "t0"}, offline)
	c.WantRefusal(t, "warehouse_query_metrics", total.With(harness.Args{"dataset": "t0"}), offline)
	c.WantRefusal(t, "warehouse_query_metrics", total.With(harness.Args{"dimensions": []string{"first.day"}}), offline)
	c.WantRefusal(t, "warehouse_query_metrics", total.With(harness.Args{"filters": harness.Where("first.first.id", "=", 1)}), offline)
	c.WantSQLRefusal(t, "SELECT * FROM t5 WHERE id IN (SELECT id FROM t0)", offline)
	harness.Call[harness.Args](t, c, "warehouse_describe_dataset", harness.Args{"dataset": "t5"})
	datasets := harness.Call[struct{ Datasets []struct{ Offline bool } }](t, c, "warehouse_list_datasets", harness.Args{}).Datasets
	if len(datasets) != tableCount || !datasets[0].Offline || datasets[1].Offline {
		t.Errorf("got %v", datasets)
	}
}

func TestTheLogTellsOfAChangeAndItsRepairWithoutACall(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		w := newChangingWarehouse(t, e, createTable("a")+"; "+createTable("b"))
		g := w.Serve(t, `
datasets: [{name: a, table: a, columns: [id, day]}, {name: b, table: b, columns: [id]}]
roles: [{name: staff, datasets: "*", monitoring: true}]
keys:`+harness.KeyEntry("staff", "staff", ""))
		w.change(t, "ALTER TABLE a DROP COLUMN day")
		g.Await(t, regexp.MustCompile(`a dataset is offline.*dataset=a .*config.yaml:2:\d+: dataset a: its source has no column .{1,2}day`))
		wantOfflineCount(t, g.Gateway, 1)
		w.change(t, "ALTER TABLE a ADD COLUMN day date")
		g.Await(t, regexp.MustCompile(`a dataset is back.*dataset=a`))
		wantOfflineCount(t, g.Gateway, 0)
	})
}

func TestTheStartFailsOnlyIfNothingCanBeServed(t *testing.T) {
	t.Parallel()
	db := harness.SQLite.Load(t, createTable("a"))
	const form = "datasets: [{name: a, table: a, columns: [%s]}, {name: b, table: b, columns: [id]}]\nroles: [{name: r, datasets: '*'}]"
	harness.Run(t, nil, "", "--config", db.ConfigFile(t, fmt.Sprintf(form, "gone"))).Want(t, 1, `no column "gone"`, "no table or view b")
	partial := db.ConfigFile(t, fmt.Sprintf(form, "id"))
	harness.Run(t, nil, "", "query", "--config", partial, "SELECT max(id) AS highest FROM a").Want(t, 0, `highest\s[-\s]*2`)
	harness.Run(t, nil, "", "check", "--config", partial).Want(t, 1, "no table or view b")
}
