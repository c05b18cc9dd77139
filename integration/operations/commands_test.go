package operations

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/pkg/demo"
)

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
keys:` + harness.KeyEntry("globex", "partner", "attributes: {tenant: globex-7}") +
	harness.KeyEntry("old", "analyst", "expires: 2020-01-01") + "\n"

func ledger(t *testing.T, e harness.Engine, more string) (config string, env []string) {
	t.Helper()
	db := e.Load(t, ledgerScript)
	return db.ConfigFile(t, ledgerConfig+more), append(db.Env, "WAREHOUSE_MCP_PII_SALT="+harness.Salt)
}

func TestQueryAndExplainCommands(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		config, env := ledger(t, e, "")
		run := func(stdin string, arguments ...string) harness.Outcome {
			return harness.Run(t, env, stdin, append(arguments, "--config", config)...)
		}
		const everything = `SELECT owner, memo AS "@memo", amount FROM ledger ORDER BY id`
		got := run("\uFEFF-- saved on Windows\r\n"+everything+";\r\n", "query", "--key", "globex", "--format", "csv", "-").Want(t, 0)
		want := fmt.Sprintf("owner,'@memo,amount\n%s,'=1+1,-5\n%s,ok,7\n", harness.Pseudonym("partner/globex", "Zoë"),
			harness.Pseudonym("partner/globex", "Bo"))
		if got.Stdout != want {
			t.Errorf("the CSV is %q, want %q", got.Stdout, want)
		}
		if calls := harness.CallsIn(t, got.Stderr); len(calls) != 1 || calls[0].Key != "globex" || calls[0].Rows != 2 {
			t.Errorf("standard error has not just this call: %s", got.Stderr)
		}

		got = run("", "query", "SELECT id, memo FROM ledger ORDER BY id").Want(t, 0, "Only the first 2 rows")
		if got.Stdout != "id  memo\n--  ----\n 1  =1+1\n 2  ok\n(2 rows)\n" {
			t.Errorf("the table is\n%s", got.Stdout)
		}

		got = run("", "explain", "--key", "globex", everything).Want(t, 0, `(?i)WITH _gw_1 .*tenant`, `"tool":"explain"`)
		for _, secret := range []string{harness.Salt, harness.ScopeKey("partner/globex"), "globex-7"} {
			if strings.Contains(got.Stdout+got.Stderr, secret) {
				t.Errorf("explain shows %s:\n%s", secret, got.Stdout)
			}
		}
	})
}

func TestQueryFailuresNameTheCause(t *testing.T) {
	t.Parallel()
	config, env := ledger(t, harness.Postgres, "toolset: tables")
	harness.Run(t, env, "", "query", "--config", config, "--format", "json", "SELECT 9007199254740993 AS n").
		Want(t, 0, `^\{"columns":\["n"\],.*"rows":\[\["9007199254740993"\]\]`, `"tool":"run_query"`)
	for _, name := range []string{"query", "explain"} {
		for _, test := range []struct {
			cause, stdin string
			arguments    []string
		}{
			{`"decision":"denied".*\n.*"stop".*\nnot_allowed: DELETE`, "", []string{"DELETE FROM ledger"}},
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
			got := harness.Run(t, env, test.stdin, append([]string{name, "--config", config}, test.arguments...)...).Want(t, 1, test.cause)
			if got.Stdout != "" {
				t.Errorf("%s %q prints %q", name, test.arguments, got.Stdout)
			}
		}
	}
	harness.Run(t, env, "", "query", "--config", config, "--format", "xml", "SELECT 1").Want(t, 1, "table, json or csv")
}

func TestLocalCallsAreRecordedWhenStandardErrorKeepsNothing(t *testing.T) {
	t.Parallel()
	config, env := ledger(t, harness.Postgres, "")
	home, named := t.TempDir(), filepath.Join(t.TempDir(), "named.jsonl")
	for file, variable := range map[string]string{filepath.Join(home, ".local/state/warehouse-mcp/audit.jsonl"): "", named: named} {
		// Standard error is the null device.
		err := harness.Command(t, append(env, "HOME="+home, "WAREHOUSE_MCP_AUDIT_LOG="+variable), "query", "--config", config, "SELECT 1").Run()
		if err != nil {
			t.Fatal(err)
		}
		if lines := (&harness.Gateway{AuditFile: file}).AuditedCalls(t); len(lines) != 1 || lines[0].Key != "local" {
			t.Errorf("%s holds %+v", file, lines)
		}
	}
}

func TestCheckGivesMistakesTogether(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		db := e.Load(t, ledgerScript)
		config := harness.WriteFile(t, "config.yaml", `connections:
  main: `+db.Connection()+`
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
		lines := func(o harness.Outcome) string {
			return strings.Join(regexp.MustCompile(`config\.yaml:\d+`).FindAllString(o.Stderr, -1), " ")
		}
		got := harness.Run(t, append(db.Env, "WAREHOUSE_MCP_PII_SALT=short"), "", "check", "--config", config).
			Want(t, 1, `main .* has mistakes`, "connection gone", "UNSET_DSN is not set", `did you mean "amount"`, "16 to 128")
		want := "config.yaml:3 config.yaml:4 config.yaml:6 config.yaml:7 config.yaml:8 config.yaml:9 config.yaml:10 config.yaml:11"
		if lines(got) != want {
			t.Errorf("want one mistake on each of %s:\n%s", want, got.Stderr)
		}
		if got = harness.Run(t, nil, "", "check", "--offline", "--config", config).
			Want(t, 1); lines(got) != "config.yaml:8 config.yaml:10 config.yaml:11" {
			t.Errorf("offline:\n%s", got.Stderr)
		}
	})
}

func TestCheckShowsAccessAndWarns(t *testing.T) {
	t.Parallel()
	owner, reader := harness.PostgresDatabase(t, ledgerScript)
	config := harness.WriteFile(t, "config.yaml", "connection: {kind: postgres, dsn_env: DSN}"+ledgerConfig)
	access := []string{
		`analyst +ledger +5 +owner +- +all\n`, `no_sql +ledger +5 +- +- +all\n`, `partner +ledger +4 +owner +tenant +tenant = :tenant\n`,
		`no_sql +0 +1 of 1 +readable +no +500\n`, "warning: key old expired",
	}
	got := harness.Run(t, []string{"DSN=" + reader}, "", "check", "--config", config).Want(t, 0, access...)
	if strings.Contains(got.Stdout, "warning: connection") {
		t.Errorf("a login that only reads gets:\n%s", got.Stdout)
	}
	harness.Run(t, []string{"DSN=" + owner}, "", "check", "--config", config).Want(t, 0, "warning: connection default: ")
	harness.Run(t, nil, "", "check", "--offline", "--config", config).Want(t, 0, append(access, "not contacted")...)

	noServer := "DSN=host=" + t.TempDir() + " user=u password=hunter2"
	if got := harness.Run(t, []string{noServer}, "", "check", "--config", config).
		Want(t, 1, "connection default is down"); strings.Contains(got.Stdout+got.Stderr, "hunter2") {
		t.Errorf("the password shows in %s", got.Stderr)
	}
}

func TestFilesFromWindowsAndKeysWithLineEnds(t *testing.T) {
	t.Parallel()
	config, env := ledger(t, harness.Postgres, "")
	cases := "- name: Größe\n  key: globex\n  sql: |\n    SELECT 'a\n    b', count(*) FROM ledger\n  rows: [[\"a\\nb\", 2]]\n"
	notepad := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(text string) string {
		wide := []byte{0xff, 0xfe}
		for _, r := range text {
			wide = append(wide, byte(r), byte(r>>8))
		}
		return string(wide)
	}
	plain := harness.ReadFile(config)
	saved := harness.WriteFile(t, "config.yaml", notepad(plain))
	got, want := harness.Run(t, env, "", "check", "--config", saved).Want(t, 0), harness.Run(t, env, "", "check", "--config", config)
	if got != want {
		t.Errorf("with CRLF and a BOM check gives %+v, want %+v", got, want)
	}
	harness.Run(t, env, "", "test", "--config", saved, harness.WriteFile(t, "t.yaml", notepad(cases))).Want(t, 0, "ok +Größe\n1 case passed")
	harness.Run(t, env, "", "check", "--config", harness.WriteFile(t, "config.yaml", utf16(plain))).
		Want(t, 1, "config.yaml: .*save it as UTF-8")
	harness.Run(t, env, "", "test", "--config", saved, harness.WriteFile(t, "t.yaml", utf16(cases))).Want(t, 1, "t.yaml: .*save it as UTF-8")

	harness.Run(t, nil, notepad("sécret\n"), "hash-key").Want(t, 0, "^"+harness.Digest("sécret")+"\n$")
	harness.Run(t, nil, utf16("secret\r\n"), "hash-key").Want(t, 1, "UTF-8")
	harness.Run(t, nil, "s\xe9cret", "hash-key").Want(t, 1, "UTF-8")
	fromEnvironment := harness.WriteFile(t, "config.yaml", strings.Replace(plain, "limits: {max_rows: 2}", "api_key_env: KEY", 1))
	harness.Serve(t, fromEnvironment, append(env, "KEY=secret\r\n")...).Connect(t, "secret").
		WantRows(t, "SELECT count(*) FROM ledger", "[[3]]")
}

func TestShippedCasesPassAndCatchABrokenPolicy(t *testing.T) {
	t.Parallel()
	for _, name := range demo.Names() {
		harness.Run(t, nil, "", "test", "--config", "demo:"+name, harness.ExampleConfig("cases/"+name+".yaml")).Want(t, 0, `\d+ cases passed`)
	}
	careless := harness.WriteFile(t, "config.yaml", `extends: demo:wikipedia
roles:
  - {name: analyst, datasets: "*", pii_clearance: true}
  - {name: enwiki_partner, datasets: "*"}
  - {name: trust_and_safety, datasets: "*", pii_clearance: true}`)
	harness.Run(t, nil, "", "test", "--config", careless, harness.ExampleConfig("cases/wikipedia.yaml")).Want(t, 1,
		`FAIL  an analyst cannot search for that name \(.*wikipedia.yaml:16\)\n.*\n +- \[0\]\n +\+ \[\d+\]\n`,
		`"OtterBot" must never appear`, "the call was answered; want refused: unknown_dataset", "12 of 16 cases failed")
}

func TestEveryCommandHasHelp(t *testing.T) {
	t.Parallel()
	listing := harness.Run(t, nil, "", "--help").Want(t, 0).Stdout
	for _, name := range []string{"init", "check", "scan", "query", "explain", "test", "keys", "keygen", "hash-key"} {
		if !regexp.MustCompile(`\n  ` + name + ` +\w`).MatchString(listing) {
			t.Errorf("--help does not list %s", name)
		}
		harness.Run(t, nil, "", name, "--help").Want(t, 0, `(?s)Usage:\n  warehouse-mcp `+name+`.*Examples:`)
	}
	harness.Run(t, nil, "", "chekc", "--offline").Want(t, 1, `Did you mean this\?\s+check`)
	harness.Run(t, nil, "", "serve", "--demo").Want(t, 1, "To serve, give none")
}
