package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// SELECT *, * doubles the columns at each level, so the work of following them is bounded.
// A unit is one column looked at, and copying one costs more.
const (
	workLimit = 1 << 24
	copyCost  = 32
)

// unnamed is the engine's name for a column that has none.
const unnamed = "?column?"

// walker gathers the facts of one query. It follows the engine's rules of
// scope, since they decide whether a name is a table or a CTE, and a column or a call.
type walker struct {
	text     text
	datasets dialect.Datasets
	facts    *dialect.Facts
	work     int
	// unknownTable is set once a table is neither a CTE nor a dataset.
	unknownTable bool
	// unknownName is the first qualified name that names nothing.
	unknownName *fault.Error
	// grouping belongs to the innermost SELECT. It is nil if that has no GROUP BY.
	grouping *grouping
	// verbatim counts the calls of keepVerbatim that have not ended.
	verbatim int
	edits    []sqltext.Edit
	// hasFailingPattern is described at statement.
	hasFailingPattern bool
}

// refusal returns the error that the walk ended in, if any. An unknown name is reported
// only if the guard has nothing more serious to report.
func (w *walker) refusal() error {
	switch {
	case w.work > workLimit:
		return fault.New(fault.TooExpensive, "the query has too many columns in its joins and subqueries; name the columns in place of *")
	case w.unknownName != nil && w.datasets != nil && !w.unknownTable && len(w.facts.Unsupported) == 0:
		return w.unknownName
	}
	return nil
}

// spend counts work, and reports whether the walk may do it.
func (w *walker) spend(units int) bool {
	w.work += units
	return w.work <= workLimit
}

func (w *walker) refuse(what, instead string) {
	if instead != "" {
		instead = "write " + instead
	}
	w.facts.Unsupported = append(w.facts.Unsupported, dialect.Unsupported{What: what, Instead: instead})
}

// query walks a SELECT, VALUES or set operation and returns its columns. If it
// is the body of a CTE, that is self.
func (w *walker) query(q *ast.SelectStmt, outer *scope, self *cte) relation {
	level, outerGrouping := &scope{outer: outer}, w.grouping
	if w.grouping = nil; len(q.GroupClause) > 0 {
		w.grouping = &grouping{verbatim: w.verbatim}
	}
	w.with(q.WithClause, level)
	var all, result relation
	visible := level
	switch {
	case q.Larg != nil:
		result = w.query(q.Larg, level, nil)
		if self != nil {
			// The recursive branch sees the columns of the first.
			w.declare(self, result)
		}
		result = w.unionColumns(result, w.query(q.Rarg, level, nil))
	case len(q.ValuesLists) > 0:
		result = w.values(q.ValuesLists, level)
		visible = level.with(sourceOf(item{name: "*VALUES*", relation: result}, nil))
	default:
		visible, all = w.fromList(q, level)
		result = w.selectList(q.TargetList, visible, all)
	}
	w.clauses(q, visible, result)
	if w.grouping != nil {
		w.extendGrouping(groupedQuery{SelectStmt: q, grouping: w.grouping, from: visible, inputs: all, result: result})
	}
	w.grouping = outerGrouping
	if q.IntoClause != nil {
		w.refuse("SELECT INTO", "a plain SELECT")
	}
	if len(q.LockingClause) > 0 {
		w.refuse("FOR UPDATE or FOR SHARE", "the query without that clause")
	}
	return withoutOrigins(result)
}

// selectList is outputs for a SELECT.
func (w *walker) selectList(list []*ast.Node, s *scope, all relation) (result relation) {
	g := w.grouping
	if g == nil {
		return w.outputs(list, s, all)
	}
	g.enter(inSelectList)
	for g.output = range list {
		w.extend(&result, w.outputs(list[g.output:g.output+1], s, all))
		for len(g.producedBy) < len(result.columns) {
			g.producedBy = append(g.producedBy, g.output)
		}
	}
	return result
}

// clauses walks what follows FROM.
func (w *walker) clauses(q *ast.SelectStmt, s *scope, result relation) {
	w.grouping.enter(beforeGrouping)
	w.exprs(s, q.WhereClause, q.LimitOffset, q.LimitCount)
	w.grouping.enter(inGroupBy)
	end := w.keepVerbatim() // a key may be an alias that is named like an outer column
	w.exprs(s, q.GroupClause...)
	end()
	w.grouping.enter(afterGrouping)
	w.expr(q.HavingClause, s)
	w.exprs(s, q.WindowClause...)
	for _, key := range slices.Concat(q.DistinctClause, q.SortClause) {
		w.grouping.enter(afterGrouping)
		// Here a bare name means a column of the result before one of the inputs.
		name := cmp.Or(key.GetSortBy().GetNode(), key).GetColumnRef().GetFields()
		end := func() {}
		if len(name) == 1 && w.spend(len(result.columns)) && result.column(lastOf(name)).name != "" {
			w.grouping.enter(beforeGrouping)
			end = w.keepVerbatim()
		}
		w.expr(key, s)
		end()
	}
}

// with declares a query's CTEs. Each sees the earlier ones; under RECURSIVE it
// sees all of them, itself too.
func (w *walker) with(clause *ast.WithClause, level *scope) {
	if clause == nil {
		return
	}
	level.ctes = make(map[string]*cte, len(clause.Ctes))
	declared := make([]cte, len(clause.Ctes))
	for i, node := range clause.Ctes {
		c := &declared[i]
		*c = cte{node: node.GetCommonTableExpr(), level: level, relation: relation{incomplete: true}}
		w.facts.CTEs = append(w.facts.CTEs, c.node.Ctename)
		if !clause.Recursive {
			w.define(c)
		}
		level.ctes[c.node.Ctename] = c
	}
	for i := range declared {
		w.define(&declared[i])
	}
}

// define walks a CTE's body once, at its turn or at an earlier reference.
func (w *walker) define(c *cte) {
	if c.started {
		return
	}
	c.started = true
	if cycle := c.node.CycleClause; cycle != nil {
		w.exprs(c.level, cycle.CycleMarkValue, cycle.CycleMarkDefault)
	}
	if body := c.node.Ctequery.GetSelectStmt(); body != nil {
		w.declare(c, w.query(body, c.level, c))
		return
	}
	w.refuse(writingVerb(c.node.Ctequery)+" in a WITH clause", "")
	w.walkChildren(c.node.Ctequery, c.level)
}

// declare gives a CTE the columns of its body.
func (w *walker) declare(c *cte, body relation) {
	c.relation = relation{}
	w.extend(&c.relation, body.renamed(c.node.Aliascolnames))
	search, cycle := c.node.SearchClause, c.node.CycleClause
	for _, name := range []string{search.GetSearchSeqColumn(), cycle.GetCycleMarkColumn(), cycle.GetCyclePathColumn()} {
		if name != "" {
			c.columns = append(c.columns, column{name: name, shape: unknownShape, fromSearchOrCycle: true})
		}
	}
}

// extend appends columns to a relation that shares its own with no other.
func (w *walker) extend(r *relation, more relation) {
	r.incomplete = r.incomplete || more.incomplete
	if w.spend(copyCost * len(more.columns)) {
		r.columns = append(r.columns, more.columns...)
	}
}

// unionColumns gives the columns of a set operation or of rows of VALUES. The first side names
// them, but where it has a bare NULL the second gives the type.
func (w *walker) unionColumns(first, second relation) relation {
	w.spend(len(first.columns))
	for i := range first.columns {
		c := &first.columns[i]
		switch {
		case c.shape != nil:
		case first.incomplete || second.incomplete:
			c.shape = unknownShape
		case i < len(second.columns):
			c.shape = derivedShape(nil, second.columns[i].shape)
		}
	}
	return first
}

func (w *walker) values(rows []*ast.Node, level *scope) relation {
	result := numbered(w.outputs(rows[0].GetList().GetItems(), level, relation{}), "column")
	for _, row := range rows[1:] {
		result = w.unionColumns(result, w.outputs(row.GetList().GetItems(), level, relation{}))
	}
	return result
}

// numbered names columns by position, as VALUES and ROW do.
func numbered(r relation, prefix string) relation {
	if r.incomplete {
		return relation{incomplete: true}
	}
	for i := range r.columns {
		r.columns[i].name = prefix + strconv.Itoa(i+1)
	}
	return r
}

// outputs walks a list in which stars expand. A lone star stands for all.
func (w *walker) outputs(list []*ast.Node, s *scope, all relation) relation {
	result := relation{columns: make([]column, 0, len(list))}
	for _, node := range list {
		alias := ""
		if target := node.GetResTarget(); target != nil {
			node, alias = target.Val, target.Name
		}
		if starred, ok := w.star(node, s, all); ok {
			result.incomplete = result.incomplete || starred.incomplete
			if w.spend(copyCost * len(starred.columns)) {
				result.columns = appendStarred(result.columns, starred.columns)
				w.useStar(node.GetColumnRef(), starred)
			}
			continue
		}
		output := w.expr(node, s)
		if alias == "" && output.nameUnknown {
			result.incomplete = true
			continue
		}
		if node.GetColumnRef() == nil {
			output.origin = nil
		}
		result.columns = append(result.columns, column{name: cmp.Or(alias, output.name, unnamed), shape: output.shape, origin: output.origin})
	}
	return result
}

func appendStarred(columns, starred []column) []column {
	for _, c := range starred {
		if !c.skippedByStar {
			columns = append(columns, c)
		}
	}
	return columns
}

func stringOf(node *ast.Node) string { return node.GetString_().GetSval() }

func lastOf(name []*ast.Node) string { return stringOf(name[len(name)-1]) }

// qualified writes a dotted name, without the engine's own catalog.
func qualified(name []*ast.Node) string {
	if len(name) == 1 || len(name) == 2 && stringOf(name[0]) == "pg_catalog" {
		return lastOf(name)
	}
	parts := make([]string, len(name))
	for i, part := range name {
		parts[i] = stringOf(part)
	}
	return strings.Join(parts, ".")
}
