package security

import (
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	staffScript = `CREATE TABLE staff (id int, team int, pay bigint, note text);
		INSERT INTO staff VALUES (1, 1, 10, 'a'), (2, 2, -9223372036854775807 - 1, 'b');
		CREATE TABLE teams (id int); INSERT INTO teams VALUES (1)`
	staffConfig = `
datasets: [{name: staff, table: staff, columns: [id, pay]}, {name: teams, table: teams, columns: [id]}]
roles: [{name: all, datasets: "*"}, {name: team, datasets: "*", row_filters: {staff: "team IN (1, 3, 4, 5, 6)", teams: true}}]
keys:`
)

func serveStaff(t *testing.T, e harness.Engine) harness.ServedDatabase {
	return e.Load(t, staffScript).Serve(t, staffConfig+harness.KeyEntry("all", "all", "")+harness.KeyEntry("team", "team", ""))
}

func TestATableThatBecomesAViewGetsItsBarrier(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		r := serveStaff(t, e)
		c := r.Connect(t, "all")
		c.WantRows(t, "SELECT count(*) FROM staff", "[[2]]")
		r.Change(t, staffScript, `ALTER TABLE staff RENAME TO people;
			CREATE VIEW staff AS SELECT * FROM people WHERE team + 0 + 0 + 0 IN (SELECT id FROM teams)`)
		// The absolute value of the hidden row's pay overflows.
		c.WantRows(t, "SELECT id FROM staff WHERE abs(pay) > 0", "[[1]]")
		r.Await(t, regexp.MustCompile("a table has changed, and the configuration still fits it"))
	})
}

func TestARetypedColumnIsLookedAtAgain(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		r := serveStaff(t, e)
		c := r.Connect(t, "team")
		c.WantRows(t, "SELECT pay FROM staff WHERE pay = '10'", "[[10]]")
		r.Change(t, staffScript, `DROP TABLE staff; CREATE TABLE staff (id int, team int, pay text, note text);
			INSERT INTO staff VALUES (2, 2, 'secret', 'b'), (1, 1, '10', 'a')`)
		c.WantRows(t, "SELECT pay FROM staff WHERE pay = '10'", `[["10"]]`)
		described := harness.Call[struct{ Columns []struct{ Type string } }](t, c, "warehouse_describe_dataset", harness.Args{"dataset": "staff"})
		if got := strings.ToLower(described.Columns[1].Type); got != "text" && got != "varchar" {
			t.Errorf("pay is described as %s", got)
		}
	})
}

func TestATableThatNoLongerFitsTakesOnlyItsOwnDatasetsAway(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEnginesAndPgBouncer), func(t *testing.T, e harness.Engine) {
		r := serveStaff(t, e)
		c := r.Connect(t, "team")
		const breaks = "ALTER TABLE staff RENAME COLUMN team TO unit"
		r.Change(t, staffScript, breaks+"; ALTER TABLE teams ADD COLUMN name text")
		for range 2 {
			c.WantSQLRefusal(t, "SELECT id FROM staff", "unavailable: dataset staff is offline")
		}
		c.WantRows(t, "SELECT id FROM teams", "[[1]]")
		r.Await(t, regexp.MustCompile(`a dataset is offline.*dataset=staff.*there is no column .{1,2}team`))
		r.Change(t, staffScript+"; "+breaks, "ALTER TABLE staff RENAME COLUMN unit TO team")
		c.WantRows(t, "SELECT id FROM staff", "[[1]]")
	})
}

func TestAChangeThatAQueryWaitedForIsSeen(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.PostgresAndPgBouncer, func(t *testing.T, e harness.Engine) {
		r := serveStaff(t, e)
		change := harness.Must(r.Admin.Begin(t.Context()))
		harness.Must(change.Exec(t.Context(), `ALTER TABLE staff RENAME TO people;
			CREATE VIEW staff AS SELECT * FROM people WHERE team + 0 + 0 + 0 IN (SELECT id FROM teams); GRANT SELECT ON staff TO PUBLIC`))
		reply := r.BeginSQL(t.Context(), "all", "SELECT id FROM staff WHERE abs(pay) > 0")
		harness.Eventually(t, "the query to wait for its lock", func() (waits bool) {
			harness.NoError(t, r.Admin.QueryRow(t.Context(), `SELECT count(*) > 0 FROM pg_stat_activity
				WHERE wait_event_type = 'Lock' AND datname = current_database()`).Scan(&waits))
			return waits
		})
		harness.NoError(t, change.Commit(t.Context()))
		if got := <-reply; !strings.Contains(got, `"rows":[[1]]`) {
			t.Errorf("got %s", got)
		}
	})
}
