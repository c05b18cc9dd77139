package dialect

import (
	"bufio"
	"encoding/json"
	"os"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func noDatasets(string) []schema.Column { return nil }

type publicQuery struct{ ID, Dialect, SQL string }

func publicQueries(t *testing.T, name string) (queries []publicQuery) {
	t.Helper()
	file, err := os.Open(testenv.Data(t, name+"/queries.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var query publicQuery
		if err := decoder.Decode(&query); err != nil {
			t.Fatal(err)
		}
		if query.Dialect == "sqlite" {
			queries = append(queries, query)
		}
	}
	return queries
}

func TestFidelityOfTheGuard(t *testing.T) {
	g := guard.Guard{Dialect: Dialect{}}
	for name, want := range map[string]int{"sql-eval": 250, "spider2": 8} {
		queries, accepted := publicQueries(t, name), 0
		for _, query := range queries {
			statement, err := g.Parse(query.SQL, noDatasets)
			if err == nil {
				err = g.Check(statement.Facts())
			}
			if err != nil {
				t.Errorf("%s: %v", query.ID, err)
				continue
			}
			accepted++
			wantWholeWalk(t, query.SQL)
			rewritten := rewrite.Query(query.SQL, statement, func(dialect.TableRef) dialect.View {
				return dialect.View{SQL: dialecttest.View("edits")}
			}, 10)
			if breach := dialecttest.Breach(Dialect{}, rewritten.SQL); breach != "" {
				t.Errorf("%s, rewritten, %s", query.ID, breach)
			}
		}
		t.Logf("%s: the guard accepts %d of %d SQLite queries", name, accepted, len(queries))
		if accepted != want {
			t.Errorf("%s: want %d", name, want)
		}
	}
}
