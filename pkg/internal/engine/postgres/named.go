package postgres

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

const (
	// statementLifetime bounds how long a statement can miss what the server does not track, such as a new overload of a function.
	statementLifetime = time.Minute
	// maxNamedBytes leaves room for the witness of the same transaction, and for other shapes.
	maxNamedBytes = maxStatementBytes / 4
	customPlanSQL = "SET LOCAL plan_cache_mode = force_custom_plan"
)

// errStale ends an attempt in which a named statement failed before the query began. The next attempt uses none.
var errStale = errors.New("a named statement no longer holds")

// callerQuery is the one statement of a caller's exchange.
type callerQuery struct {
	*engine.Query
	// read takes the result, and counts its rows.
	read func(*pgconn.ResultReader) (rows int, err error)
}

// shapeState is what a connection knows of a shape.
type shapeState struct {
	// The server fixes the parameters' types, and reads other literals, when it prepares a statement. These are what it went by.
	fingerprints []string
	zone         string
	// singleRows counts the runs in a row that gave at most one, since the generic plan was examined.
	singleRows int
	examined   time.Time
	// isLookup is what isUniqueLookup then said.
	isLookup bool
}

// runQuery runs a caller's exchange, with named statements where it can. If one of them fails, the exchange is sent
// again as plain SQL, so a caller sees only the errors that it would have seen without them. That repeats no work on rows.
func (b *Backend) runQuery(ctx context.Context, pg *pgconn.PgConn, ex exchange) outcome {
	// The driver is not to watch ctx, since runToEnd does.
	own, connCtx := sessionOf(pg), context.Background()
	s, sql := own.statementFor(ex, pg.ParameterStatus("TimeZone"))
	first := ex
	first.witness = b.witnessFor(own, ex.check)
	if s != nil {
		first.send, first.receive = s.exchange(*ex.query, sql)
	}
	o := roundTrip(connCtx, pg, timeLeft(ctx), first)
	witnessFailed := b.settle(own, first.witness, o.err)
	// A reload of the server's configuration can change the zone, which it reports only afterwards.
	movedZone := s != nil && s.zone != pg.ParameterStatus("TimeZone")
	switch {
	case o.connectionLost || ctx.Err() != nil:
	case errors.Is(o.err, errStale) || movedZone:
		// A statement that fails just as its literals do, as on a wrong date, is not at fault.
		if o = roundTrip(connCtx, pg, timeLeft(ctx), ex); o.err == nil && !witnessFailed && !s.refused {
			own.statements.discard(s)
		}
	case o.err == nil && s != nil && ex.query.Shape.OnlyCompared && s.isDueForExamination():
		s.examined, s.singleRows = time.Now(), 0
		s.isLookup = isUniqueLookup(connCtx, pg, timeLeft(ctx), ex, s.name)
		o.connectionLost = pg.IsClosed()
	}
	return o
}

// statementFor gives nil for a query that is to be sent as it is. sql is set if the statement must be prepared first.
func (own *session) statementFor(ex exchange, zone string) (s *statement, sql string) {
	query := ex.query
	// Rows that have been sent cannot be taken back. And without parameters the server would keep one plan for good.
	if query.Shape == nil || own.pooled() || query.Caps.Send != nil || len(query.Values)+len(query.Shape.Template.Holes) == 0 {
		return nil, ""
	}
	s = own.statements.find(query.Shape.Template, time.Now().Add(-statementLifetime))
	if s != nil && (s.zone != zone || !slices.Equal(s.fingerprints, ex.check.fingerprints)) {
		own.statements.discard(s)
		s = nil
	}
	if s == nil || !s.prepared && !s.refused {
		sql = withPlaceholders(query.Shape.Template, len(query.Values))
	}
	if s == nil {
		// Each star may stand for as many columns as the rest of the text names. The gateway's own is the first.
		bytes := len(sql) * max(1, strings.Count(sql, "*")-strings.Count(sql, "(*)")-1)
		if bytes > maxNamedBytes {
			return nil, ""
		}
		s = own.statements.add(query.Shape.Template, bytes)
		s.fingerprints, s.zone, s.refused = ex.check.fingerprints, zone, mayReadTheClock(sql)
	}
	if s.refused {
		return nil, ""
	}
	return s, sql
}

// exchange gives the functions that run the statement, which they first prepare if sql is set.
func (s *statement) exchange(query callerQuery, sql string) (send func(*pgconn.Pipeline), receive func(*pgconn.Pipeline) error) {
	values, shape := parameters(query.Values), query.Shape
	for _, literal := range shape.Template.Holes {
		values = append(values, []byte(sqltext.LiteralValue(shape.Literals[literal])))
	}
	plansAnew := !s.isLookup || time.Since(s.examined) > planLifetime
	send = func(p *pgconn.Pipeline) {
		if plansAnew {
			p.SendQueryParams(customPlanSQL, nil, nil, nil, nil)
		}
		if sql != "" {
			types := make([]uint32, len(query.Values), len(values))
			for _, literal := range shape.Template.Holes {
				types = append(types, typeOfLiteral(shape.Literals[literal]))
			}
			p.SendPrepare(s.name, sql, types)
		}
		p.SendQueryPrepared(s.name, values, nil, nil)
	}
	receive = func(p *pgconn.Pipeline) error {
		if plansAnew {
			if err := skipResult(p); err != nil {
				return err
			}
		}
		if sql != "" {
			_, err := next[*pgconn.StatementDescription](p)
			if s.prepared, s.refused = err == nil, errors.Is(asStale(err), errStale); err != nil {
				return asStale(err)
			}
		}
		rows, err := next[*pgconn.ResultReader](p)
		if err != nil {
			return asStale(err)
		}
		count, err := query.read(rows)
		if s.singleRows++; count > 1 {
			s.singleRows = 0
		}
		return err
	}
	return send, receive
}

// asStale leaves alone the errors that tell of time that has passed, or of the connection.
func asStale(err error) error {
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || serverErr.SeverityUnlocalized != "ERROR" || serverErr.Code == queryCanceled || toFailure(err).Locked {
		return err
	}
	return errStale
}

// typeOfLiteral gives a parameter the type that the server would give the literal. A string has none until it meets its operand.
func typeOfLiteral(literal string) uint32 {
	if literal[0] == '\'' {
		return 0
	} else if strings.Contains(literal, ".") {
		return pgtype.NumericOID
	} else if _, err := strconv.ParseInt(literal, 10, 32); err != nil {
		return pgtype.Int8OID
	}
	return pgtype.Int4OID
}

// typePrefix ends the text before the string of DATE '2026-01-01', a form that takes no placeholder.
var typePrefix = regexp.MustCompile(`(?i)\b(date|timestamp|timestamptz|uuid) +$`)

// withPlaceholders gives each hole a number of its own, so that each takes its type from its own place.
func withPlaceholders(template *sqltext.Template, taken int) string {
	var sql strings.Builder
	for i, piece := range template.Pieces[:len(template.Holes)] {
		placeholder := " $" + strconv.Itoa(taken+i+1)
		if prefix := typePrefix.FindString(piece); prefix != "" {
			piece, placeholder = strings.TrimSuffix(piece, prefix), placeholder+"::"+prefix
		}
		sql.WriteString(piece + placeholder + " ")
	}
	return sql.String() + template.Pieces[len(template.Holes)]
}

var relativeTime = regexp.MustCompile(`(?i)now|today|tomorrow|yesterday`)

// mayReadTheClock reports whether a string may be 'today' or its like, which a named statement would read only once.
func mayReadTheClock(sql string) bool {
	var letters []byte
	for token := range (dialect.Dialect{}).Syntax().Tokens(sql) {
		if token.Kind != sqltext.Literal {
			continue
		}
		// An escape may spell any letter. Quotes may split a word, in an array or over two lines.
		if token.Text[0]|0x20 == 'e' && strings.Contains(strings.ReplaceAll(token.Text, `\\`, ""), `\`) {
			return true
		}
		letters = append(letters, strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(token.Text)...)
	}
	return relativeTime.Match(letters) || strings.Contains(strings.ToLower(sql), "u&'")
}
