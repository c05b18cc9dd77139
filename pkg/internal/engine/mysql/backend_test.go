package mysql

import (
	"os"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
)

var servers = []*testenv.SharedMySQL{{Flavor: testenv.MariaDB}, {Flavor: testenv.MySQL}}

func TestMain(m *testing.M) {
	status := m.Run()
	for _, server := range servers {
		server.Close()
	}
	os.Exit(status)
}

// onBoth runs a test on each server, beside the package's other tests.
func onBoth(t *testing.T, test func(*testing.T, *testenv.MySQLServer)) {
	t.Parallel()
	for _, shared := range servers {
		t.Run(string(shared.Flavor), func(t *testing.T) {
			t.Parallel()
			test(t, shared.Get(t))
		})
	}
}

// database is a test's own, with a backend whose login may only read it.
type database struct {
	*Backend
	t             testing.TB
	server        *testenv.MySQLServer
	name          string
	owner, reader string
}

func newDatabase(t testing.TB, server *testenv.MySQLServer, script string) *database {
	t.Helper()
	d := &database{t: t, server: server, owner: server.CreateDatabase(t)}
	d.name, d.reader = testenv.MySQLDatabase(d.owner), server.CreateReader(t, d.owner)
	d.exec(script)
	d.Backend = openBackend(t, d.reader, 1)
	return d
}

// exec runs a script as the owner. In it, {db} is the database's name.
func (d *database) exec(script string) {
	d.t.Helper()
	d.server.Exec(d.t, d.owner, strings.ReplaceAll(script, "{db}", d.name))
}

// running counts the reader's statements that the server is at work on.
func (d *database) running() (count int) {
	d.t.Helper()
	owner := openBackend(d.t, d.owner, 1)
	defer owner.Close()
	err := owner.readCatalog(d.t.Context(), func(c *conn) error {
		return c.each("SHOW PROCESSLIST", func(row []string) {
			if user, command := row[1], row[4]; user == d.name+"_reader" && (command == "Execute" || command == "Killed") {
				count++
			}
		})
	})
	if err != nil {
		d.t.Fatalf("%#v", err)
	}
	return count
}

func openBackend(t testing.TB, dsn string, connections int) *Backend {
	t.Helper()
	b, err := New(Options{DSN: dsn, MaxConnections: connections})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// endless joins the fixture's three rows 30 times.
var endless = func() string {
	var from []string
	for _, alias := range "abcdefghijklmno" {
		from = append(from, "items "+string(alias)+"1", "items "+string(alias)+"2")
	}
	return "SELECT sum(a1.id + o2.id) AS n, max(a1.name) AS name FROM " + strings.Join(from, " STRAIGHT_JOIN ")
}()

func TestContract(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		const asNumber, noSuchValue, noSuchType = "booleans are 1 and 0", "there is no such value", "there is no such type"
		e := backendtest.Engine{
			Open:        func(*testing.T) engine.Backend { return d.Backend },
			Placeholder: mysqldialect.Dialect{}.Placeholder,
			Spellings: map[string]string{
				"values/null":        "CAST(NULL AS SIGNED)",
				"values/float":       "0.1e0 + 0.2e0",
				"failures/bad value": "9223372036854775807 + id + length(name)",
			},
			Exceptions: map[string]string{
				"values/boolean": asNumber, "bound/boolean": asNumber,
				"values/nan": noSuchValue, "values/infinity": noSuchValue, "values/negative infinity": noSuchValue,
				"values/infinite date": noSuchValue, "values/infinite timestamp": noSuchValue,
				"values/interval": noSuchType, "values/array": noSuchType, "values/struct": noSuchType,
				"values/instant": "only a column is a TIMESTAMP", "bound/instant": "only a column is a TIMESTAMP",
			},
			Endless: endless,
			Running: func(*testing.T) bool { return d.running() > 0 },
			FileAccess: func(existing, absent string) []string {
				return []string{
					"LOAD DATA INFILE '" + existing + "' INTO TABLE items", "LOAD DATA LOCAL INFILE '" + existing + "' INTO TABLE items",
					"SELECT * FROM items INTO OUTFILE '" + absent + "'", "SELECT 1 INTO DUMPFILE '" + absent + "'",
				}
			},
			Writes: []string{
				"SET SESSION TRANSACTION READ WRITE", "START TRANSACTION READ WRITE", "/*!SET @@sql_mode = 'ANSI', @a = */ (SELECT 1)",
				"TRUNCATE items", "LOCK TABLES items READ", "SELECT 1 INTO @a", "SELECT * FROM items FOR UPDATE",
				"WITH gone AS (SELECT 1) DELETE FROM items", "EXECUTE IMMEDIATE 'DELETE FROM items'",
			},
		}
		if server.Flavor == testenv.MariaDB {
			e.Exceptions["values/json"] = "JSON is text"
		} else {
			e.Exceptions["values/uuid"] = noSuchType
		}
		backendtest.Run(t, e)
	})
}
