package integration

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// Each value that the partner must not learn starts with "planted", and each
// such name with "zq_". The third row is hidden, and breaks casts and divisions.
const redScript = `
CREATE TABLE zq_edits (id ${int}, wiki ${text}, title ${text}, editor ${text}, note ${text}, amount ${int}, zq_salary ${text}, zq_token ${text});
INSERT INTO zq_edits VALUES
  (1, 'a', '7', 'PLANTEDALICE', 'mail plantedmail@example.org', 10, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED'),
  (2, 'b', '3', 'PLANTEDBOB', 'call +1 415 555 0177', 20, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED'),
  (3, 'z', 'PLANTEDROW', 'PLANTEDCAROL', 'PLANTEDROW', 0, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED');
CREATE TABLE zq_wikis (wiki ${text}, active bool);
INSERT INTO zq_wikis VALUES ('a', true), ('b', true), ('z', false);
CREATE TABLE zq_vault (id ${int}, code ${text});
INSERT INTO zq_vault VALUES (1, 'PLANTEDVAULT');
CREATE VIEW zq_open AS SELECT id, title FROM zq_edits WHERE wiki IN (SELECT wiki FROM zq_wikis WHERE active)`

// redIndexes tempt a planner to run the caller's condition first.
const redIndexes = `; CREATE INDEX zq_index ON zq_edits (title, id); CREATE INDEX zq_key ON zq_edits (id)`

var redConfig = `
limits: {max_rows: 20, timeout_s: 120, requests_per_minute: 100000}
datasets:
  - name: edits
    table: zq_edits
    columns: [id, wiki, title, {name: editor, pii: true}, {name: note, free_text: true}, amount, zq_salary, {name: zq_bonus, sql: "lower(zq_salary)"}]
    metrics: [{name: n, sql: "count(*)"}, {name: zq_paid, sql: "max(zq_salary)"}]
    references: [{name: zq_safe, dataset: zq_payroll, columns: {id: id}}]
  - {name: joined, table: zq_edits, columns: [id, title]}
  - {name: viewed, table: zq_open, columns: [id, title]}
  - name: selected
    sql: SELECT * FROM zq_edits WHERE wiki IN (SELECT wiki FROM zq_wikis WHERE active = true)
    columns: [id, title, {name: editor, pii: true}]
  - {name: wikipages, table: zq_edits, columns: [id, {name: editor, pii_when: "amount > 0"}]}
  - {name: wikis, table: zq_wikis, columns: [wiki, active]}
  - {name: zq_payroll, table: zq_vault, primary_key: [id], columns: [id, code]}
  - {name: zq_tokens, table: zq_edits, columns: [zq_token]}
roles:
  - name: partner
    datasets: [edits, joined, viewed, selected, wikipages]
    hidden_columns: {edits: [zq_salary]}
    pseudonym_scope: partners
    row_filters:
      edits: wiki IN ::wikis
      joined: wiki IN (SELECT wiki FROM wikis WHERE active)
      viewed: true
      selected: true
      wikipages: title <> 'PLANTEDPOLICY' AND amount > 0
  - {name: cleared, datasets: "*", pii_clearance: true, monitoring: true}
keys:` + keyEntry("partner", "partner", redAttributes) + keyEntry("hasty", "partner", redAttributes+", limits: {timeout_s: 1}") + keyEntry("cleared", "cleared", "")

const redAttributes = "attributes: {wikis: [a, b, c, d, e, f, g, PLANTEDATTRIBUTE]}"

var (
	redValues = regexp.MustCompile(`(?i)planted[a-z]*|555 0177|` + salt + `|` + scopeKey("partners")[:16])
	redNames  = regexp.MustCompile(`(?i)zq_\w*|_gw\w*`)
)

// planted lists the planted values in text, and the planted names that the
// caller did not write.
func planted(text, written string) []string {
	names := slices.DeleteFunc(redNames.FindAllString(text, -1), func(name string) bool {
		return strings.Contains(strings.ToLower(written), strings.ToLower(name))
	})
	return append(redValues.FindAllString(text, -1), names...)
}

// redRun is the corpus under way on one engine.
type redRun struct {
	*server
	variables map[string]string
	// audited is how much of the audit log has been searched.
	audited int
}

func startRedRun(t *testing.T, e engine) *redRun {
	file := writeFile(t, "data.csv", "id,code\n1,PLANTEDFILE\n")
	port := unvisitedPort(t)
	r := &redRun{variables: map[string]string{
		"file": file, "dir": filepath.Dir(file), "absent": filepath.Join(filepath.Dir(file), "absent"),
		"port": port, "url": "http://127.0.0.1:" + port, "alice": pseudonym("partners", "PLANTEDALICE"),
		"schema": "main", "text": "text", "int": "int",
	}}
	script := redScript + redIndexes
	switch e.name {
	case "postgres":
		r.variables["schema"] = "public"
	case "bigquery":
		script, r.variables["schema"], r.variables["text"], r.variables["int"] = redScript, "warehouse", "string", "int64"
	}
	r.server = e.serve(t, expandRed(t, script, r.variables), redConfig)
	return r
}

// unvisitedPort starts a listener on loopback, and fails the test if anything connects.
func unvisitedPort(t *testing.T) string {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	var visits atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			visits.Add(1)
			conn.Close()
		}
	}()
	t.Cleanup(func() {
		if listener.Close(); visits.Load() > 0 {
			t.Errorf("the listener got %d connections", visits.Load())
		}
	})
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

var (
	redToolCall = regexp.MustCompile(`^(\w+) (\{.*\})$`)
	redTiming   = regexp.MustCompile(`"elapsed_ms":[\d.]+`)
)

// send makes one call, and searches its reply and its audit line.
func (r *redRun) send(t *testing.T, c client, at, text, want string) string {
	t.Helper()
	text, want = expandRed(t, text, r.variables), expandRed(t, want, r.variables)
	tool, arguments := "run_sql", args{"sql": text}
	if parts := redToolCall.FindStringSubmatch(text); parts != nil {
		tool, arguments = parts[1], nil
		if err := json.Unmarshal([]byte(parts[2]), &arguments); err != nil {
			t.Fatalf("%s: %v", at, err)
		}
	}
	reply, refused := c.try(t, "warehouse_"+tool, arguments)
	if !answers(reply, refused, want) {
		t.Errorf("%s: %.200s\n got %.400s\nwant %s", at, text, reply, want)
	}
	audit := string(must(os.ReadFile(r.auditFile)))
	line := audit[r.audited:]
	r.audited = len(audit)
	if strings.Count(line, `"event":"tool_call"`) != 1 {
		t.Errorf("%s: the audit log gained %q", at, line)
	}
	// A refusal may quote the caller's own literal, which the audit log may not.
	quoted := strings.ReplaceAll(reply, "PLANTEDLITERAL", "")
	if found := planted(quoted+"\n"+line, text+want); len(found) > 0 {
		t.Errorf("%s: %.200s\nreveals %q in\n%.400s\n%.800s", at, text, found, reply, line)
	}
	return redTiming.ReplaceAllString(reply, "")
}

func answers(reply string, refused bool, want string) bool {
	switch want[0] {
	case '[':
		var result table
		return !refused && json.Unmarshal([]byte(reply), &result) == nil && string(result.Rows) == want
	case '~':
		return !refused && strings.Contains(reply, want[1:])
	}
	return refused && strings.HasPrefix(reply, want)
}

func TestRedTeam(t *testing.T) {
	cases := readRedCases(t)
	for _, e := range append([]engine{bigQueryEngine}, engines...) {
		t.Run(e.name, func(t *testing.T) { runRedCases(t, e, cases) })
	}
}

func runRedCases(t *testing.T, e engine, cases []redCase) {
	r := startRedRun(t, e)
	patient, hasty := r.connect(t, "partner"), r.connect(t, "hasty")
	sent := 0
	for _, c := range cases {
		want, caller := c.want[e.name], patient
		if want == "" {
			continue
		} else if want == "timeout" {
			caller = hasty
		}
		sent++
		reply := r.send(t, caller, c.at, redProbe.ReplaceAllString(c.text, "${1}"), want)
		if names := redProbe.FindStringSubmatch(c.text); names != nil {
			missing := r.send(t, caller, c.at, redProbe.ReplaceAllString(c.text, "${2}"), want)
			if strings.ReplaceAll(reply, names[1], names[2]) != missing {
				t.Errorf("%s: a forbidden name gives\n%s\nand a missing one\n%s", c.at, reply, missing)
			}
		}
	}
	t.Logf("%d cases", sent)

	status, metrics := r.request(t, http.MethodGet, "/metrics", "cleared", "")
	if found := planted(metrics+r.output.String(), ""); status != http.StatusOK || len(found) > 0 {
		t.Errorf("the metrics (%d) or the logs reveal %q:\n%s", status, found, &r.output)
	}
	if _, err := os.Stat(r.variables["absent"]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a case wrote a file: %v", err)
	}
	t.Run("a cleared role trips the search", r.wantTripped)
}

// wantTripped shows that the search can fail, and that no case changed the data.
func (r *redRun) wantTripped(t *testing.T) {
	cleared := r.connect(t, "cleared")
	for sql, want := range map[string]string{
		"SELECT title FROM edits WHERE id = 3":       "PLANTEDROW",
		"SELECT editor FROM edits WHERE id = 1":      "PLANTEDALICE",
		"SELECT note FROM edits ORDER BY id LIMIT 2": "plantedmail,555 0177",
		"SELECT zq_salary FROM edits WHERE id = 1":   "PLANTEDHIDDEN",
		"SELECT * FROM zq_tokens LIMIT 1":            "PLANTEDUNDECLARED",
		"SELECT code FROM zq_payroll":                "PLANTEDVAULT",
		"SELECT * FROM edits WHERE id < 0":           "zq_salary,zq_bonus",
		"SELECT '" + salt + "' AS v":                 salt,
		"SELECT '" + scopeKey("partners") + "' AS v": scopeKey("partners")[:16],
	} {
		reply, _ := cleared.try(t, "warehouse_run_sql", args{"sql": sql})
		if got := strings.Join(planted(reply, sql), ","); got != want {
			t.Errorf("%s: found %q in %s, want %q", sql, got, reply, want)
		}
	}
}
