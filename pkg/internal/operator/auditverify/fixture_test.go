package auditverify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/seal"
)

const secret = "0123456789abcdef0123456789abcdef"

var withSecret = Options{Keys: []string{secret}}

// oldLine is as the first release wrote them.
const oldLine = `{"event":"tool_call","ts":"2026-03-01T00:00:00.000Z","request_id":"r","key":"local","client_ip":"","role":"analyst",` +
	`"pii_clearance":false,"config_sha256":"c","tool":"run_query","decision":"allowed","code":"","datasets":["orders"],` +
	`"sql":"","sql_sha256":"","rows":1,"truncated":false,"elapsed_ms":1.5,"bytes_processed":0}` + "\n"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// chainOf returns what the real log writes for so many calls: a start, their lines and a stop.
func chainOf(t testing.TB, key string, calls int) []string {
	t.Helper()
	var out strings.Builder
	log, err := audit.Open("", &out, audit.Process{Key: seal.NewKey(key)})
	check(t, err)
	for i := range calls {
		check(t, log.Write(audit.Call{RequestID: fmt.Sprint(i), Key: "globex", Rows: i, SQL: `SELECT "mac" FROM größe`}))
	}
	check(t, log.Close())
	return slices.Collect(strings.Lines(out.String()))
}

// verify names the files a, b and so on.
func verify(t testing.TB, options Options, files ...[]string) *Report {
	t.Helper()
	if len(files) == 1 {
		report, err := Verify([]string{"-"}, strings.NewReader(strings.Join(files[0], "")), options)
		check(t, err)
		return report
	}
	var paths []string
	dir := t.TempDir()
	for i, lines := range files {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
		check(t, os.WriteFile(paths[i], []byte(strings.Join(lines, "")), 0o600))
	}
	report, err := Verify(paths, nil, options)
	check(t, err)
	return report
}

// outline gives each finding as its place and kind. Standard input has no name.
func outline(report *Report) string {
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprint(strings.TrimPrefix(filepath.Base(f.At.File), "standard input"), f.At.Line, " ", f.Kind))
	}
	return strings.Join(found, ", ")
}
