package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// level is a query level with its sources looked up.
type level struct {
	*dialect.Select
	outer   *level
	sources []source
	// reach counts the levels and sources that a name is looked up in.
	reach int
	// foreign is set when a source is not a dataset, so its columns are unknown.
	foreign bool
	// carriesTests is set when a test that may fail can get into a scalar subquery.
	carriesTests bool
}

// unknownLevel stands for surroundings in which a name could mean anything.
var unknownLevel = &level{Select: &dialect.Select{Odd: true}}

// source is a reference to a dataset.
type source struct {
	*Dataset
	alias string
	span  dialect.Span
}

func (p *planner) enter(s *dialect.Select, outer *level) *level {
	l := &level{Select: s, outer: outer, reach: 1 + len(s.Sources)}
	if outer != nil {
		l.reach += outer.reach
	}
	p.steps += len(s.Sources) * len(p.tables)
	for _, item := range s.Sources {
		at := slices.IndexFunc(p.tables, func(t dialect.TableRef) bool { return !t.CTE && t.Span.Start <= item.At && item.At < t.Span.End })
		if at < 0 {
			l.foreign = true
			continue
		}
		l.sources = append(l.sources, source{p.datasets(p.tables[at].Path[0]), item.Alias, p.tables[at].Span})
	}
	return l
}

// match is a column that a name may mean.
type match struct {
	Column
	source source
}

// own lists the columns of the level's datasets that e may mean. If there are
// any, a column of another source would make the name ambiguous, which the
// engine refuses. sure is false where the name may mean something else.
func (l *level) own(e dialect.Expr) (matches []match, sure bool) {
	name := e.Qualifier
	if name == "" {
		name = e.Name
	}
	// An alias of an output, or a column that has fields, may come first.
	sure = !l.Odd && !slices.Contains(l.Aliases, name)
	for _, s := range l.sources {
		if _, shadows := s.Columns[e.Qualifier]; shadows {
			sure = false
		}
		if column, found := s.Columns[e.Name]; found && (e.Qualifier == "" || e.Qualifier == s.alias) {
			matches = append(matches, match{column, s})
		}
	}
	namesakes := 0
	for _, s := range l.Sources {
		if s.Alias == name {
			namesakes++
		}
	}
	switch {
	case len(matches) == 0:
		return nil, sure && !l.foreign && namesakes == 0
	case e.Qualifier != "":
		return matches, sure && namesakes == 1
	default:
		return matches, sure && (!l.foreign || !slices.Contains(l.Using, name))
	}
}

// resolve lists every column that e may mean, or none if that is not known.
func (l *level) resolve(e dialect.Expr) (matches []match) {
	for ; l != nil; l = l.outer {
		found, sure := l.own(e)
		if !sure {
			return nil
		}
		// A join condition does not see all of its level's sources.
		if matches = append(matches, found...); len(found) > 0 && len(l.On) == 0 {
			break
		}
	}
	return matches
}

// calm reports whether an output is harmless on hidden rows. A planner may sort
// or group a table's rows before a join filters them.
func (l *level) calm(e dialect.Expr) bool {
	switch e.Op {
	case dialect.Literal:
		return true
	case dialect.Star:
		return !slices.ContainsFunc(l.sources, func(s source) bool { return s.Computes })
	case dialect.Column:
		matches, sure := l.own(e)
		if !sure || len(matches) == 0 {
			// It may stand for a whole row.
			return l.calm(dialect.Expr{Op: dialect.Star})
		}
		return !slices.ContainsFunc(matches, func(m match) bool { return m.Computed })
	case dialect.Count, dialect.Extreme, dialect.Total:
		return !slices.ContainsFunc(e.Args, func(arg dialect.Expr) bool { return arg.Op != dialect.Column || !l.calm(arg) })
	case dialect.Call, dialect.OfText, dialect.Product:
		// Without a column of its own, it is computed after the grouping.
		return !slices.ContainsFunc(e.Args, func(arg dialect.Expr) bool { return arg.Op == dialect.Column || arg.Op == dialect.Star || !l.calm(arg) })
	default:
		return false
	}
}
