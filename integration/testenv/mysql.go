package testenv

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// MySQLServer is a throwaway MySQL or MariaDB on loopback that stores utf8mb4.
// Its superuser is "root", with no password.
type MySQLServer struct {
	Flavor    Flavor
	TLS       MySQLCertificates
	home      home
	programs  mysqlPrograms
	port      int
	process   *process
	databases atomic.Int64
}

// StartMySQL starts a server that ends with the test.
func StartMySQL(tb testing.TB, flavor Flavor) *MySQLServer {
	tb.Helper()
	shared := &SharedMySQL{Flavor: flavor}
	tb.Cleanup(shared.Close)
	return shared.Get(tb)
}

// SharedMySQL is one server for all of a package's tests, started at first
// use. Declare it as a variable, and call Close in TestMain after m.Run.
type SharedMySQL struct {
	Flavor Flavor

	once    sync.Once
	server  MySQLServer
	missing string
	err     error
}

// Get returns the running server.
func (s *SharedMySQL) Get(tb testing.TB) *MySQLServer {
	tb.Helper()
	SkipIfShort(tb, string(s.Flavor))
	s.once.Do(func() {
		s.server.Flavor = s.Flavor
		if s.server.programs, s.missing = s.Flavor.programs(); s.missing == "" {
			s.err = s.server.create()
		}
	})
	if s.missing != "" {
		Missing(tb, s.missing)
	}
	if s.err != nil {
		tb.Fatal(s.err)
	}
	return &s.server
}

// Close ends the server, if it was started, and removes its files.
func (s *SharedMySQL) Close() {
	s.server.process.stop(syscall.SIGKILL)
	_ = os.RemoveAll(s.server.home.dir)
}

func (s *MySQLServer) create() (err error) {
	if s.home, err = newHome(); err != nil {
		return err
	}
	install := s.home.command(s.programs.install[0], append(s.programs.install[1:], s.storageOptions()...)...)
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", s.programs.install[0], err, output)
	}
	if err := s.writeCertificates(); err != nil {
		return err
	}
	if s.port, err = freePort(); err != nil {
		return err
	}
	return s.start()
}

func (s *MySQLServer) file(name string) string { return filepath.Join(s.home.dir, name) }

// Socket is the path of the server's Unix socket.
func (s *MySQLServer) Socket() string { return s.file("socket") }

// storageOptions trade durability for speed.
func (s *MySQLServer) storageOptions() []string {
	return []string{"--datadir=" + s.file("data"), "--tmpdir=" + s.home.dir,
		"--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--innodb-doublewrite=0", "--innodb-use-native-aio=0",
		"--performance-schema=0", "--skip-log-bin"}
}

func (s *MySQLServer) start() (err error) {
	command := append(append([]string{}, s.programs.serve...), s.storageOptions()...)
	command = append(command, "--port="+strconv.Itoa(s.port), "--bind-address=127.0.0.1", "--socket="+s.Socket(), "--pid-file=pid",
		"--character-set-server=utf8mb4", "--max-connections=500", "--innodb-buffer-pool-dump-at-shutdown=0",
		"--ssl-ca="+s.TLS.Authority, "--ssl-cert="+s.file("server.pem"), "--ssl-key="+s.file("server.key"))
	s.process, err = s.home.serve(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return execMySQL(ctx, s.DSN("root", "mysql"), "SELECT 1")
	}, command...)
	return err
}

// Stop shuts the server down, ending every session, and keeps its data.
func (s *MySQLServer) Stop() { s.process.stop(syscall.SIGTERM) }

// Start brings a stopped server back on the same port.
func (s *MySQLServer) Start(tb testing.TB) {
	tb.Helper()
	if err := s.start(); err != nil {
		tb.Fatal(err)
	}
}

// DSN gives the URL of a database for a login, written as "name" or "name:password".
func (s *MySQLServer) DSN(login, database string) string {
	return fmt.Sprintf("mysql://%s@127.0.0.1:%d/%s?tls=false", login, s.port, database)
}

// CreateDatabase makes an empty database and returns its superuser's DSN.
func (s *MySQLServer) CreateDatabase(tb testing.TB) string {
	tb.Helper()
	// MariaDB lets everybody write to a database whose name starts with test_.
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	s.Exec(tb, s.DSN("root", "mysql"), "CREATE DATABASE "+name)
	return s.DSN("root", name)
}

// CreateReader makes a login that may only SELECT from the database at dsn and
// read its views' definitions, and returns that login's DSN. The login is named
// as the database is, with "_reader" added, for the host '%'.
func (s *MySQLServer) CreateReader(tb testing.TB, dsn string) string {
	tb.Helper()
	database := MySQLDatabase(dsn)
	login := database + "_reader"
	s.Exec(tb, dsn, fmt.Sprintf("CREATE USER `%[1]s` IDENTIFIED BY 'reader-secret'; GRANT SELECT, SHOW VIEW ON `%[2]s`.* TO `%[1]s`",
		login, database))
	return s.DSN(login+":reader-secret", database)
}

// Exec runs a script, which may hold many statements, in the database at dsn.
func (s *MySQLServer) Exec(tb testing.TB, dsn, script string) {
	tb.Helper()
	if err := execMySQL(context.Background(), dsn, script); err != nil {
		tb.Fatalf("running a script on %s: %v", s.Flavor, err)
	}
}

// Open connects to the database at dsn without the gateway, until the test ends.
// Sessions are in UTC and take scripts. All else is the server's default.
func (s *MySQLServer) Open(tb testing.TB, dsn string) *sql.DB {
	tb.Helper()
	db, err := openMySQL(dsn)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

// MySQLDatabase is the name of the database in a DSN that a MySQLServer gave.
func MySQLDatabase(dsn string) string {
	path, _, _ := strings.Cut(dsn, "?")
	return path[strings.LastIndexByte(path, '/')+1:]
}

func openMySQL(dsn string) (*sql.DB, error) {
	address, err := url.Parse(dsn)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName, config.User = "tcp", address.Host, MySQLDatabase(dsn), address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	// SET NAMES gives the server's default collation, where the handshake alone gives the driver's.
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func execMySQL(ctx context.Context, dsn, script string) error {
	db, err := openMySQL(dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, script)
	return err
}
