package dialect

import (
	"slices"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// column is a named value. Its name is folded.
type column struct {
	name string
	value
}

// relation is the result of a query or a FROM item.
type relation struct {
	columns []column
	// unnamed stands for columns whose names are not known, as a value table's or a PIVOT's.
	unnamed []value
	// row is set for a value table, whose alias means this and not a STRUCT of the columns.
	row          *value
	atMostOneRow bool
}

func (r relation) values() []value {
	all := slices.Clone(r.unnamed)
	for _, c := range r.columns {
		all = append(all, c.value)
	}
	return all
}

// valueTable has one value in each row, and that value's fields for columns.
func valueTable(row value) relation {
	r := relation{row: &row}
	if row.typ == "" || row.typ == jsonType {
		r.unnamed = []value{row.field("")}
	} else if fields := row.typ.fields(); fields != nil {
		for name := range fields {
			r.columns = append(r.columns, column{name, row.field(name)})
		}
		r.unnamed = []value{row.as("")} // the fields' order is lost
	}
	return r
}

// fromItem is a relation under its range variable, which may be empty.
type fromItem struct {
	alias string
	relation
}

// environment is what names mean in one clause.
type environment struct {
	outer *environment
	ctes  map[string]*cte
	items []fromItem
	// aliases are those of the select list, in the clauses that see them.
	aliases []column
	// columnsMayShadowAliases is set where the engine might prefer a column of the same name.
	columnsMayShadowAliases bool
	// keys holds the inputs of GROUP BY, and aggregates is set once one is met.
	keys       idSet
	aggregates *bool
	// correlated gathers the outer values that a subquery reads. It is set where the subquery begins.
	correlated *value
	// seesOnlyCTEs is set for LIMIT and OFFSET, in which no outer column is in scope.
	seesOnlyCTEs bool
}

// cte is analysed when it is first read, as the engine skips one that never is.
type cte struct {
	query *ast.Query
	env   *environment
	// result is nil until the analysis ends. recursive is set if it was read before that.
	result             *relation
	started, recursive bool
	hazardLog          []int
}

func (e *environment) withShadowableAliases() *environment {
	weak := *e
	weak.columnsMayShadowAliases = true
	return &weak
}

func (p *proof) findCTE(name string, e *environment) *cte {
	for name = sqltext.Fold(name); e != nil; e = e.outer {
		p.steps++
		if found := e.ctes[name]; found != nil {
			return found
		}
	}
	return nil
}

// candidates lists all that a path's first one or two names may mean in one
// environment. certain is false if an outer one may hold the name instead.
func (p *proof) candidates(e *environment, path []string) (found []value, certain bool) {
	follow := func(v value, fields []string) value {
		for _, name := range fields {
			v = v.field(name)
		}
		return v
	}
	named := func(columns []column, path []string) (found []value) {
		p.steps += len(columns)
		for _, c := range columns {
			if c.name == path[0] {
				found = append(found, follow(c.value, path[1:]))
			}
		}
		return found
	}
	found = named(e.aliases, path)
	if len(found) > 0 && len(path) == 1 && !e.columnsMayShadowAliases {
		return found, true
	}
	var guesses []value
	p.steps += 1 + len(e.items)
	for _, item := range e.items {
		switch {
		case item.alias != path[0]:
		case item.row != nil:
			found = append(found, follow(*item.row, path[1:]))
		case len(path) > 1 && len(named(item.columns, path[1:])) > 0:
			found = append(found, named(item.columns, path[1:])...)
		default:
			found = append(found, p.oneOf(item.values()...).as(""))
		}
		own := named(item.columns, path)
		found = append(found, own...)
		if len(own) == 0 {
			guesses = append(guesses, item.unnamed...)
		}
	}
	// Where the name is found, an unnamed column that also has it would be ambiguous, unless USING merges them.
	if len(found) > 0 {
		return found, true
	}
	return guesses, false
}

// resolve gives the value of a path. That of an unknown name does not matter,
// since the dry run refuses it.
func (p *proof) resolve(path []string, e *environment) value {
	for i := range path {
		path[i] = sqltext.Fold(path[i])
	}
	var all []value
	var crossed []*value
	for ; e != nil && !e.seesOnlyCTEs; e = e.outer {
		found, certain := p.candidates(e, path)
		for _, subquery := range crossed {
			*subquery = p.combine(append(found, *subquery)...)
		}
		all = append(all, found...)
		if certain {
			break
		}
		if e.correlated != nil {
			crossed = append(crossed, e.correlated)
		}
	}
	if len(all) == 0 {
		return value{}
	}
	v := p.oneOf(all...)
	if slices.ContainsFunc(all, func(other value) bool { return other.typ != all[0].typ }) {
		v.typ = "" // it is one of them, and is not coerced
	}
	v.literal = nil // only one that is written in place is coerced as a literal
	return v
}

// implicitAlias is the name that an expression gives its column.
func implicitAlias(expr ast.Node, alias *ast.Alias) string {
	if alias != nil {
		return sqltext.Fold(alias.Identifier.Name)
	}
	switch e := expr.(type) {
	case *ast.PathExpression:
		return sqltext.Fold(e.Names[len(e.Names)-1].Name)
	case *ast.DotIdentifier:
		return sqltext.Fold(e.Name.Name)
	}
	return ""
}
