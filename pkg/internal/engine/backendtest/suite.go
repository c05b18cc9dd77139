// Package backendtest owns the contract suite that every backend passes.
package backendtest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Fixture is the data that the suite reads, in portable SQL.
const Fixture = `
CREATE TABLE items (id INTEGER NOT NULL, name TEXT, price DECIMAL(10, 2));
INSERT INTO items VALUES (1, 'planted-one', 1.25), (2, 'planted-two', 2.75), (3, 'planted-three', NULL);
CREATE VIEW cheap_items AS SELECT id, name FROM items WHERE price < 2;
`

// Engine is what the suite needs to know of one engine.
type Engine struct {
	// Open returns a backend with one connection to a warehouse that holds
	// Fixture. The suite closes it.
	Open func(t *testing.T) engine.Backend
	// Qualifier is put before the fixture's names in SQL, such as "main.". It
	// is empty where bare names resolve.
	Qualifier string
	// Placeholder writes the nth bound value so that it has the given type.
	Placeholder func(n int, t schema.Type) string
	// Spellings gives, by a case's name such as "values/bytes", the SQL
	// expression to use where the engine lacks the suite's standard one.
	Spellings map[string]string
	// Exceptions gives, by a case's name, why the engine cannot pass it.
	Exceptions map[string]string
	// Endless is a SELECT that runs for minutes in little memory.
	Endless string
	// Running reports whether the engine is still at work on Endless. Leave it
	// nil where the only connection cannot answer until that work has ended.
	Running func(t *testing.T) bool
	// FileAccess gives statements that read the CSV file at existing or write
	// the file at absent.
	FileAccess func(existing, absent string) []string
	// Writes holds the engine's own ways to change data or lift its locks.
	Writes []string
}

// Run runs the suite.
func Run(t *testing.T, e Engine) {
	s := &suite{Engine: e, t: t}
	s.values()
	s.boundValues()
	s.caps()
	s.locks()
	s.failures()
	s.cancellation()
	s.catalog()
	for _, named := range []map[string]string{e.Spellings, e.Exceptions} {
		for name := range named {
			if !slices.Contains(s.names, name) {
				t.Errorf("the suite has no case %q", name)
			}
		}
	}
}

type suite struct {
	Engine
	t       *testing.T
	backend engine.Backend
	names   []string
}

// check runs one case. All share a backend, so each also shows that the ones
// before it left the connection fit for use.
func (s *suite) check(name string, test func(t *testing.T)) {
	if s.backend == nil {
		s.backend = s.Open(s.t)
		s.t.Cleanup(s.backend.Close)
	}
	s.names = append(s.names, name)
	s.t.Run(name, func(t *testing.T) {
		if reason, excepted := s.Exceptions[name]; excepted {
			t.Log("not on this engine: " + reason)
			return
		}
		test(t)
	})
}

func (s *suite) spelling(name, standard string) string {
	if own, ok := s.Spellings[name]; ok {
		return own
	}
	return standard
}

func (s *suite) items() string { return s.Qualifier + "items" }

// Query returns a query under caps that ordinary tests do not reach.
func Query(sql string, values ...schema.Value) engine.Query {
	return engine.Query{SQL: sql, Values: values, Caps: result.Caps{MaxRows: 1000, MaxChars: 100_000, MaxCellChars: 2000}}
}

// WantRows checks the JSON of a query's rows.
func WantRows(t *testing.T, b engine.Backend, query engine.Query, want string) *result.Table {
	t.Helper()
	table, err := b.Run(t.Context(), query)
	if err != nil {
		t.Fatalf("%s\nfailed: %#v", query.SQL, err)
	}
	if string(table.Rows) != want {
		t.Errorf("%s\n got %s\nwant %s", query.SQL, table.Rows, want)
	}
	return table
}

// Fail runs a query that must fail, and returns its failure.
func Fail(ctx context.Context, t *testing.T, b engine.Backend, query engine.Query) *engine.Failure {
	t.Helper()
	table, err := b.Run(ctx, query)
	if err == nil {
		t.Fatalf("%s\ngave %s, want a failure", query.SQL, table.Rows)
	}
	failure, ok := errors.AsType[*engine.Failure](err)
	if !ok || failure.Summary == "" || table != nil {
		t.Fatalf("%s\ngave %v and %#v, want only a *Failure with a summary", query.SQL, table, err)
	}
	return failure
}

// WantCode checks a failure's code.
func WantCode(t *testing.T, failure *engine.Failure, want fault.Code) {
	t.Helper()
	if failure.Code != want {
		t.Errorf("got %#v, want code %s", failure, want)
	}
}

// SkipIfShort skips, under -short, a test that waits, starts several processes or works through a big input.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped under -short: slow")
	}
}
