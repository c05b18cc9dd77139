package barrier

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// level is one SELECT, with the datasets of its FROM clause looked up. It resolves column names.
type level struct {
	*dialect.Select
	outer      *level
	references []reference
	// hasOtherSources is set when a FROM item is not a dataset, so that its columns are unknown.
	hasOtherSources bool
	// lookupCost counts the levels and FROM items that a name is looked up in.
	lookupCost int
}

// unknownLevel stands for an enclosing query in which a name could mean anything.
var unknownLevel = &level{Select: &dialect.Select{Incomplete: true}}

// reference is a FROM item that names a dataset.
type reference struct {
	*Dataset
	alias string
	span  dialect.Span
}

func (p *planner) newLevel(s *dialect.Select, outer *level) *level {
	l := &level{Select: s, outer: outer, lookupCost: 1 + len(s.Sources)}
	if outer != nil {
		l.lookupCost += outer.lookupCost
	}
	p.steps += len(s.Sources) * len(p.tables)
	for _, source := range s.Sources {
		at := slices.IndexFunc(p.tables, func(t dialect.TableRef) bool {
			return !t.CTE && t.Span.Start <= source.NameOffset && source.NameOffset < t.Span.End
		})
		if at < 0 {
			l.hasOtherSources = true
			continue
		}
		l.references = append(l.references, reference{p.datasets(p.tables[at].Path[0]), source.Alias, p.tables[at].Span})
	}
	return l
}

// match is a column that a name may mean.
type match struct {
	Column
	reference reference
}

// lookUp lists the columns of the level's own datasets that the name e may mean. If there are any, a column of another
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
		return nil, certain && !l.hasOtherSources && sourcesOfThatName == 0
	case e.Qualifier != "":
		return matches, certain && sourcesOfThatName == 1
	default:
		// USING may merge it with an unknown column: FROM t RIGHT JOIN (SELECT 5 AS id) d USING (id)
		return matches, certain && (!l.hasOtherSources || !slices.Contains(l.Using, firstName))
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
		// A join condition does not see all of its level's FROM items, so there an outer column may be meant.
		if len(found) > 0 && len(l.On) == 0 {
			break
		}
	}
	return matches
}
