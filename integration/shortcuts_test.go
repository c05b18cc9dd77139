package integration

import (
	"testing"
)

// The personal column fails when it is computed.
func TestAQueryComputesNoPersonalColumnThatItDoesNotRead(t *testing.T) {
	const config = `
datasets:
  - {name: t, table: t, columns: [id, {name: who, pii: true, sql: "abs(-9223372036854775807 - id)"}]}
roles: [{name: r, datasets: [t], row_filters: {t: id < 5}}]
keys:`
	onEachEngine(t, func(t *testing.T, e engine) {
		c := e.serve(t, "CREATE TABLE t (id bigint); INSERT INTO t VALUES (1), (1), (9)", config+keyEntry("k", "r", "")).connect(t, "k")
		c.wantSQLRefusal(t, "SELECT who FROM t", "query_failed")
		c.wantRows(t, "SELECT count(*) FROM t WHERE id = 1", "[[2]]")
		c.wantRows(t, "SELECT count(*) FROM (SELECT * FROM t) x WHERE id + 1 = 2", "[[2]]")
	})
}

func TestAMetricCountsPseudonymsByTheirBytes(t *testing.T) {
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
	onEachEngine(t, func(t *testing.T, e engine) {
		c := e.serve(t, caseBlind[e.name]+"; INSERT INTO t VALUES ('ann', 1), ('ANN', 1), ('ann', 2), (NULL, 3)", config+keyEntry("k", "r", "")).connect(t, "k")
		got := c.metrics(t, args{"dataset": "t", "metrics": []string{"people", "cards", "last"}})
		want := `[[2,3,"` + max(pseudonym("r", "ann"), pseudonym("r", "ANN")) + `"]]`
		if string(got.Rows) != want {
			t.Errorf("got %s, want %s", got.Rows, want)
		}
		c.wantRows(t, got.SQL, want)
		c.wantSQLRefusal(t, "SELECT _gw_counted_0 FROM t", "query_failed")
	})
}
