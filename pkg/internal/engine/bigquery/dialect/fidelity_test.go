package dialect

import (
	"encoding/json"
	"os"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// The queries come without their tables, so this judges syntax, functions and
// types, and that each query still parses once its tables point at views.
func TestFidelityOfTheGuardOnPublicQueries(t *testing.T) {
	for corpus, want := range map[string]struct {
		total int
		// refused gives the reason for each query that stays refused.
		refused map[string]string
	}{
		"sql-eval": {total: 250},
		"spider2":  {total: 79},
	} {
		t.Run(corpus, func(t *testing.T) {
			queries, accepted := publicQueries(t, corpus), 0
			for _, query := range queries {
				reason := ""
				if err := check(query.SQL); err != nil {
					reason = err.Error()
					t.Logf("%s is refused: %s", query.ID, reason)
				} else {
					accepted++
					checkAgainstReflection(t, query.SQL)
					checkAssembly(t, query.SQL)
				}
				if reason != want.refused[query.ID] {
					t.Errorf("%s: the refusal is %q, want %q", query.ID, reason, want.refused[query.ID])
				}
			}
			t.Logf("%s: the guard accepts %d of %d BigQuery queries", corpus, accepted, len(queries))
			if len(queries) != want.total {
				t.Errorf("read %d queries, want %d", len(queries), want.total)
			}
		})
	}
}

type publicQuery struct{ ID, Dialect, SQL string }

func publicQueries(t *testing.T, corpus string) []publicQuery {
	t.Helper()
	file, err := os.Open(testenv.Data(t, corpus+"/queries.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var queries []publicQuery
	for lines := json.NewDecoder(file); lines.More(); {
		var query publicQuery
		if err := lines.Decode(&query); err != nil {
			t.Fatal(err)
		}
		if query.Dialect == "bigquery" {
			queries = append(queries, query)
		}
	}
	return queries
}

// check is the guard's verdict on all but the names of tables.
func check(sql string) error {
	g := guard.Guard{Dialect: Dialect{}}
	statement, err := g.Parse(sql, nil)
	if err != nil {
		return err
	}
	return g.Check(statement.Facts())
}
