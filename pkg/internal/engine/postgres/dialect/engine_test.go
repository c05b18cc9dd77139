package dialect

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var (
	pg     Dialect
	shared testenv.SharedPostgres
)

func TestMain(m *testing.M) {
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

// fixture holds the dataset edits, and in public a table of just its visible part.
const fixture = `
CREATE TYPE place AS (city text, zip int);
CREATE SCHEMA raw;
CREATE TABLE raw.edits (id int, wiki text, "User" text, tags text[], home place, secret text);
INSERT INTO raw.edits VALUES (1, 'en', 'Ann', '{a,b}', '(Oslo,1)', 'hidden'), (2, 'de', 'Bo', '{b}', '(Bonn,2)', 'hidden'),
	(3, 'en', 'Bo', '{}', NULL, 'hidden'), (4, 'hidden', 'hidden', '{hidden}', NULL, 'hidden');
CREATE TABLE edits AS SELECT id, wiki, "User", tags, home FROM raw.edits WHERE id < 4;
CREATE FUNCTION trap(anyelement) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 0; END';
CREATE FUNCTION two_columns(OUT a text, OUT b text) LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION named_result(OUT a text) LANGUAGE plpgsql AS 'BEGIN END'`

func testDatasets(name string) []schema.Column {
	if name != "edits" {
		return nil
	}
	return []schema.Column{
		{Name: "id"}, {Name: "wiki"}, {Name: "User"}, {Name: "tags"},
		{Name: "home", Type: schema.Type{Fields: []string{"city", "zip"}}},
	}
}

func editsView(dialect.TableRef) string {
	return `SELECT t.id, t.wiki, t."User", t.tags, t.home FROM raw.edits t WHERE t.id < 4 ` + pg.Barrier()
}

type engine struct{ *pgconn.PgConn }

func openEngine(t *testing.T, script string) engine {
	t.Helper()
	server := shared.Get(t)
	dsn := server.CreateDatabase(t)
	server.Exec(t, dsn, script)
	return connect(t, dsn)
}

func connect(t *testing.T, dsn string) engine {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), dsn+"&client_encoding=UTF8&jit=off")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return engine{conn}
}

type answer struct{ names, rows []string }

// ask binds values as text of no type, as the backend does.
func (e engine) ask(t *testing.T, query string, values ...string) (a answer, err error) {
	var bound [][]byte
	for _, value := range values {
		bound = append(bound, []byte(value))
	}
	result := e.ExecParams(t.Context(), query, bound, nil, nil, nil)
	for _, field := range result.FieldDescriptions() {
		a.names = append(a.names, field.Name)
	}
	for result.NextRow() {
		var cells []string
		for _, cell := range result.Values() {
			if cell == nil {
				cell = []byte("NULL")
			}
			cells = append(cells, string(cell))
		}
		a.rows = append(a.rows, strings.Join(cells, " "))
	}
	_, err = result.Close()
	return a, err
}

func (e engine) mustAsk(t *testing.T, query string, values ...string) answer {
	t.Helper()
	a, err := e.ask(t, query, values...)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return a
}

var testGuard = guard.Guard{Dialect: pg, Functions: []string{"two_columns", "named_result"}}

func admit(text string) (dialect.Statement, error) {
	parsed, err := testGuard.Parse(text, testDatasets)
	if err != nil {
		return nil, err
	}
	return parsed, testGuard.CheckForCaller(parsed.Facts(), []string{"edits"})
}

func assemble(text string) (string, error) {
	parsed, err := admit(text)
	if err != nil {
		return "", err
	}
	return rewrite.Query(text, parsed, func(table dialect.TableRef) dialect.View { return dialect.View{SQL: editsView(table)} }, 1000).SQL, nil
}

// lines reads a file of one query a line, in which ⏎ stands for a line break.
func lines(t testing.TB, path string) (queries []string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			queries = append(queries, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return queries
}
