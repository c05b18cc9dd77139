package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// envelopeChars is kept free of rows, for a reply's other fields.
const envelopeChars = 500

// session is a visit to one connection.
type session struct {
	*visit
	link    *link
	guard   guard.Guard
	catalog *policy.Catalog
	views   map[string]*policy.View
}

func (v *visit) open(ctx context.Context, connection string) (*session, error) {
	l := v.links[connection]
	catalog, err := v.catalogOf(ctx, l)
	if err != nil {
		return nil, err
	}
	return &session{visit: v, link: l, guard: v.policy.Guard(connection), catalog: catalog, views: catalog.Views(v.caller.Role)}, nil
}

// job is a parsed query over datasets.
type job struct {
	sql       string
	statement dialect.Statement
	binder    *policy.Binder
	caps      result.Caps
	datasets  []string
	// own is set when the gateway wrote the SQL.
	own bool
	// inUTC is set when the SQL itself needs that zone.
	inUTC bool
	// counting stands in for its dataset's view, in a metric query.
	counting *policy.Counting
	// shortcuts is set when a barrier was left out or has predicates copied into
	// it, and keepsBarriers forbids both.
	shortcuts, keepsBarriers bool
	notices                  []string
}

// note adds notices to the job's reply, and takes their room from its rows.
func (j *job) note(notices ...string) {
	for _, notice := range notices {
		if notice != "" && !slices.Contains(j.notices, notice) {
			j.notices = append(j.notices, notice)
			j.caps.MaxChars = max(j.caps.MaxChars-utf8.RuneCountInString(notice), j.caps.MaxChars/2, 1)
		}
	}
}

// newJob starts a query whose reply also holds reservedChars of other text.
func (s *session) newJob(reservedChars int) *job {
	limits := s.caller.Limits
	return &job{binder: s.policy.NewBinder(s.link.name, s.caller), caps: result.Caps{
		MaxRows:      limits.MaxRows,
		MaxChars:     max(limits.MaxResultChars-reservedChars-envelopeChars, limits.MaxResultChars/4, 1),
		MaxCellChars: limits.MaxCellChars,
		RedactEmails: !s.caller.Role.PIIClearance,
	}}
}

func (s *session) parse(ctx context.Context, j *job, sql string) error {
	done, err := s.turnToParse(ctx, sql)
	if err != nil {
		return err
	}
	defer done()
	j.sql = sql
	j.statement, err = s.guard.Parse(sql, policy.Datasets(s.views))
	return err
}

// runOwn runs SQL that the gateway wrote over the datasets. It needs no
// allow-list, but reads through the same views as a caller's.
func (s *session) runOwn(ctx context.Context, j *job, sql string) (*result.Table, error) {
	if err := s.parse(ctx, j, sql); err != nil {
		return nil, err
	}
	j.own = true
	return s.run(ctx, j)
}

// run is the only place where a query reaches a backend.
func (s *session) run(ctx context.Context, j *job) (*result.Table, error) {
	query, err := s.rewrite(j)
	if err != nil {
		return nil, err
	}
	if s.caller.Limits.BytesPerDay > 0 {
		query.Reserve = s.reserve
	}
	release, err := s.link.gate.Acquire(ctx, s.caller.Name)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.New(fault.Busy, "no connection to the warehouse came free in time; try again")
	} else if err != nil {
		return nil, s.timeout(ctx)
	}
	table, err := func() (*result.Table, error) {
		// Not held any longer, since a refusal may wait for the tables to be read again.
		defer release()
		return s.link.Backend.Run(ctx, query)
	}()
	if failure, ok := errors.AsType[*engine.Failure](err); ok && failure.OutOfRoom && j.shortcuts {
		// No expression that can fail met a hidden row, but its sheer size may be the cause.
		j.keepsBarriers = true
		return s.run(ctx, j)
	}
	if err != nil {
		return nil, s.refusal(ctx, j, err)
	}
	s.link.up.Store(true)
	s.record.Rows += table.RowCount
	if table.BytesProcessed != nil {
		s.record.BytesProcessed += *table.BytesProcessed
	}
	if query.HidesSizes {
		table.BytesProcessed = nil
	}
	return table, nil
}

// reply writes a table, with a notice of each cut. fewerRows says how to get
// past the row cap.
func (s *session) reply(j *job, table *result.Table, shownSQL, fewerRows string) *Table {
	s.record.Truncated = table.Truncated()
	extras := result.Extras{Elapsed: time.Since(s.record.Time), SQL: shownSQL, Notices: slices.Concat(j.notices, table.Notices)}
	if table.CutByRows {
		extras.Notices = append(extras.Notices, fmt.Sprintf("Only the first %d rows are shown; %s.", table.RowCount, fewerRows))
	}
	if table.CutBySize {
		extras.Notices = append(extras.Notices, fmt.Sprintf("Only %d rows fit the cap of %d characters; ask for fewer columns or rows.",
			table.RowCount, s.caller.Limits.MaxResultChars))
	}
	if table.CutCells > 0 {
		extras.Notices = append(extras.Notices, fmt.Sprintf("%d cells were cut at %d characters and end in …; select a part of the value to read on.",
			table.CutCells, j.caps.MaxCellChars))
	}
	return &Table{Result: table, Extras: extras}
}
