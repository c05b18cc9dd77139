package embedded

import (
	"context"
	"errors"
	"time"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// interruptInterval paces interrupts. DuckDB forgets one that comes between two
// statements, so they are repeated.
const interruptInterval = 5 * time.Millisecond

// session is a connection that serves one call. Closing it drops whatever the
// call left: its transaction, its values and a PIVOT's temporary types.
type session struct {
	connection mapping.Connection
	enums      []namedEnum
	// reachesFiles is set if some folder is allowed. DuckDB would then write there too.
	reachesFiles bool
	// stopWatching returns once no more interrupts will be sent.
	stopWatching func()
}

// connect opens a session whose statements are interrupted when ctx ends.
func (e *Engine) connect(ctx context.Context) (*session, error) {
	s := &session{enums: e.enums, reachesFiles: len(e.sources.Folders) > 0}
	if mapping.Connect(e.database, &s.connection) == mapping.StateError {
		return nil, errors.New("DuckDB refused a connection")
	}
	closing, stopped := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			mapping.Interrupt(s.connection)
			select {
			case <-closing:
				return
			case <-time.After(interruptInterval):
			}
		}
	})
	s.stopWatching = func() {
		if !stop() {
			close(closing)
			<-stopped
		}
	}
	return s, nil
}

func (s *session) close() {
	s.stopWatching()
	mapping.Disconnect(&s.connection)
	smallValues.Store(nil)
}

// exec runs statements of the gateway's own.
func (s *session) exec(statements ...string) error {
	for _, sql := range statements {
		r, err := s.query(sql)
		if err != nil {
			return err
		}
		r.close()
	}
	return nil
}

// texts runs a query of the gateway's own whose columns are text, never NULL.
func (s *session) texts(sql string) ([][]string, error) {
	r, err := s.query(sql)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var table [][]string
	for vectors, i := range r.all(r.columns()) {
		row := make([]string, len(vectors))
		for column := range vectors {
			row[column] = string(vectors[column].bytes(i))
		}
		table = append(table, row)
	}
	return table, r.err()
}

// query runs any SQL, unchecked.
func (s *session) query(sql string) (*rows, error) {
	r := &rows{}
	return r.check(mapping.Query(s.connection, sql, &r.result))
}

// statement is a prepared statement.
type statement struct{ prepared mapping.PreparedStatement }

// prepare binds one statement of any kind without running it.
func (s *session) prepare(sql string) (*statement, error) {
	var parsed mapping.ExtractedStatements
	count := mapping.ExtractStatements(s.connection, sql, &parsed)
	defer mapping.DestroyExtracted(&parsed)
	if message := mapping.ExtractStatementsError(parsed); message != "" {
		return nil, engineError(message)
	}
	if count != 1 {
		return nil, errNotOneQuery
	}
	st := &statement{}
	if mapping.PrepareExtractedStatement(s.connection, parsed, 0, &st.prepared) == mapping.StateError {
		defer st.close()
		return nil, engineError(mapping.PrepareError(st.prepared))
	}
	return st, nil
}

// parses reports whether sql is one well-formed statement.
func (s *session) parses(sql string) bool {
	var parsed mapping.ExtractedStatements
	defer mapping.DestroyExtracted(&parsed)
	return mapping.ExtractStatements(s.connection, sql, &parsed) == 1
}

func (st *statement) close() { mapping.DestroyPrepare(&st.prepared) }

func (st *statement) kind() mapping.StatementType { return mapping.PreparedStatementType(st.prepared) }

func (st *statement) names() []string {
	names := make([]string, mapping.PreparedStatementColumnCount(st.prepared))
	for i := range names {
		names[i] = mapping.PreparedStatementColumnName(st.prepared, mapping.IdxT(i))
	}
	return names
}

func (st *statement) columns() []field {
	var columns []field
	for i, name := range st.names() {
		logical := mapping.PreparedStatementColumnLogicalType(st.prepared, mapping.IdxT(i))
		columns = append(columns, field{name, takeType(logical)})
	}
	return columns
}

func (st *statement) execute(streams bool) (*rows, error) {
	r := &rows{}
	if streams {
		return r.check(bindings.ExecutePreparedStreaming(st.prepared, &r.result)) // deprecated, but the bindings have no other way
	}
	return r.check(mapping.ExecutePrepared(st.prepared, &r.result))
}
