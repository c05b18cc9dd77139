package dialect

import (
	"database/sql"
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

const visibleEdits = `VALUES (1, 'en', 'Ann', '10'), (2, 'de', 'Bo', '20'), (3, 'en', 'Bo', '30')`

// governed holds a hidden row, and decoys under the names that queries give to CTEs.
func governed(tb testing.TB) *sql.DB {
	return openEngine(tb, `CREATE SCHEMA raw`,
		`CREATE TABLE raw.edits(id INT, wiki TEXT, "User" TEXT, title TEXT)`,
		`INSERT INTO raw.edits `+visibleEdits+`, (4, 'secret', 'secret', 'secret')`,
		`CREATE TABLE edits AS FROM raw.edits; CREATE TABLE a AS FROM raw.edits; CREATE TABLE b AS FROM raw.edits`,
		`SET VARIABLE _gw_1 = 'secret'`)
}

func editsView(string) string {
	return `SELECT t.id, t.wiki, t."User", t.title FROM memory.raw.edits t WHERE t.wiki NOT IN (SELECT getvariable('_gw_1')) ` + duck.Barrier()
}

func run(tb testing.TB, db *sql.DB, assembled dialect.Assembled) answer {
	tb.Helper()
	got, err := ask(db, assembled.SQL)
	if err != nil {
		tb.Fatalf("%s: %v", assembled.SQL, err)
	}
	if assembled.NamesSQL != "" {
		named, err := ask(db, assembled.NamesSQL)
		if err != nil {
			tb.Fatalf("%s: %v", assembled.NamesSQL, err)
		}
		got.names = named.names
	}
	return got
}

var faithfulQueries = []string{
	`SELECT 1`, `SELECT 1, 1, 2 a, 3 "A"`, `VALUES (1, 2)`, `;; FROM edits ORDER BY id DESC; -- done`,
	`SELECT 'é日本', /* é */ id FROM"EDITS"WHERE id=1`, `FROM"edits"e SELECT e.id`, "FROM `edits`", `FROM 'edits'`,
	`TABLE edits`, `TABLE edits ORDER BY id DESC LIMIT 2`, `SELECT 1 AS table, * FROM (TABLE"edits")`,
	`WITH a AS (TABLE edits) TABLE a UNION ALL TABLE edits`, `FROM e: edits SELECT e.id`, `FROM edits: edits`,
	`FROM (edits) e SELECT e.id`, `FROM (edits) SELECT edits.id`, `FROM e: ((edits))`, `FROM edits e(p, q) SELECT q`,
	`FROM edits TABLESAMPLE 100% (bernoulli)`, `FROM edits USING SAMPLE 10 ROWS ORDER BY id`,
	"\ufeffSELECT\u00a0id\u200bFROM\u3000edits\u2060WHERE 'a\u00a0' <> 'a '",
	`SELECT (SELECT max(id) FROM edits)`,
	`FROM (SELECT (SELECT max(id) FROM edits))`, `SELECT EXISTS (TABLE edits), 1 IN (SELECT id FROM edits)`,
	`SELECT to_json(x)::text FROM (SELECT (SELECT max(id) FROM edits)) x`, `UNPIVOT (SELECT (SELECT max(id) FROM "EDITS")) ON *`,
	`WITH a AS (SELECT EXISTS (TABLE edits) FROM edits e(p)) SELECT typeof(a), 1, 1 FROM a`,
	`SELECT (SELECT max(id) FROM edits) UNION ALL BY NAME SELECT (SELECT max(id) FROM edits)`,
	`SELECT "(SELECT max(id) FROM edits)" FROM (SELECT (SELECT max(id) FROM edits))`,
	`SELECT COLUMNS('edits') FROM (SELECT (SELECT max(id) FROM edits), 1)`,
	`WITH edits AS (SELECT (SELECT max(id) FROM edits)) SELECT to_json(edits)::text FROM edits`,
	`SELECT to_json(row((SELECT max(id) FROM edits)))::text AS j, typeof([(SELECT max(id) FROM edits)]) AS t`,
	`WITH edits AS (FROM edits WHERE id > 1) SELECT id, id, (SELECT min(id) FROM edits) FROM edits`,
	`WITH a AS (SELECT (SELECT max(id) FROM edits)) FROM a`, `(WITH a AS (FROM edits) SELECT id, id FROM a)`,
	`FROM edits x JOIN edits y ON x.id = y.id ORDER BY 1`, `SELECT count(*), count(), sum(id), sum(edits.id) FROM edits`,
	`SELECT COLUMNS('i') AS x, unnest({'id': 1}), id FROM edits`, `SELECT id, id FROM edits UNION SELECT 7, 8 ORDER BY 1 DESC`,
	`WITH a AS (FROM edits), edits AS (SELECT 1) FROM a, edits`, `WITH RECURSIVE edits AS (FROM edits) FROM edits`,
	`WITH RECURSIVE edits AS (SELECT id FROM edits UNION SELECT id + 10 FROM edits WHERE id < 20) FROM edits ORDER BY 1`,
	`WITH RECURSIVE edits AS (SELECT 0 id UNION SELECT id FROM edits UNION SELECT 9) FROM edits ORDER BY 1`,
	`WITH RECURSIVE edits AS ((SELECT 0 id UNION (SELECT id FROM edits UNION SELECT 9))) FROM edits ORDER BY 1`,
	`WITH RECURSIVE edits AS (SELECT 0 id UNION ALL BY NAME SELECT id FROM edits) FROM edits ORDER BY 1`,
	`WITH RECURSIVE edits AS (SELECT 0 id UNION SELECT id FROM edits EXCEPT SELECT 1) FROM edits ORDER BY 1`,
	`WITH RECURSIVE edits AS (WITH z AS (FROM edits) SELECT 0 id UNION SELECT id FROM z) FROM edits ORDER BY 1`,
	`WITH RECURSIVE a(n) USING KEY (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a WHERE n < 3 AND n IN (FROM recurring.a)) FROM a ORDER BY 1`,
	`(WITH edits AS (SELECT 9 id) FROM edits) UNION ALL SELECT id FROM edits`,
	`(WITH a AS (SELECT 9 id) FROM a) ORDER BY (FROM a)`, `WITH "A" AS (SELECT 1) FROM a`,
	`SELECT sum(id) OVER w s, max(id) OVER w m FROM edits WINDOW w AS (ORDER BY id + (SELECT min(id) FROM edits)) ORDER BY 1`,
	`SELECT CASE (SELECT min(id) FROM edits) WHEN 1 THEN 'x' WHEN 2 THEN 'y' END AS c`,
	`SELECT count(DISTINCT "user"), max(title.lower().upper()), max(e.wiki.upper()) FROM edits e`,
	`SELECT id FROM edits e JOIN (VALUES (10)) x(k) ON e.title::INT = x.k`, `SELECT id FROM edits WHERE title::INT > 10`,
	`PIVOT edits ON wiki USING sum(id) GROUP BY "user" ORDER BY 1`, `PIVOT edits ON wiki, title ORDER BY id`,
	`PIVOT edits ON wiki IN ('en') USING sum(id) ORDER BY title`, `PIVOT edits USING sum(id)`,
	`PIVOT edits ON wiki IN (SELECT wiki FROM edits ORDER BY id DESC) ORDER BY id`,
	`PIVOT edits ON wiki IN (WITH a AS (FROM edits) SELECT min(wiki) FROM a) ORDER BY id`,
	"WITH\u00a0a AS (TABLE\"edits\") PIVOT a ON wiki IN (SELECT min(wiki)\u3000FROM\"edits\") ORDER BY id",
	`WITH a AS (FROM edits), b AS (FROM a) PIVOT b ON wiki ORDER BY id`,
	`WITH p AS (PIVOT edits ON wiki) SELECT id, id, en FROM p ORDER BY 1`,
	`WITH p AS (WITH a AS (TABLE edits) PIVOT a ON wiki) FROM p ORDER BY id`,
	`WITH a AS (FROM edits), b AS (FROM a) FROM (WITH b AS (FROM a) SELECT count(*) FROM b), (PIVOT b ON wiki) ORDER BY id`,
	`FROM edits PIVOT (sum(id) FOR wiki IN ('en', 'de')) ORDER BY title`,
	`UNPIVOT edits ON wiki, title INTO NAME k VALUE v ORDER BY ALL`, `FROM edits UNPIVOT (v FOR k IN (wiki, title)) ORDER BY ALL`,
}

func TestAssembledQueriesAnswerAsACopyOfTheViewDoes(t *testing.T) {
	db := governed(t)
	onlyVisible := openEngine(t, `CREATE TABLE edits AS FROM (`+visibleEdits+`) t(id, wiki, "User", title)`)
	for i, query := range faithfulQueries {
		if testing.Short() && i%8 != 0 {
			continue
		}
		t.Run(query, func(t *testing.T) {
			want, err := ask(onlyVisible, query)
			if err != nil {
				t.Fatal(err)
			}
			if got := run(t, db, assemble(t, query, editsView)); !reflect.DeepEqual(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// Each of these names a CTE, by the parser's account, where the engine reads a table.
func TestCTEsThatTheEngineLosesAreRefused(t *testing.T) {
	db := governed(t)
	for _, query := range []string{
		`WITH x AS (SELECT 1) (WITH a AS (SELECT 'w' wiki) FROM a)`,
		`WITH a AS (SELECT 'w' wiki), p AS (PIVOT a ON wiki) FROM p`,
		`WITH a AS (SELECT 'w' wiki) PIVOT a ON wiki IN (SELECT wiki FROM a)`,
		`WITH a AS (SELECT 'w' wiki) FROM (WITH z AS (FROM a) PIVOT z ON wiki)`,
	} {
		got, err := ask(db, query)
		if err != nil || !strings.Contains(strings.Join(append(got.names, got.rows...), " "), "secret") {
			t.Errorf("%s: the engine no longer reads the table: %q, %v", query, got, err)
		}
		if len(mustParse(t, query).Facts().Unsupported) == 0 {
			t.Errorf("%s: accepted", query)
		}
	}
}

func TestTheBarrierKeepsHiddenRowsFromTheCallersExpressions(t *testing.T) {
	const query = `SELECT id FROM edits e JOIN (VALUES (10)) x(k) ON e.title::INT = x.k WHERE title::INT > 1`
	db := governed(t)
	run(t, db, assemble(t, query, editsView))
	open := assemble(t, query, func(name string) string { return strings.TrimSuffix(editsView(name), duck.Barrier()) })
	if _, err := ask(db, open.SQL); err == nil || !strings.Contains(err.Error(), "secret") {
		t.Errorf("without the barrier the query should trip on the hidden row, got %v", err)
	}
}

func TestUnusedColumnsOfAViewAreNotComputed(t *testing.T) {
	assembled := assemble(t, `SELECT sum(id) FROM edits`, func(string) string {
		return `SELECT id, sha256(title) AS title FROM raw.edits ` + duck.Barrier()
	})
	if plan := strings.Join(mustAsk(t, governed(t), "EXPLAIN "+assembled.SQL), ""); strings.Contains(plan, "title") {
		t.Error(plan)
	}
}

func TestPlainQueriesNeedNoSecondBind(t *testing.T) {
	for _, query := range []string{
		`FROM edits`, `SELECT wiki, count(*), sum(id), id + 1 AS n FROM edits GROUP BY ALL`,
		`SELECT (SELECT max(id) FROM edits) AS m FROM edits WHERE id IN (SELECT id FROM edits)`,
	} {
		if names := assemble(t, query, editsView).NamesSQL; names != "" {
			t.Errorf("%s: NamesSQL = %s", query, names)
		}
	}
}

func TestLimitCutsAfterOrdering(t *testing.T) {
	if testing.Short() {
		t.Skip("sorts many rows")
	}
	got := run(t, openEngine(t), assemble(t, `FROM range(300000) ORDER BY 1 DESC LIMIT 5000`, nil))
	if len(got.rows) != 1000 || got.rows[0] != "299999" || got.rows[999] != "299000" {
		t.Errorf("got %d rows from %s", len(got.rows), got.rows[0])
	}
}
