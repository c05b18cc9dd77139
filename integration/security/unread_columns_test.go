package security

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// The personal column fails when it is computed.
func TestAQueryComputesNoPersonalColumnThatItDoesNotRead(t *testing.T) {
	t.Parallel()
	const config = `
datasets:
  - {name: t, table: t, columns: [id, {name: who, pii: true, sql: "abs(-9223372036854775807 - id)"}]}
roles: [{name: r, datasets: [t], row_filters: {t: id < 5}}]
keys:`
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, "CREATE TABLE t (id bigint); INSERT INTO t VALUES (1), (1), (9)", config+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		c.WantSQLRefusal(t, "SELECT who FROM t", "query_failed")
		c.WantRows(t, "SELECT count(*) FROM t WHERE id = 1", "[[2]]")
		c.WantRows(t, "SELECT count(*) FROM (SELECT * FROM t) x WHERE id + 1 = 2", "[[2]]")
	})
}

func TestAMetricCountsPseudonymsByTheirBytes(t *testing.T) {
	t.Parallel()
	const config = `
datasets:
  - name: t
    table: t
    columns: [{name: who, pii: true}, {name: card, pii: true}]
    metrics: [{name: people, sql: count(DISTINCT who)}, {name: cards, sql: 'COUNT( distinct "card" )'}, {name: last, sql: max(who)}]
roles: [{name: r, datasets: [t]}]
keys:`
	caseBlind := map[string]string{
		"postgres": "CREATE EXTENSION citext; CREATE TABLE t (who citext, card int)",
		"duckdb":   "CREATE TABLE t (who text COLLATE NOCASE, card int)",
		"sqlite":   "CREATE TABLE t (who text COLLATE NOCASE, card int)",
	}
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, caseBlind[e.Name]+"; INSERT INTO t VALUES ('ann', 1), ('ANN', 1), ('ann', 2), (NULL, 3)",
			config+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		got := c.QueryMetrics(t, harness.Args{"dataset": "t", "metrics": []string{"people", "cards", "last"}})
		want := `[[2,3,"` + max(harness.Pseudonym("r", "ann"), harness.Pseudonym("r", "ANN")) + `"]]`
		if string(got.Rows) != want {
			t.Errorf("got %s, want %s", got.Rows, want)
		}
		c.WantRows(t, got.SQL, want)
		c.WantSQLRefusal(t, "SELECT _gw_counted_0 FROM t", "query_failed")
	})
}

// A view holds only the columns that a query may read. None of these names the one that it reads.
func TestAColumnCanBeReadWithoutItsName(t *testing.T) {
	t.Parallel()
	everywhere := []string{"SELECT * FROM t", "SELECT t.* FROM t",
		"SELECT 'found' FROM t a NATURAL JOIN t b GROUP BY a.id HAVING count(*) = 2"}
	unnamed := map[string][]string{
		"postgres": {
			"TABLE t", "SELECT t FROM t", "SELECT to_json(x) FROM t x", "SELECT x.row_to_json FROM t x", "SELECT (x).* FROM t x",
			"SELECT x::text FROM t x",
			"SELECT b FROM t x(a, b)", "SELECT c FROM (t JOIN t u USING (id)) j(a, b, c)", "SELECT j FROM (t JOIN t u USING (id)) j",
			"SELECT ROW(t.*) FROM t", `SELECT U&"w\006Frd" FROM t`, "SELECT (SELECT x) FROM t x",
			"SELECT 'found' FROM t HAVING count(DISTINCT t) = 2",
		},
		"duckdb": {
			"FROM t", "TABLE t", "SELECT t FROM t", "SELECT to_json(x) FROM t x", "SELECT x.to_json() FROM t x", "SELECT unnest(x) FROM t x",
			"SELECT #2 FROM t",
			"SELECT b FROM t x(a, b)", "SELECT COLUMNS('w.*') FROM t", "SELECT * LIKE 'w%' FROM t", "SELECT x['wo' || 'rd'] FROM t x",
			"SELECT (SELECT x) FROM t x",
			"PIVOT t ON id USING count(*)", "UNPIVOT t ON id", "SELECT [x] FROM x: t", "SELECT list_transform([1], lambda n: t) FROM t",
			"SELECT j FROM (t JOIN t u USING (id)) j", "SELECT 'found' FROM t HAVING count(DISTINCT t) = 2",
		},
	}
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, "CREATE TABLE t (id int, word text); INSERT INTO t VALUES (1, 'found'), (1, 'other')",
			"datasets: [{name: t, table: t, columns: [id, word]}]\n"+fixture.UnrestrictedKey).Connect(t, "k")
		for _, sql := range append(unnamed[e.Name], everywhere...) {
			text, _ := c.Try(t, "warehouse_run_sql", harness.Args{"sql": sql})
			if !strings.Contains(text, `found`) || !strings.Contains(text, `"rows":[[`) {
				t.Errorf("%s gives %s", sql, text)
			}
		}
		c.WantRows(t, "SELECT count(*) FROM t", "[[2]]")
	})
}

func TestAGeneratedColumnKeepsTheBarrier(t *testing.T) {
	t.Parallel()
	c := harness.SQLite.Serve(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, org TEXT, title TEXT, payload TEXT);
		INSERT INTO t VALUES (1, 'a', 'open', '{"k": 1}'), (2, 'z', 'secret', 'not JSON');
		ALTER TABLE t ADD k INTEGER AS (json_extract(payload, '$.k'));
		CREATE INDEX by_title ON t (title)`, `
datasets: [{name: t, table: t, columns: [id, title, k]}]
roles: [{name: r, datasets: [t], row_filters: {t: "org = 'a'"}}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
	c.WantRows(t, "SELECT id FROM t WHERE (title = 'secret' AND k = 1) OR id = 1", "[[1]]")
}
