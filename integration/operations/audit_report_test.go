package operations

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const (
	payrollTables = `
CREATE TABLE staff (id int, email text, salary int);
INSERT INTO staff VALUES (1, 'ann@example.com', 10), (2, 'bo@example.com', 20), (3, 'cy@example.com', 30);
CREATE TABLE numbers AS WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 60000) SELECT n FROM s`
	payrollPolicy = `
datasets:
  - {name: staff, table: staff, columns: [id, {name: email, pii: true}, {name: salary, pii: true}], metrics: [{name: n, sql: count(*)}]}
  - {name: numbers, table: numbers, columns: [n]}
roles:
  - {name: hr, datasets: "*", pii_clearance: true}
  - {name: support, datasets: [staff], lookups: {staff: [email]}}
  - {name: partner, datasets: [numbers]}
keys:
`
)

func TestAuditReportAnswersFromARealLog(t *testing.T) {
	t.Parallel()
	db := harness.SQLite.Load(t, payrollTables)
	config := db.ConfigFile(t, payrollPolicy+
		harness.KeyEntry("hana", "hr", "")+harness.KeyEntry("sam", "support", "")+harness.KeyEntry("=globex", "partner", ""))
	g := harness.Serve(t, config, db.Env...)
	hana, sam := g.Connect(t, "hana"), g.Connect(t, "sam")
	hana.RunSQL(t, "SELECT * FROM staff")
	harness.NoError(t, os.Rename(g.AuditFile, g.AuditFile+".1"))
	hana.RunSQL(t, "SELECT max(salary) FROM staff")
	hana.RunSQL(t, "SELECT id FROM staff")
	sam.RunSQL(t, "SELECT salary FROM staff")
	sam.QueryMetrics(t, harness.Args{"dataset": "staff", "metrics": []string{"n"}, "filters": harness.Where("email", "=", "bo@example.com")})
	g.Connect(t, "=globex").WantSQLRefusal(t, "SELECT salary FROM staff", "unknown_dataset")
	g.Stop(t)
	// This command's audit lines go to its standard error, as a container's do.
	export := harness.Run(t, db.Env, "", "query", "--config", config, "--key", "=globex", "--all", "SELECT n FROM numbers").
		Want(t, 0, "export_start")
	container := "gateway-1  | " + strings.ReplaceAll("starting\n"+export.Stderr, "\n", "\r\ngateway-1  | ")

	var rotated bytes.Buffer
	zipper := gzip.NewWriter(&rotated)
	harness.Must(zipper.Write([]byte(harness.ReadFile(g.AuditFile + ".1"))))
	harness.NoError(t, zipper.Close())
	files := []string{g.AuditFile, harness.WriteFile(t, "audit.jsonl.1.gz", rotated.String()), "-"}
	want := func(flags, rows string, more ...string) harness.Outcome {
		t.Helper()
		arguments := append(append(strings.Fields("audit report --format csv "+flags), files...), more...)
		got := harness.Run(t, []string{"WAREHOUSE_MCP_PII_SALT=" + harness.Salt}, container, arguments...).Want(t, 0)
		if strings.Join(strings.Fields(got.Stdout), " ") != rows {
			t.Errorf("%s: got\n%s%swant %s", flags, got.Stdout, got.Stderr, rows)
		}
		return got
	}
	const everyone = "key,calls,rows,refusals '=globex,2,60000,1 hana,3,7,0 sam,2,4,0"
	if got := want("--since 1d", everyone); got.Stderr != "" {
		t.Errorf("a whole log gave warnings: %s", got.Stderr)
	}
	want("--column staff.salary --by key,role", "key,role,calls,rows,refusals hana,hr,2,4,0").Want(t, 0, "1 call read the column only masked")
	want("--dataset staff --denied", "key,calls,rows,refusals '=globex,1,0,1")
	want("--lookup bo@example.com", "key,calls,rows,refusals sam,1,1,0")
	want("--until 1d", "key,calls,rows,refusals")

	copied := strings.TrimSpace(g.AuditText())
	want("", everyone, harness.WriteFile(t, "copy", copied[:len(copied)-9])).Want(t, 0, `copy:\d+: the line is torn`, "overlapping copy")
	harness.Run(t, nil, "", "audit", "report").Want(t, 1, "name the audit log's files")
	harness.Run(t, nil, "", "audit", "reprot").Want(t, 1, "unknown command")
}
