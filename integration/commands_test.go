package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/pkg/demo"
)

// operated is what came of an operator's command.
type operated struct {
	stdout, stderr string
	status         int
}

func operate(t *testing.T, env []string, stdin string, arguments ...string) operated {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := command(t, "warehouse-mcp", env, arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return operated{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// want checks the exit status, and that the output matches each pattern.
func (o operated) want(t *testing.T, status int, patterns ...string) operated {
	t.Helper()
	if o.status != status {
		t.Errorf("exit status %d, want %d:\n%s%s", o.status, status, o.stdout, o.stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(o.stdout + o.stderr) {
			t.Errorf("no %q in:\n%s%s", pattern, o.stdout, o.stderr)
		}
	}
	return o
}

const ledgerScript = `CREATE TABLE ledger (id int, tenant text, owner text, memo text, amount int);
INSERT INTO ledger VALUES (1, 'globex-7', 'Zoë', '=1+1', -5), (2, 'globex-7', 'Bo', 'ok', 7), (3, 'initech', 'Cy', 'theirs', 9)`

var ledgerConfig = `
datasets:
  - {name: ledger, table: ledger, columns: [id, tenant, {name: owner, pii: true}, memo, amount], metrics: [{name: total, sql: sum(amount)}]}
default_role: analyst
roles:
  - {name: analyst, datasets: "*", limits: {max_rows: 2}}
  - {name: no_sql, datasets: "*", run_sql: false, pii_clearance: true}
  - {name: partner, datasets: "*", row_filters: {ledger: "tenant = :tenant"}, hidden_columns: {ledger: [tenant]}}
keys:` + keyEntry("globex", "partner", "attributes: {tenant: globex-7}") + keyEntry("old", "analyst", "expires: 2020-01-01") + "\n"

func ledger(t *testing.T, e engine, more string) (config string, env []string) {
	t.Helper()
	connection, env := e.load(t, ledgerScript)
	return writeFile(t, "c.yaml", "connection: "+connection+ledgerConfig+more), append(env, "WAREHOUSE_MCP_PII_SALT="+salt)
}

func TestQueryAndExplainCommands(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		config, env := ledger(t, e, "")
		run := func(stdin string, arguments ...string) operated {
			return operate(t, env, stdin, append(arguments, "--config", config)...)
		}
		const everything = `SELECT owner, memo AS "@memo", amount FROM ledger ORDER BY id`
		got := run("\uFEFF-- saved on Windows\r\n"+everything+";\r\n", "query", "--key", "globex", "--format", "csv", "-").want(t, 0)
		if want := fmt.Sprintf("owner,'@memo,amount\n%s,'=1+1,-5\n%s,ok,7\n", pseudonym("partner/globex", "Zoë"), pseudonym("partner/globex", "Bo")); got.stdout != want {
			t.Errorf("the CSV is %q, want %q", got.stdout, want)
		}
		var line auditLine
		if err := json.Unmarshal([]byte(got.stderr), &line); err != nil || line.Key != "globex" || line.Rows != 2 {
			t.Errorf("standard error is not just the audit line: %s", got.stderr)
		}

		got = run("", "query", "SELECT id, memo FROM ledger ORDER BY id").want(t, 0, "Only the first 2 rows")
		if got.stdout != "id  memo\n--  ----\n 1  =1+1\n 2  ok\n(2 rows)\n" {
			t.Errorf("the table is\n%s", got.stdout)
		}

		got = run("", "explain", "--key", "globex", everything).want(t, 0, `(?i)WITH _gw_1 .*tenant`, `"tool":"explain"`)
		for _, secret := range []string{salt, scopeKey("partner/globex"), "globex-7"} {
			if strings.Contains(got.stdout+got.stderr, secret) {
				t.Errorf("explain shows %s:\n%s", secret, got.stdout)
			}
		}
	})
}

func TestQueryFailuresNameTheCause(t *testing.T) {
	config, env := ledger(t, postgresEngine, "toolset: tables")
	operate(t, env, "", "query", "--config", config, "--format", "json", "SELECT 9007199254740993 AS n").want(t, 0, `^\{"columns":\["n"\],.*"rows":\[\["9007199254740993"\]\]`, `"tool":"run_query"`)
	for _, name := range []string{"query", "explain"} {
		for _, test := range []struct {
			cause, stdin string
			arguments    []string
		}{
			{`"decision":"denied".*\nnot_allowed: DELETE`, "", []string{"DELETE FROM ledger"}},
			{`unknown_dataset: .*did you mean "ledger"`, "", []string{"SELECT 1 FROM ledgr"}},
			{"not_allowed: this role may not run SQL", "", []string{"--role", "no_sql", "SELECT 1"}},
			{"name one of its keys", "", []string{"--role", "partner", "SELECT 1"}},
			{"expired", "", []string{"--key", "old", "SELECT 1"}},
			{"invalid_argument: .*connection", "", []string{"--connection", "other", "SELECT 1"}},
			{"in quotes", "", []string{"SELECT", "1"}},
			{"put -- before it", "", []string{"-- note\nSELECT 1"}},
			{"is empty", "\n", []string{"-"}},
			{"save it as UTF-8", "SELECT 'Zo\xeb'", []string{"-"}},
		} {
			if got := operate(t, env, test.stdin, append([]string{name, "--config", config}, test.arguments...)...).want(t, 1, test.cause); got.stdout != "" {
				t.Errorf("%s %q prints %q", name, test.arguments, got.stdout)
			}
		}
	}
	operate(t, env, "", "query", "--config", config, "--format", "xml", "SELECT 1").want(t, 1, "table, json or csv")
}

func TestLocalCallsAreRecordedWhenStandardErrorKeepsNothing(t *testing.T) {
	config, env := ledger(t, postgresEngine, "")
	home, named := t.TempDir(), filepath.Join(t.TempDir(), "named.jsonl")
	for file, variable := range map[string]string{filepath.Join(home, ".local/state/warehouse-mcp/audit.jsonl"): "", named: named} {
		// Standard error is the null device.
		if err := command(t, "warehouse-mcp", append(env, "HOME="+home, "WAREHOUSE_MCP_AUDIT_LOG="+variable), "query", "--config", config, "SELECT 1").Run(); err != nil {
			t.Fatal(err)
		}
		if lines := (&server{auditFile: file}).calls(t); len(lines) != 1 || lines[0].Key != "local" {
			t.Errorf("%s holds %+v", file, lines)
		}
	}
}

func TestCheckGivesMistakesTogether(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e engine) {
		connection, env := e.load(t, ledgerScript)
		config := writeFile(t, "c.yaml", `connections:
  main: `+connection+`
  gone: {kind: duckdb, path: missing.duckdb}
  unset: {kind: postgres, dsn_env: UNSET_DSN}
datasets:
  - {name: a, connection: main, table: ledgers, columns: [id]}
  - {name: b, connection: main, table: ledger, columns: [amont]}
  - {name: c, connection: main, table: ledger, columns: [id], metrics: [{name: m, sql: "sum(id"}]}
  - {name: d, connection: main, table: ledger, columns: [id], metrics: [{name: m, sql: id}]}
  - {name: e, connection: main, sql: "SELEC 1", columns: [{name: x, sql: "1"}]}
  - {name: f, connection: main, table: ledger, columns: [{name: x, sql: "1 +"}]}
roles: [{name: r, datasets: "*"}]`)
		lines := func(o operated) string {
			return strings.Join(regexp.MustCompile(`c\.yaml:\d+`).FindAllString(o.stderr, -1), " ")
		}
		got := operate(t, append(env, "WAREHOUSE_MCP_PII_SALT=short"), "", "check", "--config", config).
			want(t, 1, `main .* has mistakes`, "connection gone", "UNSET_DSN is not set", `did you mean "amount"`, "16 to 128")
		if want := "c.yaml:3 c.yaml:4 c.yaml:6 c.yaml:7 c.yaml:8 c.yaml:9 c.yaml:10 c.yaml:11"; lines(got) != want {
			t.Errorf("want one mistake on each of %s:\n%s", want, got.stderr)
		}
		if got = operate(t, nil, "", "check", "--offline", "--config", config).want(t, 1); lines(got) != "c.yaml:8 c.yaml:10 c.yaml:11" {
			t.Errorf("offline:\n%s", got.stderr)
		}
	})
}

func TestCheckShowsAccessAndWarns(t *testing.T) {
	owner, reader := postgresDatabase(t, ledgerScript)
	config := writeFile(t, "c.yaml", "connection: {kind: postgres, dsn_env: DSN}"+ledgerConfig)
	access := []string{
		`analyst +ledger +5 +owner +- +all\n`, `no_sql +ledger +5 +- +- +all\n`, `partner +ledger +4 +owner +tenant +tenant = :tenant\n`,
		`no_sql +0 +1 of 1 +readable +no +500\n`, "warning: key old expired",
	}
	if got := operate(t, []string{"DSN=" + reader}, "", "check", "--config", config).want(t, 0, access...); strings.Contains(got.stdout, "warning: connection") {
		t.Errorf("a login that only reads gets:\n%s", got.stdout)
	}
	operate(t, []string{"DSN=" + owner}, "", "check", "--config", config).want(t, 0, "warning: connection default: ")
	operate(t, nil, "", "check", "--offline", "--config", config).want(t, 0, append(access, "not contacted")...)

	noServer := "DSN=host=" + t.TempDir() + " user=u password=hunter2"
	if got := operate(t, []string{noServer}, "", "check", "--config", config).want(t, 1, "connection default is down"); strings.Contains(got.stdout+got.stderr, "hunter2") {
		t.Errorf("the password shows in %s", got.stderr)
	}
}

func TestFilesFromWindowsAndKeysWithLineEnds(t *testing.T) {
	config, env := ledger(t, postgresEngine, "")
	cases := "- name: Größe\n  key: globex\n  sql: |\n    SELECT 'a\n    b', count(*) FROM ledger\n  rows: [[\"a\\nb\", 2]]\n"
	notepad := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(text string) string {
		wide := []byte{0xff, 0xfe}
		for _, r := range text {
			wide = append(wide, byte(r), byte(r>>8))
		}
		return string(wide)
	}
	plain := string(must(os.ReadFile(config)))
	saved := writeFile(t, "c.yaml", notepad(plain))
	if got, want := operate(t, env, "", "check", "--config", saved).want(t, 0), operate(t, env, "", "check", "--config", config); got != want {
		t.Errorf("with CRLF and a BOM check gives %+v, want %+v", got, want)
	}
	operate(t, env, "", "test", "--config", saved, writeFile(t, "t.yaml", notepad(cases))).want(t, 0, "ok +Größe\n1 case passed")
	operate(t, env, "", "check", "--config", writeFile(t, "c.yaml", utf16(plain))).want(t, 1, "c.yaml: .*save it as UTF-8")
	operate(t, env, "", "test", "--config", saved, writeFile(t, "t.yaml", utf16(cases))).want(t, 1, "t.yaml: .*save it as UTF-8")

	operate(t, nil, notepad("sécret\n"), "hash-key").want(t, 0, "^"+digest("sécret")+"\n$")
	operate(t, nil, utf16("secret\r\n"), "hash-key").want(t, 1, "UTF-8")
	operate(t, nil, "s\xe9cret", "hash-key").want(t, 1, "UTF-8")
	fromEnvironment := writeFile(t, "c.yaml", strings.Replace(plain, "limits: {max_rows: 2}", "api_key_env: KEY", 1))
	serve(t, fromEnvironment, append(env, "KEY=secret\r\n")...).connect(t, "secret").wantRows(t, "SELECT count(*) FROM ledger", "[[3]]")
}

func TestShippedCasesPassAndCatchABrokenPolicy(t *testing.T) {
	for _, name := range demo.Names() {
		operate(t, nil, "", "test", "--config", "demo:"+name, example("cases/"+name+".yaml")).want(t, 0, `\d+ cases passed`)
	}
	careless := writeFile(t, "c.yaml", `extends: demo:wikipedia
roles:
  - {name: analyst, datasets: "*", pii_clearance: true}
  - {name: enwiki_partner, datasets: "*"}
  - {name: trust_and_safety, datasets: "*", pii_clearance: true}`)
	operate(t, nil, "", "test", "--config", careless, example("cases/wikipedia.yaml")).want(t, 1,
		`FAIL  an analyst cannot search for that name \(.*wikipedia.yaml:16\)\n.*\n +- \[0\]\n +\+ \[\d+\]\n`,
		`"OtterBot" must never appear`, "the call was answered; want refused: unknown_dataset", "7 of 11 cases failed")
}

func TestEveryCommandHasHelp(t *testing.T) {
	listing := operate(t, nil, "", "--help").want(t, 0).stdout
	for _, name := range []string{"init", "check", "scan", "query", "explain", "test", "keygen", "hash-key"} {
		if !regexp.MustCompile(`\n  ` + name + ` +\w`).MatchString(listing) {
			t.Errorf("--help does not list %s", name)
		}
		operate(t, nil, "", name, "--help").want(t, 0, `(?s)Usage:\n  warehouse-mcp `+name+`.*Examples:`)
	}
	operate(t, nil, "", "chekc", "--offline").want(t, 1, `Did you mean this\?\s+check`)
	operate(t, nil, "", "serve", "--demo").want(t, 1, "To serve, give none")
}
