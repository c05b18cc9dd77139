package operations

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// wantFindings checks that a scan reports just those columns.
func wantFindings(t *testing.T, report harness.Outcome, columns ...string) {
	t.Helper()
	var got []string
	for _, match := range regexp.MustCompile(`(?m)^(\S+): .*\n  suggested: `).FindAllStringSubmatch(report.Stdout, -1) {
		got = append(got, match[1])
	}
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), columns) {
		t.Errorf("want %v, got:\n%s", columns, report.Stdout)
	}
}

func TestScanOnWikipedia(t *testing.T) {
	t.Parallel()
	path := harness.DuckDBFile(t, fixture.WikipediaScript(t))
	scan := func(columns string) harness.Outcome {
		return harness.Run(t, nil, "", "scan", "--config", harness.WriteFile(t, "wikipedia.yaml", `
connection: {kind: duckdb, path: `+path+`}
datasets: [{name: edits, table: edits, columns: [time, channel, namespace, isRobot, delta, {name: user, pii: true}, `+columns+`]}]
roles: [{name: analyst, datasets: "*"}]`))
	}
	report := scan("page, comment").
		Want(t, 1, `edits\.page: gives away user in .*\n.*pii_when on namespace`, `edits\.comment: gives away user`)
	t.Log(report.Stdout)
	wantFindings(t, report, "edits.comment", "edits.page")
	// Other languages have their own words for these namespaces.
	scan(`{name: page, pii_when: "namespace IN ('User', 'User talk')"}`).Want(t, 1, `edits\.page: gives away user`, "a wider pii_when")
	scan(`{name: page, pii_when: "namespace <> 'Main'"}, {name: comment, pii: true}`).Want(t, 1, `edits\.page: gives away comment`)
	scan("{name: page, pii: true}, {name: comment, pii: true}").Want(t, 0, "0 findings")
}

func TestScanFindsWhatIsReadable(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE log (id int, late text, redacted text, hidden text, kind int, target text, path text,
			surname text, desk text);
		INSERT INTO log WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
		SELECT i, CASE WHEN i > 900 AND i % 2 = 0 THEN 'ask quux@example.com' ELSE 'fine' END, 'ring 415-555-0123', 'quux@example.com', i % 2,
			CASE WHEN i % 2 = 1 THEN 'quux' || i || '@example.com' ELSE 'page ' || i END,
			CASE WHEN i % 2 = 1 THEN '/quux' || i ELSE '/page-' || i END, 'Quux', '+49 711 2842222' FROM n`
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		db := e.Load(t, script)
		config := db.ConfigFile(t, `
toolset: tables
datasets:
  - name: log
    table: log
    columns: [id, late, {name: redacted, free_text: true}, hidden, kind, {name: target, pii_when: "kind = 1"}, path,
              {name: surname, pii: false}, {name: desk, pii: false}]
roles:
  - {name: partner, datasets: "*", row_filters: {log: "id < 5"}, hidden_columns: {log: [hidden]}}
  - {name: cleared, datasets: "*", pii_clearance: true}`)
		auditFile := filepath.Join(t.TempDir(), "audit.jsonl")
		db.Env = append(db.Env, "WAREHOUSE_MCP_AUDIT_LOG="+auditFile)
		report := harness.Run(t, db.Env, "", "scan", "--config", config, "--rows", "100").Want(t, 1,
			`log\.late: e-mail addresses in \d+ of \d+ .*\n  suggested: free_text: true`, `log\.path: gives away target in \d+ of \d+ \(100%\)`)
		wantFindings(t, report, "log.desk", "log.late", "log.path")
		audit := harness.ReadFile(auditFile)
		wantNone(t, report.Stdout+report.Stderr+audit, "uux", "2842222", "\x1b")
		if calls := len(harness.CallsIn(t, audit)); calls != 6 || strings.Count(audit, `"pii_clearance":true`) != calls {
			t.Errorf("the audit log is:\n%s", audit)
		}
		harness.Run(t, db.Env, "", "scan", "--config", config, "--ignore", "log.desk", "--ignore", "log.late", "--ignore", "log.path").Want(t, 0)
		harness.Run(t, db.Env, "", "scan", "--config", config, "--ignore", "log.dsk").Want(t, 1, `log\.desk`)
	})
}

func TestScanFallsBackToFirstRows(t *testing.T) {
	t.Parallel()
	db := harness.Postgres.Load(t, `CREATE VIEW endless AS
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT 'a@example.com' AS c FROM n`)
	harness.Run(t, db.Env, "", "scan", "--rows", "10", "--config", db.ConfigFile(t, `
datasets: [{name: endless, table: endless, columns: [c]}]
roles: [{name: analyst, datasets: "*"}]
limits: {timeout_s: 2}`)).Want(t, 1, `endless\.c: e-mail addresses in 10 of 10`, "favours its first rows")
}

func TestTheDemosScanClean(t *testing.T) {
	t.Parallel()
	for _, demo := range []string{"demo:wikipedia", "demo:shop"} {
		harness.Run(t, nil, "", "scan", "--config", demo).Want(t, 0, "0 findings")
	}
}
