package operations

import (
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// endlessSQL runs until it is stopped, in little memory.
const endlessSQL = `WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 999)
SELECT count(*) FROM n a, n b, n c, n d WHERE a.i + b.i + c.i + d.i < 0`

func TestLimitsSayWhenTheyTruncate(t *testing.T) {
	t.Parallel()
	config := fixture.SalesConfig + harness.KeyEntry("rows", "analyst", "limits: {max_rows: 4}") +
		harness.KeyEntry("cells", "analyst", "limits: {max_cell_chars: 30}") +
		harness.KeyEntry("size", "analyst", "limits: {max_result_chars: 1000}") + harness.KeyEntry("time", "analyst", "limits: {timeout_s: 2}")
	long := "'" + strings.Repeat("é", 200) + "'"
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, fixture.SalesScript, config)
		rows := s.Connect(t, "rows")
		got := rows.RunSQL(t, "SELECT id FROM sales ORDER BY id DESC")
		if string(got.Rows) != "[[5],[4],[3],[2]]" || !got.Truncated || !strings.Contains(got.Notice, "first 4 rows") {
			t.Errorf("one row too many gives %+v", got)
		}
		if got := rows.RunSQL(t, "SELECT id FROM sales WHERE id < 5"); got.RowCount != 4 || got.Truncated || got.Notice != "" {
			t.Errorf("a full result gives %+v", got)
		}
		rows.WantRows(t, "SELECT id FROM sales WHERE id < 0", "[]")
		if got := s.Connect(t, "cells").RunSQL(t, "SELECT "+long+" AS x"); string(got.Rows) != `[["`+strings.Repeat("é", 30)+`…"]]` ||
			!strings.Contains(got.Notice, "cut at 30") {
			t.Errorf("a long cell gives %+v", got)
		}
		if got := s.Connect(t, "size").RunSQL(t, "SELECT "+long+" AS x FROM sales"); got.RowCount != 2 || !got.Truncated ||
			!strings.Contains(got.Notice, "1000 characters") {
			t.Errorf("a large result gives %+v", got)
		}
		s.Connect(t, "time").WantSQLRefusal(t, endlessSQL, "timeout: the query ran past the limit of 2s")
	})
}

func TestEachCallIsAuditedAndCounted(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "demo:wikipedia", fixture.DemoKeys...)
	c := s.Connect(t, "enwiki_partner")
	c.RunSQL(t, "SELECT wiki /* PLANTED */ FROM edits WHERE title <> 'PLANTED' LIMIT 2")
	c.WantSQLRefusal(t, `SELECT 1 FROM edits WHERE title = "PLANTED"`, "query_failed")
	c.WantSQLRefusal(t, "SELECT 1 FROM edits WHERE title = 'O'PLANTED'", "syntax_error")
	c.Try(t, "warehouse_describe_dataset", harness.Args{"dataset": "edits"})
	c.WantRefusal(t, "warehouse_query_metrics", harness.Args{"dataset": 7, "PLANTED": 1}, "invalid_argument")

	line := func(tool, decision, code, sql string, rows int, datasets ...string) harness.AuditLine {
		return harness.AuditLine{
			Event: "tool_call", Key: "env:WAREHOUSE_MCP_KEY_ENWIKI_PARTNER", Role: "enwiki_partner", Tool: "warehouse_" + tool,
			Decision: decision, Code: code, SQL: sql, Rows: rows, Datasets: append([]string{}, datasets...),
		}
	}
	want := []harness.AuditLine{
		line("run_sql", "allowed", "", "SELECT wiki FROM edits WHERE title <> ? LIMIT ?", 2, "edits"),
		line("run_sql", "error", "query_failed", "SELECT ? FROM edits WHERE title = ?", 0, "edits"),
		line("run_sql", "denied", "syntax_error", "SELECT ? FROM edits WHERE title = ???", 0),
		line("describe_dataset", "allowed", "", "", 3, "edits"),
		line("query_metrics", "denied", "invalid_argument", "", 0),
	}
	if got := s.AuditedCalls(t); !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
	if status, _ := s.Request(t, http.MethodGet, "/metrics", "enwiki_partner", ""); status != http.StatusForbidden {
		t.Errorf("a role without monitoring gets %d", status)
	}
	_, metrics := s.Request(t, http.MethodGet, "/metrics", "analyst", "")
	for _, want := range []string{`code="syntax_error",role="enwiki_partner",tool="warehouse_run_sql"} 1`, `_up{connection="default"} 1`} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if strings.Contains(metrics+s.Output.String()+s.AuditText(), "PLANTED") {
		t.Error("a literal was recorded")
	}
}

func TestNoDataWithoutAnAuditRecord(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("skipped: needs /dev/full")
	}
	s := harness.Serve(t, "demo:wikipedia", append(fixture.DemoKeys, "WAREHOUSE_MCP_AUDIT_LOG=/dev/full")...)
	s.Connect(t, "analyst").WantSQLRefusal(t, "SELECT * FROM edits", "unavailable: the call could not be recorded")
}
