package mysql

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestSurvey(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE TABLE a (x int COMMENT 'The x', y int, PRIMARY KEY (y, x)) COMMENT 'Of ä';
			CREATE TABLE b (p int, q int, r int, FOREIGN KEY (q, p) REFERENCES a (y, x), FOREIGN KEY (r, p) REFERENCES a (y, x));
			CREATE VIEW c AS SELECT p FROM b`)
		if server.Flavor == testenv.MariaDB {
			d.exec("CREATE SEQUENCE s; ALTER TABLE a ADD SYSTEM VERSIONING")
		}
		all, err := d.Survey(t.Context())
		if err != nil || len(all) != 3 {
			t.Fatalf("got %+v, %#v", all, err)
		}
		a, b, c := all[0], all[1], all[2]
		wantEqual(t, "comments", []any{a.Comment, a.ColumnComments, c.Comment}, []any{"Of ä", map[string]string{"x": "The x"}, ""})
		wantEqual(t, "primary key", a.PrimaryKey, []string{"y", "x"})
		wantEqual(t, "stored", []bool{a.Stored, b.Stored, c.Stored}, []bool{true, true, false})
		wantEqual(t, "foreign keys", b.ForeignKeys, []schema.ForeignKey{
			{Columns: []string{"q", "p"}, Table: a.Path, References: []string{"y", "x"}},
			{Columns: []string{"r", "p"}, Table: a.Path, References: []string{"y", "x"}},
		})
	})
}

func TestExcessPrivileges(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture+"CREATE TABLE `odd ON x` (`a TO b, c` int, n int)")
		for i, c := range []struct{ grants, want string }{
			{"GRANT SELECT (`a TO b, c`, n) ON `odd ON x` TO {login}", ""},
			{"GRANT SELECT (n), UPDATE (`a TO b, c`) ON `odd ON x` TO {login}", "the login can write to {db}.odd ON x"},
			{"GRANT DELETE ON items TO {login}; GRANT INSERT ON {db}.* TO {login}", "the login can write to {db} and 1 more"},
			{"GRANT CREATE TEMPORARY TABLES ON {db}.* TO {login}", "the login can create, change or drop objects in {db}"},
			{"GRANT FILE ON *.* TO {login}", "the login can read and write the server's files (FILE)"},
			{"GRANT EXECUTE ON {db}.* TO {login}", "the login can run stored routines, which may write, in {db} (EXECUTE)"},
			{"GRANT RELOAD, SHUTDOWN ON *.* TO {login}", "the login has privileges beyond reading: RELOAD, SHUTDOWN"},
			{"GRANT SELECT ON items TO {login} WITH GRANT OPTION", "the login can grant its privileges on {db}.items to others"},
			{"GRANT ALL ON {db}.* TO {login}", "the login has all privileges on {db}, so it can write there"},
			// Neither role is active.
			{`CREATE ROLE {login}_inner, {login}_outer, {login}_other; GRANT UPDATE ON items TO {login}_inner;
				GRANT {login}_inner TO {login}_outer; GRANT {login}_other TO {login}; GRANT {login}_outer TO {login}`,
				"the login can write to {db}.items"},
		} {
			login := d.loginWith(fmt.Sprint(i), "GRANT SELECT ON {db}.* TO {login}; "+c.grants)
			sentences, err := login.ExcessPrivileges(t.Context())
			if want := strings.ReplaceAll(c.want, "{db}", d.name); err != nil || strings.Join(sentences, "; ") != want {
				t.Errorf("%s\n got %q, %#v\nwant %q", c.grants, sentences, err, want)
			}
		}
		sentences, err := openBackend(t, d.owner, 1).ExcessPrivileges(t.Context())
		if all := strings.Join(sentences, "; "); err != nil || !strings.Contains(all, "every database") || strings.Contains(all, "@") {
			t.Errorf("the superuser: %q, %#v", sentences, err)
		}
		if sentences, err = d.ExcessPrivileges(t.Context()); err != nil || sentences != nil {
			t.Errorf("a reader: %q, %#v", sentences, err)
		}
	})
}
