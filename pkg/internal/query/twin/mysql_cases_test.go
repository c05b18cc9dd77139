package twin

import (
	"slices"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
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
		{SQL: "SELECT (SELECT sign(t.n)) AS x FROM (SELECT * FROM a) t WHERE t.id = 2"},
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

// MariaDB drops the equality of a view's IN, between an INTEGER and a BIGINT, once it has stored a subquery over that view.
func TestAViewInASubqueryKeepsItsOwnSubquery(t *testing.T) {
	const tables = `CREATE TABLE parents (id INTEGER, org VARCHAR(9)); CREATE TABLE numbers (n INTEGER); CREATE TABLE notes (n INTEGER);
		CREATE TABLE children (ref BIGINT, n INTEGER); INSERT INTO parents VALUES (1, 'a'), (2, 'a'), (2, 'a');
		INSERT INTO numbers SELECT seq % 10 FROM seq_1_to_200; INSERT INTO children SELECT seq % 2 + 1, seq % 2 + 1 FROM seq_1_to_20;
		CREATE TABLE spelled (org VARCHAR(9), n INTEGER); INSERT INTO spelled SELECT 'a', n FROM children;
		CREATE VIEW viewed AS SELECT * FROM children WHERE ref IN (SELECT id FROM parents);`
	const first, second = tables + "INSERT INTO notes SELECT * FROM numbers;", "INSERT INTO children VALUES (7, 7), (8, 8);" +
		"INSERT INTO spelled VALUES ('A', 7);"
	s := scenario{skipsCatalog: true, world: world{
		Config: `datasets: [{name: parents, table: parents, columns: [id, org]}, {name: children, table: children, columns: [ref, n]},
  {name: viewed, table: viewed, columns: [ref, n]}, {name: numbers, table: numbers, columns: [n]},
  {name: notes, table: notes, columns: [n]}, {name: spelled, table: spelled, columns: [org, n]}]
roles: [{name: partner, datasets: '*', row_filters: {parents: true, viewed: true, numbers: true, spelled: org IN (SELECT org FROM parents),
  children: "ref IN (SELECT id FROM parents WHERE org = :tenant)", notes: "n IN (SELECT n FROM viewed)"}}]
` + keysConfig(),
		Stages: []stage{{Twins: [2]string{first, first + second}, Views: []string{first + "DELETE FROM notes WHERE n NOT IN (1, 2);"}}},
	}}
	s.questions = [][]question{{
		{SQL: "SELECT count(*) AS x FROM numbers WHERE n IN (SELECT n FROM children)"},
		{SQL: "SELECT count(*) AS x FROM numbers WHERE n IN (SELECT n FROM viewed)", Unspecified: true},
		{SQL: "SELECT count(*) AS x FROM notes"},
		{SQL: "SELECT count(*) AS x FROM numbers WHERE n IN (SELECT n FROM spelled)"},
	}}
	e := onMariaDB
	e.planners = []string{""}
	for _, isProtected := range []bool{true, false} {
		b := newTestDatabases(t, e)
		wantLeaks := 0
		if !isProtected {
			editOptimizer(func(o *dialect.Optimizer) { o.DropsNestedJoins = false })(b)
			wantLeaks = len(s.questions[0])
		}
		if found := slices.Collect(b.differences(t.Context(), s, &outcomes{})); len(found) != wantLeaks {
			t.Errorf("want %d leaks, got %d:%s", wantLeaks, len(found), describe(found))
		}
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
