package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgresServer is a throwaway PostgreSQL on loopback. It trusts every login,
// stores UTF-8 and sorts by bytes.
type PostgresServer struct {
	home      home
	bin       string
	port      int
	process   *process
	databases atomic.Int64
}

// Postgres starts a server that ends with the test.
func Postgres(tb testing.TB) *PostgresServer {
	tb.Helper()
	shared := new(SharedPostgres)
	tb.Cleanup(shared.Close)
	return shared.Get(tb)
}

// SharedPostgres is one server for all of a package's tests, started at first
// use. Declare it as a variable, and call Close in TestMain after m.Run.
type SharedPostgres struct {
	once   sync.Once
	server PostgresServer
	err    error
}

// Get returns the running server.
func (s *SharedPostgres) Get(tb testing.TB) *PostgresServer {
	tb.Helper()
	SkipIfShort(tb, "PostgreSQL")
	s.once.Do(func() {
		s.server.bin = postgresFolder()
		if s.server.bin != "" {
			s.err = s.server.create()
		}
	})
	if s.server.bin == "" {
		Missing(tb, "PostgreSQL's initdb and postgres programs")
	}
	if s.err != nil {
		tb.Fatal(s.err)
	}
	return &s.server
}

// Close ends the server, if it was started, and removes its files.
func (s *SharedPostgres) Close() {
	s.server.process.stop(syscall.SIGQUIT)
	_ = os.RemoveAll(s.server.home.dir)
}

// postgresFolder finds a folder that holds both initdb and postgres.
func postgresFolder() string {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, candidate := range slices.Backward(candidates) {
		initdb, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		if _, err := os.Stat(filepath.Join(filepath.Dir(initdb), "postgres")); err == nil {
			return filepath.Dir(initdb)
		}
	}
	return ""
}

func (s *PostgresServer) create() (err error) {
	if s.home, err = newHome(); err != nil {
		return err
	}
	initdb := s.home.command(filepath.Join(s.bin, "initdb"), "--pgdata=data", "--username=postgres",
		"--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if s.port, err = freePort(); err != nil {
		return err
	}
	return s.start()
}

func (s *PostgresServer) start() (err error) {
	s.process, err = s.home.serve(func() error { return ping(s.DSN("postgres", "postgres")) },
		filepath.Join(s.bin, "postgres"), "-D", "data", "-p", strconv.Itoa(s.port),
		"--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off", "--full_page_writes=off")
	return err
}

// Stop shuts the server down, ending every session, and keeps its data.
func (s *PostgresServer) Stop() { s.process.stop(syscall.SIGINT) }

// Start brings a stopped server back on the same port.
func (s *PostgresServer) Start(tb testing.TB) {
	tb.Helper()
	if err := s.start(); err != nil {
		tb.Fatal(err)
	}
}

// DSN gives the URL of a database for a login. The superuser is "postgres".
func (s *PostgresServer) DSN(login, database string) string {
	return loopbackDSN(login, s.port, database)
}

func loopbackDSN(login string, port int, database string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/%s?sslmode=disable", login, port, database)
}

// CreateDatabase makes an empty database and returns its superuser's DSN.
func (s *PostgresServer) CreateDatabase(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	s.Exec(tb, s.DSN("postgres", "postgres"), "CREATE DATABASE "+name)
	return s.DSN("postgres", name)
}

// CreateReader makes a login that may only SELECT from what the database at
// dsn holds now, and returns that login's DSN. The login is named as the
// database is, with "_reader" added.
func (s *PostgresServer) CreateReader(tb testing.TB, dsn string) string {
	tb.Helper()
	config, err := pgconn.ParseConfig(dsn)
	if err != nil {
		tb.Fatal(err)
	}
	login := config.Database + "_reader"
	s.Exec(tb, dsn, `CREATE ROLE `+login+` LOGIN;
		DO $$ DECLARE s name; BEGIN
			FOR s IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
				EXECUTE format('GRANT USAGE ON SCHEMA %1$I TO %2$I; GRANT SELECT ON ALL TABLES IN SCHEMA %1$I TO %2$I',
					s, '`+login+`');
			END LOOP;
		END $$`)
	return s.DSN(login, config.Database)
}

// Exec runs a script, which may hold many statements, in the database at dsn.
func (s *PostgresServer) Exec(tb testing.TB, dsn, script string) {
	tb.Helper()
	if err := execScript(context.Background(), dsn, script); err != nil {
		tb.Fatalf("running a script on Postgres: %v", err)
	}
}

func ping(dsn string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return execScript(ctx, dsn, "SELECT 1")
}

func execScript(ctx context.Context, dsn, script string) error {
	conn, err := pgconn.Connect(ctx, dsn)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, script).Close(), conn.Close(ctx))
}
