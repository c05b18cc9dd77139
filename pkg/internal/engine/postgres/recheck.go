package postgres

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// fingerprintSQL digests all that Tables reports of the pg_class row c.
const fingerprintSQL = `encode(sha256(textsend(concat(` + storedSQL + `,
  ARRAY(SELECT (attname, atttypid, attnotnull, attgenerated, attcollation) FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
  ARRAY(SELECT (i.indkey, i.indnkeyatts)` + uniqueIndexesSQL + ` ORDER BY i.indexrelid)))), 'hex')`

// unchangedSQL fails unless table $1 has the fingerprint $2, so that the server
// skips the rest of the pipeline. Its log shows the text that does not convert.
const (
	unchangedSQL = `SELECT (CASE WHEN ` + fingerprintSQL + ` <> $2 THEN 'warehouse-mcp: ' || c.relname || ' has changed' END)::int
FROM pg_class c WHERE c.oid = $1::text::regclass`
	unchangedName = "warehouse_mcp_unchanged"
)

// changeStates are the SQLSTATEs of unchangedSQL's conversion, and of a table or schema that is gone.
var changeStates = []string{"22P02", "42P01", "42809", "3F000"}

// unreadableStates are the SQLSTATEs of a lost privilege, an unpopulated materialized view, and a table or schema that is
// gone. The tables' locks do not hold off a REVOKE or a schema's new name. A caller's own mistake may give these too.
var unreadableStates = []string{"42501", "55000", "42P01", "3F000"}

// tableCache holds each table as it was last looked up, by its quoted name.
type tableCache struct {
	mu     sync.RWMutex
	byName map[string]cachedTable
}

type cachedTable struct {
	table       *schema.Table
	fingerprint string
	// view is nil unless the table is a view that has been analyzed.
	view *viewAnalysis
}

func quotedName(table *schema.Table) string { return pgx.Identifier(table.Path).Sanitize() }

func (c *tableCache) store(table *schema.Table, fingerprint string, view *viewAnalysis) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]cachedTable{}
	}
	c.byName[quotedName(table)] = cachedTable{table, fingerprint, view}
}

func (c *tableCache) analysisOf(path []string) *viewAnalysis {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.byName[pgx.Identifier(path).Sanitize()].view
}

// checkFor gives the check for a query that was written for tables, unless one
// of them is already known to have changed.
func (c *tableCache) checkFor(tables []*schema.Table) (check tableCheck, compatible bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, then := range tables {
		name := quotedName(then)
		cached, found := c.byName[name]
		if !found || cached.table != then && !engine.Compatible(then, cached.table) {
			return tableCheck{}, false
		}
		if !slices.Contains(check.names, name) {
			check.names, check.fingerprints = append(check.names, name), append(check.fingerprints, cached.fingerprint)
			check.tables = append(check.tables, then)
			if cached.view.promisesAnything() {
				check.views = append(check.views, [][]byte{[]byte(name), []byte(cached.view.beneath), []byte(cached.view.versions)})
			}
		}
	}
	return check, true
}

// reloadTables looks tables up again, which renews their entries in the cache.
func (b *Backend) reloadTables(ctx context.Context, tables []*schema.Table) error {
	paths := make([][]string, len(tables))
	for i, table := range tables {
		paths[i] = table.Path
	}
	found, err := b.Tables(ctx, paths)
	if err == nil && slices.Contains(found, nil) {
		return engine.TablesChanged()
	}
	return err
}

// tableCheck has the server compare tables with their fingerprints, in the
// query's own transaction and round trip.
type tableCheck struct {
	tables              []*schema.Table
	names, fingerprints []string
	// views holds the arguments of viewUnchangedSQL, for each view that needs it.
	views [][][]byte
}

// send returns the number of results to expect. prepared says that the session has unchangedName and viewUnchangedName.
func (c tableCheck) send(pipeline *pgconn.Pipeline, prepared bool) (results int) {
	if len(c.names) == 0 {
		return 0
	}
	// Parsing takes the locks of the tables, and of all beneath a view, so none can change between the check and
	// the query. LOCK TABLE would refuse a login that may read only some columns.
	pipeline.SendPrepare("", "SELECT FROM "+strings.Join(c.names, ", "), nil)
	results = 1 + len(c.names)
	statement := unchangedName
	if !prepared {
		statement, results = "", results+1
		pipeline.SendPrepare(statement, unchangedSQL, nil)
	}
	for i, name := range c.names {
		pipeline.SendQueryPrepared(statement, [][]byte{[]byte(name), []byte(c.fingerprints[i])}, nil, nil)
	}
	for _, arguments := range c.views {
		if prepared {
			pipeline.SendQueryPrepared(viewUnchangedName, arguments, nil, nil)
		} else {
			pipeline.SendQueryParams(viewUnchangedSQL, arguments, nil, nil, nil)
		}
	}
	return results + len(c.views)
}

func receiveChecks(pipeline *pgconn.Pipeline, results int) error {
	for range results {
		got, err := pipeline.GetResults()
		if rows, ok := got.(*pgconn.ResultReader); ok && err == nil {
			_, err = rows.Close()
		}
		if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains(changeStates, serverErr.Code) {
			return tablesChanged(serverErr)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func tablesChanged(cause *pgconn.PgError) *engine.Failure {
	failure := engine.TablesChanged()
	failure.Engine = cause.Message
	return failure
}

// findUnreadable gives TablesChanged if one of a failed query's tables fails by itself, and else nil.
func (b *Backend) findUnreadable(ctx context.Context, check tableCheck) *engine.Failure {
	if len(check.tables) == 0 {
		return nil
	}
	var changed *engine.Failure
	_ = b.transact(ctx, exchange{ // any other error leaves the query's own failure standing
		send: func(p *pgconn.Pipeline) {
			for _, table := range check.tables {
				p.SendQueryParams(noRowsSQL(table), nil, nil, nil, nil)
			}
		},
		receive: func(p *pgconn.Pipeline) error {
			err := receiveChecks(p, len(check.tables))
			if serverErr, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains(unreadableStates, serverErr.Code) {
				err = tablesChanged(serverErr)
			}
			changed, _ = errors.AsType[*engine.Failure](err)
			return err
		},
	})
	return changed
}

func noRowsSQL(table *schema.Table) string {
	columns := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = pgx.Identifier{column.Name}.Sanitize()
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + quotedName(table) + " LIMIT 0"
}
