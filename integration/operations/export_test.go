package operations

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/harness"
)

const (
	exportScript = `CREATE TABLE notes (id INTEGER, team INTEGER, phone TEXT, body TEXT);
	INSERT INTO notes WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 199)
	SELECT a.i * 200 + b.i, b.i % 2, '555-' || (1000 + b.i), '=ask, ann@example.org' FROM k a, k b`
	exportConfig = `
audit_log: %s
limits: {max_rows: 10, max_cell_chars: 12}
datasets: [{name: notes, table: notes, columns: [id, team, phone, body]}]
roles:
  - {name: team, datasets: "*", row_filters: {notes: team = 1}, masks: {notes: {phone: {last: 2}}}}
  - {name: thrifty, datasets: "*", limits: {rows_per_day: 15000}}
  - {name: hasty, datasets: "*", limits: {timeout_s: 2}}
  - {name: asker, datasets: "*", run_sql: false}`
	exportedRows = 20_000
	incomplete   = "The output is incomplete"
)

// exporter runs query --all, and reads its audit log.
type exporter struct {
	harness.Database
	config, log string
}

func (x exporter) arguments(role, format, sql string) []string {
	_ = os.Remove(x.log) // the first run has none
	return []string{"query", "--config", x.config, "--all", "--role", role, "--format", format, sql}
}

func (x exporter) run(t *testing.T, role, format, sql string) harness.Outcome {
	return harness.Run(t, x.Env, "", x.arguments(role, format, sql)...)
}

// audited gives the tool, code and rows of each line.
func (x exporter) audited(t *testing.T) (lines []string) {
	for _, line := range (&harness.Gateway{AuditFile: x.log}).AuditedCalls(t) {
		lines = append(lines, fmt.Sprintf("%s %s %d", line.Tool, line.Code, line.Rows))
	}
	return lines
}

func (x exporter) wantAudited(t *testing.T, want ...string) {
	t.Helper()
	if got := x.audited(t); !slices.Equal(got, want) {
		t.Errorf("the audit log has %q, want %q", got, want)
	}
}

func TestQueryAllExportsAWholeResult(t *testing.T) {
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		t.Parallel()
		x := exporter{Database: e.Load(t, exportScript), log: filepath.Join(t.TempDir(), "audit.jsonl")}
		x.config = x.ConfigFile(t, fmt.Sprintf(exportConfig, x.log))
		t.Run("formats", x.checkFormats)
		t.Run("refusals", x.checkRefusals)
		t.Run("failure midway", x.checkFailureMidway)
		t.Run("slow reader that leaves", x.checkSlowReader)
	})
}

func (x exporter) checkFormats(t *testing.T) {
	const all = "SELECT id, phone, body FROM notes ORDER BY id"
	records := harness.Must(csv.NewReader(strings.NewReader(x.run(t, "team", "csv", all).Want(t, 0).Stdout)).ReadAll())
	if len(records) != exportedRows+1 || !slices.Equal(records[0], []string{"id", "phone", "body"}) {
		t.Fatalf("got %d records, from %q", len(records), records[0])
	}
	for i, record := range records[1:] {
		if id := 2*i + 1; !slices.Equal(record, []string{fmt.Sprint(id), fmt.Sprintf("***%02d", id%100), "'=ask, [email]"}) {
			t.Fatalf("record %d is %q", i, record)
		}
	}
	x.wantAudited(t, "export_start  0", "export  20000")

	var reply struct {
		Columns   []string
		Types     []string `json:"column_types"`
		Rows      [][]any
		Count     int `json:"row_count"`
		Redacted  int `json:"redacted_values"`
		Truncated bool
	}
	err := json.Unmarshal([]byte(x.run(t, "team", "json", all).Want(t, 0).Stdout), &reply)
	if n := exportedRows; err != nil || len(reply.Rows) != n || reply.Count != n || reply.Redacted != n || reply.Truncated ||
		len(reply.Columns) != 3 || len(reply.Types) != 3 {
		t.Errorf("got %d rows, counted as %d with %d redactions: %v", len(reply.Rows), reply.Count, reply.Redacted, err)
	}

	lines := strings.Split(x.run(t, "team", "table", all).Want(t, 0).Stdout, "\n")
	if end := lines[exportedRows+1:]; !slices.Equal(end, []string{"39999  ***99  =ask, [email]", "(20000 rows)", ""}) {
		t.Errorf("the table ends in %q", end)
	}

	x.run(t, "team", "json", "SELECT id FROM notes WHERE id < 0").Want(t, 0, `^\{"columns":\["id"\],"rows":\[\],.*"row_count":0,`)
	x.wantAudited(t, "export  0")
	if notice := x.run(t, "team", "csv", "SELECT count(DISTINCT phone) AS n FROM notes").Want(t, 0, "^n\n50\n").Stderr; notice == "" {
		t.Error("a count of masked values has no notice")
	}
}

func (x exporter) checkRefusals(t *testing.T) {
	for role, sql := range map[string]string{"asker": "SELECT id FROM notes", "team": "DELETE FROM notes"} {
		if got := x.run(t, role, "csv", sql).Want(t, 1, "not_allowed"); got.Stdout != "" || strings.Contains(got.Stderr, incomplete) {
			t.Errorf("got %+v", got)
		}
	}
	rows := strings.Count(x.run(t, "thrifty", "csv", "SELECT * FROM notes").Want(t, 1, "15000 for the day", incomplete).Stdout, "\n") - 1
	x.wantAudited(t, "export_start  0", fmt.Sprint("export too_expensive ", rows))
	if rows > 15_000 {
		t.Errorf("%d rows passed the budget", rows)
	}
	x.run(t, "hasty", "csv", "SELECT sum(a.id % 3 + b.id + c.id) FROM notes a, notes b, notes c").Want(t, 1, "past the limit of 2s")
}

// counting gives more rows than an engine buffers.
const counting = "WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 9) SELECT %s AS v, body FROM notes CROSS JOIN k"

func (x exporter) checkFailureMidway(t *testing.T) {
	overflows := fmt.Sprintf(counting, "abs(-9223372036854775807 - CASE WHEN id = 39999 AND i = 9 THEN 1 ELSE 0 END)")
	rows := strings.Count(x.run(t, "team", "csv", overflows).Want(t, 1, incomplete).Stdout, "\n") - 1
	x.wantAudited(t, "export_start  0", fmt.Sprint("export query_failed ", rows))
}

func (x exporter) checkSlowReader(t *testing.T) {
	cmd := harness.Command(t, x.Env, x.arguments("hasty", "csv", "SELECT a.id, b.body FROM notes a CROSS JOIN notes b")...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out := harness.Must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	rows := bufio.NewReader(out)
	harness.Must(rows.ReadString('\n'))
	x.wantAudited(t, "export_start  0")
	time.Sleep(2500 * time.Millisecond) // past timeout_s
	if _, err := io.CopyN(io.Discard, rows, 2<<20); err != nil {
		t.Errorf("the export did not wait for its reader: %v", err)
	}
	out.Close()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), incomplete) {
		t.Errorf("got %v and %q", err, stderr.String())
	}
	if lines := x.audited(t); len(lines) != 2 || strings.HasSuffix(lines[1], " 0") {
		t.Errorf("the audit log has %q", lines)
	}
}
