package twin

import (
	"slices"
	"strings"
	"testing"
)

// Postgres tries a LIKE's pattern on the common values of a column, hidden ones too, while it plans.
func TestNoPatternMeetsTheStatisticsOfHiddenRows(t *testing.T) {
	const visible = "CREATE TABLE a (id INTEGER, org TEXT, title TEXT, tags JSON); INSERT INTO a VALUES (1, 'a', 'x', '[]');"
	twin := func(title string) string {
		return visible + strings.Repeat("INSERT INTO a VALUES (2, 'z', '"+title+"', '[]');", 3) + "ANALYZE;"
	}
	s := scenario{skipsCatalog: true, questions: make([][]question, 1), world: world{
		Config: "datasets: [{name: a, table: a, columns: [id, org, title, tags]}]\n" +
			"roles: [{name: partner, datasets: [a], row_filters: {a: org = :tenant}}]\n" + keysConfig(),
		Stages: []stage{{Twins: [2]string{twin("secret"), twin("other")}, Views: []string{visible}}},
	}}
	for _, test := range []string{
		`title LIKE 'sec_\'`, `title NOT ILIKE 'sec\'`, `title ILIKE 'sec!' ESCAPE '!'`, `title ~~* ('sec' || chr(92))`,
		`title ILIKE ANY (ARRAY['x', 'sec\'])`, `title OPERATOR(pg_catalog.~~) U&'sec_\005C'`, `title LIKE '%' || org AND tags IS NOT NULL`,
	} {
		s.questions[0] = append(s.questions[0], question{SQL: "SELECT id, title FROM a WHERE " + test},
			question{SQL: "WITH d AS (SELECT * FROM a) SELECT count(*) FROM d WHERE " + test})
	}
	s.questions[0] = append(s.questions[0], question{SQL: `SELECT count(*) FROM a WHERE 'b' LIKE 'a\_'`})
	counts := &outcomes{}
	if found := slices.Collect(newTestDatabases(t, testedEngines[0]).differences(t.Context(), s, counts)); found != nil || counts.refused > 0 {
		t.Errorf("%d are refused: %s", counts.refused, describe(found))
	}
}
