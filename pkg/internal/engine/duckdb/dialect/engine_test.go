package dialect

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var duck Dialect

func openEngine(tb testing.TB, setup ...string) *sql.DB {
	tb.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&enable_external_access=false&threads=1")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	for _, text := range append(setup, "SET TimeZone = 'UTC'") {
		if _, err := db.Exec(text); err != nil {
			tb.Fatalf("%s: %v", text, err)
		}
	}
	return db
}

type answer struct {
	names []string
	rows  []string
}

func ask(db *sql.DB, query string) (answer, error) {
	rows, err := db.Query(query)
	if err != nil {
		return answer{}, err
	}
	defer rows.Close()
	var a answer
	if a.names, err = rows.Columns(); err != nil {
		return a, err
	}
	for rows.Next() {
		cells := make([]any, len(a.names))
		for i := range cells {
			cells[i] = &cells[i]
		}
		if err := rows.Scan(slices.Clone(cells)...); err != nil {
			return a, err
		}
		a.rows = append(a.rows, strings.TrimSuffix(fmt.Sprintln(cells...), "\n"))
	}
	return a, rows.Err()
}

func mustAsk(tb testing.TB, db *sql.DB, query string) []string {
	tb.Helper()
	a, err := ask(db, query)
	if err != nil {
		tb.Fatalf("%s: %v", query, err)
	}
	return a.rows
}

func testDatasets(name string) []schema.Column {
	if name != "edits" {
		return nil
	}
	return []schema.Column{{Name: "id"}, {Name: "wiki"}, {Name: "User"}, {Name: "title"}}
}

func mustParse(tb testing.TB, text string) dialect.Statement {
	tb.Helper()
	parsed, err := duck.Parse(text, testDatasets)
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return parsed
}

// refusals lists what a guard would refuse, tables aside.
func refusals(facts *dialect.Facts) []string {
	refused := slices.Concat(
		slices.DeleteFunc(slices.Clone(facts.Functions), duck.AllowsFunction),
		slices.DeleteFunc(slices.Clone(facts.TableFunctions), duck.AllowsTableFunction),
		slices.DeleteFunc(slices.Clone(facts.Operators), duck.AllowsOperator),
		slices.DeleteFunc(slices.Clone(facts.Types), duck.AllowsType),
	)
	for _, unsupported := range facts.Unsupported {
		refused = append(refused, unsupported.What)
	}
	if facts.Verb != "" {
		refused = append(refused, facts.Verb)
	}
	return refused
}

// assemble points each table at the view that viewOf gives for it.
func assemble(tb testing.TB, text string, viewOf func(dataset string) string) dialect.Assembled {
	tb.Helper()
	parsed := mustParse(tb, text)
	facts := parsed.Facts()
	if refused := refusals(facts); len(refused) > 0 {
		tb.Fatalf("%s: refused %q", text, refused)
	}
	return rewrite.Query(text, parsed, func(ref dialect.TableRef) dialect.View { return dialect.View{SQL: viewOf(ref.Path[0])} }, 1000)
}
