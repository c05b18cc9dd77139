package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// walker gathers a statement's facts.
type walker struct {
	*statement
	datasets                           dialect.Datasets
	functions, tableFunctions, columns sqltext.Set
	spellings                          spellings
	// cteNames holds the names that CTEs have been given, as looseKey has them.
	cteNames       sqltext.Set
	ctes           []*cte
	readsLaterCTE  bool
	longReferences []longReference
	selects        int
}

// place is the context in which a node is walked.
type place struct {
	scope *scope
	from  *dialect.FromScope
	// within is the CTE whose definition this is.
	within *cte
	// isNested is set below the SELECT that names the result's columns.
	isNested bool
}

func walkStatement(s *statement, types sqltext.Set, datasets dialect.Datasets) {
	w := &walker{
		statement: s, datasets: datasets, functions: sqltext.Set{}, tableFunctions: sqltext.Set{}, columns: sqltext.Set{},
		cteNames: sqltext.Set{},
	}
	w.query(s.root, place{})
	w.reportQualifiers()
	w.refuseCopiesOfCopies()
	w.unshareCTEs()
	w.checkAllSelectsSeen()
	s.inDoubt = s.inDoubt || w.spellings.clash
	s.facts.Functions, s.facts.TableFunctions = w.functions.Sorted(), w.tableFunctions.Sorted()
	s.facts.Types, s.facts.Columns = types.Sorted(), w.columns.Sorted()
}

func (w *walker) refuse(what, instead string) {
	w.facts.Unsupported = append(w.facts.Unsupported, dialect.Unsupported{What: what, Instead: instead})
}

// checkAllSelectsSeen refuses a text of which the parser has dropped a part, as it does the inner WITH of WITH a AS (…) (WITH b …).
func (w *walker) checkAllSelectsSeen() {
	for _, t := range w.tokens {
		if t.word == "select" || t.word == "values" || t.word == "table" {
			w.selects--
		}
	}
	if w.selects != 0 && len(w.facts.Unsupported) == 0 {
		w.refuse("this nesting of queries", "write one WITH, and each subquery in a place of its own")
	}
}

func (w *walker) query(q *query, at place) {
	at.scope = w.with(q, at)
	for _, branch := range q.branches {
		w.query(branch, at)
	}
	if q.core != nil {
		at.from = &dialect.FromScope{Outer: at.from}
		w.core(q.core, at)
	}
	// The servers may sort (SELECT a FROM t) ORDER BY b as if it had no parentheses.
	w.inDoubt = w.inDoubt || len(q.branches) == 1 && q.orderBy != nil
	w.exprs(slices.Concat(q.sortKeys(), q.limits()), at)
}

func (w *walker) core(core *ast.SelectStmt, at place) {
	w.selects++
	switch {
	case core.Kind == ast.SelectStmtKindTable:
		w.refuse("TABLE", "write SELECT * FROM")
	case core.SelectIntoOpt != nil:
		w.refuse("SELECT INTO", "leave it out, and the rows come back in the reply")
	case core.LockInfo != nil:
		w.refuse("locking rows", "leave the clause out")
	case core.SelectStmtOpts != nil && (core.CalcFoundRows || core.Priority != 0):
		w.refuse("SQL_CALC_FOUND_ROWS, or a priority,", "leave it out, and count with count(*) OVER ()")
	}
	stored := w.from(core, at)
	for _, field := range core.Fields.Fields {
		w.field(field, stored, at)
	}
	w.exprs(slices.Concat(otherClausesOf(core), groupKeysOf(core), havingOf(core)), at)
}

func (w *walker) field(field *ast.SelectField, stored storedNames, at place) {
	if star := field.WildCard; star != nil {
		w.facts.AllColumns = true
		w.qualifier(star.Schema.O, star.Table.O, w.parsed.tokenAt(field.Offset), at)
		return
	}
	edits := len(w.edits) + len(w.facts.Tables) + len(w.longReferences)
	w.expr(field.Expr, at)
	if field.AsName.O != "" {
		w.spellings.declareColumn(field.AsName.O)
		return
	}
	w.keepName(field, len(w.edits)+len(w.facts.Tables)+len(w.longReferences) > edits, stored, at)
}

func (w *walker) exprs(exprs []ast.ExprNode, at place) {
	for _, expr := range exprs {
		w.expr(expr, at)
	}
}

func (w *walker) expr(expr ast.ExprNode, at place) {
	operands, known := operandsOf(expr)
	if !known {
		w.refuseExpr(expr)
	}
	switch e := expr.(type) {
	case *ast.SubqueryExpr:
		at.isNested = true
		w.query(queryOf(e), at)
		w.keepSubquery(queryOf(e))
	case *ast.ColumnNameExpr:
		w.column(e.Name.Name.O)
		w.qualifier(e.Name.Schema.O, e.Name.Table.O, w.tokenOf(e), at)
	case *ast.ParamMarkerExprBase:
		w.facts.Parameters++
	case *ast.FuncCallExpr, *ast.AggregateFuncExpr, *ast.WindowFuncExpr, *ast.JSONValueExpr:
		w.call(e)
	}
	w.exprs(operands, at)
}

func (w *walker) refuseExpr(expr ast.ExprNode) {
	switch expr.(type) {
	case *ast.PatternLikeOrIlikeExpr:
		w.refuse("ILIKE", "write LIKE, which ignores case under the usual collations, or lower(x) LIKE")
	case *ast.MatchAgainst:
		w.refuse("MATCH … AGAINST, whose scores depend on all of a table's rows,", "write LIKE or REGEXP")
	default:
		w.refuse("syntax that the gateway does not know", "")
	}
}

func (w *walker) column(name string) {
	w.columns[Dialect{}.ColumnKey(name)] = true
	w.spellings.addColumn(name)
}

func (w *walker) call(call ast.ExprNode) {
	name, first := w.functionOf(call), w.tokens.at(w.tokenOf(call))
	w.functions[name] = true
	_, isWindow := call.(*ast.WindowFuncExpr)
	switch {
	case first.kind == sqltext.QuotedName && sqltext.Fold(first.text) == quoteName(name) && Dialect{}.AllowsFunction(name):
		w.refuse("a built-in function's name in backticks, which may mean a stored function,", "leave them out")
	case isWindow && (name == "group_concat" || name == "json_arrayagg" && w.hasOrderBy(w.tokenOf(call)+1)):
		// The parser drops its ORDER BY.
		w.refuse(name+" as a window function", "aggregate in a subquery, and join that")
	case name == "date_add" && first.word == "interval": // the servers differ on how far its right side goes
		w.inDoubt = true
	}
}

// hasOrderBy reports whether the parenthesis open holds an ORDER BY of its own.
func (s *statement) hasOrderBy(open int) bool {
	for i := open + 1; i < s.closers[open]; i = max(i, s.closers[i]) + 1 {
		if s.tokens.are(i, "order") {
			return true
		}
	}
	return false
}

// functionOf names a call as Facts has it. That of an operator, such as d + INTERVAL 1 DAY, is the parser's.
func (s *statement) functionOf(call ast.ExprNode) (name string) {
	switch e := call.(type) {
	case *ast.FuncCallExpr:
		if name = sqltext.Fold(e.FnName.O); e.Schema.O != "" || s.tokens.are(s.tokenOf(e)+1, ".") && s.tokens.are(s.tokenOf(e)+3, "(") &&
			sqltext.Fold(strings.Trim(s.tokens.at(s.tokenOf(e)+2).text, "`")) == name {
			return sqltext.Fold(e.Schema.O) + "." + name
		}
	case *ast.AggregateFuncExpr:
		name = sqltext.Fold(e.F)
	case *ast.WindowFuncExpr:
		name = sqltext.Fold(e.Name)
	case *ast.JSONValueExpr:
		name = "json_value"
	}
	if own := s.tokens.at(s.tokenOf(call)).word; name != "" && parsedAs[own] == name {
		return own
	}
	return name
}
