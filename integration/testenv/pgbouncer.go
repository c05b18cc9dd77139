package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

const pgBouncerConfig = `[databases]
%[1]s = host=127.0.0.1 port=%[2]d user=%[3]s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %[4]d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %[5]d
`

// PgBouncer puts a PgBouncer in transaction mode, with that many server
// connections, in front of dsn. It returns the DSN that leads through it.
func (s *PostgresServer) PgBouncer(tb testing.TB, dsn string, connections int) string {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	program := Program(tb, "pgbouncer")
	target, err := pgconn.ParseConfig(dsn)
	check(err)
	port, err := freePort()
	check(err)
	folder, err := newHome()
	tb.Cleanup(func() { _ = os.RemoveAll(folder.dir) })
	check(err)
	config := fmt.Appendf(nil, pgBouncerConfig, target.Database, s.port, target.User, port, connections)
	check(os.WriteFile(filepath.Join(folder.dir, "pgbouncer.ini"), config, 0o644))

	pooled := loopbackDSN(target.User, port, target.Database)
	bouncer, err := folder.serve(func() error { return ping(pooled) }, program, "pgbouncer.ini")
	check(err)
	tb.Cleanup(func() { bouncer.stop(syscall.SIGQUIT) })
	return pooled
}
