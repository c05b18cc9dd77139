// Package reads owns the answer to which columns of its tables a query uses, for the audit log.
//
// It resolves names as the engine does, through aliases, CTEs, subqueries and joins. A column is used where an expression
// names it, in any clause. A star in a subquery or CTE only hands columns on, and the query around it may use them:
//
//	SELECT id FROM (SELECT * FROM staff) s           -- id
//	SELECT id FROM (SELECT DISTINCT * FROM staff) s  -- every column
//
// Where a name may mean several columns, they all count.
package reads

import (
	"cmp"
	"slices"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/nametree"
)

// SELECT *, * doubles the columns at each level, so the work is bounded. A unit is one column looked at, and copying one costs more.
const (
	workLimit = 1 << 23
	copyCost  = 32
)

// Read is a column of the table that Path names, as in dialect.TableRef.
type Read struct {
	Path   []string
	Column string
}

// Find lists the columns that a query uses, once for each reference to their table. columnsOf gives a table's columns in
// order, or nil if they are not known. ok is false for a query that it cannot follow, which may use any column.
func Find(statement dialect.Statement, columnsOf func(path []string) []string) (found []Read, ok bool) {
	tables := slices.Clone(statement.Facts().Tables)
	slices.SortFunc(tables, func(a, b dialect.TableRef) int { return cmp.Compare(a.Span.End, b.Span.End) })
	r := &resolver{tables: tables, columnsOf: columnsOf, reached: make([]bool, len(tables))}
	err := fault.Contain(func() error { // no query is refused for the sake of its list
		if r.Tree = statement.Names(); r.Tree != nil {
			outputs, _ := r.query(r.Query, nil)
			r.useAll(outputs)
		}
		return nil
	})
	if err != nil || r.work > workLimit || slices.Contains(r.reached, false) {
		return nil, false
	}
	return r.found, true
}

// resolver follows one query.
type resolver struct {
	*nametree.Tree
	// tables is in the text's order. reached shows that the tree has left out none of them.
	tables    []dialect.TableRef
	reached   []bool
	columnsOf func(path []string) []string
	work      int
	found     []Read
}

// spend counts work, and reports whether the resolver may do it.
func (r *resolver) spend(units int) bool {
	r.work += units
	return r.work <= workLimit
}

func (r *resolver) giveUp() { r.work += workLimit + 1 }

func (r *resolver) use(o *origin) {
	if o == nil || o.isUsed {
		return
	}
	o.isUsed = true
	if o.table != nil {
		r.found = append(r.found, Read{o.table.Path, o.name})
	}
	r.use(o.first)
	r.use(o.second)
}

func (r *resolver) useAll(columns []column) {
	if r.spend(len(columns)) {
		for _, c := range columns {
			r.use(c.origin)
		}
	}
}
