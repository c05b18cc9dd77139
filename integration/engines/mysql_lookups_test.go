package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const indexedItemsScript = `
CREATE TABLE items (id int PRIMARY KEY, tenant varchar(9), code varchar(9), parent int, KEY (code), KEY (parent));
INSERT INTO items WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 10000)
  SELECT i, CASE WHEN i <= 5000 THEN 'acme' ELSE 'globex' END, 'c' || i, 1 + i DIV 10 FROM c;
CREATE TABLE parts (id int PRIMARY KEY, item int, KEY (item));
INSERT INTO parts SELECT id, id FROM items;
CREATE VIEW coded AS SELECT id, tenant, code FROM items;
ANALYZE TABLE items, parts`

var indexedItemsConfig = `
datasets:
  - {name: items, table: items, columns: [id, code, parent]}
  - {name: coded, table: coded, columns: [id, code]}
  - {name: people, table: items, columns: [id, {name: code, pii: true}], metrics: [{name: highest, sql: max(id)}]}
  - {name: parts, table: parts, columns: [id, item]}
roles:
  - name: partner
    datasets: "*"
    lookups: {people: [code]}
    row_filters: {items: &own "tenant = :tenant", coded: *own, people: *own, parts: item IN (SELECT id FROM items)}
keys:` + harness.KeyEntry("acme", "partner", "attributes: {tenant: acme}")

// rowsRead is how many rows the server has asked its tables for, in all sessions.
func rowsRead(t *testing.T, db harness.Database) (total int) {
	rows, err := db.Owner.Query(`SHOW GLOBAL STATUS LIKE 'Handler\_read\_%'`)
	harness.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var name string
		var count int
		harness.NoError(t, rows.Scan(&name, &count))
		total += count
	}
	harness.NoError(t, rows.Err())
	return total
}

// The counters are the whole server's, so no other test may run beside this one.
func TestAPartnersLookupOnMySQLUsesTheIndex(t *testing.T) {
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		s := e.Load(t, indexedItemsScript).Serve(t, indexedItemsConfig)
		c := s.Connect(t, "acme")
		// The least of three leaves out the gateway's own reading of the catalog.
		costOf := func(call func()) int {
			costs := make([]int, 3)
			for i := range costs {
				before := rowsRead(t, s.Database)
				call()
				costs[i] = rowsRead(t, s.Database) - before
			}
			return slices.Min(costs)
		}
		cost := func(sql, want string) int { return costOf(func() { c.WantRows(t, sql, want) }) }
		if scan := cost("SELECT count(*) FROM items WHERE exp(parent % 2) > 0", "[[5000]]"); scan < 5000 {
			t.Fatalf("a scan counts as only %d rows", scan)
		}
		const mayFail = " AND exp(id) > 0"
		for sql, want := range map[string]string{
			"SELECT code FROM items WHERE id = 77":                                  `[["c77"]]`,
			"SELECT code FROM items WHERE id = 7777":                                `[]`,
			"SELECT id FROM items WHERE code = 'c77'":                               `[[77]]`,
			"SELECT count(*) FROM items WHERE id IN (7, 77, 7777)":                  `[[2]]`,
			"SELECT count(*) FROM items WHERE id BETWEEN 70 AND 79":                 `[[10]]`,
			"SELECT code FROM coded WHERE id = 77":                                  `[["c77"]]`,
			"SELECT id FROM parts WHERE item = 77":                                  `[[77]]`,
			"SELECT p.id FROM items i JOIN parts p ON p.item = i.id WHERE i.id = 7": `[[7]]`,
			"SELECT code FROM items WHERE id = 77" + mayFail:                        `[["c77"]]`,
			"SELECT id FROM items WHERE code = 'c77'" + mayFail:                     `[[77]]`,
			"SELECT count(*) FROM items WHERE parent = 8" + mayFail:                 `[[10]]`,
			"SELECT code FROM coded WHERE id = 77" + mayFail:                        `[["c77"]]`,
			"SELECT id FROM parts WHERE item = 77" + mayFail:                        `[[77]]`,
		} {
			if read := cost(sql, want); read > 500 {
				t.Errorf("%s reads %d rows", sql, read)
			}
		}
		var found harness.Table
		byRawValue := harness.Args{"dataset": "people", "metrics": "highest", "filters": harness.Where("code", "=", "c77")}
		if read := costOf(func() { found = c.QueryMetrics(t, byRawValue) }); read > 500 || string(found.Rows) != "[[77]]" {
			t.Errorf("a lookup by a personal value reads %d rows, and gives %s", read, found.Rows)
		}
	})
}

func TestAnAttributeOnMySQLMatchesNoOtherSpelling(t *testing.T) {
	t.Parallel()
	const script = `
CREATE TABLE notes (id int, tenant varchar(9), latin varchar(9) CHARACTER SET latin1, padded varchar(9) COLLATE utf8mb4_general_ci,
  KEY (tenant), KEY (latin));
INSERT INTO notes (id, tenant) VALUES (1, 'acme'), (2, 'ACME'), (4, 'acme '), (8, 'ácme'), (16, '0'), (32, '?');
UPDATE notes SET latin = tenant, padded = tenant;
CREATE TABLE owners AS SELECT * FROM notes`
	var datasets []string
	filters := map[string]string{"owners": "tenant = :tenant"}
	for _, column := range []string{"tenant", "latin", "padded"} {
		for form, filter := range map[string]string{
			"equal": "$ = :tenant", "short": "$ IN ::few", "long": "$ IN ::many",
			"subquery": "id IN (SELECT id FROM owners)", "by_text": "$ IN (SELECT $ FROM owners)",
		} {
			name := column + "_" + form
			datasets, filters[name] = append(datasets, "{name: "+name+", table: notes, columns: [id]}"), strings.ReplaceAll(filter, "$", column)
		}
	}
	config := "datasets: [{name: owners, table: owners, columns: [id, tenant, latin, padded]}, " + strings.Join(datasets, ", ") + "]" +
		"\nlimits: {requests_per_minute: 100000}\nroles: [{name: partner, datasets: '*', row_filters: " + asJSON(filters) + "}]\nkeys:"
	// Latin-1 has no 日. The server may refuse to compare it, but must not take it for the ? that a conversion gives.
	own := map[string]string{"acme": "[[1]]", "ácme": "[[8]]", "日": "[[null]]"}
	others := make([]string, 9999)
	for i := range others {
		others[i] = fmt.Sprint("other", i)
	}
	for tenant := range own {
		attributes := harness.Args{"tenant": tenant, "few": []string{"other", tenant}, "many": slices.Concat(others, []string{tenant})}
		config += harness.KeyEntry(fmt.Sprintf("k%x", tenant), "partner", "attributes: "+asJSON(attributes))
	}
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, script, config)
		for tenant, want := range own {
			t.Run(tenant, func(t *testing.T) {
				c := s.Connect(t, fmt.Sprintf("k%x", tenant))
				for dataset := range filters {
					got, refused := c.Try(t, "warehouse_run_sql", harness.Args{"sql": "SELECT sum(id) FROM " + dataset})
					if refused && tenant == "日" && strings.HasPrefix(dataset, "latin") && strings.Contains(got, "character sets") {
						continue
					}
					if !strings.Contains(got, `"rows":`+want) {
						t.Errorf("%s gives %s, want %s", dataset, got, want)
					}
				}
			})
		}
	})
}

// The servers take 3 for the year 2003, and let a boolean hold 2.
func TestARowFilterOnMySQLIsStrictAboutYearsAndBooleans(t *testing.T) {
	t.Parallel()
	const script = "CREATE TABLE t (id int, y year, secret boolean); INSERT INTO t VALUES (1, 2001, 0), (2, 2003, 1), (4, 2003, 2)"
	config := `
datasets: [{name: years, table: t, columns: [id]}, {name: public, table: t, columns: [id]}]
roles: [{name: partner, datasets: "*", row_filters: {years: "y IN (2001, 3)", public: NOT secret}}]
keys:` + harness.KeyEntry("k", "partner", "")
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		table := e.Serve(t, script, config).Connect(t, "k").RunSQL(t, "SELECT id FROM years UNION ALL SELECT id FROM public")
		if string(table.Rows) != "[[1],[1]]" {
			t.Errorf("got %s", table.Rows)
		}
	})
}

// An index on whole seconds would find 10:00:00 for 10:00:00.4.
func TestARowFilterOnMySQLDoesNotRoundATime(t *testing.T) {
	t.Parallel()
	const script = `CREATE TABLE t (id int, a time, b datetime, c timestamp NULL, KEY (a), KEY (b), KEY (c));
INSERT INTO t VALUES (1, '10:00:00', '2024-01-01', '2024-01-01'), (2, '11:00:00', '2024-01-02', '2024-01-02')`
	config := `
datasets: [{name: a, table: t, columns: [id]}, {name: b, table: t, columns: [id]}, {name: c, table: t, columns: [id]}]
roles: [{name: partner, datasets: "*", row_filters: {a: "a = :clock", b: "b = :at", c: "c IN (:at)"}}]
keys:` + harness.KeyEntry("near", "partner", `attributes: {clock: "10:00:00.4", at: "2024-01-01 00:00:00.4"}`) +
		harness.KeyEntry("exact", "partner", `attributes: {clock: "10:00:00", at: "2024-01-01 00:00:00"}`)
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		s := e.Serve(t, script, config)
		for key, want := range map[string]string{"near": "[]", "exact": "[[1],[1],[1]]"} {
			s.Connect(t, key).WantRows(t, "SELECT id FROM a UNION ALL SELECT id FROM b UNION ALL SELECT id FROM c", want)
		}
	})
}

// A query around the caller's would fail on repeated names, and MariaDB would drop the ORDER BY inside it.
func TestTheRowCapOnMySQLKeepsNamesAndOrder(t *testing.T) {
	t.Parallel()
	const script = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 30), (2, 50), (3, 10), (4, 40), (5, 20), (6, 60)"
	config := `
limits: {max_rows: 2}
datasets: [{name: t, table: t, columns: [id, n]}]
roles: [{name: partner, datasets: "*", row_filters: {t: id < 6}}]
keys:` + harness.KeyEntry("k", "partner", "")
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		c := e.Serve(t, script, config).Connect(t, "k")
		for sql, want := range map[string]string{
			"SELECT a.id, b.id FROM t a JOIN t b ON b.id = a.id + 1 ORDER BY a.n DESC": "[id id] [[2,3],[4,5]] true",
			"SELECT id, id FROM t WHERE exp(n) > 0 ORDER BY n LIMIT 100":               "[id id] [[3,3],[5,5]] true",
			"SELECT id FROM t ORDER BY n LIMIT 1, 100":                                 "[id] [[5],[1]] true",
			"SELECT id FROM t ORDER BY n LIMIT 100 OFFSET 3":                           "[id] [[4],[2]] false",
			"SELECT id FROM t ORDER BY n LIMIT 1":                                      "[id] [[3]] false",
			"(SELECT id FROM t ORDER BY n DESC)":                                       "[id] [[2],[4]] true",
			"SELECT n FROM t UNION ALL SELECT id FROM t ORDER BY 1 DESC; -- c":         "[n] [[50],[40]] true",
			"WITH c AS (SELECT * FROM t) SELECT n + 1, n + 1 FROM c ORDER BY n # c":    "[n + 1 n + 1] [[11,11],[21,21]] true",
		} {
			table := c.RunSQL(t, sql)
			if got := fmt.Sprintf("%v %s %v", table.Columns, table.Rows, table.Truncated); got != want {
				t.Errorf("%s\n got %s\nwant %s", sql, got, want)
			}
		}
	})
}
