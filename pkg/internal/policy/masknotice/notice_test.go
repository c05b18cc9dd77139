package masknotice

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var datasets = map[string][]Column{
	"staff": {{Name: "id"}, {Dataset: "staff", Name: "name", Distortion: Pseudonyms},
		{Dataset: "staff", Name: "salary", Distortion: Pseudonyms},
		{Name: "team"}},
	"posts": {{Name: "id"}, {Dataset: "posts", Name: "author", Distortion: Pseudonyms},
		{Dataset: "posts", Name: "text", Distortion: Redacted},
		{Dataset: "posts", Name: "editor", Distortion: SomePseudonyms}},
	"clients": {{Name: "id"}, {Dataset: "clients", Name: "phone", Distortion: Partial, Words: "its last 4 characters", Lookup: true},
		{Dataset: "clients", Name: "mail", Distortion: Partial, Words: "its domain", MakesNulls: true},
		{Dataset: "clients", Name: "pay", Distortion: Rounded, Words: "rounded down to 10"}},
	"teams":  {{Name: "id"}, {Name: "name"}},
	"logins": {{Dataset: "logins", Name: "E-mail", Distortion: Pseudonyms, Collated: true}},
}

func trace(sql string) *Uses {
	u := &Uses{Syntax: sqltext.Syntax{BacktickNames: true}, Datasets: func(name string) []Column { return datasets[name] }}
	u.Trace(sql)
	return u
}

// cases holds queries by the columns that they compute with and, after ~, match by, and after ?, test for NULL.
var cases = map[string][]string{
	"": {
		"SELECT *, coalesce(mail, 'none') FROM clients", "SELECT count(phone), count(*) FROM clients WHERE pay IS NOT NULL",
		"SELECT id FROM teams WHERE EXISTS (SELECT mail FROM clients)",
		"SELECT count(DISTINCT name) FROM (SELECT name FROM staff UNION ALL SELECT author FROM posts UNION ALL SELECT NULL) t",
		"SELECT * FROM staff", "FROM staff", "TABLE staff", "SELECT name, salary pay FROM staff ORDER BY id DESC NULLS LAST LIMIT 3;",
		"SELECT name, count(*) FROM staff GROUP BY name ORDER BY 2 DESC",
		"SELECT team, count(DISTINCT name), count(salary) FILTER (WHERE name IS NOT NULL) FROM staff GROUP BY ROLLUP (team, name)",
		"SELECT DISTINCT name FROM staff WHERE salary IS NULL OR NOT (name = 'pii_0123456789abcdef')",
		"SELECT id FROM staff WHERE name NOT IN ('pii_0123456789abcdef', 'pii_0123456789abcdee') AND 'pii_0123456789abcdef' <> salary",
		"SELECT s.id FROM staff s LEFT JOIN posts AS p ON (p.author = s.name AND p.id > 3)",
		"SELECT id FROM staff WHERE name IN (SELECT author FROM posts) AND NOT EXISTS (SELECT * FROM posts WHERE author = name)",
		"SELECT t.name FROM staff s JOIN teams t ON t.id = s.team WHERE t.name LIKE 'a%' ORDER BY name",
		"SELECT id FROM staff WHERE team IN (SELECT id FROM teams WHERE name > 'a')",
		"SELECT team AS salary FROM staff ORDER BY salary",
		"WITH staff AS (SELECT team AS salary FROM staff) SELECT sum(salary) FROM staff",
		"SELECT name FROM staff UNION SELECT author FROM posts", "SELECT name FROM staff UNION ALL SELECT name FROM teams",
		"SELECT lag(name) OVER (PARTITION BY salary ORDER BY id ROWS 1 PRECEDING), coalesce(name, 'none'), " +
			"array_agg(name ORDER BY id) FROM staff",
		"SELECT CASE WHEN name IS NULL THEN 'none' ELSE name END AS who FROM staff GROUP BY who",
		"SELECT id::text, CAST(id AS text), text 'a', 'text > 1' /* text > 1 */ FROM posts",
		"SELECT * EXCEPT (name, salary) FROM staff ORDER BY 2", "SELECT name IS DISTINCT FROM salary FROM staff",
		"SELECT text, editor FROM posts WHERE text IS NOT NULL AND editor = 'pii_0123456789abcdef'",
		"SELECT count(*) FROM staff JOIN posts USING (id) ORDER BY 1",
		"SELECT name FROM staff GROUP BY name OFFSET 1", "SELECT name FROM staff GROUP BY name FETCH FIRST 3 ROWS ONLY",
		"SELECT id FROM staff WHERE name = ANY (ARRAY['pii_0123456789abcdef', 'pii_0123456789abcdee']) OR name = 'pii_0123456789abcdef'::text",
		"WITH r AS (SELECT id FROM staff UNION ALL SELECT id + 1 FROM r WHERE id < 5) SELECT * FROM r",
	},
	"salary": {
		"SELECT count(*) FROM staff WHERE salary > 200000", "SELECT name FROM staff ORDER BY salary DESC LIMIT 3",
		`SELECT sum("salary") FROM STAFF`, "SELECT avg(CAST(s.SALARY AS int)) FROM staff s", "SELECT max(`salary`) FROM `staff`",
		"SELECT salary * 12 yearly FROM staff", "SELECT -salary FROM staff", "SELECT salary::int FROM staff", "SELECT salary.abs() FROM staff",
		"SELECT id FROM staff WHERE salary = 5", "SELECT id FROM staff WHERE salary IN (5, 6)", "SELECT id FROM staff WHERE salary",
		"SELECT id FROM staff WHERE 5 BETWEEN 1 AND salary", "SELECT id FROM staff WHERE (id, salary) = (1, 2)",
		"SELECT * FROM staff ORDER BY 3", "SELECT s.* FROM teams, staff s ORDER BY 3", "SELECT salary FROM staff ORDER BY ALL",
		"SELECT salary pay FROM staff ORDER BY pay", "SELECT pay: salary FROM staff WHERE pay > 1", "FROM staff SELECT id WHERE salary < 1",
		"WITH a AS MATERIALIZED (SELECT salary AS pay FROM staff), b(x) AS (SELECT * FROM a) SELECT min(x) FROM b",
		"SELECT 1 FROM (SELECT id, salary FROM staff) AS t(a, b) WHERE b >= 1", "SELECT 1 FROM staff t(a, b, c) WHERE c >= 1",
		"SELECT 1 FROM (teams t JOIN staff s ON s.team = t.id) WHERE salary > 1",
		"SELECT rank() OVER (ORDER BY salary) FROM staff", "SELECT rank() OVER w FROM staff WINDOW w AS (ORDER BY salary)",
		"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY salary) FROM staff", "SELECT arg_max(name, salary) FROM staff",
		"SELECT count(*) FILTER (WHERE salary > 1) FROM staff", "SELECT sum(CASE WHEN id > 1 THEN salary END) FROM staff",
		"SELECT team FROM staff GROUP BY team HAVING sum(salary) > 1", "SELECT extract(year FROM salary) FROM staff",
		"SELECT id FROM teams WHERE 5 < (SELECT salary FROM staff LIMIT 1)",
		"SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM teams WHERE id < s.salary)",
		"(SELECT 'a' AS x) UNION ALL (SELECT salary FROM staff) ORDER BY x",
		"SELECT * REPLACE (salary AS id) FROM staff ORDER BY 1", "SELECT 1 FROM staff, unnest(salary)",
		"WITH RECURSIVE r AS (SELECT salary AS x FROM staff UNION ALL SELECT 'a' FROM r WHERE x > 1) SELECT * FROM r",
		"SELECT max(salary) FROM (SELECT DISTINCT(salary) FROM staff) t", "SELECT salary AS 'Pay' FROM staff ORDER BY pay",
		"SELECT max(salary) FROM 'staff'", "SELECT max(staff.salary) FROM staff OFFSET 0", "SELECT max(staff.salary) FROM staff NOT INDEXED",
		"SELECT max(staff.salary) FROM staff TABLESAMPLE 10%", "SELECT id AS range FROM staff ORDER BY team, range, salary",
		"WITH staff AS (SELECT id FROM staff UNION ALL SELECT id FROM staff WHERE salary > 1) SELECT * FROM staff",
		"SELECT id FROM staff WHERE salary = ANY (ARRAY[1, 2])", "SELECT id AS offset FROM staff WHERE offset > 1 AND salary > 1",
	},
	"name": {
		"SELECT id FROM staff WHERE name = 'Ann'", "SELECT id FROM staff WHERE name NOT LIKE '%@x.com'", "SELECT lower(name) FROM staff",
		"SELECT 1 FROM staff s JOIN teams t ON s.name = t.name", "SELECT 1 FROM staff JOIN teams USING (name)",
		"SELECT 1 FROM staff NATURAL LEFT JOIN teams", "SELECT name FROM teams EXCEPT SELECT name FROM staff",
		"SELECT 1 FROM teams WHERE name IN (SELECT name FROM staff)", "SELECT CASE name WHEN 'Ann' THEN 1 END FROM staff",
		"SELECT string_agg(name, ',' ORDER BY name) FROM staff", "SELECT 1 FROM staff s ORDER BY s",
	},
	"text": {
		"SELECT id FROM posts WHERE text ILIKE '%@%'", "SELECT length(text) FROM posts", "SELECT id FROM posts WHERE text = '[email]'",
	},
	"pay":     {"SELECT sum(pay) FROM clients", "SELECT id FROM clients ORDER BY pay", "SELECT 1 FROM clients c JOIN teams t ON t.id = c.pay"},
	"~pay":    {"SELECT pay, count(*) FROM clients GROUP BY 1", "SELECT 1 FROM clients a JOIN clients b USING (pay)"},
	"~name":   {"SELECT count(DISTINCT name) FROM (SELECT name FROM teams UNION ALL SELECT name FROM staff) t"},
	"~phone":  {"SELECT count(DISTINCT phone) FROM clients"},
	"?mail":   {"SELECT count(mail) FROM clients", "SELECT id FROM (SELECT id, mail AS m FROM clients) c WHERE m IS NULL"},
	"editor":  {"SELECT id FROM posts WHERE editor = 'Ann'"},
	"~editor": {"SELECT count(DISTINCT editor) FROM posts"},
	"~E-mail": {`SELECT "E-mail" FROM logins GROUP BY 1`},
	"~text": {
		"SELECT text, count(*) FROM posts GROUP BY ALL", "SELECT DISTINCT text FROM posts", "SELECT DISTINCT ON (text) id FROM posts",
		"SELECT 1 FROM posts a JOIN posts b ON a.text = b.text", "SELECT count(*) OVER (PARTITION BY text) FROM posts",
		"SELECT text FROM posts UNION SELECT text FROM posts",
	},
	"name salary": {
		"PIVOT staff ON team USING sum(salary)", "SELECT * FROM staff PIVOT (sum(salary) FOR team IN (1))", "SELECT max(COLUMNS(*)) FROM staff",
		"FROM staff |> EXTEND salary + 1", "SELECT #3 + 1 FROM staff", "SELECT * FROM staff JOIN teams USING (id) ORDER BY 2",
		"WITH a AS (SELECT max(x) FROM b), b AS (SELECT salary AS x FROM staff) SELECT * FROM a",
		strings.Repeat("SELECT *, *, * FROM (", 60) + "SELECT * FROM staff" + strings.Repeat(")", 60),
	},
}

func TestUses(t *testing.T) {
	for want, queries := range cases {
		for _, sql := range queries {
			u := trace(sql)
			var got []string
			for _, c := range u.computed {
				got = append(got, c.Name)
			}
			for _, c := range u.matched {
				got = append(got, "~"+c.Name)
			}
			for _, c := range u.nullTested {
				got = append(got, "?"+c.Name)
			}
			if strings.Join(got, " ") != want || (u.Notice() == "") != (want == "") {
				t.Errorf("%.200s\n got %q\nwant %q", sql, got, want)
			}
		}
	}
}

func TestNotice(t *testing.T) {
	const want = "The query compared, sorted or computed with masked values, not the real ones: pseudonyms in staff.salary. " +
		"A pseudonym can be counted, grouped and joined, but tells nothing of a value's size, order or text. " +
		"The query grouped, joined or counted by masked values, which can merge or split the real ones: redacted text in posts.text."
	if got := trace("SELECT text, max(salary) FROM staff, posts GROUP BY 1").Notice(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestNoticeSaysWhatTheQueryWorkedOn(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT sum(pay) FROM clients":                "not the real ones: clients.pay (rounded down to 10).",
		"SELECT count(mail) FROM clients":             "can be NULL where the real ones are not: clients.mail (its domain).",
		"SELECT 1 FROM staff JOIN teams USING (name)": "It never equals a value that is not a pseudonym.",
	} {
		if got := trace(sql).Notice(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s", sql, got)
		}
	}
}

func TestComparedLookups(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT id FROM clients WHERE phone = '5550123' AND pay > 1": "clients.phone",
		"SELECT phone FROM clients WHERE pay > 1 GROUP BY phone":     "",
	} {
		if got := trace(sql).ComparedLookups(); got != want {
			t.Errorf("%s: got %q", sql, got)
		}
	}
}

// FuzzTrace passes if no text makes Trace panic or hang.
func FuzzTrace(f *testing.F) {
	for _, seeds := range []map[string][]string{cases, sourceCases} {
		for _, queries := range seeds {
			for _, sql := range queries {
				f.Add(sql)
			}
		}
	}
	f.Fuzz(func(_ *testing.T, sql string) {
		trace(sql)
		traceSources(sql)
	})
}
