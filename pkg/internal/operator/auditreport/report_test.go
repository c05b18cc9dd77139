package auditreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const salt = "testSalt0123456789"

// line is an audit line without its seal.
type line struct {
	Event     string   `json:"event"`
	Time      string   `json:"ts"`
	RequestID string   `json:"request_id"`
	Key       string   `json:"key"`
	Role      string   `json:"role"`
	Tool      string   `json:"tool"`
	Decision  string   `json:"decision"`
	Datasets  []string `json:"datasets"`
	Columns   []string `json:"columns"`
	Masked    []string `json:"masked_columns"`
	Requested []string `json:"requested,omitempty"`
	Rows      int      `json:"rows"`
	Lookups   []string `json:"lookups,omitempty"`
}

// sealed writes lines as one process's chain.
func sealed(lines ...line) (texts []string) {
	key, link := seal.NewKey(""), seal.NewChain()
	for i, l := range lines {
		l.Event, l.Time = cmp.Or(l.Event, "tool_call"), cmp.Or(l.Time, "2026-03-01T09:00:00.000Z")
		l.RequestID, l.Key = cmp.Or(l.RequestID, fmt.Sprint(link.Chain, i)), cmp.Or(l.Key, "ann")
		text, _ := json.Marshal(l)
		text, link = key.Append(nil, text[:len(text)-1], link)
		texts = append(texts, string(text)+"\n")
	}
	return texts
}

// released is a line as the first release wrote it.
func released(id, decision, datasets string) string {
	return `{"event":"tool_call","ts":"2026-02-01T09:00:00.000Z","request_id":"` + id + `","key":"old","client_ip":"","role":"hr",` +
		`"pii_clearance":true,"config_sha256":"","tool":"warehouse_run_sql","decision":"` + decision + `","code":"","datasets":[` + datasets +
		`],"sql":"SELECT ?","sql_sha256":"","rows":0,"truncated":false,"elapsed_ms":1.5,"bytes_processed":0}` + "\n"
}

// answer gives the report as CSV, with a space between rows and no header, and its warnings.
func answer(t rapid.TB, dir string, q Question, files ...[]string) (rows, warnings string) {
	t.Helper()
	var paths []string
	for i, lines := range files {
		paths = append(paths, filepath.Join(dir, fmt.Sprint("log", i)))
		if err := os.WriteFile(paths[i], []byte(strings.Join(lines, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if q.By == nil {
		q.By = []string{"key"}
	}
	report, err := Build(q, paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := report.Write(render.CSV(&out), false); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String())[1:], " "), strings.ReplaceAll(strings.Join(report.Warnings, "\n"), dir+"/", "")
}

func want(t *testing.T, q Question, files [][]string, rows string, warnings ...string) {
	t.Helper()
	gotRows, gotWarnings := answer(t, t.TempDir(), q, files...)
	isMissing := func(warning string) bool { return !strings.Contains(gotWarnings, warning) }
	if gotRows != rows || slices.ContainsFunc(warnings, isMissing) || len(warnings) == 0 && gotWarnings != "" {
		t.Errorf("%+v:\ngot  %q and %q\nwant %q and %q", q, gotRows, gotWarnings, rows, warnings)
	}
}

func list(texts ...string) []string { return texts }

func TestFiltersAndGroups(t *testing.T) {
	log := [][]string{sealed(
		line{Event: "start"},
		line{Role: "hr", Datasets: list("staff", "teams"), Columns: list("staff.id", "staff.Salary", "teams.a.b"), Rows: 10},
		line{Key: "bob", Role: "analyst", Datasets: list("staff"), Masked: list("staff.Salary"), Rows: 5, Time: "2026-03-02T00:00:00.000Z"},
		line{Key: "bob", Role: "analyst", Decision: "denied", Datasets: list("teams"), Requested: list("staff", "teams")},
		line{Key: "Bob", Role: "analyst", Decision: "error"},
		line{Event: "throttled", Key: "bob"},
	)}
	want(t, Question{}, log, "Bob,1,0,0 ann,1,10,0 bob,2,5,1")
	want(t, Question{By: list("Day", " role", "day")}, log, "2026-03-01,analyst,2,0,1 2026-03-01,hr,1,10,0 2026-03-02,analyst,1,5,0")
	want(t, Question{By: list("dataset")}, log, "staff,3,15,1 teams,2,10,1 ,1,0,0")
	want(t, Question{By: list("dataset"), Datasets: list("STAFF")}, log, "staff,3,15,1")
	want(t, Question{By: list("column"), Datasets: list("teams")}, log, "teams.a.b,1,10,0 ,1,0,1")
	want(t, Question{By: list("dataset", "column"), Roles: list("hr")}, log,
		"staff,staff.Salary,1,10,0 staff,staff.id,1,10,0 teams,teams.a.b,1,10,0")
	want(t, Question{By: list("dataset"), Columns: list("teams.a.b")}, log, "teams,1,10,0")
	want(t, Question{Columns: list("staff.salary", "staff.id")}, log, "ann,1,10,0", "1 call read the column only masked")
	want(t, Question{Denied: true, Datasets: list("staff")}, log, "bob,1,0,1")
	want(t, Question{Keys: list("bob")}, log, "bob,2,5,1", `"bob" does not match "Bob"`)
	want(t, Question{Columns: list("staff.salry")}, log, "", `--column "staff.salry" is in no call`)
}

func TestPeriods(t *testing.T) {
	log := [][]string{sealed(
		line{Rows: 1, Time: "2026-02-28T23:59:59.999Z"}, line{Rows: 10, Time: "2026-03-01T00:00:00.000Z"},
		line{Rows: 100, Time: "2026-03-01T23:59:59.999Z"}, line{Rows: 1000, Time: "2026-03-02T00:00:00.000Z"},
	)}
	want(t, Question{Since: new("2026-03-01"), Until: new("2026-03-01")}, log, "ann,2,110,0")
	want(t, Question{Until: new("2026-03-01T01:00+01:00")}, log, "ann,1,1,0")
	want(t, Question{Since: new("2026-03-01 23:59:59.999")}, log, "ann,2,1100,0")
	want(t, Question{Since: new("7d"), Until: new("144H"), Now: time.Date(2026, 3, 8, 0, 0, 0, 0, time.UTC)}, log, "ann,2,110,0")
}

func TestLookups(t *testing.T) {
	of := func(text string) []string { return list(policy.AuditPseudonym(salt, schema.Value{Text: text})) }
	log := [][]string{sealed(line{Lookups: of("ann@example.com")}, line{Key: "bob", Lookups: of("42")}, line{Key: "cy"})}
	want(t, Question{Salt: salt, Lookups: list("ann@example.com")}, log, "ann,1,0,0")
	want(t, Question{Lookups: of("42")}, log, "bob,1,0,0")
	want(t, Question{Salt: salt, Lookups: list("042.0")}, log, "bob,1,0,0", "1 call matched --lookup as a number")
	want(t, Question{Salt: salt, Lookups: list("Ann@example.com")}, log, "", "--lookup is in no call")
}

func TestLinesOfTheFirstRelease(t *testing.T) {
	old := list(released("1", "allowed", `"staff"`), released("2", "allowed", `"teams"`), released("3", "denied", ""))
	log := [][]string{old, sealed(line{Datasets: list("staff"), Columns: list("staff.salary")})}
	want(t, Question{}, log, "ann,1,0,0 old,3,0,1")
	want(t, Question{Columns: list("staff.salary")}, log, "ann,1,0,0", "1 call on the column's dataset could not be judged")
	want(t, Question{Columns: list("staff.salary"), Since: new("2026-03-01")}, log, "ann,1,0,0")
	want(t, Question{Datasets: list("staff")}, log, "ann,1,0,0 old,1,0,0", "1 refusal could not be judged")
	want(t, Question{By: list("column")}, log, "staff.salary,1,0,0 ,3,0,1", "2 calls logged by a release that recorded no columns")
	want(t, Question{}, [][]string{old[:2], old[1:]}, "old,4,0,1", "log1 overlaps log0")
	want(t, Question{}, [][]string{old[1:], old}, "old,5,0,2", "log1 overlaps log0")
}

func TestLinesThatALogStoreWroteAnew(t *testing.T) {
	lines := sealed(line{Rows: 5, Datasets: list("staff", "teams")}, line{RequestID: "w", Rows: 7}, line{Event: "withheld", RequestID: "w"})
	stored := list(`{"event":"login","ts":17,"key":[]}` + "\n")
	for _, text := range lines {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &fields)
		sorted, _ := json.Marshal(fields)
		stored = append(stored, strings.NewReplacer(`":`, `": `, ",", ", ").Replace(string(sorted))+"\n")
	}
	want(t, Question{}, [][]string{stored}, "ann,2,5,0")
	want(t, Question{}, [][]string{lines, stored}, "ann,2,5,0", "3 lines found again")
}

func TestExports(t *testing.T) {
	start, end := line{Tool: "export_start", RequestID: "e"}, line{Tool: "export", RequestID: "e", Rows: 9000}
	withheld := line{Event: "withheld", RequestID: "e"}
	want(t, Question{}, [][]string{sealed(start, end)}, "ann,1,9000,0")
	want(t, Question{}, [][]string{sealed(end, withheld), sealed(start)}, "ann,1,9000,0")
	want(t, Question{}, [][]string{sealed(end, withheld)}, "ann,1,0,0")
	want(t, Question{By: list("tool")}, [][]string{sealed(start)}, "export,1,0,0", "1 export begun but not ended")
}

func TestFindsAWithheldCallBeyondAnotherFile(t *testing.T) {
	first := sealed(line{RequestID: "w", Rows: 5}, line{Event: "withheld", RequestID: "w"})
	other := sealed(slices.Repeat([]line{{Key: "bob", Rows: 1}}, 2*recentCalls)...)
	want(t, Question{}, [][]string{first[:1], other, first[1:]}, "ann,1,0,0 bob,2048,2048,0")
}

func TestNamesEveryTornLineAndReadsOn(t *testing.T) {
	lines := sealed(line{Rows: 1, Datasets: list("staff")}, line{Rows: 10}, line{Event: "stop"})
	for cut := 2; cut < len(lines[0])-1; cut++ {
		want(t, Question{}, [][]string{{lines[0][:cut], "\n", lines[1]}}, "ann,1,10,0", "log0:1: the line is torn")
	}
	want(t, Question{}, [][]string{{lines[1], lines[2][:40]}}, "ann,1,10,0", "log0:2: the line is torn")
	want(t, Question{}, [][]string{{strings.Replace(lines[0], `"rows":1`, `"rows":-1`, 1), lines[1]}}, "ann,1,10,0", "1: the line is damaged")
	want(t, Question{}, [][]string{slices.Repeat(list(lines[0][:40]+"\n"), maxNamedLines+2)}, "", "2 more lines torn")
	want(t, Question{}, [][]string{{strings.TrimSpace(lines[0])}}, "ann,1,1,0")
	want(t, Question{}, [][]string{{strings.TrimSpace(lines[0]), "time=2026-03-01T09:00:00Z level=ERROR\n"}}, "ann,1,1,0")
}

func TestNamesStayText(t *testing.T) {
	log := strings.Join(sealed(line{Key: "=1+1"}, line{Key: "\x1b[2J\u009b"}), "")
	report, err := Build(Question{By: list("key")}, list("-"), strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, stream := range []render.Stream{render.CSV(&out), render.JSON(&out), render.Text(&out)} {
		if err := report.Write(stream, true); err != nil {
			t.Fatal(err)
		}
	}
	if got := out.String(); strings.ContainsAny(got, "\x1b\u009b") || !strings.Contains(got, "\n'=1+1,1,0,0\n") {
		t.Errorf("got %q", got)
	}
}

func TestWritesManyGroupsAsOneResult(t *testing.T) {
	lines := make([]line, 2*batchRows)
	for i := range lines {
		lines[i].Key = fmt.Sprint(i)
	}
	report, err := Build(Question{By: list("key")}, list("-"), strings.NewReader(strings.Join(sealed(lines...), "")))
	var out strings.Builder
	if err != nil || report.Write(render.JSON(&out), false) != nil {
		t.Fatal(err)
	}
	var got struct {
		Rows     []json.RawMessage
		RowCount int `json:"row_count"`
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || len(got.Rows) != len(lines) || got.RowCount != len(lines) {
		t.Errorf("got %d rows, a count of %d and %v", len(got.Rows), got.RowCount, err)
	}
}

func TestRefusesABadQuestion(t *testing.T) {
	by := list("key")
	for message, q := range map[string]Question{
		"--since is \"1/2/26\"":     {By: by, Since: new("1/2/26")},
		"--until is \"\"":           {By: by, Until: new("")},
		"is --since before --until": {By: by, Since: new("2026-03-02"), Until: new("2026-03-01")},
		"give DATASET.COLUMN":       {By: by, Columns: list("salary")},
		"--key is empty":            {By: by, Keys: list("")},
		"needs the gateway's":       {By: by, Lookups: list("ann")},
		"--by has \"week\"":         {By: list("week")},
		"--by is empty":             {},
		"no audit line in it":       {By: by},
	} {
		if _, err := Build(q, list("-"), strings.NewReader("hello\n")); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

// However replicas' logs are cut into files, copied and ordered, the totals are those of the calls.
func TestAnyFilesGiveThePlainTotals(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		var files [][]string
		plain := map[string][2]int{}
		for replica := range rapid.IntRange(1, 3).Draw(t, "replicas") {
			var lines []line
			for i := range rapid.IntRange(1, 150).Draw(t, "calls") {
				l := line{Key: rapid.SampledFrom(list("ann", "bob")).Draw(t, "key"), RequestID: fmt.Sprint(replica, i), Rows: i}
				switch rapid.IntRange(0, 5).Draw(t, "kind") {
				case 0:
					lines, l.Rows = append(lines, l, line{Event: "withheld", RequestID: l.RequestID}), 0
				case 1:
					l.Tool = "export"
					lines = append(lines, line{Key: l.Key, RequestID: l.RequestID, Tool: "export_start"}, l)
				default:
					lines = append(lines, l)
				}
				plain[l.Key] = [2]int{plain[l.Key][0] + 1, plain[l.Key][1] + l.Rows}
			}
			for texts := sealed(lines...); len(texts) > 0; {
				end := rapid.IntRange(1, len(texts)).Draw(t, "rotation")
				files, texts = append(files, texts[:rapid.IntRange(end, len(texts)).Draw(t, "overlap")]), texts[end:]
			}
		}
		var rows []string
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			rows = append(rows, fmt.Sprintf("%s,%d,%d,0", key, plain[key][0], plain[key][1]))
		}
		if got, _ := answer(t, dir, Question{}, rapid.Permutation(files).Draw(t, "order")...); got != strings.Join(rows, " ") {
			t.Errorf("got %s, want %s", got, rows)
		}
	})
}
