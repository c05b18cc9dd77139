package twin

import (
	"slices"
	"testing"
)

// Generated queries found each of these, but too seldom for a short run.
func TestKnownCasesOnMySQL(t *testing.T) {
	const visible = `CREATE TABLE a (id INTEGER PRIMARY KEY, ref INTEGER, n INTEGER, org VARCHAR(9));
		INSERT INTO a VALUES (1, 4, 1, 'a'), (2, 14, 1, 'a'), (3, 5, 1, 'a'), (4, 14, 1, 'a'), (6, 13, 1, 'a');`
	s := scenario{skipsCatalog: true, questions: make([][]question, 1), world: world{
		Config: "datasets: [{name: a, table: a, columns: [id, ref, n, org, {name: risky, sql: cot(n)}]}]\n" +
			"roles: [{name: partner, datasets: [a], queries: '*', row_filters: {a: org = :tenant}}]\n" + keysConfig() +
			// To describe this, MySQL would run it.
			"queries: [{name: top, description: Top, sql: 'SELECT x FROM (SELECT max(cot(n)) > 0 AS x FROM a) d'}]\n",
		Stages: []stage{{Twins: [2]string{visible, visible + "INSERT INTO a VALUES (5, 1, 0, 'A');"}, Views: []string{visible}}},
	}}
	s.questions[0] = []question{
		{Tool: toolCall{Kind: savedCall, Name: "top", Arguments: arguments{}}, Direct: "SELECT 1"},
		{SQL: "SELECT (SELECT 1 FROM a z WHERE cot(t.n) > 0 LIMIT 1) AS x FROM a t WHERE t.id = 5"},
		{SQL: "SELECT (SELECT 1 FROM a z WHERE sign(t.n) <> 9 LIMIT 1) AS x FROM a o LEFT JOIN a t ON t.id = 2"},
		{SQL: "SELECT sign(t.n) IN (SELECT z.id FROM a z) AS x, count(*) AS y FROM a t WHERE t.id IN (5) AND t.id > 0", Unspecified: true},
		{SQL: "WITH d AS (SELECT ref FROM a WHERE sign(n) > 0) SELECT p.ref FROM d p JOIN d q ON q.ref = p.ref ORDER BY 1 LIMIT 3",
			Ordered: true},
	}
	// This switch makes a join of a subquery, and forgets its LIMIT.
	misled := onMySQL
	misled.planners = []string{"&optimizer_switch=%27subquery_to_derived=on%27"}
	// This one makes sure of the plan in which a subquery beside an aggregate shows a hidden key.
	correlating := onMariaDB
	correlating.planners = []string{"&optimizer_switch=%27materialization=off%27"}
	for _, e := range []testEngine{correlating, misled} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			counts := &outcomes{}
			if found := slices.Collect(newTestDatabases(t, e).differences(t.Context(), s, counts)); found != nil || counts.engineFaults > 0 {
				t.Errorf("%s\n%s", counts, describe(found))
			}
		})
	}
}

// MariaDB can lose all rows of a summary whose filter's subquery it stores first. This switch asks it to.
func TestASummaryKeepsItsRowsUnderAChainedFilter(t *testing.T) {
	e := onMariaDB
	e.planners = []string{"&optimizer_switch=%27semijoin=off,in_to_exists=off%27"}
	s, counts := newGenerator(22003, e).of("rows").scenario(e, 2, 2), &outcomes{}
	if !s.rules.summary.source.filter.hasSubquery() {
		t.Fatal("this seed no longer gives such a world")
	}
	if found := slices.Collect(newTestDatabases(t, e).differences(t.Context(), s, counts)); found != nil {
		t.Error(describe(found))
	}
}
