package engines

import (
	"testing"

	"warehouse-mcp/integration/harness"
)

const caseBlindCollation = "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"

// mindingCase makes a script's text mind case on MySQL, as it does by default on the other engines.
func mindingCase(e harness.Engine, script string) string {
	if e.Kind == "mysql" {
		return "ALTER DATABASE COLLATE utf8mb4_bin; " + script
	}
	return script
}

func TestMasksKeepAColumnsCollation(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, setup, text, mask string
		engine                  harness.Engine
	}{
		{"sqlite", "", "TEXT COLLATE NOCASE", "free_text: true", harness.SQLite},
		{"duckdb", "", "TEXT COLLATE NOCASE", "free_text: true", harness.DuckDB},
		{"citext", "CREATE EXTENSION citext;", "citext", "free_text: true", harness.Postgres},
		{"icu", caseBlindCollation, "text COLLATE blind", "pii_when: id < 0", harness.Postgres},
		{"mariadb", mindingCase(harness.MariaDB, ""), "text COLLATE latin1_german1_ci", "free_text: true", harness.MariaDB},
		{"mysql", mindingCase(harness.MySQL, ""), "varchar(9) COLLATE utf8mb4_unicode_ci", "free_text: true", harness.MySQL},
	} {
		t.Run(test.name, func(t *testing.T) {
			columns := `columns: [id, {name: note, ` + test.mask + `}, {name: who, pii_when: id = 4}, {name: plain, free_text: true}]`
			c := test.engine.Serve(t, test.setup+`CREATE TABLE t (id int, note `+test.text+`, who `+test.text+`, plain text);
				INSERT INTO t VALUES (1, 'apple', 'apple', 'apple'), (2, 'APPLE', 'APPLE', 'APPLE'),
					(3, 'Zoo', 'Zoo', 'Zoo'), (4, NULL, 'apple', NULL);
				CREATE VIEW v AS SELECT * FROM t`, `
datasets:
  - {name: stored, table: t, `+columns+`}
  - {name: viewed, table: v, `+columns+`}
  - {name: selected, sql: SELECT * FROM t, `+columns+`}
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
			for _, dataset := range []string{"stored", "viewed", "selected"} {
				for _, column := range []string{"note", "who"} {
					from := " FROM " + dataset + " WHERE id < 4"
					c.WantRows(t, "SELECT id FROM "+dataset+" WHERE "+column+" = 'Apple' ORDER BY id", "[[1],[2]]")
					c.WantRows(t, "SELECT count(*)"+from+" GROUP BY "+column+" ORDER BY 1", "[[1],[2]]")
					c.WantRows(t, "SELECT id"+from+" ORDER BY "+column+", id", "[[1],[2],[3]]")
					c.WantRows(t, "SELECT "+column+from+" ORDER BY id", `[["apple"],["APPLE"],["Zoo"]]`)
				}
				c.WantRows(t, "SELECT id FROM "+dataset+" WHERE plain = 'apple'", "[[1]]")
				c.WantRows(t, "SELECT who FROM "+dataset+" WHERE id = 4", `[["`+harness.Pseudonym("r", "apple")+`"]]`)
			}
		})
	}
}

func TestAReplySaysWhenPseudonymsSplitACaseBlindValue(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		create := "CREATE TABLE t (blind text COLLATE NOCASE, exact text);"
		if e.Name == "postgres" {
			create = caseBlindCollation + `CREATE TABLE t (blind text COLLATE blind, exact text COLLATE "C");`
		}
		c := e.Serve(t, create+"INSERT INTO t VALUES ('a', 'a'), ('A', 'A'); CREATE VIEW v AS SELECT * FROM t", `
datasets:
  - {name: stored, table: t, columns: &columns [{name: blind, pii: true}, {name: exact, pii: true}]}
  - {name: viewed, table: v, columns: *columns}
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		for _, dataset := range []string{"stored", "viewed"} {
			wantNotice(t, dataset, c.RunSQL(t, "SELECT count(DISTINCT blind) FROM "+dataset), "merge or split")
			wantNotice(t, dataset, c.RunSQL(t, "SELECT count(DISTINCT exact) FROM "+dataset), "")
		}
	})
}

func TestDuckDBsConstraintProvesNoCaseBlindKeyUnique(t *testing.T) {
	t.Parallel()
	c := harness.DuckDB.Serve(t, `CREATE TABLE staff (team text); INSERT INTO staff VALUES ('a');
		CREATE TABLE teams (code text COLLATE NOCASE PRIMARY KEY); INSERT INTO teams VALUES ('a'), ('A')`, `
datasets:
  - {name: teams, table: teams, primary_key: [code], columns: [code]}
  - name: staff
    table: staff
    columns: [team]
    metrics: [{name: n, sql: count(*)}]
    references: [{name: teams, dataset: teams, columns: {team: code}}]
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
	wantNotice(t, "teams.code", c.QueryMetrics(t, staffRequest(harness.Args{"dimensions": "teams.code"})),
		"The key code of dataset teams is not unique")
}

func TestMetricsKeepTheirNumbersUnderACaseBlindCollation(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		setup, collation := mindingCase(e, ""), "NOCASE"
		if e.Name == "postgres" {
			setup, collation = caseBlindCollation, "blind"
		} else if e.Kind == "mysql" {
			collation = "utf8mb4_unicode_ci"
		}
		c := e.Serve(t, setup+`CREATE TABLE a (code text COLLATE `+collation+`, day date); CREATE TABLE b (code text);
			INSERT INTO a VALUES ('DE', '2025-01-01'), ('at', '2025-02-01'); INSERT INTO b VALUES ('DE'), ('de'), ('de')`, `
datasets:
  - name: blind
    table: a
    time_column: day
    columns: [code, day]
    metrics: [{name: n, sql: count(*)}, {name: top, sql: max(code)}, {name: top_of_two, of: top, window: 2 months}]
  - {name: computed, table: b, columns: [{name: code, sql: "code COLLATE `+collation+`"}], metrics: [{name: n, sql: count(*)}]}
  - {name: exact, table: b, columns: [code], metrics: [{name: n, sql: count(*)}]}
roles: [{name: r, datasets: "*"}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		for want, request := range map[string]harness.Args{
			`[["DE",1,1],["at",1,0],["de",0,2]]`:        {"metrics": []string{"n", "exact.n"}, "dimensions": "code"},
			`[["de",2,0],["DE",1,1],["at",0,1]]`:        {"metrics": []string{"exact.n", "n"}, "dimensions": "code"},
			`[["de",2,2],["DE",1,1]]`:                   {"metrics": []string{"computed.n", "exact.n"}, "dimensions": "code"},
			`[["2025-01-01","DE"],["2025-02-01","DE"]]`: {"metrics": "top_of_two", "time_grain": "month"},
		} {
			got := c.QueryMetrics(t, request.With(harness.Args{"dataset": "blind"}))
			if string(got.Rows) != want {
				t.Errorf("%v\n got %s\nwant %s", request, got.Rows, want)
			}
			c.WantRows(t, got.SQL, want)
		}
	})
}
