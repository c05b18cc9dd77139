package engines

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// Rows 3 and 4 are as a CSV import leaves them. Row 7 is another tenant's.
const importedScript = `
CREATE TABLE paid (id INTEGER PRIMARY KEY, tenant INTEGER, amount REAL, at DATETIME, payer TEXT);
CREATE INDEX by_amount ON paid (amount);
INSERT INTO paid VALUES
  (1, 1, 50, 1736937000000, 'a'), (2, 1, 250, '2025-01-15 10:30:00.5 +0000 UTC', 'b'), (3, 2, '', 20250201, 'c'),
  (4, 2, '1,500', 'soon', 'd'), (5, 2, NULL, NULL, 'e'), (6, 2, 300, '2025-02-03', 'f'), (7, 3, 'n/a', '', 'g')`

func TestTextInANumericColumnMeetsNoCondition(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{`amount > 100`, "2,6"}, {`100 <= amount`, "2,6"}, {`amount != 50`, "2,6"}, {`amount > id`, "1,2,6"}, {`amount = amount`, "1,2,6"},
		{`NOT amount < 100`, "2,6"}, {`NOT amount = 50`, "2,6"}, {`NOT NOT amount > :floor`, "2,6"}, {`amount NOT BETWEEN 0 AND 100`, "2,6"},
		{`amount NOT IN (50)`, "2,6"}, {`amount NOT IN ::amounts`, "6"}, {`amount IN ::amounts`, "1,2"},
		{`NOT (amount < 100 OR id = 2)`, "6"}, {`NOT (amount < 100 AND id < 4)`, "2,4,5,6,7"}, {`amount IS NULL`, "5"},
		{`amount NOT IN (SELECT amount FROM every WHERE id = 1)`, "2,6"}, {`id NOT BETWEEN amount AND 4`, "1,2,5,6"},
		{`id NOT IN (SELECT id FROM every WHERE amount > 100)`, "1,3,4,5,7"},
	}
	filters := rowFilterCases{"paid", `{floor: 100, amounts: [50, 250]}`, cases}
	roles, keys := filters.policy()
	s := harness.SQLite.Serve(t, importedScript, `
datasets:
  - {name: paid, table: paid, columns: [id]}
  - {name: every, table: paid, columns: [id, {name: payer, pii_when: amount < 100}]}
roles:`+roles+"\n  - {name: masked, datasets: [every]}\nkeys:"+keys+harness.KeyEntry("masked", "masked", ""))
	filters.check(t, s)
	s.Connect(t, "masked").WantRows(t, "SELECT payer FROM every WHERE length(payer) = 1", `[["b"],["f"]]`)
}

func TestRepliesTellOfValuesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	s := harness.SQLite.Serve(t, importedScript, `
datasets:
  - name: paid
    table: paid
    time_column: at
    columns: [id, tenant, amount, at]
    metrics: [{name: n, sql: count(*)}, {name: total, sql: sum(amount)}, {name: mean, sql: avg(amount)}, {name: top, sql: max(amount)}]
roles:
  - {name: tenant, datasets: "*", row_filters: {paid: tenant = :tenant}}
keys:`+harness.KeyEntry("clean", "tenant", "attributes: {tenant: 1}")+harness.KeyEntry("untidy", "tenant", "attributes: {tenant: 2}"))
	const numbers = "In 2 of the rows, amount cannot be read as a number and counts as NULL."
	const times = "In 1 of the rows, at cannot be read as a time and counts as NULL."
	for _, test := range []struct {
		key          string
		request      harness.Args
		rows, notice string
	}{
		{"clean", harness.Args{"metrics": "total", "time_grain": "month"}, `[["2025-01-01T00:00:00",300]]`, ""},
		{"clean", harness.Args{"metrics": "n", "since": "2025-01-15", "filters": harness.Where("amount", ">", 100)}, `[[1]]`, ""},
		{"untidy", harness.Args{"metrics": []string{"total", "mean", "top"}}, `[[300,300,300]]`, numbers},
		{"untidy", harness.Args{"metrics": "n", "filters": harness.Where("amount", ">", 100)}, `[[1]]`, numbers},
		{"untidy", harness.Args{"metrics": "n", "filters": harness.Where("amount", "!=", 300)}, `[[0]]`, numbers},
		{"untidy", harness.Args{"metrics": "n", "filters": harness.Where("amount", "not in", []int{5})}, `[[1]]`, numbers},
		{"untidy", harness.Args{"metrics": "n", "dimensions": "id", "filters": harness.Where("top", ">", 100)}, `[[6,1]]`, numbers},
		{"untidy", harness.Args{"metrics": "total", "filters": harness.Where("id", "=", 6)}, `[[300]]`, ""},
		{"untidy", harness.Args{"metrics": "n", "time_grain": "month"}, `[["2025-02-01T00:00:00",2],[null,2]]`, times},
		{"untidy", harness.Args{"metrics": "n", "since": "2025-02-02"}, `[[1]]`, times},
	} {
		test.request["dataset"] = "paid"
		c := s.Connect(t, test.key)
		got := c.QueryMetrics(t, test.request)
		if string(got.Rows) != test.rows || got.Notice != test.notice {
			t.Errorf("%s: %v\n got %s %q\nwant %s %q", test.key, test.request, got.Rows, got.Notice, test.rows, test.notice)
		}
		c.WantRows(t, got.SQL, test.rows)
	}
	for _, test := range []struct {
		key, sql, rows string
		notice         bool
	}{
		{"clean", "SELECT avg(amount) FROM paid", "[[150]]", false},
		{"clean", "SELECT id FROM paid p WHERE (SELECT sum(p.amount + q.id) FROM paid q) > 200", "[[2]]", false},
		{"untidy", "SELECT sum(amount) FROM paid", "[[301]]", true},
		{"untidy", "WITH p(x) AS (SELECT amount FROM paid) SELECT total(2*x) FROM p", "[[602]]", true},
		{"untidy", "SELECT avg(amount) FROM paid WHERE typeof(amount) IN ('integer', 'real')", "[[300]]", false},
	} {
		got := s.Connect(t, test.key).RunSQL(t, test.sql)
		noticed := strings.Contains(got.Notice, "not numbers")
		if string(got.Rows) != test.rows || noticed != test.notice || !strings.Contains(test.sql, got.Columns[0]) {
			t.Errorf("%s: %s gives %q %s %q", test.key, test.sql, got.Columns, got.Rows, got.Notice)
		}
	}
}

func TestTheSizeOfAHiddenValueFailsNoQuery(t *testing.T) {
	t.Parallel()
	for _, megabytes := range []int{17, 110} {
		c := harness.SQLite.Serve(t, fmt.Sprintf(`
			CREATE TABLE owners (id INTEGER PRIMARY KEY, tenant INTEGER); INSERT INTO owners VALUES (1, 1), (2, 2);
			CREATE TABLE docs (id INTEGER PRIMARY KEY, owner INTEGER, body TEXT, title TEXT); CREATE INDEX by_title ON docs (title);
			INSERT INTO docs VALUES (1, 1, 'a', 'a'), (2, 1, 'a', 'b'),
				(3, 2, hex(zeroblob(%d * 524288)), hex(zeroblob(9000000)))`, megabytes), `
datasets:
  - {name: owners, table: owners, columns: [id]}
  - {name: docs, table: docs, columns: [id, body, title]}
roles: [{name: r, datasets: "*", row_filters: {owners: tenant = 1, docs: owner IN (SELECT id FROM owners)}}]
keys:`+harness.KeyEntry("k", "r", "")).Connect(t, "k")
		c.WantRows(t, "SELECT count(*) FROM docs a JOIN docs b ON a.body = b.body", "[[4]]")
		c.WantRows(t, "SELECT count(b.body) FROM docs a JOIN docs b ON a.body = b.body WHERE b.body <> 'x'", "[[4]]")
		c.WantRows(t, "SELECT id FROM docs WHERE title LIKE '%a' ORDER BY title", "[[1]]")
		c.WantRows(t, "SELECT id FROM docs WHERE title < 'b' AND title LIKE '%a' AND abs(id) > 0", "[[1]]")
		c.WantSQLRefusal(t, "SELECT zeroblob(20000000) FROM docs WHERE id = 1", "too_expensive")
	}
}
