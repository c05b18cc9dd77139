package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

// exprs walks expressions and returns the shape of a value computed from them.
func (w *walker) exprs(s *scope, nodes ...*ast.Node) *shape {
	var result *shape
	for _, node := range nodes {
		result = derivedShape(result, w.expr(node, s).shape)
	}
	return result
}

// expr walks an expression, and names it as the engine names a result's
// column. Its cases and those of clause are the allow-list of syntax.
func (w *walker) expr(node *ast.Node, s *scope) column {
	switch n := node.GetNode().(type) {
	case nil, *ast.Node_AConst:
		return column{}
	case *ast.Node_ColumnRef:
		return w.columnRef(n.ColumnRef, s)
	case *ast.Node_AIndirection:
		return w.indirection(n.AIndirection, s)
	case *ast.Node_AExpr:
		return w.operation(n.AExpr, s)
	case *ast.Node_FuncCall:
		name := qualified(n.FuncCall.Funcname)
		w.facts.Functions = append(w.facts.Functions, name)
		return w.call(n.FuncCall, name, s)
	case *ast.Node_TypeCast:
		cast := n.TypeCast
		return namedAfter(w.expr(cast.Arg, s), lastOf(cast.TypeName.Names), w.typeName(cast.TypeName, s))
	case *ast.Node_CollateClause:
		w.collation(n.CollateClause)
		return w.expr(n.CollateClause.Arg, s)
	case *ast.Node_SubLink:
		return w.subquery(n.SubLink, s)
	case *ast.Node_CaseExpr:
		w.expr(n.CaseExpr.Arg, s)
		results, otherwise := w.exprs(s, n.CaseExpr.Args...), w.expr(n.CaseExpr.Defresult, s)
		return namedAfter(otherwise, "case", derivedShape(results, otherwise.shape))
	case *ast.Node_CaseWhen:
		w.expr(n.CaseWhen.Expr, s)
		return w.expr(n.CaseWhen.Result, s)
	case *ast.Node_AArrayExpr:
		return column{name: "array", shape: w.exprs(s, n.AArrayExpr.Elements...)}
	case *ast.Node_RowExpr:
		fields := numbered(w.outputs(n.RowExpr.Args, s, relation{}), "f")
		return column{name: "row", shape: &shape{row: &fields}}
	case *ast.Node_CoalesceExpr:
		return column{name: "coalesce", shape: w.exprs(s, n.CoalesceExpr.Args...)}
	case *ast.Node_MinMaxExpr:
		name := "least"
		if n.MinMaxExpr.Op == ast.MinMaxOp_IS_GREATEST {
			name = "greatest"
		}
		return column{name: name, shape: w.exprs(s, n.MinMaxExpr.Args...)}
	case *ast.Node_GroupingFunc:
		w.exprs(s, n.GroupingFunc.Args...)
		return column{name: "grouping"}
	case *ast.Node_SqlvalueFunction:
		return column{name: w.keyword(n.SqlvalueFunction.Op)}
	case *ast.Node_NamedArgExpr:
		return w.expr(n.NamedArgExpr.Arg, s)
	}
	return w.clause(node, s)
}

// clause walks the nodes that give a plain value with no name, or are no value of their own.
func (w *walker) clause(node *ast.Node, s *scope) column {
	switch n := node.GetNode().(type) {
	case *ast.Node_BoolExpr:
		w.exprs(s, n.BoolExpr.Args...)
	case *ast.Node_NullTest:
		w.expr(n.NullTest.Arg, s)
	case *ast.Node_BooleanTest:
		w.expr(n.BooleanTest.Arg, s)
	case *ast.Node_List:
		w.exprs(s, n.List.Items...)
	case *ast.Node_AIndices:
		w.exprs(s, n.AIndices.Lidx, n.AIndices.Uidx)
	case *ast.Node_GroupingSet:
		w.exprs(s, n.GroupingSet.Content...)
	case *ast.Node_SortBy:
		w.operator(n.SortBy.UseOp)
		return w.expr(n.SortBy.Node, s)
	case *ast.Node_WindowDef:
		w.window(n.WindowDef, s)
	case *ast.Node_ParamRef:
		w.facts.Parameters++
	default:
		return w.jsonOrUnknown(node, s)
	}
	return column{}
}

// namedAfter names a cast or a CASE after its operand, if that has a name of its own.
func namedAfter(operand column, fallback string, result *shape) column {
	if operand.name == "" || operand.nameIsFallback {
		return column{name: fallback, nameIsFallback: true, shape: result}
	}
	return column{name: operand.name, nameUnknown: operand.nameUnknown, shape: result}
}

func (w *walker) operation(operation *ast.A_Expr, s *scope) column {
	result := column{shape: w.exprs(s, operation.Lexpr, operation.Rexpr)}
	switch operation.Kind {
	case ast.A_Expr_Kind_AEXPR_BETWEEN, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		ast.A_Expr_Kind_AEXPR_BETWEEN_SYM, ast.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		// These have keywords in the place of an operator.
		return column{}
	case ast.A_Expr_Kind_AEXPR_NULLIF:
		result.name = "nullif"
	}
	w.operator(operation.Name)
	w.hasFailingPattern = w.hasFailingPattern || patternMayFail(operation)
	return result
}

func (w *walker) operator(name []*ast.Node) {
	if len(name) > 0 {
		w.facts.Operators = append(w.facts.Operators, qualified(name))
	}
}

func (w *walker) subquery(link *ast.SubLink, s *scope) column {
	w.operator(link.OperName)
	w.expr(link.Testexpr, s)
	result := w.query(link.Subselect.GetSelectStmt(), s, nil)
	first := column{name: unnamed, nameUnknown: true, shape: unknownShape}
	if len(result.columns) > 0 && !result.incomplete {
		first = column{name: result.columns[0].name, shape: derivedShape(result.columns[0].shape, nil)}
	}
	switch link.SubLinkType {
	case ast.SubLinkType_EXPR_SUBLINK:
		return first
	case ast.SubLinkType_ARRAY_SUBLINK:
		return column{name: "array", shape: first.shape}
	case ast.SubLinkType_EXISTS_SUBLINK:
		return column{name: "exists"}
	}
	return column{}
}

// call walks all of a call but its name.
func (w *walker) call(call *ast.FuncCall, name string, s *scope) column {
	args := call.Args
	if least, ok := searchConfigArity[name]; ok && len(args) >= least && w.searchConfig(args[0]) {
		args = args[1:]
	}
	// The direct arguments of WITHIN GROUP are grouped like any other value.
	isAggregate := call.Over == nil && (aggregates[name] || call.AggDistinct || call.AggFilter != nil || len(call.AggOrder) > 0)
	var inputs *shape
	if call.AggWithinGroup {
		inputs, args = w.exprs(s, args...), nil
	}
	if isAggregate {
		defer w.enterAggregate()()
	} else if call.Over == nil && !functions[name] { // one of the database's own may be an aggregate
		defer w.keepVerbatim()()
	}
	inputs = derivedShape(derivedShape(inputs, w.exprs(s, args...)), w.callClauses(call, s))
	return column{name: lastOf(call.Funcname), shape: resultShape(name, inputs)}
}

// callClauses walks what follows a call's arguments, and returns the shape of
// the values in WITHIN GROUP.
func (w *walker) callClauses(call *ast.FuncCall, s *scope) *shape {
	sorted := w.exprs(s, call.AggOrder...)
	w.expr(call.AggFilter, s)
	if call.Over != nil {
		w.window(call.Over, s)
	}
	if call.AggWithinGroup {
		return sorted
	}
	return nil
}

func (w *walker) window(window *ast.WindowDef, s *scope) {
	w.exprs(s, window.PartitionClause...)
	w.exprs(s, window.OrderClause...)
	w.exprs(s, window.StartOffset, window.EndOffset)
}

// searchConfig checks the argument that names a text search configuration, and
// reports whether nothing in it is left to walk. The engine looks a literal up
// in the catalog, so a qualified one would probe for schemas. This is the one
// place where a cast to regconfig is allowed.
func (w *walker) searchConfig(arg *ast.Node) bool {
	literal := arg
	if cast := arg.GetTypeCast(); cast != nil && qualified(cast.TypeName.Names) == "regconfig" && hasNoModifiers(cast.TypeName) {
		literal = cast.Arg
	}
	plain := literal.GetAConst().GetSval() != nil
	for literal.GetCollateClause() != nil {
		literal = literal.GetCollateClause().Arg
	}
	if name := literal.GetAConst().GetSval().GetSval(); strings.Contains(strings.TrimPrefix(name, "pg_catalog."), ".") {
		w.refuse("a text search configuration with a schema", "a plain name such as 'english' as the first argument")
	}
	return plain
}

// typeName reports a type and returns the shape of its values.
func (w *walker) typeName(name *ast.TypeName, s *scope) *shape {
	w.facts.Types = append(w.facts.Types, qualified(name.Names))
	w.exprs(s, name.Typmods...)
	if result := shapeOfName(name); result != unknownShape {
		return result
	}
	return w.shapeOfColumnType(qualified(name.Names))
}

// shapeOfName takes a type of the database's own for one that may be composite.
func shapeOfName(name *ast.TypeName) *shape {
	switch {
	case name == nil:
		return nil
	case !(Dialect{}).AllowsType(qualified(name.Names)):
		return unknownShape
	case strings.HasSuffix(lastOf(name.Names), "tsvector"):
		return tsvectorShape
	}
	return nil
}

// shapeOfColumnType looks for a type among the columns of the datasets so far.
func (w *walker) shapeOfColumnType(name string) *shape {
	for _, table := range w.facts.Tables {
		columns := w.datasets.ColumnsOf(table.Path)
		if !w.spend(1 + len(columns)) {
			break
		}
		for i := range columns {
			if slices.Contains(columns[i].Type.CastNames, name) {
				return shapeOf(columns[i].Type)
			}
		}
	}
	return unknownShape
}

// collation refuses a schema, whose existence the engine's error would reveal.
func (w *walker) collation(clause *ast.CollateClause) {
	if name := clause.GetCollname(); len(name) > 1 && qualified(name) != lastOf(name) {
		w.refuse("a collation with a schema", `a plain name, such as COLLATE "C"`)
	}
}

// keyword checks a keyword that is a value, such as CURRENT_DATE, and returns the column's name.
func (w *walker) keyword(op ast.SQLValueFunctionOp) string {
	word := strings.TrimSuffix(strings.TrimPrefix(op.String(), "SVFOP_"), "_N")
	switch word {
	case "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP":
	case "USER":
		w.refuse(word, `"user" in double quotes, for a column of that name`)
	default:
		w.refuse(word, "")
	}
	return strings.ToLower(word)
}
