package operations

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/pkg/config"
)

// updateOf runs init --update, and checks that it only adds comments, and adds none twice.
func updateOf(t *testing.T, env []string, text string, flags ...string) draftConfig {
	t.Helper()
	run := func(text string) draftConfig {
		return runInit(t, env, append([]string{"--update", harness.WriteFile(t, "c.yaml", text)}, flags...)...)
	}
	d := run(text)
	rest := text
	for line := range strings.Lines(d.text) {
		if after, isOwn := strings.CutPrefix(rest, line); isOwn {
			rest = after
		} else if rest != "" && rest == strings.TrimRight(line, "\r\n") {
			rest = ""
		} else if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			t.Fatalf("the line %q is new in:\n%s", line, d.text)
		}
	}
	if rest != "" {
		t.Errorf("%q is missing from:\n%s", rest, d.text)
	}
	if again := run(d.text); again.text != d.text {
		t.Errorf("a second run makes\n%s\nof\n%s", again.text, d.text)
	}
	return d
}

// uncommented takes "# " off each line that before lacks.
func (d draftConfig) uncommented(t *testing.T, before string) draftConfig {
	t.Helper()
	d.text = regexp.MustCompile(`(?m)^ *# [^\r\n]*`).ReplaceAllStringFunc(d.text, func(line string) string {
		if strings.Contains(before, line) {
			return line
		}
		return strings.Replace(line, "# ", "", 1)
	})
	d.path = harness.WriteFile(t, "uncommented.yaml", d.text)
	var err error
	if d.Config, err = config.Load(d.path, func(string) string { return "" }); err != nil {
		t.Fatalf("%v\n%s", err, d.text)
	}
	return d
}

func (d draftConfig) wantColumns(t *testing.T, dataset, want string) {
	t.Helper()
	var got []string
	for _, column := range d.dataset(t, dataset).Columns {
		got = append(got, column.Name)
	}
	if !reflect.DeepEqual(got, strings.Fields(want)) {
		t.Errorf("%s has the columns %q, want %s:\n%s", dataset, got, want, d.text)
	}
}

const (
	shopBefore = `CREATE TABLE users (code text PRIMARY KEY, city text); CREATE TABLE orders (id int PRIMARY KEY, amount int);`
	shopAfter  = `CREATE TABLE users (code text PRIMARY KEY, city text, phone text);
		CREATE TABLE orders (id int PRIMARY KEY, amount int, tax int);
		CREATE TABLE carriers (id int PRIMARY KEY);
		CREATE TABLE parcels (id int PRIMARY KEY, order_id int REFERENCES orders (id), who text REFERENCES users (code),
			carrier_id int REFERENCES carriers (id), sent date);
		INSERT INTO users VALUES ('zq1', 'Lyon', '+49 711 2842222'); INSERT INTO parcels VALUES (1, NULL, 'zq1', NULL, '2024-01-02')`
)

func TestInitUpdateOffersWhatIsNew(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.LocalEngines, func(t *testing.T, e harness.Engine) {
		old, now := e.Load(t, shopBefore), e.Load(t, shopAfter)
		text := harness.ReplaceEach(t, initOn(t, old).text, "- code\n", "- {name: code, pii: true}  # mine\n")
		if old.File != "" {
			text = harness.ReplaceEach(t, text, old.File, now.File)
		}
		d := updateOf(t, now.Env, text)
		d.wantDatasets(t, "orders", "users")
		d.wantColumns(t, "users", "code city")
		d.wantComments(t, "Once carriers declares that key")
		wantNone(t, d.text, "LOST", "zq1", "2842222")

		d = d.uncommented(t, text)
		d.wantDatasets(t, "orders", "users", "carriers", "parcels")
		d.wantColumns(t, "orders", "id amount tax")
		d.wantMarks(t, "users.phone parcels.who", "orders.tax")
		if parcels := d.dataset(t, "parcels"); len(parcels.References) != 2 || parcels.TimeColumn != "sent" {
			t.Errorf("got %+v", parcels)
		}
		_, rows := d.serveAll(t)
		wantNone(t, rows, "zq1", "2842222")
	})
}

func TestInitUpdateKeepsEachStyleOfFile(t *testing.T) {
	t.Parallel()
	db := harness.SQLite.Load(t, `CREATE TABLE a (id int, added int); CREATE TABLE b (id int); CREATE TABLE c (id int)`)
	const roles = "roles: [{name: r, datasets: \"*\"}]\n"
	const block = "datasets:\n- name: b\n  table: b\n  columns: [id]\n\n- name: a\n  table: a\n  columns:\n" +
		"  - name: id\n    description: |\n      Text\n\n      # not a comment"
	connection := "connection: " + db.Connection() + "\n"
	for name, test := range map[string]struct{ text, columns, datasets string }{
		"block at the end": {connection + roles + block, "id added", "b a c"},
		"Windows":          {"\uFEFF" + strings.ReplaceAll(connection+block+"\n\n# Roles\n"+roles, "\n", "\r\n"), "id added", "b a c"},
		"JSON": {`{"connection": {"kind": "sqlite", "path": "` + db.File + `"},
  "datasets": [
    {"name": "a", "table": "a", "columns": [
      "id"
    ]},
    {"name": "b", "table": "b", "columns": ["id"]}
  ],
  "roles": [{"name": "r", "datasets": "*"}]}`, "added id", "a c b"},
		"one line": {connection + roles + "datasets: [{name: a, table: a, columns: [id]}, {name: b, table: b, columns: [id]}]\n", "id", "a b"},
		"alias": {connection + roles + "datasets:\n  - name: a\n    table: a\n    columns: &c\n      - id\n" +
			"  - {name: b, table: b, columns: *c}\n", "id", "a b c"},
		"extends": {connection + "extends: " + harness.WriteFile(t, "base.yaml", roles+block) + "\n", "id", "b a"},
	} {
		t.Run(name, func(t *testing.T) {
			d := updateOf(t, nil, test.text)
			d.wantComments(t, `NEW column "a.added"`, `NEW table "main.c"`)
			if strings.Contains(test.text, "\r") && strings.Count(d.text, "\n") != strings.Count(d.text, "\r\n") {
				t.Errorf("line endings are mixed in %q", d.text)
			}
			d = d.uncommented(t, test.text)
			d.wantColumns(t, "a", test.columns)
			d.wantColumns(t, "b", "id")
			d.wantDatasets(t, strings.Fields(test.datasets)...)
		})
	}
}

func TestInitUpdateMarksWhatIsLostUntilItIsBack(t *testing.T) {
	t.Parallel()
	harness.OnEach(t, harness.WithMySQL(harness.LocalEngines), func(t *testing.T, e harness.Engine) {
		db := e.Load(t, `CREATE TABLE staff (id int, c9 int)`)
		const text = `
datasets:
  - name: staff
    table: STAFF
    columns:
      - ID
      - grade
      - {name: twice, sql: id * 2}
  - {name: gone, table: gone, columns: [id]}
  - {name: query, sql: SELECT grade FROM staff, columns: [grade]}
  - {name: fine, sql: SELECT id FROM staff, columns: [id]}
roles: [{name: r, datasets: "*", hidden_columns: {staff: [grade]}}]
`
		d := updateOf(t, db.Env, "connection: "+db.Connection()+text)
		d.wantComments(t, "      ## LOST column \"staff.grade\": its source has no such column.\n      - grade\n",
			"renamed\n  ## LOST dataset \"gone\": there is no table", `## LOST dataset "query": its sql fails`,
			`# - {name: c9, pii: true}  # NEW column "staff.c9": it may be the lost "grade", renamed`)
		if got := strings.Count(d.text, "LOST") + strings.Count(d.text, "NEW"); got != 4 {
			t.Errorf("%d marks in:\n%s", got, d.text)
		}
		back := e.Load(t, `CREATE TABLE staff (id int, grade int); CREATE TABLE gone (id int)`)
		marked := strings.Replace(d.text, db.Connection(), back.Connection(), 1)
		wantNone(t, runInit(t, back.Env, "--update", harness.WriteFile(t, "c.yaml", marked)).text, "LOST")
	})
}

func TestInitUpdateOnSeveralConnections(t *testing.T) {
	t.Parallel()
	one := harness.SQLite.Load(t, `CREATE TABLE a (id int); CREATE TABLE items (id int)`)
	two := harness.DuckDB.Load(t, `CREATE TABLE a (id int); CREATE TABLE items (id int); CREATE SCHEMA tmp; CREATE TABLE tmp.x (id int)`)
	text := "connections: {one: " + one.Connection() + ", two: " + two.Connection() + `}
datasets:
  - {name: a, connection: one, table: a, columns: [id], metrics: [{name: n, sql: count(*)}]}
roles: [{name: r, datasets: "*"}]
`
	d := updateOf(t, nil, text, "--schema", "main").uncommented(t, text)
	d.wantDatasets(t, "a", "items", "a_2", "items_2")
	d.serveAll(t)
	harness.Run(t, nil, "", "init", "--update", d.path, "--sqlite", one.File).Want(t, 1, "takes no --sqlite")
	harness.Run(t, nil, "", "init", "--update", harness.WriteFile(t, "c.yaml", "")).Want(t, 1, "is empty")
}
