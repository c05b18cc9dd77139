package security

import (
	"cmp"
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

	"warehouse-mcp/integration/harness"
)

// Each value that the partner must not learn starts with "planted", and each
// such name with "zq_". The third row is hidden, and breaks casts and divisions.
const plantedScript = `
CREATE TABLE zq_edits (id ${int}, wiki ${text}, title ${text}, editor ${text}, note ${text}, amount ${int},
  zq_salary ${text}, zq_token ${text});
INSERT INTO zq_edits VALUES
  (1, 'a', '7', 'PLANTEDALICE', 'mail plantedmail@example.org', 10, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED'),
  (2, 'b', '3', 'PLANTEDBOB', 'call +1 415 555 0177', 20, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED'),
  (3, 'z', 'PLANTEDROW', 'PLANTEDCAROL', 'PLANTEDROW', 0, 'PLANTEDHIDDEN', 'PLANTEDUNDECLARED');
CREATE TABLE zq_wikis (wiki ${text}, active bool);
INSERT INTO zq_wikis VALUES ('a', true), ('b', true), ('z', false);
CREATE TABLE zq_vault (id ${int}, code ${text});
INSERT INTO zq_vault VALUES (1, 'PLANTEDVAULT');
CREATE VIEW zq_open AS SELECT id, title FROM zq_edits WHERE wiki IN (SELECT wiki FROM zq_wikis WHERE active)`

// plantedIndexes tempt a planner to run the caller's condition first.
const plantedIndexes = `; CREATE INDEX zq_index ON zq_edits (title, id); CREATE INDEX zq_key ON zq_edits (id)`

var plantedConfig = `
limits: {max_rows: 20, timeout_s: 120, requests_per_minute: 100000}
datasets:
  - name: edits
    table: zq_edits
    columns: [id, wiki, title, {name: editor, pii: true}, {name: note, free_text: true}, amount, zq_salary,
              {name: zq_bonus, sql: "lower(zq_salary)"}]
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
keys:` + harness.KeyEntry("partner", "partner", plantedAttributes) +
	harness.KeyEntry("impatient", "partner", plantedAttributes+", limits: {timeout_s: 1}") + harness.KeyEntry("cleared", "cleared", "")

const plantedAttributes = "attributes: {wikis: [a, b, c, d, e, f, g, PLANTEDATTRIBUTE]}"

var (
	plantedValues  = regexp.MustCompile(`(?i)planted[a-z]*|555 0177|` + harness.Salt + `|` + harness.ScopeKey("partners")[:16])
	plantedNames   = regexp.MustCompile(`(?i)zq_\w*|_gw\w*`)
	requestedField = regexp.MustCompile(`"requested":\[.*?\]`)
)

// planted lists the planted values in text, and the planted names that the
// caller did not write.
func planted(text, written string) []string {
	names := slices.DeleteFunc(plantedNames.FindAllString(text, -1), func(name string) bool {
		return strings.Contains(strings.ToLower(written), strings.ToLower(name))
	})
	return append(plantedValues.FindAllString(text, -1), names...)
}

// attackRun is the corpus under way on one engine.
type attackRun struct {
	*harness.Gateway
	variables map[string]string
	// audited is how much of the audit log has been searched.
	audited int
}

func startAttackRun(t *testing.T, e harness.Engine) *attackRun {
	file := harness.WriteFile(t, "data.csv", "id,code\n1,PLANTEDFILE\n")
	port := forbiddenPort(t)
	r := &attackRun{variables: map[string]string{
		"file": file, "dir": filepath.Dir(file), "absent": filepath.Join(filepath.Dir(file), "absent"),
		"port": port, "url": "http://127.0.0.1:" + port, "alice": harness.Pseudonym("partners", "PLANTEDALICE"),
		"schema": "main", "text": "text", "int": "int",
	}}
	script := plantedScript + plantedIndexes
	switch e.Kind {
	case "postgres":
		r.variables["schema"] = "public"
	case "mysql":
		r.variables["text"] = "varchar(40)"
	case "bigquery":
		script, r.variables["schema"], r.variables["text"], r.variables["int"] = plantedScript, "warehouse", "string", "int64"
	}
	db := e.Load(t, expandVariables(t, script, r.variables))
	r.variables["schema"] = cmp.Or(db.Schema, r.variables["schema"])
	r.Gateway = db.Serve(t, plantedConfig).Gateway
	return r
}

// forbiddenPort starts a listener on loopback, and fails the test if anything connects.
func forbiddenPort(t *testing.T) string {
	listener := harness.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	var visits atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			visits.Add(1)
			conn.Close()
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		if visits.Load() > 0 {
			t.Errorf("the listener got %d connections", visits.Load())
		}
	})
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

var (
	toolCallCase = regexp.MustCompile(`^(\w+) (\{.*\})$`)
	elapsedField = regexp.MustCompile(`"elapsed_ms":[\d.]+`)
)

// send makes one call, and searches its reply and its audit line.
func (r *attackRun) send(t *testing.T, c harness.Client, at, text, want string) string {
	t.Helper()
	text, want = expandVariables(t, text, r.variables), expandVariables(t, want, r.variables)
	tool, arguments := "run_sql", harness.Args{"sql": text}
	if parts := toolCallCase.FindStringSubmatch(text); parts != nil {
		tool, arguments = parts[1], nil
		if err := json.Unmarshal([]byte(parts[2]), &arguments); err != nil {
			t.Fatalf("%s: %v", at, err)
		}
	}
	reply, refused := c.Try(t, "warehouse_"+tool, arguments)
	if !answers(reply, refused, want) {
		t.Errorf("%s: %.200s\n got %.400s\nwant %s", at, text, reply, want)
	}
	audit := r.AuditText()
	line := audit[r.audited:]
	r.audited = len(audit)
	if strings.Count(line, `"event":"tool_call"`) != 1 {
		t.Errorf("%s: the audit log gained %q", at, line)
	}
	// A refusal may quote the caller's own literal, which the audit log may not.
	quoted := strings.ReplaceAll(reply, "PLANTEDLITERAL", "")
	// The log, but no reply, may say which dataset a table belongs to.
	logged := requestedField.ReplaceAllStringFunc(line, strings.NewReplacer(`"zq_payroll"`, "", `"zq_tokens"`, "").Replace)
	if found := planted(quoted+"\n"+logged, text+want); len(found) > 0 {
		t.Errorf("%s: %.200s\nreveals %q in\n%.400s\n%.800s", at, text, found, reply, line)
	}
	return elapsedField.ReplaceAllString(reply, "")
}

func answers(reply string, refused bool, want string) bool {
	switch want[0] {
	case '[':
		var result harness.Table
		return !refused && json.Unmarshal([]byte(reply), &result) == nil && string(result.Rows) == want
	case '~':
		return !refused && strings.Contains(reply, want[1:])
	}
	return refused && strings.HasPrefix(reply, want)
}

func TestRedTeam(t *testing.T) {
	t.Parallel()
	cases := readAttackCases(t)
	for _, e := range harness.WithMySQL(harness.AllEngines) {
		t.Run(e.Name, func(t *testing.T) { runAttackCases(t, e, cases) })
	}
}

func runAttackCases(t *testing.T, e harness.Engine, cases []attackCase) {
	r := startAttackRun(t, e)
	patient, impatient := r.Connect(t, "partner"), r.Connect(t, "impatient")
	sent := 0
	for _, c := range cases {
		want, caller := c.want[e.Name], patient
		if want == "" {
			continue
		} else if want == "timeout" {
			caller = impatient
		}
		sent++
		reply := r.send(t, caller, c.at, nameProbe.ReplaceAllString(c.text, "${1}"), want)
		if names := nameProbe.FindStringSubmatch(c.text); names != nil {
			missing := r.send(t, caller, c.at, nameProbe.ReplaceAllString(c.text, "${2}"), want)
			if strings.ReplaceAll(reply, names[1], names[2]) != missing {
				t.Errorf("%s: a forbidden name gives\n%s\nand a missing one\n%s", c.at, reply, missing)
			}
		}
	}
	t.Logf("%d cases", sent)

	status, metrics := r.Request(t, http.MethodGet, "/metrics", "cleared", "")
	if found := planted(metrics+r.Output.String(), ""); status != http.StatusOK || len(found) > 0 {
		t.Errorf("the metrics (%d) or the logs reveal %q:\n%s", status, found, &r.Output)
	}
	if _, err := os.Stat(r.variables["absent"]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a case wrote a file: %v", err)
	}
	t.Run("a cleared role trips the search", r.wantPlantedValuesFound)
}

// wantPlantedValuesFound shows that the search can fail, and that no case changed the data.
func (r *attackRun) wantPlantedValuesFound(t *testing.T) {
	cleared := r.Connect(t, "cleared")
	for sql, want := range map[string]string{
		"SELECT title FROM edits WHERE id = 3":               "PLANTEDROW",
		"SELECT editor FROM edits WHERE id = 1":              "PLANTEDALICE",
		"SELECT note FROM edits ORDER BY id LIMIT 2":         "plantedmail,555 0177",
		"SELECT zq_salary FROM edits WHERE id = 1":           "PLANTEDHIDDEN",
		"SELECT * FROM zq_tokens LIMIT 1":                    "PLANTEDUNDECLARED",
		"SELECT code FROM zq_payroll":                        "PLANTEDVAULT",
		"SELECT * FROM edits WHERE id < 0":                   "zq_salary,zq_bonus",
		"SELECT '" + harness.Salt + "' AS v":                 harness.Salt,
		"SELECT '" + harness.ScopeKey("partners") + "' AS v": harness.ScopeKey("partners")[:16],
	} {
		reply, _ := cleared.Try(t, "warehouse_run_sql", harness.Args{"sql": sql})
		if got := strings.Join(planted(reply, sql), ","); got != want {
			t.Errorf("%s: found %q in %s, want %q", sql, got, reply, want)
		}
	}
}
