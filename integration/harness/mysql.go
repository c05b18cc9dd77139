package harness

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

var mysqlServers = map[testenv.Flavor]*testenv.SharedMySQL{
	testenv.MariaDB: {Flavor: testenv.MariaDB},
	testenv.MySQL:   {Flavor: testenv.MySQL},
}

// SharedMySQL returns the suite's server for the engine MariaDB or MySQL, which starts at first use.
func (e Engine) SharedMySQL(t testing.TB) *testenv.MySQLServer {
	t.Helper()
	return mysqlServers[e.Flavor].Get(t)
}

func createOnMySQL(t testing.TB, e Engine, script string) Database {
	t.Helper()
	server := e.SharedMySQL(t)
	return e.LoadOnMySQL(t, server, server.CreateDatabase(t), script)
}

// LoadOnMySQL is Load in a given database, for a test that names it or stops its server.
func (e Engine) LoadOnMySQL(t testing.TB, server *testenv.MySQLServer, ownerDSN, script string) Database {
	t.Helper()
	d := Database{Engine: e, Settings: "kind: mysql, dsn_env: TEST_DSN", Env: []string{"TEST_DSN=" + server.CreateReader(t, ownerDSN)},
		Owner: server.Open(t, ownerDSN), Schema: testenv.MySQLDatabase(ownerDSN)}
	if script != "" {
		d.execOnMySQL(t, script)
	}
	return d
}

var (
	timestampColumn   = regexp.MustCompile(`(?i) timestamp([,)]| NOT NULL)`)
	timestamptzColumn = regexp.MustCompile(`(?i) timestamptz([,)]| NOT NULL)`)
)

// execOnMySQL reads quotes, backslashes, || and the two kinds of timestamp as the other engines do, so that they can share scripts.
func (d Database) execOnMySQL(t testing.TB, script string) {
	t.Helper()
	script = timestampColumn.ReplaceAllString(script, " datetime(6)$1")
	script = timestamptzColumn.ReplaceAllString(script, " timestamp(6)$1")
	recursion := "cte_max_recursion_depth"
	if d.Engine.Flavor == testenv.MariaDB {
		recursion = "max_recursive_iterations"
	}
	conn := Must(d.Owner.Conn(t.Context()))
	defer conn.Close()
	for _, sql := range []string{
		"SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', " + recursion + " = 10000000",
		script,
		"SET sql_mode = DEFAULT",
	} {
		if _, err := conn.ExecContext(t.Context(), sql); err != nil {
			t.Fatalf("running a script on %s: %v", d.Engine.Flavor, err)
		}
	}
}

// mysqlDriverDSN turns a test server's URL into the driver's form, for a session in UTC.
func mysqlDriverDSN(dsn string) string {
	address := Must(url.Parse(dsn))
	return address.User.String() + "@tcp(" + address.Host + ")" + address.Path + "?charset=utf8mb4&parseTime=true&time_zone=" +
		url.QueryEscape("'+00:00'")
}

// runningOnMySQL lists the connections of the gateway's login that run a statement.
// MySQL's information_schema.processlist would fail while any query holds an emoji.
func (d Database) runningOnMySQL(tb testing.TB) (ids []int) {
	tb.Helper()
	rows, err := d.Owner.QueryContext(tb.Context(), "SHOW PROCESSLIST")
	NoError(tb, err)
	defer rows.Close()
	var (
		id            int
		user, command string
		skipped       any
	)
	fields := slices.Repeat([]any{&skipped}, len(Must(rows.Columns())))
	fields[0], fields[1], fields[4] = &id, &user, &command
	for rows.Next() {
		NoError(tb, rows.Scan(fields...))
		if user == d.Schema+"_reader" && slices.Contains([]string{"Query", "Execute", "Killed"}, command) {
			ids = append(ids, id)
		}
	}
	NoError(tb, rows.Err())
	return ids
}

// DSN is the connection string of the gateway's login on a server.
func (d Database) DSN() string {
	_, dsn, _ := strings.Cut(d.Env[0], "=")
	return dsn
}
