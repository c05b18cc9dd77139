package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const tenants = `CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, tenant int, word varchar(9) COLLATE utf8mb4_bin NOT NULL UNIQUE);
	INSERT INTO t VALUES (1, 7, 'a'); CREATE VIEW v AS SELECT id, tenant, word FROM t`

func (d *database) queryOn(name, sql string) engine.Query {
	query := backendtest.Query(sql)
	query.Tables = []*schema.Table{d.lookUp(name)}
	return query
}

func TestAChangedTableGivesNoRows(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		for _, c := range []struct {
			read, change string
			matters      bool
		}{
			{"t", "ALTER TABLE t MODIFY tenant varchar(9)", true},
			{"t", "ALTER TABLE t MODIFY word varchar(9) COLLATE utf8mb4_general_ci NOT NULL", true},
			{"t", "ALTER TABLE t MODIFY word varchar(9) COLLATE utf8mb4_bin", true},
			{"t", "ALTER TABLE t DROP KEY word", true},
			{"t", "ALTER TABLE t DROP tenant; ALTER TABLE t ADD tenant int AS (length(word)) VIRTUAL", true},
			{"t", "RENAME TABLE t TO old; CREATE VIEW t AS SELECT * FROM old", true},
			{"t", "DROP TABLE t", true},
			{"t", "ALTER TABLE t ADD extra int FIRST, ADD KEY (tenant), COMMENT 'new'", false},
			{"t", "INSERT INTO t (tenant, word) VALUES (8, 'b')", false},
			{"v", "ALTER VIEW v AS SELECT id, tenant, word FROM t WHERE cot(id) > 0", true},
			{"v", "ALTER TABLE t MODIFY tenant varchar(9)", true},
			{"v", "RENAME TABLE t TO old; CREATE VIEW t AS SELECT * FROM old WHERE cot(id) > 0", true},
			{"v", "DROP TABLE t", true},
			{"v", "ALTER TABLE t ADD extra int", false},
		} {
			d := newDatabase(t, server, tenants)
			query := d.queryOn(c.read, "SELECT id FROM "+c.read+" WHERE tenant = 7")
			backendtest.WantRows(t, d, query, "[[1]]")
			d.exec(c.change)
			for range 2 {
				if _, err := d.Run(t.Context(), query); isChange(err) != c.matters || !c.matters && err != nil {
					t.Errorf("%s after %s: %#v", c.read, c.change, err)
				}
			}
			d.Close()
		}
	})
}

func isChange(err error) bool {
	failure, ok := errors.AsType[*engine.Failure](err)
	return ok && failure.TablesChanged
}

func TestChangesAreSeenByALoginWithFewPrivileges(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		for _, c := range []struct{ grant, read, change string }{
			{"SELECT (id, tenant) ON t", "t", "ALTER TABLE t MODIFY tenant varchar(9)"},
			{"SELECT (id, tenant) ON t", "t", "REVOKE SELECT (tenant) ON t FROM {db}_few"},
			{"SELECT ON t", "t", "REVOKE SELECT ON t FROM {db}_few"},
			{"SELECT ON v", "v", "ALTER TABLE t MODIFY tenant varchar(9)"},
		} {
			d := newDatabase(t, server, tenants).loginWith("few", "GRANT "+c.grant+" TO {login}")
			query := d.queryOn(c.read, "SELECT id FROM "+c.read+" WHERE tenant = 7")
			backendtest.WantRows(t, d, query, "[[1]]")
			d.exec(c.change)
			if _, err := d.Run(t.Context(), query); !isChange(err) {
				t.Errorf("with %s, after %s: %#v", c.grant, c.change, err)
			}
		}
	})
}

// The row of the tenant '7abc' would pass the filter that was written for a number.
func TestNoQueryMeetsATableThatIsSwappedBackAndForth(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE TABLE t (tenant int); INSERT INTO t VALUES (7);
			CREATE TABLE other (tenant varchar(9)); INSERT INTO other VALUES ('7abc')`)
		b, query := openBackend(t, d.reader, 4), d.queryOn("t", "SELECT tenant FROM t WHERE tenant = 7")
		ctx, stop := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		var answers, refusals atomic.Int64
		for range 3 {
			callers.Go(func() {
				for ctx.Err() == nil {
					table, err := b.Run(t.Context(), query)
					switch failure, _ := errors.AsType[*engine.Failure](err); {
					case err == nil && string(table.Rows) == "[[7]]":
						answers.Add(1)
					case err != nil && (failure.TablesChanged || failure.Locked):
						refusals.Add(1)
					default:
						t.Errorf("got %+v, %#v", table, err)
						stop()
					}
				}
			})
		}
		for swaps := 0; ctx.Err() == nil && (swaps < 20 || answers.Load() == 0 || refusals.Load() == 0); swaps++ {
			d.exec("RENAME TABLE t TO aside, other TO t, aside TO other")
		}
		stop()
		callers.Wait()
	})
}

func TestEachQuerySeesTheNewestRows(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, tenants)
		query, owner := d.queryOn("t", "SELECT tenant FROM t"), server.Open(t, d.owner)
		for n := range 20 {
			if _, err := owner.Exec(fmt.Sprint("UPDATE t SET tenant = ", n)); err != nil {
				t.Fatal(err)
			}
			backendtest.WantRows(t, d, query, fmt.Sprintf("[[%d]]", n))
		}
	})
}

func TestNewRowsChangeNoFingerprint(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, tenants)
		query, name := d.queryOn("v", "SELECT min(id) FROM v"), tableName{d.name, "v"}
		backendtest.WantRows(t, d, query, "[[1]]")
		before, _ := d.fingerprints.byName.Load(name)
		d.exec("INSERT INTO t (word) VALUES ('b'); LOCK TABLES t WRITE")
		backendtest.WantRows(t, d, query, "[[1]]")
		if after, _ := d.fingerprints.byName.Load(name); before == nil || before != after {
			t.Errorf("the fingerprint %v became %v", before, after)
		}
	})
}

func TestCallsToALockedTableLeaveConnectionsFree(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, tenants)
		b, query := openBackend(t, d.reader, 4), d.queryOn("t", "SELECT id FROM t")
		migration, err := server.Open(t, d.owner).Conn(t.Context())
		if err == nil {
			_, err = migration.ExecContext(t.Context(), "LOCK TABLES t WRITE")
		}
		if err != nil {
			t.Fatal(err)
		}
		defer migration.Close()
		wantLocked := func(ctx context.Context) {
			if _, err := b.Run(ctx, query); err == nil || !strings.Contains(err.Error(), "locked") {
				t.Errorf("got %#v", err)
			}
		}
		wantLocked(t.Context())
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() { wantLocked(ctx) })
		}
		callers.Wait()
		if open := b.Pool().Open; open > 1 {
			t.Errorf("%d connections waited", open)
		}
		if _, err := migration.ExecContext(t.Context(), "UNLOCK TABLES"); err != nil {
			t.Fatal(err)
		}
		backendtest.WantRows(t, b, query, "[[1]]")
	})
}
