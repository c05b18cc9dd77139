package operations

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

const staffScript = `CREATE TABLE employees (id int PRIMARY KEY, team text, email text, phone text, birth_date date, salary int);
	INSERT INTO employees VALUES (1, 'a', 'quux@example.com', '415-555-0123', '1988-03-14', 51000),
		(2, 'a', 'corge@example.com', '415-555-0124', '1990-01-02', 62000),
		(3, 'a', 'grault@example.org', '415-555-0125', '1979-05-06', 70000);`

const staffDatasets = `
datasets:
  - name: employees
    table: employees
    columns:
      - id
      - team
      - {name: email, pii: true}
      - phone
      - {name: birth_date, pii_when: "id = 1", sql: "CAST(birth_date AS text)"}
      - {name: salary, pii: true}
  - {name: pay, summary: {of: employees, by: [team], person: id, min_group: 3, means: {salary: {step: 1000}}}}
`

func TestInitSuggestsMasksThatWork(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		// A key keeps its pseudonym, and these two have types that their masks would not take.
		d := initFrom(t, e, staffScript+"CREATE TABLE users (email text PRIMARY KEY, phone bigint, birth_place text)")
		d.serveAll(t)
		before, _, _ := strings.Cut(d.text, "# masks:")
		d = d.uncommented(t, before)
		if masks := d.Roles[0].Masks; len(masks) != 1 {
			t.Errorf("the masks are %v", masks)
		}
		c, _ := d.serveAll(t)
		c.WantRows(t, "SELECT email, phone, birth_date, salary FROM employees WHERE id = 1", `[["example.com","***0123","1988-01-01",50000]]`)
	})
}

func TestInitUpdateKeepsSummariesAndWidensNothing(t *testing.T) {
	t.Parallel()
	db := harness.SQLite.Load(t, strings.NewReplacer("phone", "x1", "415-555-", "").Replace(staffScript))
	path := db.ConfigFile(t, staffDatasets+`roles:
  - {name: support, datasets: [employees], masks: {employees: {phone: {last: 4}}}}
  - {name: partner, datasets: [employees], visible_columns: {employees: [id, phone]}}
  - {name: lead, includes: [support], datasets: [pay]}
`)
	text := harness.ReadFile(path)
	d := updateOf(t, nil, text)
	d.wantComments(t, `LOST column "employees.phone"`, `{name: x1, pii: true}`, `it may be the lost "phone"`)
	wantNone(t, d.text, "LOST dataset")
	harness.Run(t, nil, "", "check", "--config", d.path, "--against", path).Want(t, 0, `^No change in access\.\n$`)
	got := harness.Run(t, nil, "", "check", "--config", d.uncommented(t, text).path, "--against", path).
		Want(t, 0, `support, lead +gains +employees\.x1 +the column, as pseudonym`)
	wantNone(t, got.Stdout, "partner")
}

func TestScanKnowsMasksAndSummaries(t *testing.T) {
	t.Parallel()
	db := harness.SQLite.Load(t, staffScript+`ALTER TABLE employees ADD page text;
		UPDATE employees SET page = '/u/' || replace(email, '@', '/')`)
	scan := func(roles string, edits ...string) harness.Outcome {
		datasets := harness.ReplaceEach(t, staffDatasets, edits...)
		return harness.Run(t, nil, "", "scan", "--config", db.ConfigFile(t, datasets+"limits: {rows_per_day: 1}\nroles:\n"+roles))
	}
	const masked = "- {name: a, datasets: '*', masks: {employees: {phone: {last: 4}}}}\n"
	scan(masked+"- {name: b, includes: [a]}\n- {name: c, datasets: [employees], masks: {employees: {phone: clear}}}").
		Want(t, 0, "of 1 dataset: 0 findings")
	wantFindings(t, scan(masked+"- {name: b, datasets: [employees]}").Want(t, 1), "employees.phone")
	wantFindings(t, scan("- {name: a, datasets: [pay]}", "by: [team]", "by: [phone]").Want(t, 1), "employees.phone")

	withPage := []string{"- phone", "- page"}
	scan("- {name: a, datasets: '*', masks: {employees: {email: clear}}}", withPage...).Want(t, 0)
	scan("- {name: a, datasets: '*', masks: {employees: {email: domain}}}", append(withPage, "{name: email, pii: true}", "email")...).
		Want(t, 1, `employees\.page: gives away email`)
}

func TestAPolicyCaseStatesMasksLookupsAndSummaries(t *testing.T) {
	t.Parallel()
	config := harness.SQLite.Load(t, staffScript).ConfigFile(t, staffDatasets+`roles:
  - name: support
    datasets: [employees]
    masks: {employees: {phone: {last: 4}, salary: {bucket: 10000}}}
    hidden_columns: {employees: [team]}
    lookups: {employees: [email]}
  - {name: lead, includes: [support], datasets: [pay]}
keys:`+harness.KeyEntry("k", "lead", ""))
	run := func(cases string) harness.Outcome {
		return harness.Run(t, nil, "", "test", "--config", config, harness.WriteFile(t, "cases.yaml", cases))
	}
	run(`
- name: masks
  key: k
  dataset: employees
  masks: {id: clear, team: hidden, email: pseudonym, phone: {last: 4}, birth_date: pii_when, salary: {bucket: 10000.0}}
  lookups: [email]
  columns: [id, email, phone, birth_date, salary]
- name: summary
  role: lead
  dataset: pay
  summary: {of: employees, by: [team], min_group: 3, means: {salary: {step: 1000}}}
  lookups: []
  never: [51000]
- {name: means, role: lead, sql: SELECT salary FROM pay, rows: [[61000]], notice: rounded}
- {name: lacked, role: support, dataset: pay, refused: unknown_dataset}
`).Want(t, 0, "4 cases passed")
	run(`
- {name: a, role: lead, dataset: employees, masks: {phone: {last: 3}}}
- {name: b, role: lead, dataset: employees, masks: {birth_date: clear}}
- {name: c, role: lead, dataset: employees, masks: {taem: hidden}}
- {name: d, role: lead, dataset: employees, lookups: []}
- {name: e, role: lead, dataset: employees, summary: {min_group: 3}}
- {name: f, role: lead, dataset: pay, summary: {min_group: 5}}
- {name: g, role: support, dataset: pay, masks: {salary: hidden}}
- {name: h, role: lead, sql: SELECT id FROM employees, notice: rounded}
`).Want(t, 1, "8 of 8 cases failed", `- \{last: 3\}\n +\+ \{last: 4\}`, `\+ pii_when`, `no column "taem"; did you mean "team"`,
		`\+ \["email"\]`, "not a summary", `min_group differs:\n +- 5\n +\+ 3`, "unknown_dataset", "another notice")
}
