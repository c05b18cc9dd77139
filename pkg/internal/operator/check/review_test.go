package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const company = `connection: {kind: sqlite, path: missing.db}
datasets:
- name: users
  table: users
  time_column: born
  primary_key: [id]
  columns:
  - id
  - {name: email, pii: true}
  - {name: phone, pii: true}
  - {name: born, pii: true}
  - {name: age, sql: "2030 - born", pii: false}
  - {name: active, sql: "seen > 5", conditions_only: true}
- name: orders
  table: orders
  time_column: user.born
  columns: [id, user_id, amount, cost, {name: net, sql: amount - cost}, {name: note, pii_when: "kind IN (1, 2)"}]
  metrics: [{name: costs, sql: sum(cost)}]
  references: [{name: user, dataset: users, columns: {user_id: id}}]
- {name: staff, table: hr.staff, columns: [id, team, site, {name: salary, pii: true}]}
- {name: pay, summary: {of: staff, by: [team], person: id, min_group: 5, means: {salary: {step: 1000}}}}
roles:
- {name: support, datasets: [users], masks: {users: {phone: {last: 4}, born: month}}, lookups: {users: [email]}}
- {name: finance, datasets: [pay], row_filters: {staff: "site = 'a'"}}
- {name: hr, datasets: [staff], pii_clearance: true}
- {name: lead, includes: [support, finance]}
- name: partner
  datasets: [orders]
  row_filters: {orders: "user_id IN (SELECT id FROM users WHERE active)", users: "region IN (1, 2) AND tenant = :tenant"}
  visible_columns: {orders: [id, amount, net, note]}
  masks: {orders: {amount: {bucket: 100}}}
keys:
- {name: ann, role: support, sha256: 0000000000000000000000000000000000000000000000000000000000000001}
- {name: globex, role: partner, attributes: {tenant: 7}, sha256: 0000000000000000000000000000000000000000000000000000000000000002}
server: {public_url: "https://data.example.com"}
oidc:
  issuer: https://login.example.com
  audience: gateway
  roles: [{value: s, role: support}, {value: f, role: finance}]
`

// edited is company with each old text replaced by its new one.
func edited(t *testing.T, oldAndNew ...string) string {
	t.Helper()
	text := company
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("there is no %q to replace", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

// writeFiles takes names and texts, and gives the path of the first, in a new folder.
func writeFiles(t testing.TB, namesAndTexts ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(namesAndTexts, 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, namesAndTexts[0])
}

// review gives a report's lines with " | " between the cells, and without the rules under headers.
func review(t testing.TB, path string, options ReviewOptions) (lines []string) {
	t.Helper()
	var out strings.Builder
	options.Getenv = noEnvironment
	if err := Review(path, options, &out); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		cells := slices.DeleteFunc(strings.Split(line, "  "), func(cell string) bool { return strings.TrimSpace(cell) == "" })
		if line = oneLine(strings.Join(cells, " | ")); line != "" && !strings.HasPrefix(line, "--") && line != "who | change | what | how" {
			lines = append(lines, line)
		}
	}
	return lines
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	for _, line := range want {
		if !slices.ContainsFunc(got, func(held string) bool { return strings.HasSuffix(held, line) }) {
			t.Errorf("no line %q in:\n%s", line, strings.Join(got, "\n"))
		}
	}
}

func TestAccessSaysWhoSeesWhatAndWhy(t *testing.T) {
	wantLines(t, review(t, writeFiles(t, "c.yaml", company), ReviewOptions{Access: true}),
		"support | - | ann | s | yes | support | no limit",
		"partner | - | globex | - | yes | each key's own | no limit",
		"users | lead | support | all",
		"orders | partner | - | user_id IN (SELECT id FROM users WHERE active); reading users: region IN (1, 2) AND tenant = :tenant",
		"pay | lead | finance | summary of staff by team, for groups of 5 or more; its rows: site = 'a'",
		"users.id | raw: not marked personal | support, lead",
		"users.email | pseudonym; lookups | support, lead",
		"users.phone | {last: 4} | support, lead",
		"users.age | hidden | support, lead",
		"users.active | hidden: conditions_only | support, lead",
		"orders.cost | hidden | partner",
		"orders.note | pseudonym where kind IN (1, 2), else raw | partner",
		"staff.salary | raw: pii_clearance | hr",
		"staff.salary | mean, to the nearest 1000, in the summary pay | finance, lead",
	)
	wantLines(t, review(t, writeFiles(t, "c.yaml", edited(t, "born: month", "born: clear")), ReviewOptions{Access: true}),
		"users.born | raw: mask clear | support, lead", "users.age | raw: pii: false; computed from users.born | support, lead")
}

func TestAgainstSaysWhoGainsOrLosesWhat(t *testing.T) {
	const none, support, finance = "No change in access.", "support, lead | ", "finance, lead | "
	for _, c := range []struct{ edits, want []string }{
		{nil, []string{none}},
		{[]string{"region IN (1, 2) AND tenant = :tenant", "tenant=:tenant and (region = 2 or region = 1)"}, []string{none}},
		{[]string{"visible_columns: {orders: [id, amount, net, note]}", "hidden_columns: {orders: [user_id, cost]}"}, []string{none}},
		{[]string{"amount, cost,", "amount, cost, added,"}, []string{none}},
		{[]string{"  - id\n", "  - id\n  - city\n"}, []string{support + "gains | users.city | the column, as raw: not marked personal"}},
		{[]string{"{last: 4}", "{last: 6}"}, []string{support + "gains | users.phone | wider: {last: 4} -> {last: 6}"}},
		{[]string{"{last: 4}", "{first: 4}"}, []string{support + "changes | users.phone | different: {last: 4} -> {first: 4}"}},
		{[]string{"{last: 4}", "blank"}, []string{support + "loses | users.phone | narrower: {last: 4} -> blank"}},
		{[]string{"born: month", "born: year"}, []string{support + "loses | users.born | narrower: month -> year"}},
		{[]string{"born: month", "born: clear"}, []string{
			support + "gains | users.born | wider: month -> raw: mask clear",
			support + "gains | users.age | the column, as raw: pii: false; computed from users.born",
		}},
		{[]string{"server:", "calendar: {time_zone: Asia/Tokyo}\nserver:"},
			[]string{support + "changes | users.born | periods in UTC -> periods in Asia/Tokyo"}},
		{[]string{"bucket: 100", "bucket: 0.5"}, []string{"partner | gains | orders.amount | wider: {bucket: 100} -> {bucket: 0.5}"}},
		{[]string{"bucket: 100", "bucket: 150"}, []string{"partner | changes | orders.amount | different: {bucket: 100} -> {bucket: 150}"}},
		{[]string{"kind IN (1, 2)", "kind = 1"}, []string{
			"partner | gains | orders.note | wider: pseudonym where kind IN (1, 2), else raw -> pseudonym where kind = 1, else raw",
		}},
		{[]string{"[email]", "[phone]"}, []string{support + "gains | users.phone | lookups", support + "loses | users.email | lookups"}},
		{[]string{", pii_clearance: true", ""}, []string{
			"hr | loses | staff | pii_clearance", "hr | loses | staff.salary | narrower: raw -> pseudonym",
		}},
		{[]string{"region IN (1, 2) AND ", ""}, []string{
			"partner | gains | orders | rows of users, which its conditions read: region IN (1, 2) AND tenant = :tenant -> tenant = :tenant",
		}},
		{[]string{"seen > 5", "seen > 1"}, []string{"partner | changes | orders | source of users.active, which it reads: seen > 5 -> seen > 1"}},
		{[]string{"site = 'a'", "true"}, []string{finance + "gains | pay | rows of its source staff: site = 'a' -> all"}},
		{[]string{"site = 'a'", "site = 'b'"}, []string{finance + "changes | pay | rows of its source staff: site = 'a' -> site = 'b'"}},
		{[]string{"min_group: 5", "min_group: 3", "step: 1000", "step: 5000", "by: [team]", "by: [team, site]"}, []string{
			finance + "gains | pay | min_group: 5 -> 3", finance + "gains | pay | groups by: team -> team, site",
			finance + "gains | pay.site | the column, as raw: names the group", finance + "loses | pay.salary | step: 1000 -> 5000",
		}},
		{[]string{"hr.staff,", "hr.staff, excluded_rows_public: true,"}, []string{
			"hr | gains | staff | excluded_rows_public, under which errors can tell of the rows that its source leaves out",
		}},
		{[]string{"hr.staff", "hr.alumni"}, []string{
			finance + "changes | pay | source of staff, which it reads: table hr.staff -> table hr.alumni",
			"hr | changes | staff | source: table hr.staff -> table hr.alumni",
		}},
		{[]string{"  - id\n", "  - {name: id, sql: ssn}\n"}, []string{
			support + "changes | users.id | source: the stored column -> ssn",
			"partner | changes | orders | source of users.id, which it reads: the stored column -> ssn",
		}},
		{[]string{"[support, finance]", "[support, hr]"}, []string{
			"lead | gains | staff | the dataset; rows: all", "lead | gains | staff.id, team, site | raw: not marked personal",
			"lead | gains | staff.salary | raw: pii_clearance", "lead | loses | pay | the dataset",
		}},
		{[]string{"name: hr,", "name: hr, run_sql: false, pseudonym_scope: all, limits: {rows_per_day: 9, lookups_per_day: 2000},"}, []string{
			"hr | gains | (lookups_per_day) | 1000 -> 2000", "hr | changes | (pseudonym_scope) | hr -> all",
			"hr | loses | (run_sql) | true -> false", "hr | loses | (rows_per_day) | no limit -> 9",
		}},
		{[]string{"name: hr, datasets: [staff]", "name: idle, datasets: []"}, []string{
			"idle | gains | (role) | a new role; own SQL: yes", "hr | loses | (role) | the role is removed",
		}},
		{[]string{"ann, role: support", "ann, role: hr", "tenant: 7}", "tenant: 8}, limits: {rows_per_day: 5}"}, []string{
			"key ann | changes | (role) | support -> hr", "key globex | changes | (attributes) | tenant has other values",
			"key globex | loses | (rows_per_day) | no limit -> 5",
		}},
		{[]string{"name: hr,", "name: hr, api_key_env: UNSET,"}, []string{"key env:UNSET | gains | (role) | no role -> hr"}},
		{[]string{"roles: [{", "roles: [{value: [s, f], role: lead}, {"}, []string{"tokens of f + s | changes | (role) | support -> lead"}},
		{[]string{"{value: s, role: support}, {value: f, role: finance}", "{value: f, role: finance}, {value: s, role: support}"},
			[]string{"tokens of f + s | changes | (role) | support -> finance"}},
	} {
		got := review(t, writeFiles(t, "c.yaml", edited(t, c.edits...)), ReviewOptions{Against: writeFiles(t, "old.yaml", company)})
		if !slices.Equal(got, c.want) {
			t.Errorf("%q gives\n%s\nwant\n%s", c.edits, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
		}
	}
}

func TestAnEarlierCopyNeedsNeitherItsFilesNorItsVariables(t *testing.T) {
	const base = `connection: {kind: duckdb, allowed_paths: [../../lake], max_connections: "${POOL}"}
datasets: [{name: logs, files: ../../lake/*.csv, columns: [id, tenant]}]
`
	const top = `extends: base.yaml
keys_file: keys.yaml
server: {public_url: "${URL}"}
limits: {max_rows: "${ROWS}", rows_per_day: "${DAILY:-50}"}
roles:
- {name: a, datasets: "*", row_filters: {logs: "tenant = ${TENANT}"}}
`
	const keys = "- {name: k, role: b, sha256: 0000000000000000000000000000000000000000000000000000000000000001}"
	now := writeFiles(t, "c.yaml", top+"- {name: b, datasets: []}\ndefault_role: a", "base.yaml", base, "keys.yaml", keys)
	const newRole = "b | gains | (role) | a new role; own SQL: yes"
	changesSince := func(old string, warnings ...string) []string {
		got := review(t, now, ReviewOptions{Against: old})
		wantLines(t, got, warnings...)
		return slices.DeleteFunc(got, func(line string) bool { return strings.HasPrefix(line, "warning: ") })
	}
	got := changesSince(writeFiles(t, "old.yaml", top), "stands for its own name: POOL, ROWS, TENANT, URL",
		"so a change in that file is not shown; compare with a copy of the whole folder", "so its keys are left out")
	if !slices.Equal(got, []string{newRole}) {
		t.Errorf("a lone copy gives %q", got)
	}
	got = changesSince(writeFiles(t, "old.yaml", top, "base.yaml", strings.Replace(base, "[id, tenant]", "[id]", 1), "keys.yaml", "[]"))
	want := []string{"a | gains | logs.tenant | the column, as raw: not marked personal", newRole, "key k | gains | (role) | no role -> b"}
	if !slices.Equal(got, want) {
		t.Errorf("a copy of the folder gives %q", got)
	}
}

func TestAReviewFailsWhereAccessIsNotKnown(t *testing.T) {
	for want, old := range map[string]string{
		"pii_clearance: the variable CLEARED is unset": edited(t, "pii_clearance: true", `pii_clearance: "${CLEARED}"`),
		`old.yaml:26:`: edited(t, "[support, finance]", "[nobody]"),
		"metric costs": edited(t, "sum(cost)", `"sum(("`),
	} {
		var out strings.Builder
		err := Review(writeFiles(t, "c.yaml", company), ReviewOptions{Against: writeFiles(t, "old.yaml", old), Getenv: noEnvironment}, &out)
		if err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v and %q, want %q", err, out.String(), want)
		}
	}
}

func TestOverlapIsWarnedOfWithItsBlur(t *testing.T) {
	const blur = "; rounding blurs one person's value to about 5000 in the smallest group (step 1000 times 5 people)"
	const lead = "summary pay overlaps for role lead: its means of staff.salary "
	more := func(datasets, role string) []string {
		return []string{"roles:\n", datasets + "\nroles:\n- {name: more, " + role + "}\n", "[support, finance]", "[more, finance]"}
	}
	const bySite = "- {name: by_site, summary: {of: %s, by: [site], person: id, min_group: 10, means: {%s: {step: 1000}}}}"
	const copied = "- {name: copy, table: %s, columns: [id, site, {name: wage, sql: salary, pii: true}]}\n"
	for _, c := range []struct {
		edits []string
		want  string
	}{
		{nil, ""},
		{more(fmt.Sprintf(bySite, "staff", "salary"), "datasets: [by_site]"), lead + "can be subtracted from those of by_site" + blur},
		{more(fmt.Sprintf(copied+bySite, "STAFF", "copy", "wage"), "datasets: [by_site]"),
			lead + "can be subtracted from those of by_site" + blur},
		{more(fmt.Sprintf(copied+bySite, "old.staff", "copy", "wage"), "datasets: [by_site]"), ""},
		{more("", "datasets: [staff], masks: {staff: {salary: {bucket: 50}}}"),
			lead + "can be combined with staff.salary under the mask {bucket: 50}" + blur},
		{more("", "datasets: [staff], masks: {staff: {salary: blank}}"), ""},
		{more("", "datasets: [staff], hidden_columns: {staff: [salary]}"), ""},
		{more("", "datasets: [staff], pii_clearance: true"), ""},
		{more("", "datasets: [staff], pii_clearance: true, row_filters: {staff: team = 1}"),
			lead + "can be combined with the raw staff.salary of some rows" + blur},
		{more(fmt.Sprintf(copied, "staff"), "datasets: [copy]"), lead + "can be combined with copy.wage under the mask pseudonym" + blur},
		{more("- {name: q, sql: SELECT * FROM hr.staff, columns: [salary]}", "datasets: [q]"),
			lead + "can be combined with the raw q.salary" + blur},
		{[]string{`{staff: "site = 'a'"}`, `{staff: "id IN (SELECT id FROM users)", users: "id = :me"}`, ", {value: f, role: finance}", ""},
			"for role finance, lead: its means of staff.salary differ from key to key, since the filter on staff uses attributes, " +
				"and so can be subtracted" + blur},
	} {
		now := writeFiles(t, "c.yaml", edited(t, c.edits...))
		for _, options := range []ReviewOptions{{Access: true}, {Against: writeFiles(t, "old.yaml", company)}} {
			got := slices.DeleteFunc(review(t, now, options), func(line string) bool { return !strings.Contains(line, " overlaps ") })
			if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.HasSuffix(got[0], c.want)) {
				t.Errorf("%q gives %q, want %q", c.edits, got, c.want)
			}
		}
		if got := review(t, now, ReviewOptions{Against: now}); len(got) != 1 {
			t.Errorf("an overlap that is not new gives %q", got)
		}
	}
}

func TestTheReportKnowsMasksAndWhatTheyCost(t *testing.T) {
	wantLines(t, reportLines(t, checkShop(t, shop, edited(t, "born: month", "born: month, id: clear", "roles:\n",
		"roles:\n- {name: all, datasets: [users, orders], masks: {users: {id: {bucket: 10}, born: clear}}}\n"))),
		"lead 0 2 of 4 protected yes 500 support, finance",
		"lead users support 4 email, phone (last: 4), born (month) id email age all",
		"lead pay finance 4 - - - - summary of staff by team, for groups of 5 or more; its rows: site = 'a'",
		"support, lead users column age users.born is masked: month",
		"support, lead users time_column born users.born is masked: month",
		"all orders reference user users.id is masked: {bucket: 10}",
		"all orders time_column user.born users.id is masked: {bucket: 10}",
		"partner orders metric costs orders.cost is hidden",
		"role partner loses the computed column orders.net, though visible_columns lists it: its input orders.amount is masked: {bucket: 100}",
	)
}

func TestLookupsNeedAMetricQuery(t *testing.T) {
	wantLines(t, reportLines(t, checkShop(t, shop, company)),
		"role support has lookups on users (email), which none of its metrics or queries reaches; give that dataset a metric, "+
			"such as count(*), or the role a saved query with column = {{parameter}}")
	throughOrders := reportLines(t, checkShop(t, shop, edited(t, "datasets: [users]", "datasets: [users, orders]")))
	if report := strings.Join(throughOrders, "\n"); strings.Contains(report, "has lookups") {
		t.Error(report)
	}
	wantLines(t, reportLines(t, checkShop(t, shop, company+"toolset: tables")),
		"toolset: tables has no metric query; give the role a saved query with column = {{parameter}}, or write toolset: warehouse")
}

func TestARoleThatLacksAMeanLosesItsMetricAndItsOverlap(t *testing.T) {
	got := reportLines(t, checkShop(t, shop, edited(t, "datasets: [pay],", "datasets: [pay, staff], hidden_columns: {pay: [salary]},")))
	wantLines(t, got, "finance, lead pay metric mean_salary pay.salary is hidden")
	if report := strings.Join(got, "\n"); strings.Contains(report, "overlaps") {
		t.Error(report)
	}
}

// manyRoles has datasets of 12 columns, and roles that each have them all under one filter of their own.
func manyRoles(datasets, roles int, mask string) string {
	var text strings.Builder
	text.WriteString("connection: {kind: sqlite, path: missing.db}\ndatasets:\n")
	for d := range datasets {
		fmt.Fprintf(&text, "- {name: d%d, table: t%[1]d, columns: [a, b, c, d, e, f, g, h, i, j, k, {name: email, pii: true}]}\n", d)
	}
	text.WriteString("roles:\n")
	for r := range roles {
		fmt.Fprintf(&text, "- {name: r%d, datasets: '*', masks: {d0: {email: %s}}, row_filters: {", r, mask)
		for d := range datasets {
			fmt.Fprintf(&text, "d%d: a = %d, ", d, r)
		}
		text.WriteString("}}\n")
	}
	return text.String()
}

func TestManyRolesShareALine(t *testing.T) {
	now := writeFiles(t, "c.yaml", strings.Replace(manyRoles(20, 30, "domain"), "domain", "blank", 1))
	got := review(t, now, ReviewOptions{Access: true, Against: writeFiles(t, "old.yaml", manyRoles(20, 30, "blank"))})
	wantLines(t, got, "all 20 datasets | r7 | - | a = 7", "d1.email | pseudonym | all 30 roles with the dataset",
		"d0.email | blank | r0", "all roles but r0 | gains | d0.email | wider: blank -> domain")
	if headers, columns := 3, 20*12+1; len(got) != headers+30+30+columns+1 {
		t.Errorf("the report has %d lines", len(got))
	}
}

func BenchmarkReview(b *testing.B) {
	now, old := writeFiles(b, "c.yaml", manyRoles(500, 200, "domain")), writeFiles(b, "old.yaml", manyRoles(500, 200, "blank"))
	for name, options := range map[string]ReviewOptions{"access": {Access: true}, "against": {Against: old}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(review(b, now, options))), "lines")
			}
		})
	}
}
