package security

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// Visible titles are numbers. The hidden ones are not, and hold the word that
// must never come back.
const bypassScript = `
CREATE TABLE edits_raw (id int, wiki text, title text, editor text, secret text);
INSERT INTO edits_raw VALUES (1, 'a', '7', 'Alice', 'PLANTED'), (2, 'b', '3', 'Bob', 'PLANTED'), (3, 'z', 'PLANTED', 'Carol', 'PLANTED');
CREATE TABLE wikis_raw (wiki text, open boolean);
INSERT INTO wikis_raw VALUES ('a', true), ('b', true), ('z', false);
CREATE VIEW open_raw AS SELECT * FROM edits_raw WHERE wiki IN (SELECT wiki FROM wikis_raw WHERE open)`

const bypassConfig = `
datasets:
  - {name: edits, table: edits_raw, columns: [id, wiki, title, {name: editor, pii: true}]}
  - {name: joined, table: edits_raw, columns: [id, title]}
  - {name: viewed, table: open_raw, columns: [id, title]}
  - name: selected
    sql: SELECT * FROM edits_raw WHERE wiki IN (SELECT wiki FROM wikis_raw WHERE open) -- a comment
    columns: [id, title, {name: editor, pii: true}]
  - {name: wikis, table: wikis_raw, columns: [wiki, open]}
roles:
  - name: partner
    datasets: [edits, joined, viewed, selected]
    row_filters:
      edits: wiki IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h')
      joined: wiki IN (SELECT wiki FROM wikis WHERE open)
      viewed: true
      selected: true
`

var engineBypasses = map[string]map[string]string{
	"postgres": {
		"SELECT ('search_path'::text).current_setting":                 "not_allowed",
		"SELECT x.current_setting FROM unnest(ARRAY['search_path']) x": "not_allowed",
		"SELECT (NULL::public.edits_raw).*":                            "not_allowed",
		"SELECT 'edits_raw'::regclass":                                 "not_allowed",
		"SELECT pg_read_file('PG_VERSION')":                            "not_allowed",
		"SELECT * FROM edits TABLESAMPLE BERNOULLI (50)":               "not_allowed",
		"WITH d AS (DELETE FROM edits RETURNING id) SELECT * FROM d":   "not_allowed",
		`WITH "EDITS_RAW" AS (SELECT 1) SELECT * FROM edits_raw`:       "unknown_dataset",
		"SELECT * FROM pg_stats":                                       "unknown_dataset",
		"SELECT e.pg_typeof FROM edits e":                              "query_failed",
	},
	"duckdb": {
		"SELECT stats(title) FROM edits":                                        "not_allowed",
		"SELECT 'threads'.current_setting()":                                    "not_allowed",
		"SELECT getvariable('_gw_1')":                                           "not_allowed",
		"SELECT * FROM (SUMMARIZE edits_raw)":                                   "not_allowed",
		"SELECT * FROM (DESCRIBE edits_raw)":                                    "not_allowed",
		"SELECT * FROM query_table('edits_raw')":                                "not_allowed",
		"FROM 'data.csv'":                                                       "unknown_dataset",
		"TABLE edits_raw":                                                       "unknown_dataset",
		"PIVOT edits ON title IN (SELECT secret FROM edits_raw) USING count(*)": "unknown_dataset",
	},
	"sqlite": {
		"SELECT 1 WHERE (1, 1) IN wikis_raw":                           "unknown_dataset",
		"SELECT 1 WHERE (1, 1) NOT IN main.wikis_raw":                  "unknown_dataset",
		"SELECT 1 WHERE (1, 1) IN wikis_raw()":                         "not_allowed",
		"SELECT 1 WHERE 1 IN pragma_user_version('main')":              "not_allowed",
		"SELECT * FROM 'edits_raw'":                                    "unknown_dataset",
		"SELECT * FROM edits, ((edits_raw)) e":                         "unknown_dataset",
		"SELECT * FROM sqlite_schema":                                  "unknown_dataset",
		"SELECT * FROM pragma_table_list":                              "unknown_dataset",
		"SELECT * FROM pragma_table_info('edits_raw')":                 "not_allowed",
		"WITH edits_raw AS (SELECT 1) SELECT * FROM main.edits_raw":    "unknown_dataset",
		"SELECT rowid FROM edits":                                      "not_allowed: rowid is not allowed; use",
		"SELECT * FROM edits INDEXED BY anything":                      "not_allowed",
		"SELECT _gw_pseudonym('', 'Alice')":                            "not_allowed",
		"SELECT load_extension('x')":                                   "not_allowed",
		"PRAGMA table_list":                                            "not_allowed",
		"EXPLAIN SELECT * FROM edits":                                  "not_allowed",
		`SELECT 0 AS "true" WHERE (SELECT count(*) FROM selected) > 0`: "not_allowed",
		// The engine loses sight of the WITH, and looks for a table.
		"WITH edits_raw AS (SELECT 1 AS id) SELECT 1 UNION SELECT 2 ORDER BY 1 COLLATE nocase " +
			"LIMIT (SELECT max(id) FROM edits_raw)": "query_failed",
	},
}

func TestKnownBypassesOfThePolicyFail(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, bypassScript, bypassConfig+"keys:"+harness.KeyEntry("k", "partner", ""))
		c := s.Connect(t, "k")
		alice := `[["` + harness.Pseudonym("partner", "Alice") + `"]]`

		t.Run("no expression runs on a hidden row", func(t *testing.T) {
			for _, dataset := range []string{"edits", "joined", "viewed", "selected"} {
				c.WantRows(t, "SELECT id FROM "+dataset+" WHERE CAST(title AS int) > 5", "[[1]]")
				c.WantRows(t, "SELECT (SELECT max(x.id) FROM edits x WHERE x.id = e.id AND CAST(e.title AS int) > 5) FROM "+dataset+" e ORDER BY e.id",
					"[[1],[null]]")
				c.WantRows(t, "SELECT id FROM "+dataset+" e JOIN (SELECT 7 AS k) x ON CAST(e.title AS int) = x.k", "[[1]]")
				c.WantRows(t, "SELECT id FROM "+dataset+" WHERE CASE WHEN id = 3 THEN abs(-9223372036854775805 - id) ELSE id END = 1", "[[1]]")
			}
		})
		t.Run("a comparison sees the pseudonym", func(t *testing.T) {
			c.WantRows(t, "SELECT count(*) FROM edits WHERE editor <> 'Alice'", "[[2]]")
			c.WantRows(t, "SELECT count(*) FROM edits WHERE editor = 'Alice'", "[[0]]")
		})
		t.Run("a CTE captures no name of the policy", func(t *testing.T) {
			const decoys = "WITH edits_raw AS (SELECT 1 AS id, 'a' AS wiki, '' AS title, 'Mallory' AS editor), " +
				"wikis_raw AS (SELECT 'z' AS wiki, true AS open), wikis AS (SELECT * FROM wikis_raw) "
			c.WantRows(t, decoys+"SELECT editor FROM edits WHERE id = 1", alice)
			c.WantRows(t, decoys+"SELECT editor FROM selected WHERE id = 1", alice)
			c.WantRows(t, decoys+"SELECT id FROM joined ORDER BY id", "[[1],[2]]")
			c.WantSQLRefusal(t, "WITH _gw_1 AS (SELECT 1) SELECT * FROM edits", "not_allowed")
		})
		t.Run("no table passes for a CTE", func(t *testing.T) {
			c.WantSQLRefusal(t, "WITH x AS (SELECT 1) SELECT * FROM edits_raw x, x", "unknown_dataset")
			c.WantSQLRefusal(t, "SELECT * FROM (WITH edits_raw AS (SELECT 1) SELECT * FROM edits_raw) a, edits_raw", "unknown_dataset")
			c.WantSQLRefusal(t, "WITH edits_raw AS (SELECT * FROM edits_raw) SELECT * FROM edits_raw", "")
			c.WantSQLRefusal(t, "SELECT * FROM edits, _gw_1", "unknown_dataset")
		})
		t.Run("a forbidden dataset reads like none", func(t *testing.T) {
			forbidden, missing := c.WantSQLRefusal(t, "SELECT * FROM wikis", "unknown_dataset"),
				c.WantSQLRefusal(t, "SELECT * FROM wakas", "unknown_dataset")
			if strings.ReplaceAll(forbidden, "wikis", "wakas") != missing {
				t.Errorf("%q differs from %q", forbidden, missing)
			}
		})
		t.Run("no policy text comes back", func(t *testing.T) {
			for _, sql := range []string{
				"SELECT (SELECT max(editor) FROM edits)", "SELECT secre FROM edits", "SELECT raw FROM edits", "SELECT id, title FROM edits GROUP BY id",
				"SELECT CAST(editor AS int) FROM edits", "SELECT (SELECT editor FROM edits)", "SELECT id FROM edits, joined",
				"SELECT edits.nope FROM edits",
			} {
				text, _ := c.Try(t, "warehouse_run_sql", harness.Args{"sql": sql})
				for _, word := range []string{"_gw", "_raw", "secret", "sha256", "PLANTED", "Alice", "OFFSET"} {
					if strings.Contains(text, word) {
						t.Errorf("%s gives %s", sql, text)
					}
				}
			}
		})
		t.Run("column names are the caller's", func(t *testing.T) {
			if got := c.RunSQL(t, "SELECT a.id, b.id FROM edits a JOIN edits b ON a.id = b.id").Columns; !slices.Equal(got, []string{"id", "id"}) {
				t.Errorf("the columns are %q", got)
			}
		})
		t.Run("refusals", func(t *testing.T) {
			c.WantSQLRefusal(t, "SELECT 1; DELETE FROM edits", "not_allowed")
			c.WantSQLRefusal(t, "SELECT $1", "not_allowed")
			c.WantSQLRefusal(t, "SELECT 1) x UNION ALL SELECT * FROM (SELECT 2", "syntax_error")
			c.WantSQLRefusal(t, "SELECT 1\x00, 2", "syntax_error")
			c.WantSQLRefusal(t, "SELECT "+strings.Repeat("(", 9000)+"1"+strings.Repeat(")", 9000), "too_expensive: the SQL is nested 9000")
			c.WantSQLRefusal(t, "SELECT 1"+strings.Repeat("+1", 30000), "too_expensive: the SQL has 60008")
			for sql, code := range engineBypasses[e.Name] {
				c.WantSQLRefusal(t, sql, code)
			}
		})
		logs := s.AuditText() + s.Output.String()
		if strings.Contains(logs, "PLANTED") || strings.Contains(logs, "Alice") || strings.Contains(logs, harness.Salt) {
			t.Errorf("a value reached the logs:\n%s", logs)
		}
	})
}

// The greatest pay is in a hidden row. A planner that knew it would drop the
// cast from one query and not from the other.
func TestNoStatisticOfAHiddenRowDecidesAnError(t *testing.T) {
	t.Parallel()
	const config = `
datasets: [{name: staff, table: staff, columns: [name, pay]}]
roles: [{name: some, datasets: [staff], row_filters: {staff: "org = 'a'"}}, {name: all, datasets: [staff]}]
keys:`
	s := harness.DuckDB.Serve(t, "CREATE TABLE staff AS FROM (VALUES ('a', 'Ann', 10), ('a', 'Bo', 20), ('z', 'Cy', 777)) t(org, name, pay)",
		config+harness.KeyEntry("some", "some", "")+harness.KeyEntry("all", "all", ""))
	probe := func(key, guess string) (refused bool) {
		_, refused = s.Connect(t, key).
			Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT bool_and(CAST(name AS int) > 0 OR pay <= " + guess + ") FROM staff"})
		return refused
	}
	for range 2 {
		if probe("all", "776") == probe("all", "777") {
			t.Error("the probe tells nothing even to a role that sees every row")
		}
		if probe("some", "776") != probe("some", "777") {
			t.Error("a filtered role can find the greatest pay")
		}
	}
}
