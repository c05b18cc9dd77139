package dialect

import (
	"reflect"
	"strings"
	"testing"
)

func TestAStarThatHandsColumnsOnReadsNone(t *testing.T) {
	db := openEngine(t, "CREATE TABLE wide AS FROM (VALUES (2, 1), (1, 2), (3, 2)) v(other, id)", "CREATE VIEW slim AS SELECT id FROM wide")
	for query, readsAll := range map[string]bool{
		`SELECT id FROM (SELECT * FROM wide) p`:                                                         false,
		`SELECT count(*) FROM (FROM (FROM wide WHERE id > 1) LIMIT 1)`:                                  false,
		`WITH p AS (SELECT *, id + 1 AS next FROM wide) SELECT p.next FROM p`:                           false,
		`SELECT id FROM (SELECT * FROM wide QUALIFY row_number() OVER (PARTITION BY id) = 1)`:           false,
		`SELECT * FROM (SELECT * FROM wide) p`:                                                          true,
		`WITH p AS (SELECT * FROM wide) FROM p`:                                                         true,
		`SELECT p::TEXT AS r FROM (SELECT * FROM wide) p`:                                               true,
		`SELECT Unnamed_Subquery::TEXT AS r FROM (SELECT * FROM wide)`:                                  true,
		`SELECT unnamed_subquery2::TEXT AS r FROM (SELECT 1), (SELECT * FROM wide)`:                     true,
		`SELECT #1 FROM (SELECT * FROM wide) p`:                                                         true,
		`SELECT q FROM (SELECT * FROM wide) p(q)`:                                                       true,
		`WITH p(q) AS (SELECT * FROM wide) SELECT q FROM p`:                                             true,
		`WITH p AS (SELECT * FROM wide) SELECT q FROM p r(q)`:                                           true,
		`SELECT id FROM (SELECT DISTINCT * FROM wide)`:                                                  true,
		`SELECT id FROM (SELECT * FROM wide GROUP BY ALL)`:                                              true,
		`SELECT id FROM (SELECT * FROM wide GROUP BY 1, 2)`:                                             true,
		`SELECT id FROM (SELECT * FROM wide ORDER BY 1 LIMIT 1)`:                                        true,
		`SELECT id FROM (SELECT * FROM wide UNION SELECT * FROM wide)`:                                  true,
		`SELECT other_1 FROM (SELECT *, * FROM wide)`:                                                   true,
		`SELECT other_1 FROM (SELECT 0 AS other, * FROM wide)`:                                          true,
		`SELECT other_1 FROM (SELECT * FROM wide a, wide b)`:                                            true,
		`SELECT q FROM (SELECT * AS q FROM wide)`:                                                       true,
		`SELECT count(*) FROM (SELECT * FROM wide) a NATURAL JOIN (SELECT * FROM wide) b`:               true,
		`SELECT count(*) FROM (SELECT * FROM wide) PIVOT (count(*) FOR id IN (1))`:                      true,
		`WITH RECURSIVE p AS (SELECT * FROM wide UNION SELECT 1, 1 FROM p) SELECT count(*) AS n FROM p`: true,
	} {
		if got := mustParse(t, query).Facts().AllColumns; got != readsAll {
			t.Errorf("%s: AllColumns = %v", query, got)
		}
		whole, err := ask(db, query)
		narrow, _ := ask(db, strings.ReplaceAll(query, "wide", "slim"))
		if err != nil || reflect.DeepEqual(whole, narrow) == readsAll {
			t.Errorf("%s: got %v, %v, and %v without the other column", query, whole, err, narrow)
		}
	}
}
