package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Each of these avoids a way in which a server gives wrong rows. The edits change no query's meaning.

// keepSubquery gives a WHERE to a subquery that has no FROM. MariaDB would put its expression in its place,
// and a prepared statement then loses the expression's columns if they are a view's: (SELECT sign(t.n)) is NULL.
func (w *walker) keepSubquery(q *query) {
	for len(q.branches) == 1 {
		q = q.branches[0]
	}
	core := q.core
	if core == nil || core.Kind != ast.SelectStmtKindSelect || core.From != nil || core.Where != nil || len(core.WindowSpecs) > 0 {
		return
	}
	end := w.parsed.tokenAt(core.Fields.Fields[0].Offset)
	for end < len(w.tokens) && !w.tokens.followsWhere(end) {
		end = max(end, w.closers[end]) + 1
	}
	clauses := " FROM DUAL WHERE TRUE "
	if w.tokens.are(end-2, "from", "dual") {
		clauses = " WHERE TRUE "
	}
	w.edits = append(w.edits, sqltext.Insert(w.tokens[end-1].End, clauses))
}

// followsWhere reports whether token i ends a subquery, or starts a clause that stands after WHERE.
func (ts tokens) followsWhere(i int) bool {
	isClause := ts.are(i+1, "by") || slices.Contains([]string{"having", "limit", "fetch"}, ts[i].word) ||
		ts.are(i, "offset") && ts.at(i+1).kind == sqltext.Literal
	return ts.are(i, ")") || isClause && !ts.are(i-1, ".")
}

// cteRead is a reference to a CTE from outside its own definition.
type cteRead struct {
	// edit is the index of the edit that renames it. within is the CTE whose definition has it, if any.
	edit   int
	within *cte
}

// isShared reports whether the server has several readers of the CTE, once it has copied those around it.
func (c *cte) isShared() bool {
	return len(c.reads) > 1 || len(c.reads) == 1 && c.reads[0].within != nil && c.reads[0].within.isShared()
}

// refuseCopiesOfCopies keeps a row filter from getting another placeholder's value. MySQL parses a CTE again for each further
// reader, and finds its placeholders by their offsets. In a CTE that is itself parsed again, those count from the wrong start.
func (w *walker) refuseCopiesOfCopies() {
	for _, c := range w.ctes {
		for outer := c.parent; outer != nil && len(c.reads) > 1; outer = outer.parent {
			if outer.isShared() {
				w.refuse("reading both a CTE and one that is defined inside it twice", "define both in one WITH")
				return
			}
		}
	}
}

// unshareCTEs gives each reader of a stored CTE a copy of its rows. MySQL keeps one table for all readers, and takes the
// hash index that one of them needs for sorted, which loses another's ORDER BY and splits its groups.
// Storing the table on disk, with big_tables, is no remedy: that can crash the server.
func (w *walker) unshareCTEs() {
	for _, c := range w.ctes {
		if w.readsLaterCTE || !c.isShared() { // only MariaDB can read a later CTE, and then allows no subquery around a reference
			continue
		}
		w.sharesCTE = true
		if !c.isStored {
			continue
		}
		for _, read := range c.reads {
			edit := &w.edits[read.edit]
			edit.Text = strings.Replace(edit.Text, c.newName, "(SELECT * FROM "+c.newName+" "+Dialect{}.Barrier()+")", 1)
		}
	}
}

// isStored reports whether MySQL writes a CTE's rows to a table, and does not merge its query with the reader's.
// An aggregate without GROUP BY is stored too, but one row cannot be out of order.
func isStored(q *query) bool {
	core := q.core
	return core == nil || core.Kind != ast.SelectStmtKindSelect || q.limit != nil || core.Distinct || core.GroupBy != nil ||
		core.Having != nil || slices.ContainsFunc(core.Fields.Fields, func(f *ast.SelectField) bool { return readsOtherRows(f.Expr) })
}

func readsOtherRows(expr ast.ExprNode) bool {
	switch expr.(type) {
	case nil:
		return false
	case *ast.WindowFuncExpr, *ast.SubqueryExpr:
		return true
	}
	operands, _ := operandsOf(expr)
	return slices.ContainsFunc(operands, readsOtherRows)
}
