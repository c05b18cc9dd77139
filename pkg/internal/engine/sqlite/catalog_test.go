package sqlite

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func spell(columns []schema.Column) string {
	var parts []string
	for _, column := range columns {
		part := column.Name + " " + column.Type.Name
		if column.NotNull {
			part += "!"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func TestSurvey(t *testing.T) {
	b := open(t, newFile(t, `
		CREATE TABLE Parent (Id INTEGER PRIMARY KEY AUTOINCREMENT, code varchar(8) UNIQUE);
		CREATE TABLE pair (a TEXT, b INT, PRIMARY KEY (b, a)) WITHOUT ROWID;
		CREATE TABLE child (k TEXT PRIMARY KEY, p REFERENCES parent, c REFERENCES PARENT (CODE), x TEXT, y INT, lost REFERENCES nowhere,
			twice INT AS (y * 2), FOREIGN KEY (Y, X) REFERENCES pair, FOREIGN KEY (x) REFERENCES pair, FOREIGN KEY (x) REFERENCES pair (nope));
		CREATE VIEW named (n, day) AS SELECT count(*), date(x) FROM child GROUP BY 2;
		CREATE VIEW broken AS SELECT * FROM nowhere;
		CREATE VIRTUAL TABLE docs USING fts4(body); INSERT INTO docs VALUES ('hello');
		CREATE VIRTUAL TABLE boxes USING rtree(id, low, high); INSERT INTO boxes VALUES (1, 2, 3)`), 1)
	tables, err := b.Survey(t.Context())
	if err != nil {
		t.Fatalf("%#v", err)
	}
	var got string
	for _, table := range tables {
		got += fmt.Sprintln(table.Path, table.Stored, spell(table.Columns), table.PrimaryKey, table.ForeignKeys)
	}
	const want = `[main Parent] true Id INTEGER!, code VARCHAR(8) [Id] []
[main boxes] false id INT, low REAL, high REAL [] []
[main child] true k TEXT, p ANY, c ANY, x TEXT, y INT, lost ANY, twice INT [k] ` +
		`[{[p] [main Parent] [Id]} {[c] [main Parent] [code]} {[y x] [main pair] [b a]}]
[main docs] false body ANY [] []
[main named] false n INTEGER, day DATE [] []
[main pair] true a TEXT!, b INT! [b a] []
`
	if got != want {
		t.Fatalf("got\n%swant\n%s", got, want)
	}
	if kind := tables[2].Columns[1].Type.Kind; kind != schema.Integer {
		t.Errorf("an untyped column that refers to an integer has the kind %d", kind)
	}
	backendtest.WantRows(t, b, backendtest.Query("SELECT * FROM docs, boxes WHERE body MATCH 'hello'"), `[["hello",1,2,3]]`)
}

// The driver has neither FTS5 nor vec0, so their rows go into the schema by hand.
func TestSurveyLeavesOutShadowTables(t *testing.T) {
	script := "CREATE VIRTUAL TABLE old USING fts4(body); CREATE VIRTUAL TABLE box USING rtree(id, low, high);"
	const names = "My_F_config My_F_content my_f_data My_F_docsize My_F_idx My_F_archive v_chunks v_metadatatext00 visits " +
		"old_orders page_content"
	for name := range strings.FieldsSeq(names) {
		script += "CREATE TABLE " + name + " (x);"
	}
	tables, err := open(t, newFile(t, script+`VACUUM; PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES
		('table', 'My_F', 'My_F', 0, 'CREATE VIRTUAL TABLE "My_F" USING FTS5(body, tokenize = ''porter'')'),
		('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING vec0(embedding float[4])')`), 1).Survey(t.Context())
	var got []string
	for _, table := range tables {
		got = append(got, table.Path[1])
	}
	if want := "My_F_archive box old old_orders page_content visits"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %#v; want %s", got, err, want)
	}
}

func TestExcessPrivileges(t *testing.T) {
	path := newFile(t, "CREATE TABLE t (x)")
	b := open(t, path, 1)
	if excess, err := b.ExcessPrivileges(t.Context()); err != nil || len(excess) != 1 {
		t.Errorf("a writable file gives %q, %v", excess, err)
	}
	if err := os.Chmod(path, 0o444); err != nil {
		t.Fatal(err)
	}
	if excess, err := b.ExcessPrivileges(t.Context()); err != nil || (len(excess) == 0) == (os.Getuid() == 0) {
		t.Errorf("a read-only file gives %q, %v", excess, err)
	}
}

func TestExpressionsGetTypes(t *testing.T) {
	b := open(t, newFile(t, `CREATE TABLE t (n INT, x REAL, s TEXT, at DATETIME, day DATE, loose);
		CREATE VIEW v AS SELECT lower(s) AS low, n + 1 AS next FROM t; CREATE VIEW w AS SELECT * FROM v`), 1)
	for _, c := range []struct{ sql, want string }{
		{
			"SELECT s || 'a' a, n * x b, n > 1 c, CAST(s AS bigint) d, date(s) e, datetime(n, 'unixepoch') f, s ->> 'k' g FROM t",
			"a TEXT, b NUMERIC, c BOOLEAN, d INTEGER, e DATE, f DATETIME, g ANY",
		},
		{"SELECT max(at) a, sum(n) b, count(*) c, min(loose) d FROM t", "a DATETIME, b NUMERIC, c INTEGER, d ANY"},
		{
			"SELECT coalesce(n, x) a, coalesce(n, s) b, coalesce(day, at) c, CASE WHEN n THEN s END d, NULL e FROM t",
			"a NUMERIC, b ANY, c DATETIME, d TEXT, e ANY",
		},
		{"SELECT * FROM w", "low TEXT, next NUMERIC"},
		{"SELECT max(s) m FROM (SELECT n + 0 AS s FROM t)", "m ANY"},
		{"SELECT date(s) AS s FROM t -- note", "s DATE"},
		{"SELECT 1 AS a UNION SELECT 'x'", "a ANY"},
		{"SELECT (SELECT max(day) FROM t) AS a, true AS b;", "a DATE, b BOOLEAN"},
	} {
		if columns, err := b.Describe(t.Context(), c.sql); err != nil || spell(columns) != c.want {
			t.Errorf("%s\n got %s, %#v\nwant %s", c.sql, spell(columns), err, c.want)
		}
	}
}

func TestUnsafePolicySQLIsRefused(t *testing.T) {
	b := open(t, newFile(t, `CREATE TABLE t (region, "a""b`+"`"+`");
		CREATE VIEW loose AS SELECT * FROM t WHERE region = "EU"; CREATE VIEW above AS SELECT * FROM loose`), 1)
	wantCause := func(err error, cause string) {
		t.Helper()
		if failure, ok := errors.AsType[*engine.Failure](err); !ok || !strings.Contains(failure.Engine, cause) {
			t.Errorf("got %#v, want %q", err, cause)
		}
	}
	_, err := b.Tables(t.Context(), [][]string{{"above"}})
	wantCause(err, "loose cannot be served: no such column: EU; if that is a string, it needs single quotes")
	for sql, cause := range map[string]string{
		`SELECT 1 FROM t WHERE "Regoin" <> 'x'`:   "no such column: Regoin",
		"SELECT count(*), (region) AS m FROM t":   "outside any aggregate",
		"SELECT 1 + max(region), t.region FROM t": "outside any aggregate",
	} {
		_, err := b.Describe(t.Context(), sql)
		wantCause(err, cause)
	}
	for _, sql := range []string{
		`SELECT "REGION", "a""b` + "`" + `" FROM "t"`, "SELECT max(region, 1), sum(region) OVER (), (SELECT count(*) FROM t), region FROM t",
		"SELECT count(*) > 0 = true, abs(sum(region)), max(region) COLLATE nocase LIKE 'a' FROM t", "SELECT region, count(*) FROM t GROUP BY 1",
	} {
		if _, err := b.Describe(t.Context(), sql); err != nil {
			t.Errorf("%s: %#v", sql, err)
		}
	}
}
