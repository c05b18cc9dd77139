package security

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/harness"
)

func TestTheAuditLineSaysWhoReadWhichColumn(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE staff (id bigint, email text, salary bigint, dept bigint, hired date);
		CREATE TABLE depts (id bigint, salary bigint, name text);
		INSERT INTO staff VALUES (1, 'ann@example.com', 10, 1, '2026-01-05'); INSERT INTO depts VALUES (1, 5, 'ops')`
	const config = `
datasets:
  - name: staff
    table: staff
    time_column: hired
    columns: [id, {name: email, pii: true}, salary, dept, hired, {name: yearly, sql: salary * 12}]
    metrics: [{name: payroll, sql: sum(salary)}, {name: so_far, of: payroll, to_date: year}]
    references: [{name: unit, dataset: depts, columns: {dept: id}}]
  - {name: depts, table: depts, primary_key: [id], columns: [id, salary, name]}
queries: [{name: top_pay, description: The highest, sql: SELECT max(salary) AS top FROM staff}]
roles: [{name: hr, datasets: [staff, depts]}, {name: guest, datasets: [depts], run_sql: false}]
keys:`
	type lists struct{ raw, masked, requested string }
	harness.OnEach(t, harness.WithMySQL(harness.AllEngines), func(t *testing.T, e harness.Engine) {
		g := e.Serve(t, script, config+harness.KeyEntry("hr", "hr", "")+harness.KeyEntry("guest", "guest", ""))
		for _, c := range []struct {
			key, tool string
			arguments harness.Args
			want      lists
		}{
			{"hr", "warehouse_run_sql", harness.Args{"sql": "SELECT email, d.salary FROM (SELECT * FROM staff) s JOIN depts d USING (id)"},
				lists{"depts.id depts.salary staff.id", "staff.email", ""}},
			{"hr", "warehouse_run_sql", harness.Args{"sql": "SELECT yearly FROM staff"}, lists{"staff.salary staff.yearly", "", ""}},
			{"hr", "warehouse_query_metrics",
				harness.Args{"dataset": "staff", "metrics": "so_far", "dimensions": "unit.name", "time_grain": "month"},
				lists{"depts.id depts.name staff.dept staff.hired staff.salary", "", ""}},
			{"hr", "warehouse_find_values", harness.Args{"dataset": "staff", "column": "email"}, lists{"", "staff.email", ""}},
			{"guest", "warehouse_describe_dataset", harness.Args{"dataset": "depts"}, lists{"depts.id depts.name depts.salary", "", ""}},
			{"guest", "warehouse_describe_dataset", harness.Args{"dataset": "staff"}, lists{"", "", "staff"}},
			{"guest", "warehouse_describe_dataset", harness.Args{"dataset": "staff", "rows": 9}, lists{"", "", "staff"}},
			{"guest", "warehouse_run_sql", harness.Args{"sql": "SELECT salary FROM staff, planted"}, lists{"", "", "staff"}},
			{"guest", "top_pay", harness.Args{}, lists{"", "", "staff"}},
		} {
			// A tool that the role lacks gives a protocol error.
			_, _ = g.Connect(t, c.key).CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.arguments})
			var line struct {
				Connection         string
				Columns, Requested []string
				Masked             []string `json:"masked_columns"`
			}
			log := g.AuditText()
			harness.NoError(t, json.NewDecoder(strings.NewReader(log[strings.LastIndex(log, `{"event":"tool_call"`):])).Decode(&line))
			got := lists{strings.Join(line.Columns, " "), strings.Join(line.Masked, " "), strings.Join(line.Requested, " ")}
			if got != c.want || c.want.requested == "" && line.Connection != "default" {
				t.Errorf("%s %v: got %+v", c.tool, c.arguments, line)
			}
		}
	})
}

func TestAnInputIsNotTakenForAColumnInAnotherLetterCase(t *testing.T) {
	t.Parallel()
	g := harness.Postgres.Serve(t, `CREATE TABLE t ("Pay" int, pay int)`, `
datasets: [{name: t, table: t, columns: [Pay, {name: c, sql: pay + 1}]}]
roles: [{name: hr, datasets: [t]}]
keys:`+harness.KeyEntry("hr", "hr", ""))
	g.Connect(t, "hr").RunSQL(t, "SELECT c FROM t")
	if log := g.AuditText(); !strings.Contains(log, `"columns":["t.c","t.pay"]`) {
		t.Errorf("got %s", log)
	}
}
