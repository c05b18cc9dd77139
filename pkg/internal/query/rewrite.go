package query

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// rewrite puts each dataset behind the caller's view of it.
func (s *session) rewrite(j *job) (engine.Query, error) {
	var err error
	if j.datasets, err = guard.Datasets(j.statement.Facts(), s.access.On(s.link.name)); err != nil {
		return engine.Query{}, err
	}
	s.read(j.datasets...)
	views := s.viewsFor(j)
	hidesRows := slices.ContainsFunc(j.datasets, func(name string) bool { return views[name].HidesRows })
	if hidesRows {
		if err := s.avertHazards(j, views); err != nil {
			return engine.Query{}, err
		}
	}
	var decisions map[dialect.Span]barrier.Decision
	if hidesRows && !j.keepsBarriers {
		decisions = barrier.Plan(s.link.Dialect, j.statement, func(name string) *barrier.Dataset { return &views[name].Exposure })
	}
	j.shortcuts = len(decisions) > 0
	viewSQL := func(table dialect.TableRef) dialect.View {
		return views[table.Path[0]].CTE(j.binder, decisions[table.Span])
	}
	assembled := rewrite.Query(j.sql, j.statement, viewSQL, j.caps.MaxRows+1)
	values, err := j.binder.Values()
	var tables []*schema.Table
	for _, name := range j.datasets {
		tables = append(tables, s.views[name].Tables...)
	}
	inUTC := j.inUTC || slices.ContainsFunc(j.datasets, func(name string) bool { return views[name].NeedsUTC() })
	if inUTC {
		s.noteUTC(j)
	}
	return engine.Query{
		UTC: inUTC, SQL: assembled.SQL, NamesSQL: assembled.NamesSQL, Views: assembled.Views, Values: values, Caps: j.caps, Tables: tables,
		Role: s.caller.Role.Name, Key: s.caller.Name, HidesRows: hidesRows,
		HidesSizes: slices.ContainsFunc(j.datasets, func(name string) bool { return views[name].HidesSizes() }),
	}, err
}

// avertHazards stands in for the barrier on an engine that has none. A caller's
// expression that could fail on a hidden row is refused. An operator's, which no
// caller can mend, has its inputs guarded in views.
func (s *session) avertHazards(j *job, views map[string]*policy.View) error {
	hazards := barrier.Hazards(s.link.Dialect, j.statement, func(name string) *barrier.Dataset { return &views[name].Exposure })
	if len(hazards) == 0 {
		return nil
	}
	if !j.own {
		return barrier.Refusal(hazards)
	}
	for name, view := range views {
		views[name] = view.Guarded(func(column string) bool {
			read := dialect.ColumnRef{Dataset: name, Column: s.link.Dialect.ColumnKey(column)}
			return slices.ContainsFunc(hazards, func(h dialect.Hazard) bool { return slices.Contains(h.Reads, read) })
		})
	}
	return nil
}

// viewsFor gives the view of each dataset that a job reads.
func (s *session) viewsFor(j *job) map[string]*policy.View {
	facts, text := j.statement.Facts(), strings.ToLower(j.sql)
	// The text finds a name in any syntax, and the facts find it in any spelling.
	mayRead := func(column string) bool {
		return slices.Contains(facts.Columns, s.link.Dialect.ColumnKey(column)) || strings.Contains(text, strings.ToLower(column))
	}
	views := make(map[string]*policy.View, len(j.datasets))
	for _, name := range j.datasets {
		view := s.views[name]
		if j.counting != nil && j.counting.Name == name {
			view = j.counting.View
		}
		if !facts.AllColumns {
			view = view.Narrowed(mayRead)
		}
		views[name] = view
	}
	return views
}
