package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var servers = []*testenv.SharedMySQL{{Flavor: testenv.MariaDB}, {Flavor: testenv.MySQL}}

func TestMain(m *testing.M) {
	for _, server := range servers {
		defer server.Close()
	}
	m.Run()
}

const visibleScript = `
CREATE TABLE edits (id INT PRIMARY KEY, wiki VARCHAR(20)); INSERT INTO edits VALUES (2, 'b'), (1, 'A'), (3, 'c'), (4, '[7]');
CREATE TABLE wikis (id INT PRIMARY KEY, wiki VARCHAR(20)); INSERT INTO wikis VALUES (1, 'a'), (5, 'b');`

// hiddenScript adds rows and a column that the views leave out, and tables that a CTE may be named after.
const hiddenScript = visibleScript + `
ALTER TABLE edits ADD secret INT; INSERT INTO edits VALUES (900, 'planted', 1);
ALTER TABLE wikis ADD secret INT; INSERT INTO wikis VALUES (900, 'planted', 1);
CREATE TABLE c (id INT, wiki TEXT); INSERT INTO c VALUES (900, 'planted'); CREATE TABLE secret AS SELECT * FROM c;`

// twins holds a database of only what a caller may see, and one that has more.
type twins struct {
	visible, hidden *sql.DB
	hiddenName      string
}

func openTwins(tb testing.TB, shared *testenv.SharedMySQL) twins {
	server := shared.Get(tb)
	visible, hidden := server.CreateDatabase(tb), server.CreateDatabase(tb)
	server.Exec(tb, visible, visibleScript)
	server.Exec(tb, hidden, hiddenScript)
	open := func(dsn string) *sql.DB { return server.Open(tb, server.CreateReader(tb, dsn)) }
	return twins{open(visible), open(hidden), testenv.MySQLDatabase(hidden)}
}

func onEachServer(t *testing.T, test func(t *testing.T, db twins)) {
	for _, server := range servers {
		t.Run(string(server.Flavor), func(t *testing.T) {
			t.Parallel()
			test(t, openTwins(t, server))
		})
	}
}

// ask gives a result's names and rows.
func ask(db *sql.DB, query string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	names, _ := rows.Columns()
	text := fmt.Sprintf("%q", names)
	for rows.Next() {
		row, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		text += fmt.Sprint("\n", row)
	}
	return text, rows.Err()
}

func (db twins) rewritten(query, barrier string) (string, error) {
	statement, err := dialecttest.CheckForCaller(Dialect{}, query)
	if err != nil {
		return "", err
	}
	return rewrite.Query(query, statement, func(table dialect.TableRef) dialect.View {
		sql := "SELECT t.id AS id, t.wiki AS wiki FROM " + db.hiddenName + "." + table.Path[0] + " AS t WHERE t.secret IS NULL "
		return dialect.View{SQL: sql + barrier, HasBarrier: barrier != ""}
	}, 100).SQL, nil
}

// faithfulQueries are each answered by at least one of the servers.
var faithfulQueries = []string{
	"SELECT a.id, b.id, a.ID, (a.Wiki), a.*, b.* FROM edits a JOIN wikis b USING (id)",
	"SELECT id+1, id+1, upper( wiki ), 1--1, 1--id, 1---abs(id) FROM edits ORDER BY id",
	"SELECT 1. , 'a' 'b' 'c' 'd', \"x\", N'é', _utf8mb4'é', x'41', 0x41, b'1' FROM edits ORDER BY id DESC",
	"SELECT (SELECT max(id) FROM wikis), EXISTS(SELECT 1 FROM`edits`e)FROM edits # why",
	"SELECT * FROM (SELECT (SELECT count(*) FROM wikis), 'é😀' AS e) d",
	"SELECT id FROM edits ORDER BY id DESC;",
	"SELECT id FROM edits ORDER BY id DESC LIMIT 1, 2000",
	"(SELECT id FROM edits ORDER BY id DESC)",
	"(SELECT id FROM edits ORDER BY id DESC LIMIT 3) ORDER BY id",
	"(WITH c AS (SELECT id FROM edits) SELECT * FROM c ORDER BY 1)",
	"(SELECT id FROM edits ORDER BY id LIMIT 2) UNION ALL (SELECT id FROM wikis) ORDER BY 1 DESC",
	"SELECT id FROM edits INTERSECT SELECT id FROM wikis EXCEPT SELECT 9",
	"WITH c (n) AS (SELECT max(id) FROM edits), d AS (SELECT * FROM c) SELECT c.n, d.n FROM c, d",
	"WITH RECURSIVE a AS (SELECT * FROM c), c AS (SELECT max(id) AS id FROM edits) SELECT * FROM a",
	"WITH RECURSIVE`c`(n)AS(SELECT min(id) FROM edits UNION ALL SELECT n + 1 FROM c WHERE n < 3)SELECT * FROM c",
	"WITH c AS (SELECT 1 AS id) SELECT (WITH c AS (SELECT 2 AS id) SELECT id FROM c) AS n, id FROM c",
	"WITH c AS (SELECT id FROM edits) SELECT * FROM (WITH d AS (SELECT * FROM c) SELECT count(*) AS n FROM d, d e, wikis) x",
	"SELECT (WITH d AS (SELECT * FROM edits) SELECT count(*) FROM d, d e) AS n",
	"WITH C AS (SELECT 1 AS id) SELECT * FROM c",
	"SELECT edits.id, wikis.id FROM (edits), (wikis) ORDER BY 1, 2",
	"SELECT * FROM edits e LEFT JOIN (wikis NATURAL JOIN edits) ON edits.id = e.id ORDER BY 1",
	"SELECT CAST(id AS INTEGER) AS rank, CAST(id AS INT), CAST(wiki AS VARCHAR(3)) FROM edits ORDER BY rank",
	"SELECT CAST(id AS DOUBLE PRECISION), CAST(id AS UNSIGNED INTEGER), CONVERT(wiki, CHAR(3) CHARACTER SET latin2) FROM edits ORDER BY id",
	"SELECT CONVERT(wiki USING latin2) COLLATE latin2_czech_cs AS w FROM edits ORDER BY id",
	"SELECT wiki, count(*) FROM edits GROUP BY ROLLUP(wiki)",
	"SELECT wiki, count(*) FROM edits GROUP BY wiki WITH ROLLUP",
	"SELECT id FROM edits ORDER BY id FETCH FIRST 2 ROWS ONLY",
	"SELECT id FROM edits ORDER BY id OFFSET 1 ROW FETCH NEXT 2 ROWS WITH TIES",
	"SELECT id FROM edits ORDER BY id OFFSET 1 ROWS",
	"SELECT median(id) OVER (), percentile_disc(0.5) WITHIN GROUP (ORDER BY id DESC) OVER () FROM edits",
	"SELECT group_concat(DISTINCT id ORDER BY id DESC SEPARATOR '|' LIMIT 2), json_arrayagg(id ORDER BY id DESC) FROM edits",
	"SELECT json_arrayagg(id) OVER (ORDER BY id), std(id) OVER w, lag(id, 1, 0) OVER w FROM edits WINDOW w AS (ORDER BY id)",
	"WITH v (a, b) AS (VALUES (1, 2), (3, 4)) SELECT a FROM v JOIN edits ON id = a ORDER BY 1",
	"SELECT * FROM (VALUES ROW(1, 2), ROW(3, 4)) v (a, b) JOIN edits ON id = a ORDER BY 1",
	"SELECT e.id, l.n FROM edits e, LATERAL (SELECT count(*) AS n FROM wikis WHERE id <= e.id) l ORDER BY 1",
	"SELECT j.n FROM edits, JSON_TABLE(wiki, '$[*]' COLUMNS (n INT PATH '$')) j WHERE id = 4",
	"SELECT (SELECT sum(n) FROM JSON_TABLE((e.wiki), '$[*]' COLUMNS (n INT PATH '$')) j) FROM edits e WHERE id = 4",
	"WITH c AS (SELECT id FROM edits) (SELECT id FROM wikis) UNION (SELECT id FROM c) ORDER BY 1",
	"(WITH c AS (SELECT id FROM edits) SELECT id FROM c) UNION SELECT id FROM wikis ORDER BY 1",
	"SELECT id FROM wikis UNION (WITH c AS (SELECT id FROM edits) SELECT id FROM c UNION SELECT id FROM edits) ORDER BY 1",
	"SELECT wiki->>'$[0]', json_value(wiki, '$[0]' RETURNING SIGNED), 7 MEMBER OF (wiki) FROM edits WHERE id = 4",
	"SELECT id FROM edits WHERE id > ALL (SELECT id FROM wikis WHERE id < 3) AND (id, wiki) NOT IN (SELECT * FROM wikis) ORDER BY 1",
	"SELECT DATE '2025-01-31' + INTERVAL id - 1 MONTH, extract(YEAR_MONTH FROM '2025-01-31'), id DIV 2 MOD 2 FROM edits ORDER BY id",
	"SELECT trim(LEADING 'a' FROM wiki), position('b' IN wiki), char(65), insert(wiki, 1, 1, 'x'), wiki RLIKE 'a' FROM edits ORDER BY id",
	"SELECT row, schema, window, of, lateral FROM (SELECT id AS row, 1 AS schema, 2 window, 3 AS of, 4 lateral FROM edits) d ORDER BY row",
	"SELECT id AS adddate, sum(id) OVER (ORDER BY id ROWS CURRENT ROW) AS weight_string FROM edits ORDER BY adddate FETCH FIRST ROW ONLY",
	"SELECT \u3000, date.`id`, date. id FROM (SELECT id, id AS \u3000 FROM edits) date ORDER BY 1",
	"SELECT (SELECT max(wiki) FROM wikis) = '' '' 'b' FROM edits NATURAL INNER JOIN wikis",
	"SELECT N'a' 'b' AS n, _utf8mb4'a' 'b' 'c' AS u, wiki LIKE 'a' ESCAPE '' '!' AS e FROM edits ORDER BY id",
	"SELECT group_concat(id ORDER BY id SEPARATOR 0x0a LIMIT 1, 2), group_concat(id ORDER BY id LIMIT 1 OFFSET 2) FROM edits",
	"SELECT n FROM edits, JSON_TABLE(wiki, '$[*]' COLUMNS (n CHAR(3) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')) j WHERE id = 4",
	"SELECT (SELECT id+1), (SELECT (id)), ((SELECT e.id FROM DUAL)), (SELECT 'a' 'b' AS offset ORDER BY 1), id IN (SELECT 4) FROM edits e",
	"SELECT (SELECT id LIMIT 0), (SELECT id HAVING id > 1), (SELECT e.limit) FROM (SELECT *, 7 `limit` FROM edits) e",
	"SELECT (SELECT id OFFSET 1 ROWS), (SELECT id FETCH FIRST 1 ROWS ONLY) FROM edits",
	"SELECT (SELECT sum(id)), (SELECT 1 UNION SELECT 1) FROM edits",
	"WITH RECURSIVE c (n) AS (SELECT 1 UNION SELECT n + 1 FROM c WHERE n < 3) SELECT count(*) FROM c, c d",
	"WITH RECURSIVE a (n) AS (SELECT 1 UNION SELECT n + 1 FROM c WHERE n < 3), c AS (SELECT n FROM a) SELECT count(*) FROM a, c",
	"SELECT " + strings.Repeat("(SELECT count(*) FROM wikis) + ", maxCTEs) + "count(*) AS n FROM edits",
}

func TestRewrittenQueriesAnswerAsTheServersDo(t *testing.T) {
	answered := map[string]bool{}
	for _, server := range servers {
		db := openTwins(t, server)
		for _, query := range faithfulQueries {
			want, err := ask(db.visible, query)
			if err != nil {
				continue
			}
			answered[query] = true
			for _, barrier := range []string{"", Dialect{}.Barrier()} {
				sql, err := db.rewritten(query, barrier)
				if err != nil {
					t.Errorf("%s: %v", query, err)
				} else if got, err := ask(db.hidden, sql); got != want {
					t.Errorf("%s: %s\n got %s, %v\nwant %s", server.Flavor, sql, got, err, want)
				}
			}
		}
	}
	for _, query := range faithfulQueries {
		if !answered[query] {
			t.Errorf("no server answers %s", query)
		}
	}
}

func TestACTEThatIsReadTwiceKeepsItsOrder(t *testing.T) {
	const rows = "SELECT 4 AS x, 1 AS n UNION ALL SELECT 14, 2 UNION ALL SELECT 5, 3 UNION ALL SELECT 14, 4 UNION ALL SELECT 13, 5"
	const join = " SELECT p.x FROM g p JOIN g q ON q.x = p.x ORDER BY 1 LIMIT 3"
	onEachServer(t, func(t *testing.T, db twins) {
		for _, with := range []string{
			"WITH g AS (" + rows + ")",
			"WITH r AS (" + rows + "), g AS (SELECT x FROM r)",
			"WITH g AS (SELECT DISTINCT x, n FROM (" + rows + ") r)",
			"WITH g AS (SELECT max(x) AS x FROM (" + rows + ") r GROUP BY n)",
			"WITH g AS (SELECT x, 1 + row_number() OVER (ORDER BY n) AS i FROM (" + rows + ") r)",
			"WITH g AS (SELECT x FROM (" + rows + ") r LIMIT 9)",
		} {
			sql, err := db.rewritten(with+join, "")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := ask(db.hidden, sql); got != "[\"x\"]\n[{4 true}]\n[{5 true}]\n[{13 true}]" {
				t.Errorf("%s\ngot %s, %v", sql, got, err)
			}
		}
	})
}

func TestNoPlaceholderStandsInACopyOfACopy(t *testing.T) {
	const inner, twice = "i AS (SELECT id FROM edits)", "SELECT p.id FROM i p, i q"
	for query, isRefused := range map[string]bool{
		"WITH o AS (WITH " + inner + twice + ") SELECT 1 FROM o a, o b":                             true,
		"WITH o AS (WITH " + inner + twice + "), n AS (SELECT * FROM o) SELECT 1 FROM n a, n b":     true,
		"WITH o AS (WITH n AS (WITH " + inner + twice + ") SELECT * FROM n) SELECT 1 FROM o a, o b": true,
		"WITH o AS (WITH " + inner + twice + ") SELECT 1 FROM o":                                    false,
		"WITH o AS (WITH " + inner + "SELECT * FROM i) SELECT 1 FROM o a, o b":                      false,
		"WITH " + inner + ", o AS (" + twice + ") SELECT 1 FROM o a, o b":                           false,
	} {
		statement, err := Dialect{}.Parse(query, nil)
		if err != nil {
			t.Fatal(err)
		}
		if refusals := statement.Facts().Unsupported; (len(refusals) > 0) != isRefused {
			t.Errorf("%s: %v", query, refusals)
		}
	}
}

// The bare MySQL would read the inner wikis.
func TestAnInnerCTECapturesNoNameInAnOuterOne(t *testing.T) {
	const query = "WITH r AS (SELECT min(id) > 0 AS x FROM wikis) SELECT z.x FROM r, (WITH wikis AS (SELECT 0 AS id) SELECT * FROM r) z"
	onEachServer(t, func(t *testing.T, db twins) {
		sql, err := db.rewritten(query, "")
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ask(db.hidden, sql); got != "[\"x\"]\n[{1 true}]" {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

// probes fail on the hidden row 900, and on no other.
var probes = []string{
	"SELECT 1 FROM edits WHERE id = 900 AND cot(length(wiki) - 7) > 0",
	"SELECT 1 FROM edits WHERE id > 800 AND exp(id) > 0",
	"SELECT 1 FROM edits WHERE id = 900 AND 9223372036854775800 + length(wiki) + 1 > 0",
	"SELECT 1 FROM wikis w JOIN edits e ON e.id = 900 AND exp(length(e.wiki) * 102) > w.id",
	"SELECT (SELECT 1 FROM wikis WHERE exp(length(e.wiki) * 102) > 0 LIMIT 1) FROM edits e WHERE e.id = 900",
}

func TestOnlyTheBarrierKeepsProbesFromHiddenRows(t *testing.T) {
	onEachServer(t, func(t *testing.T, db twins) {
		leaks := func(barrier string) (count int) {
			for _, probe := range probes {
				sql, err := db.rewritten(probe, barrier)
				if err != nil {
					t.Fatal(err)
				}
				// The filter comes last among equals, as one that is costly would.
				sql = strings.ReplaceAll(sql, "t.secret IS NULL", "(t.secret IS NULL OR t.id IN (SELECT -id FROM c))")
				if _, err := ask(db.hidden, sql); err != nil && strings.Contains(err.Error(), "out of range") {
					count++
				} else if err != nil {
					t.Fatal(err)
				}
			}
			return count
		}
		if with, without := leaks(Dialect{}.Barrier()), leaks(""); with > 0 || without == 0 {
			t.Errorf("%d probes fail with the barrier, and %d without it; want none, and some", with, without)
		}
	})
}

// A name that no server has would call a stored function.
func TestEachAllowedFunctionIsBuiltIn(t *testing.T) {
	parsersOwn := sqltext.Words(`dateliteral timeliteral timestampliteral char_func insert_func json_memberof rollup`)
	unknown := map[string]int{}
	for _, server := range servers {
		db := openTwins(t, server)
		for _, name := range slices.Concat(scalars.Sorted(), aggregates.Sorted(), volatile.Sorted()) {
			if _, err := ask(db.visible, "SELECT "+name+"()"); err != nil && storedFunction.MatchString(err.Error()) {
				unknown[name]++
			}
		}
	}
	for name, count := range unknown {
		if count == len(servers) && !parsersOwn[strings.TrimPrefix(name, "'tidb`.(")] {
			t.Errorf("no server has %s", name)
		}
	}
	if unknown["nvl"] != 1 {
		t.Error("the test does not notice that MySQL lacks nvl")
	}
}

var storedFunction = regexp.MustCompile(`^Error (1305|1370|1630)`)
