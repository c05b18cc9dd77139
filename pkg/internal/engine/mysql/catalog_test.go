package mysql

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func (d *database) lookUp(name string) *schema.Table {
	d.t.Helper()
	tables, err := d.Tables(d.t.Context(), [][]string{{name}})
	if err != nil || tables[0] == nil {
		d.t.Fatalf("looking up %s gave %v, %#v", name, tables, err)
	}
	return tables[0]
}

// loginWith gives the database as a new login sees it. In grants, {login} is its name.
func (d *database) loginWith(suffix, grants string) *database {
	d.t.Helper()
	login, other := d.name+"_"+suffix, *d
	d.exec("CREATE USER " + login + "; " + strings.ReplaceAll(grants, "{login}", login))
	other.reader = d.server.DSN(login, d.name)
	other.Backend = openBackend(d.t, other.reader, 1)
	return &other
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestATableAndItsQueryAgreeOnTypes(t *testing.T) {
	text := func(name, collation, encoding string) schema.Type {
		return schema.Type{Kind: schema.Text, Name: name, Collation: collation, Encoding: encoding}
	}
	type typeCase struct {
		declared string
		want     schema.Type
	}
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		cases := []typeCase{
			{"int(5) zerofill", schema.Type{Kind: schema.Integer, Name: "int unsigned"}},
			{"bigint unsigned", schema.Type{Kind: schema.Integer, Name: "bigint unsigned"}},
			{"mediumint", schema.Type{Kind: schema.Integer, Name: "mediumint"}},
			{"tinyint", schema.Type{Kind: schema.Integer, Name: "tinyint"}},
			{"boolean", schema.Type{Kind: schema.Bool, Name: "boolean"}},
			{"bit(1)", schema.Type{Kind: schema.Bool, Name: "bit"}},
			{"bit(9)", schema.Type{Kind: schema.Integer, Name: "bit"}},
			{"year", schema.Type{Kind: schema.Integer, Name: "year"}},
			{"decimal(10,2)", schema.Type{Kind: schema.Decimal, Name: "decimal(10,2)"}},
			{"decimal(7) unsigned", schema.Type{Kind: schema.Decimal, Name: "decimal(7,0)"}},
			{"float(7,2)", schema.Type{Kind: schema.Float, Name: "float"}},
			{"double", schema.Type{Kind: schema.Float, Name: "double"}},
			{"varchar(9) COLLATE utf8mb4_bin", text("varchar", "utf8mb4_bin", "")},
			{"char(36) COLLATE latin1_swedish_ci", text("char", "latin1_swedish_ci", "latin1")},
			{"mediumtext COLLATE utf8mb3_general_ci", text("text", "utf8mb3_general_ci", "utf8mb3")},
			{"enum('a) unsigned','b') COLLATE ascii_bin", text("enum", "ascii_bin", "ascii")},
			{"set('a') COLLATE utf8mb4_general_ci", text("set", "utf8mb4_general_ci", "")},
			{"binary(16)", schema.Type{Kind: schema.Bytes, Name: "binary"}},
			{"varbinary(9)", schema.Type{Kind: schema.Bytes, Name: "varbinary"}},
			{"longblob", schema.Type{Kind: schema.Bytes, Name: "blob"}},
			{"date", schema.Type{Kind: schema.Date, Name: "date"}},
			{"time(3)", schema.Type{Kind: schema.Time, Name: "time"}},
			{"datetime(6)", schema.Type{Kind: schema.Timestamp, Name: "datetime"}},
			{"timestamp NULL", schema.Type{Kind: schema.Instant, Name: "timestamp"}},
			{"point", schema.Type{Name: "geometry"}},
		}
		if server.Flavor == testenv.MariaDB {
			cases = append(cases, typeCase{"json", text("text", "utf8mb4_bin", "")},
				typeCase{"uuid", schema.Type{Kind: schema.UUID, Name: "uuid"}}, typeCase{"inet6", schema.Type{Name: "inet6"}})
		} else {
			cases = append(cases, typeCase{"json", schema.Type{Name: "json"}})
		}
		var columns []string
		for i, c := range cases {
			columns = append(columns, strings.Repeat("c", i+1)+" "+c.declared)
		}
		d := newDatabase(t, server, "CREATE TABLE t ("+strings.Join(columns, ", ")+"); CREATE VIEW v AS SELECT * FROM t")
		found := map[string][]schema.Column{"the table": d.lookUp("t").Columns, "a view": d.lookUp("v").Columns}
		for _, sql := range []string{"SELECT * FROM t", "WITH w AS (SELECT * FROM t " + templates.Barrier() + ") SELECT * FROM w"} {
			var err error
			if found[sql], err = d.Describe(t.Context(), sql); err != nil {
				t.Fatalf("%#v", err)
			}
		}
		for source, got := range found {
			for i, c := range cases {
				wantEqual(t, c.declared+" in "+source, got[i].Type, c.want)
			}
		}
	})
}

func TestDescribeRunsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		const failing = "SELECT cot(id - id) AS n, name FROM items"
		for sql, want := range map[string][]string{
			failing + " " + templates.Barrier():                                      {"n", "name"},
			failing + " limit 1, 18446744073709551615 -- all":                        {"n", "name"},
			failing + " UNION SELECT 1, 'a' ORDER BY 1":                              {"n", "name"},
			endless + " " + templates.Barrier():                                      {"n", "name"},
			"(" + endless + " LIMIT 1 OFFSET 0) LIMIT 2":                             {"n", "name"},
			"WITH w AS (" + failing + " LIMIT 18446744073709551615) SELECT * FROM w": {"n", "name"},
			"SELECT i.limit, name, 2 FROM (SELECT id `limit`, name FROM items) i":    {"limit", "name", "2"},
			endless + " LIMIT 1":                                                     {"n", "name"},
			"WITH w AS (" + failing + ") SELECT n, name, n FROM w LIMIT 5":           {"n", "name", "n"},
			"SELECT name, name FROM items WHERE id = ?":                              {"name", "name"},
		} {
			columns, err := d.Describe(ctx, sql)
			if err != nil {
				t.Errorf("%s: %#v", sql, err)
				continue
			}
			var names []string
			for _, column := range columns {
				names = append(names, column.Name)
			}
			wantEqual(t, sql, names, want)
			wantEqual(t, sql, columns[1].Type.Collation, d.lookUp("items").Columns[1].Type.Collation)
		}
		if columns, err := d.Describe(t.Context(), "SELECT 1) UNION (SELECT 2"); err == nil {
			t.Errorf("half a query has the columns %v", columns)
		}
	})
}

func TestAnExactNameWins(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE Sales (a int); CREATE TABLE IF NOT EXISTS sales (b int); CREATE TABLE `o'k\\`` %` (c int)")
		tables, err := d.Tables(t.Context(), [][]string{
			{"Sales"}, {strings.ToUpper(d.name), "sales"}, {"o'k\\` %"}, {"sales "}, {"sále"}, {"s_les"}, {"😀"}, {"a", d.name, "sales"}, {},
		})
		if err != nil {
			t.Fatalf("%#v", err)
		}
		got := ""
		for _, table := range tables {
			if table != nil {
				got += table.Columns[0].Name
			}
		}
		want := "abc"
		if d.rowsOf(t, "SELECT concat(@@lower_case_table_names)")[0][0] != "0" {
			want = "aac"
		}
		wantEqual(t, "first columns", got, want)
	})
}

func TestKeysAndComputedColumns(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE TABLE t (
			a int, b int, word varchar(20), unseen int INVISIBLE, late int AS (a + 1) VIRTUAL, early int AS (a + 1) STORED,
			PRIMARY KEY (b, a), UNIQUE (unseen), UNIQUE (word(3)), KEY (early));
			CREATE TABLE part (n int PRIMARY KEY) ENGINE = MyISAM;
			CREATE TABLE merged (n int PRIMARY KEY) ENGINE = MERGE UNION = (part)`)
		if server.Flavor == testenv.MySQL {
			d.exec("ALTER TABLE t ADD UNIQUE (a, (b + 1))")
		}
		table := d.lookUp("t")
		wantEqual(t, "keys", table.UniqueKeys, [][]string{{"b", "a"}, {"unseen"}})
		var virtual, notNull []string
		for _, c := range table.Columns {
			if c.Virtual {
				virtual = append(virtual, c.Name)
			}
			if c.NotNull {
				notNull = append(notNull, c.Name)
			}
		}
		wantEqual(t, "virtual", virtual, []string{"late"})
		wantEqual(t, "not null", notNull, []string{"a", "b"})
		if merged := d.lookUp("merged"); merged.Stored || merged.UniqueKeys != nil || merged.Obstacle == "" || !d.lookUp("part").Stored {
			t.Errorf("a table that reads others is %+v", merged)
		}
	})
}

func TestWhatALoginCannotRead(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE TABLE t (id int PRIMARY KEY, secret int UNIQUE); CREATE TABLE inbox (n int);
			CREATE VIEW v AS SELECT id FROM t; CREATE TABLE gone (n int); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone`)
		narrow := d.loginWith("narrow", `GRANT SELECT (id), INSERT (secret) ON t TO {login};
			GRANT INSERT ON inbox TO {login}; GRANT SELECT ON v TO {login}`)
		table := narrow.lookUp("t")
		wantEqual(t, "unreadable", table.Unreadable, []string{"secret"})
		if len(table.Columns) != 1 || len(table.UniqueKeys) > 1 {
			t.Errorf("got %+v", table)
		}
		wantEqual(t, "a table to write to", narrow.lookUp("inbox").Problem, "the login has no SELECT privilege on it")
		if view := narrow.lookUp("v"); view.AdmitsPredicates || !strings.Contains(view.Obstacle, "SHOW VIEW") {
			t.Errorf("got %+v", view)
		}
		if view := d.lookUp("broken"); view.Columns != nil || !strings.Contains(view.Problem, "invalid table") {
			t.Errorf("got %+v", view)
		}
	})
}

func TestViewsAreAnalysed(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture+`
			CREATE VIEW plain (n, label) AS SELECT id, name FROM items;
			CREATE VIEW stacked AS SELECT n FROM plain WHERE label = 'it''s' AND n > 1;
			CREATE VIEW computing AS SELECT id, cot(id) AS c FROM items;
			CREATE VIEW risky AS SELECT id FROM items WHERE cot(id) > 0`)
		wantEqual(t, "plain", d.lookUp("plain").Derivation,
			schema.Derivation{KeepsAllRows: true, SingleScan: true, AdmitsPredicates: true, Computes: schema.NothingFails})
		if view := d.lookUp("stacked"); !view.AdmitsPredicates || view.KeepsAllRows {
			t.Errorf("got %+v", view)
		}
		if view := d.lookUp("computing"); view.AdmitsPredicates && (view.Columns[0].Virtual || !view.Columns[1].Virtual) {
			t.Errorf("got %+v", view)
		}
		if view := d.lookUp("risky"); view.AdmitsPredicates || view.Obstacle == "" {
			t.Errorf("got %+v", view)
		}
	})
}
