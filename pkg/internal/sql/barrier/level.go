package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// level is one SELECT, with the items of its FROM clause looked up. It resolves column names.
type level struct {
	*dialect.Select
	outer      *level
	references []reference
	// hasOtherSources is set when a FROM item is neither a dataset nor a subquery.
	// hasUnknownColumns is set then, and for a subquery whose columns' names are in doubt.
	hasOtherSources, hasUnknownColumns bool
	// isLookup is set when a FROM item is narrowed to a few rows.
	isLookup bool
	// lookupCost counts the levels and FROM items that a name is looked up in.
	lookupCost int
}

// unknownLevel stands for an enclosing query in which a name could mean anything.
var unknownLevel = &level{Select: &dialect.Select{Incomplete: true}}

// reference is a FROM item that names a dataset, or that is a subquery.
type reference struct {
	*Dataset
	alias string
	// decision is set for a dataset, and inner for a subquery.
	decision *Decision
	inner    *level
}

// newLevel builds the level of a SELECT, once.
func (p *planner) newLevel(s *dialect.Select, outer *level) *level {
	if l := p.levels[s]; l != nil {
		return l
	}
	l := &level{Select: s, outer: outer, lookupCost: 1 + len(s.Sources)}
	if outer != nil {
		l.lookupCost += outer.lookupCost
	}
	p.levels[s], p.steps = l, p.steps+len(s.Sources)*len(p.tables)
	for i, source := range s.Sources {
		if source.Query != nil {
			inner := p.newLevel(source.Query, l.scopeOf(i))
			derived := p.derive(inner)
			l.references = append(l.references, reference{Dataset: derived, alias: source.Alias, inner: inner})
			l.hasUnknownColumns = l.hasUnknownColumns || derived.Columns == nil
			continue
		}
		at := slices.IndexFunc(p.tables, func(t dialect.TableRef) bool {
			return !t.CTE && t.Span.Start <= source.NameOffset && source.NameOffset < t.Span.End
		})
		if at < 0 {
			l.hasOtherSources, l.hasUnknownColumns = true, true
			continue
		}
		r := reference{Dataset: p.datasets(p.tables[at].Path[0]), alias: source.Alias, decision: &Decision{}}
		l.references, p.uses[p.tables[at].Span] = append(l.references, r), append(p.uses[p.tables[at].Span], r.decision)
	}
	return l
}

// scopeOf gives the level in which the subquery of the ith source looks for names that it lacks.
func (l *level) scopeOf(i int) *level {
	switch {
	case l.Sources[i].Query.CTEName != "":
		return nil
	case i == 0 && !l.Incomplete:
		return l.outer
	default:
		return unknownLevel // it may be lateral
	}
}

// match is a column that a name may mean.
type match struct {
	Column
	reference reference
}

// lookUp lists the known columns of the level's own FROM items that the name e may mean. If there are any, a column of another
// FROM item would make the name ambiguous, which the engine refuses. certain is false where it may mean something else.
func (l *level) lookUp(e dialect.Expr) (matches []match, certain bool) {
	firstName := e.Qualifier
	if firstName == "" {
		firstName = e.Name
	}
	// An output's alias may come first: SELECT 1 / n AS id FROM t WHERE id = 5
	certain = !l.Incomplete && !slices.Contains(l.Aliases, firstName)
	for _, r := range l.references {
		// So may a field of a column: SELECT 1 FROM t title WHERE title.id = 5
		if _, qualifierIsColumn := r.Columns[e.Qualifier]; qualifierIsColumn {
			certain = false
		}
		if column, found := r.Columns[e.Name]; found && (e.Qualifier == "" || e.Qualifier == r.alias) {
			matches = append(matches, match{column, r})
		}
	}
	sourcesOfThatName := 0
	for _, source := range l.Sources {
		if source.Alias == firstName {
			sourcesOfThatName++
		}
	}
	switch {
	case len(matches) == 0:
		return nil, certain && !l.hasUnknownColumns && sourcesOfThatName == 0
	case e.Qualifier != "":
		return matches, certain && sourcesOfThatName == 1
	default:
		// USING may merge it with an unknown column: FROM t RIGHT JOIN (SELECT 5 AS id) d USING (id)
		return matches, certain && (!l.hasUnknownColumns || !slices.Contains(l.Using, firstName))
	}
}

// resolve lists every column that e may mean, here or in an outer level. It lists none if that is not certain.
func (l *level) resolve(e dialect.Expr) (matches []match) {
	for ; l != nil; l = l.outer {
		found, certain := l.lookUp(e)
		if !certain {
			return nil
		}
		matches = append(matches, found...)
		// A join condition need not see a third FROM item, so there an outer column may be meant.
		if len(found) > 0 && (len(l.On) == 0 || len(l.Sources) <= 2) {
			break
		}
	}
	return matches
}
