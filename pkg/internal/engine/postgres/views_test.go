package postgres

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// viewsScript has a view over a view over a table, of which the login may read only the first.
const viewsScript = `DROP SCHEMA IF EXISTS hidden CASCADE; DROP VIEW IF EXISTS shown, other; CREATE SCHEMA hidden;
	CREATE TABLE hidden.base (id int, n int) PARTITION BY LIST (n); CREATE TABLE hidden.one PARTITION OF hidden.base FOR VALUES IN (1);
	CREATE VIEW hidden.middle AS TABLE hidden.base; CREATE VIEW shown AS SELECT id, 1 / n AS x FROM hidden.middle;
	GRANT SELECT ON shown TO PUBLIC`

func TestAChangeBeneathAViewIsSeen(t *testing.T) {
	t.Parallel()
	owner, dsn := database(t, "CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER away FOREIGN DATA WRAPPER nothing")
	b := open(t, dsn, 1)
	for change, matters := range map[string]bool{
		"CREATE OR REPLACE VIEW shown AS SELECT id, 1 / n AS x FROM hidden.middle WHERE id > 0":  true,
		"CREATE OR REPLACE VIEW hidden.middle AS SELECT * FROM hidden.base WHERE id > 0":         true,
		"CREATE OR REPLACE VIEW hidden.middle AS SELECT 1 / id AS id, n FROM hidden.base":        true,
		"ALTER TABLE hidden.base ENABLE ROW LEVEL SECURITY":                                      true,
		"ALTER VIEW shown SET (security_barrier)":                                                true,
		"CREATE FOREIGN TABLE hidden.two PARTITION OF hidden.base FOR VALUES IN (2) SERVER away": true,
		`CREATE VIEW other AS SELECT id, 1 / n AS x FROM hidden.base WHERE id > 0; GRANT SELECT ON other TO PUBLIC;
			ALTER VIEW shown RENAME TO former; ALTER VIEW other RENAME TO shown`: true,
		"CREATE OR REPLACE VIEW hidden.middle AS SELECT id, n FROM hidden.base":             false,
		"ALTER TABLE hidden.base ADD COLUMN more text; ALTER TABLE hidden.base RENAME TO b": false,
	} {
		shared.Get(t).Exec(t, owner, viewsScript)
		q := reading(t, b, "SELECT count(*) FROM shown", "shown")
		want := schema.Derivation{KeepsAllRows: true, SingleScan: true, AdmitsPredicates: true, Computes: schema.ComputesAfterJoins}
		if view := q.Tables[0]; view.Derivation != want || view.Columns[0].Virtual || !view.Columns[1].Virtual {
			t.Fatalf("got %+v", view)
		}
		for range 3 { // the last has a witness in the place of the check
			wantRows(t, b, q, "[[0]]")
		}
		shared.Get(t).Exec(t, owner, change)
		if !matters {
			wantRows(t, b, q, "[[0]]")
		} else if failure := backendtest.Fail(t.Context(), t, b, q); !failure.TablesChanged {
			t.Errorf("%s gives %#v", change, failure)
		}
	}
}

func TestAViewOverALockedTableKeepsItsBarrierMeanwhile(t *testing.T) {
	t.Parallel()
	owner, dsn := database(t, viewsScript+"; CREATE VIEW free AS TABLE items")
	b := open(t, dsn, 1)
	admit := func() string {
		tables, err := b.Tables(t.Context(), [][]string{{"shown"}, {"free"}})
		if err != nil {
			t.Fatalf("%#v", err)
		}
		return fmt.Sprint(tables[0].AdmitsPredicates, tables[1].AdmitsPredicates)
	}
	for _, want := range []string{"false true", "true true"} { // the second time it is known already
		end := begin(t, owner, "LOCK TABLE hidden.base")
		locked := admit()
		end("ROLLBACK")
		if unlocked := admit(); locked != want || unlocked != "true true" {
			t.Errorf("got %s, and then %s", locked, unlocked)
		}
	}
}

func TestWhatIsKnownOfAViewAsTheServerPrintsIt(t *testing.T) {
	t.Parallel()
	script := `CREATE TABLE t (id int, status varchar(9), amount numeric, score real, at timestamptz, gone bool, "Odd name" text);
		CREATE TABLE secured (id int); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
		CREATE FUNCTION public.lower(int) RETURNS SETOF int LANGUAGE sql AS 'SELECT 1 WHERE $1 > 0';
		CREATE VIEW deep0 AS TABLE t; CREATE VIEW circle AS SELECT 1 AS id; CREATE OR REPLACE VIEW circle AS TABLE circle;`
	for i := range maxViewDepth {
		script += fmt.Sprintf("CREATE VIEW deep%d AS TABLE deep%d;", i+1, i)
	}
	cases := map[string]bool{
		`(a, b) AS SELECT id, "Odd name" FROM t WHERE status IN ('a', 'b') AND status <> 'c' AND status LIKE 'a%' AND id <> -1`: true,
		`AS SELECT id FROM t WHERE amount BETWEEN 0 AND 9.5 AND score > 0.5 AND NOT gone AND id NOT IN (1, 2)`:                  true,
		`AS SELECT id FROM t WHERE at >= '2026-01-01' AND at > now() - interval '1 month' AND lower(status) = 'a'`:              true,
		`AS SELECT t.id, count(*) FROM t JOIN deep3 d USING (id, status) WHERE t.id IN (SELECT id FROM t) GROUP BY 1`:           true,
		`AS SELECT id, 'a' AS kind FROM t UNION ALL SELECT id, 'b' FROM t`:                                                      true,
		`WITH (security_invoker) AS WITH c AS (TABLE t) SELECT id, amount * 2 AS twice FROM c`:                                  true,
		"AS TABLE deep14":                          true,
		"AS TABLE deep16":                          false,
		"AS TABLE circle":                          false,
		"AS TABLE secured":                         false,
		"AS SELECT relname FROM pg_class":          false,
		"AS SELECT id, lower(id) FROM t":           false,
		"AS SELECT id FROM t WHERE score::int = 1": false,
	}
	var names [][]string
	var definitions []string
	for definition := range cases {
		name := fmt.Sprint("v", len(names))
		names, definitions = append(names, []string{name}), append(definitions, definition)
		script += strings.Join([]string{"CREATE VIEW", name, definition, ";"}, " ")
	}
	_, dsn := database(t, script)
	tables, err := open(t, dsn, 1).Tables(t.Context(), names)
	if err != nil {
		t.Fatalf("%#v", err)
	}
	for i, definition := range definitions {
		if tables[i].AdmitsPredicates != cases[definition] {
			t.Errorf("%s: %+v", definition, tables[i].Derivation)
		}
	}
}
