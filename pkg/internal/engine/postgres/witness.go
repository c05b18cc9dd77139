package postgres

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A tableCheck costs the server more than a key lookup does. A witness stands in for it: a named statement that names the
// tables, and is prepared in a transaction in which the check passes. Before the server runs a named statement it locks its tables,
// and those beneath its views, and analyses it again if any has been altered. It reads 'now' while it analyses. So the
// witness fails, and the server skips the query, whenever a table may have changed. The check itself then decides.
// The use of a schema can be lost along with a role, which the server does not track, so the witness asks about that.
const (
	witnessSQL = `WITH locked AS (SELECT FROM %s)
SELECT (CASE WHEN 'now'::timestamptz = pg_catalog.now() %s THEN 'warehouse-mcp: checking tables again' END)::int`
	// witnessIdleLimit keeps witnesses to the tables that a connection reads often. Others would not repay their cost, nor
	// the failure that each change, VACUUM or ANALYZE leaves in the server's log.
	witnessIdleLimit = 5 * time.Second
)

// grandparentsSQL finds, among the relations that $1 names or numbers, those that have or can get children two levels down.
// A foreign table there changes what storedSQL says of them, and does not make the server analyse a witness again.
const grandparentsSQL = `SELECT FROM json_array_elements_text($1::json) name JOIN pg_class c ON c.oid = regclassin(name::cstring)
WHERE c.relhassubclass AND (c.relkind <> 'p' OR EXISTS (
  SELECT FROM pg_inherits JOIN pg_class child ON child.oid = inhrelid WHERE inhparent = c.oid AND child.relkind = 'p'))`

// witness is the part that one plays in a transaction. One that is not yet prepared goes with the check.
type witness struct {
	*statement
	// passed is set once the witness, or else the check, has passed.
	passed bool
}

// witnessFor gives nil for a check that can have none.
func (b *Backend) witnessFor(own *session, check tableCheck) *witness {
	if own.pooled() || len(check.names) == 0 {
		return nil
	}
	now := time.Now()
	after := now.Add(-statementLifetime)
	if failed := b.lastWitnessFailed.Load(); failed != nil && failed.After(after) {
		after = *failed // the other connections' may fail too
	}
	key := strings.Join(slices.Concat(check.names, check.fingerprints), "\x00")
	for _, view := range check.views {
		key += string(bytes.Join(view, []byte{0}))
	}
	s := own.statements.find(key, after)
	if s != nil && now.Sub(s.used) > witnessIdleLimit {
		own.statements.discard(s)
		s = nil
	}
	if s == nil {
		size := len(witnessSQL) + 2*len(key)
		for _, table := range check.tables {
			size += len(table.Columns) // the server keeps each one's name
		}
		if size <= maxNamedBytes {
			own.statements.add(key, size).used = now
		}
		return nil
	}
	s.used = now
	if s.refused {
		return nil
	}
	return &witness{statement: s}
}

func (c tableCheck) witnessSQL() string {
	var schemas []string
	for _, table := range c.tables {
		name := dialect.Dialect{}.Literal(schema.Value{Text: table.Path[0]})
		schemas = append(schemas, "OR NOT pg_catalog.has_schema_privilege("+name+", 'USAGE')")
	}
	slices.Sort(schemas)
	return fmt.Sprintf(witnessSQL, strings.Join(c.names, ", "), strings.Join(slices.Compact(schemas), " "))
}

// send sends the witness, the check or both, and returns the function that reads their results. w may be nil.
func (w *witness) send(pipeline *pgconn.Pipeline, check tableCheck, direct bool) (receive func() error) {
	switch {
	case w == nil:
		results := check.send(pipeline, direct)
		return func() error { return receiveChecks(pipeline, results) }
	case w.prepared:
		pipeline.SendQueryPrepared(w.name, nil, nil, nil)
		return func() error {
			err := skipResult(pipeline)
			w.passed = err == nil
			return asStale(err)
		}
	}
	relations := slices.Clone(check.names)
	for _, view := range check.views {
		relations = slices.AppendSeq(relations, strings.FieldsFuncSeq(string(view[1]), func(r rune) bool { return r < '0' || r > '9' }))
	}
	argument, _ := json.Marshal(relations) // strings always encode
	pipeline.SendPrepare(w.name, check.witnessSQL(), nil)
	results := 1 + check.send(pipeline, direct)
	pipeline.SendQueryParams(grandparentsSQL, [][]byte{argument}, nil, nil, nil)
	return func() error {
		if err := receiveChecks(pipeline, results); err != nil {
			return err
		}
		rows, err := next[*pgconn.ResultReader](pipeline)
		if err == nil {
			w.refused = rows.NextRow()
			_, err = rows.Close()
		}
		w.prepared, w.passed = true, err == nil
		return err
	}
}

// settle keeps a witness only if it has passed, since one that was analysed again would pass the next time.
func (b *Backend) settle(own *session, w *witness, err error) (failed bool) {
	if w == nil || w.passed {
		return false
	}
	own.statements.discard(w.statement)
	if failed = errors.Is(err, errStale); failed {
		b.lastWitnessFailed.Store(new(time.Now()))
	}
	return failed
}
