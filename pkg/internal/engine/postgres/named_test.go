package postgres

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// shaped gives the queries of one shape on a table. Its SQL has ? for each literal.
func shaped(t *testing.T, b *Backend, table, sql string) func(literals ...string) engine.Query {
	base, template := reading(t, b, "", table), &sqltext.Template{Pieces: strings.Split(sql, "?")}
	for i := range len(template.Pieces) - 1 {
		template.Holes = append(template.Holes, i)
	}
	return func(literals ...string) engine.Query {
		q := base
		q.SQL, q.Shape = template.Fill(literals), &engine.Shape{Template: template, Literals: literals, OnlyCompared: true}
		return q
	}
}

// answer is a query's result or failure.
func answer(t *testing.T, b *Backend, q engine.Query) string {
	table, err := b.Run(t.Context(), q)
	if err != nil {
		return fmt.Sprintf("%#v", err)
	}
	return fmt.Sprint(table.Columns, table.ColumnTypes, string(table.Rows))
}

// warm runs a query until it would have a generic plan, and compares each answer with that of its plain SQL.
func warm(t *testing.T, b *Backend, q engine.Query) {
	t.Helper()
	plain := q
	plain.Shape = nil
	for range 2 * runsBeforeExamination {
		if got, want := answer(t, b, q), answer(t, b, plain); got != want {
			t.Fatalf("%s\n got %s\nwant %s", q.SQL, got, want)
		}
	}
}

// plansOf says how a backend of one connection has planned the statement that holds a text. Examining it takes one generic plan.
func plansOf(t *testing.T, b *Backend, text string) string {
	t.Helper()
	return strings.Trim(rows(t, b, `SELECT coalesce(
		max(CASE WHEN generic_plans > 1 THEN 'generic' WHEN custom_plans > 1 THEN 'custom' END), 'none')
		FROM pg_prepared_statements WHERE strpos(statement, `+sqltext.QuoteString(text)+`) > 0`), `[]"`)
}

const accountsScript = `CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE accounts (id int PRIMARY KEY, tenant int, code varchar(9), mail citext, padded char(4), mood mood, day date, price numeric,
  ratio real, word text COLLATE "C", UNIQUE (tenant, code));
INSERT INTO accounts SELECT i, greatest(i, 2500), 'c' || i, 'M' || i, i, 'glad', date '2026-01-01' + i, i / 2.0, i / 10.0, 'it''s' || i
  FROM generate_series(1, 5000) i;
CREATE INDEX ON accounts (day); ANALYZE accounts`

func TestAParameterMeansWhatItsLiteralDid(t *testing.T) {
	t.Parallel()
	_, dsn := database(t, accountsScript)
	b := open(t, dsn, 1)
	for i, c := range []struct {
		where, plans string
		literals     [][]string
	}{
		{"id = ?", "generic", [][]string{{"5"}, {"2147483647"}}},
		{"id = ?", "generic", [][]string{{"2147483648"}}},
		{"id = -?", "generic", [][]string{{"5"}, {"0"}}},
		{"id = ?", "custom", [][]string{{"5.0"}, {"5.5"}}},
		{"id = ?", "generic", [][]string{{"'5'"}, {"'5.5'"}, {"'99999999999'"}, {"'6'"}}},
		{"tenant = ? AND code =?", "generic", [][]string{{"2500", "'c7'"}, {"2500", "'longer than nine'"}}},
		{"id IN (SELECT id FROM accounts WHERE id = ?)", "generic", [][]string{{"5"}}},
		{"tenant = ?", "custom", [][]string{{"4000"}, {"2500"}}},
		{"id IN (?, ?)", "custom", [][]string{{"5", "5"}}},
		{"id BETWEEN ? AND ?", "custom", [][]string{{"5", "5"}, {"1", "4000"}}},
		{"mail = ?", "custom", [][]string{{"'m5'"}}},
		{"padded = ?", "custom", [][]string{{"'5 '"}, {"'5     '"}}},
		{"id < 3 AND mood = ?", "custom", [][]string{{"'glad'"}, {"'mad'"}, {"'sad'"}}},
		{"day = ?", "custom", [][]string{{"'2026-02-03'"}, {"'2026-02-30'"}, {"'today'"}}},
		{"day = DATE ?", "custom", [][]string{{"'2026-02-03'"}, {"'2026-02-30'"}}},
		{"price = ?", "custom", [][]string{{"2.50"}}},
		{"ratio = ?", "custom", [][]string{{"0.1"}, {"0.5"}}},
		{"word LIKE? AND id < 9", "custom", [][]string{{"'it''s5%'"}}},
		{"word = ?", "none", [][]string{{"5"}}},
		{"day = timestamp with time zone ?", "none", [][]string{{"'2026-02-03'"}}},
		{"id = ? AND day > 'To'\n'day'", "none", [][]string{{"5"}}},
		{`id = ? AND day > E'\x6eow'`, "none", [][]string{{"5"}}},
	} {
		name := "case_" + strconv.Itoa(i) + "_"
		with := shaped(t, b, "accounts", "SELECT id AS "+name+" FROM accounts WHERE "+c.where+" LIMIT 3")
		for _, literals := range c.literals {
			warm(t, b, with(literals...))
		}
		if got := plansOf(t, b, name); got != c.plans {
			t.Errorf("%s with %v has plans: %s", c.where, c.literals, got)
		}
	}
}

func TestAWarmStatementMissesNoChange(t *testing.T) {
	t.Parallel()
	const made = `CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT i, i FROM generate_series(1, 2000) i; ANALYZE t;
		GRANT SELECT ON t TO PUBLIC;`
	const partitioned = `CREATE TABLE t (id int, v int) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t DEFAULT PARTITION BY LIST (v);
		GRANT SELECT ON t TO PUBLIC;`
	const overU = `CREATE TABLE u (id int PRIMARY KEY, v int); CREATE VIEW w AS TABLE u; CREATE VIEW t AS TABLE w; GRANT SELECT ON t TO PUBLIC`
	const byGroup = `CREATE ROLE READER_group ROLE READER; REVOKE ALL ON SCHEMA public FROM PUBLIC, READER;
		GRANT USAGE ON SCHEMA public TO READER_group`
	owner, dsn := database(t, "CREATE FOREIGN DATA WRAPPER far; CREATE SERVER far FOREIGN DATA WRAPPER far")
	b := open(t, dsn, 1)
	exec := func(sql string) { shared.Get(t).Exec(t, owner, strings.ReplaceAll(sql, "READER", loginOf(t, dsn))) }
	const changed = "TablesChanged:true"
	for _, c := range []struct{ made, change, want string }{
		{made, "UPDATE t SET v = 0", "[[5,0]]"},
		{made, "GRANT SELECT ON t TO READER; CREATE INDEX ON t (v)", "[[5,5]]"},
		{made, "ALTER TABLE t ADD w int DEFAULT 1", "[[5,5,1]]"},
		{made, "DROP TABLE t; " + made + "UPDATE t SET v = 1", "[[5,1]]"},
		{made, "ALTER TABLE t ALTER v TYPE text", changed},
		{made, "ALTER TABLE t DROP CONSTRAINT t_pkey", changed},
		{made, "ALTER TABLE t ENABLE ROW LEVEL SECURITY", changed},
		{made, "ALTER TABLE t RENAME TO u; CREATE VIEW t AS SELECT * FROM u WHERE v <> 5; GRANT SELECT ON t TO PUBLIC", changed},
		{made, "REVOKE SELECT ON t FROM PUBLIC, READER", changed},
		{made, "CREATE TABLE u () INHERITS (t)", changed},
		{made, "DROP TABLE t", changed},
		{partitioned, "CREATE FOREIGN TABLE f PARTITION OF p DEFAULT SERVER far", changed},
		{overU, "CREATE OR REPLACE VIEW w AS SELECT * FROM u WHERE 1 / v > 0", changed},
		{overU, "ALTER TABLE u ENABLE ROW LEVEL SECURITY", changed},
		{made + byGroup, "REVOKE READER_group FROM READER", changed},
	} {
		exec("DROP TABLE IF EXISTS u CASCADE; DROP TABLE IF EXISTS t CASCADE;" + c.made)
		q := shaped(t, b, "t", "SELECT * FROM t WHERE id = ?")("5")
		warm(t, b, q)
		exec(c.change)
		for range 2 {
			if got := answer(t, b, q); !strings.Contains(got, c.want) {
				t.Errorf("%s gives %s", c.change, got)
			}
		}
	}
}

func TestAWitnessStandsInForTheCheck(t *testing.T) {
	t.Parallel()
	_, dsn := database(t, "")
	b := open(t, dsn, 1)
	q := reading(t, b, "SELECT count(*) FROM items", "items")
	const runs = 50
	for range runs {
		wantRows(t, b, q, "[[3]]")
	}
	wantRows(t, b, query(fmt.Sprintf("SELECT generic_plans + custom_plans < %d FROM pg_prepared_statements WHERE name = '%s'",
		runs/2, unchangedName)), "[[true]]")
}

func TestAWarmStatementFollowsTheServersTimeZone(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t)
	admin := server.DSN("postgres", "postgres")
	server.Exec(t, admin, "CREATE TABLE t AS SELECT 1 AS id")
	dsn := server.CreateReader(t, admin)
	b := open(t, dsn, 1)
	q := shaped(t, b, "t", "SELECT extract(epoch FROM '1970-01-02'::timestamptz)::int FROM t WHERE id = ?")("1")
	move := func(setting, want string) {
		server.Exec(t, admin, "ALTER SYSTEM SET TimeZone = "+setting)
		server.Exec(t, admin, "SELECT pg_reload_conf()")
		for other := open(t, dsn, 1); rows(t, other, q.SQL) != want; {
			continue // until the server has passed the signal on
		}
	}
	move("'UTC'", "[[86400]]")
	warm(t, b, q)
	move("'Etc/GMT-1'", "[[82800]]")
	warm(t, b, q)
	wantRows(t, b, q, "[[82800]]")
}

func TestAConnectionsStatementsAreBounded(t *testing.T) {
	t.Parallel()
	_, dsn := database(t, "")
	b := open(t, dsn, 1)
	base := shaped(t, b, "items", "?")("1")
	for _, padding := range []int{0, maxNamedBytes - 100, maxNamedBytes} {
		for i := range 2 * maxStatements {
			start := fmt.Sprint("SELECT 1 /* ", strings.Repeat("x", padding), " */ WHERE ", i, " = ")
			template := &sqltext.Template{Pieces: []string{start, ""}, Holes: []int{0}}
			q := base
			q.Shape = &engine.Shape{Template: template, Literals: []string{strconv.Itoa(i)}}
			q.SQL = template.Fill(q.Shape.Literals)
			wantRows(t, b, q, "[[1]]")
		}
		wantRows(t, b, query(fmt.Sprintf(`SELECT count(*) BETWEEN 3 AND %d, sum(length(statement)) <= %d
			FROM pg_prepared_statements WHERE name ~ '_\d+$'`, maxStatements, maxStatementBytes)), "[[true,true]]")
	}
}

func TestAPoolerGetsNoNamedStatement(t *testing.T) {
	t.Parallel()
	_, dsn := database(t, accountsScript)
	b := open(t, shared.Get(t).PgBouncer(t, dsn, 1), 2)
	warm(t, b, shaped(t, b, "accounts", "SELECT code FROM accounts WHERE id = ?")("5"))
	wantRows(t, b, query("SELECT count(*) FROM pg_prepared_statements"), "[[0]]")
}
