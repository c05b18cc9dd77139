package dialect

import (
	"reflect"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// checkNode reports whether callers may use a node, and else what to tell them.
func checkNode(node ast.Node) (construct dialect.Unsupported, allowed bool) {
	if allowedNodes[reflect.TypeOf(node)] {
		return construct, true
	}
	switch node.(type) {
	case *ast.SampleClause, *ast.PipeTablesample:
		// BigQuery samples only a stored table, never the view that stands for one.
		return dialect.Unsupported{What: "TABLESAMPLE", Instead: "write WHERE RAND() < 0.1 for a tenth of the rows"}, false
	case *ast.ForSystemTime:
		construct.What = "FOR SYSTEM_TIME AS OF"
	case *ast.TableClause:
		construct = dialect.Unsupported{What: "TABLE before a name", Instead: "write SELECT * FROM and the name"}
	case *ast.SystemVariableExpr:
		construct.What = "a system variable"
	case *ast.WithModifier:
		construct.What = "SELECT WITH"
	case *ast.LockMode:
		construct.What = "FOR UPDATE"
	case *ast.ModelClause:
		construct.What = "a MODEL argument"
	case *ast.ConnectionClause:
		construct.What = "a CONNECTION argument"
	default:
		construct.What = "the syntax " + reflect.TypeOf(node).Elem().Name()
	}
	return construct, false
}

func typesOf(nodes ...ast.Node) map[reflect.Type]bool {
	all := map[reflect.Type]bool{}
	for _, node := range nodes {
		all[reflect.TypeOf(node)] = true
	}
	return all
}

var allowedNodes = typesOf(
	// Queries.
	&ast.Query{}, &ast.Select{}, &ast.SelectAs{}, &ast.SelectList{}, &ast.SelectColumn{}, &ast.Alias{},
	&ast.AliasedQueryExpression{}, &ast.WithClause{}, &ast.WithClauseEntry{}, &ast.AliasedQuery{}, &ast.WhereClause{},
	&ast.Having{}, &ast.Qualify{}, &ast.OrderBy{}, &ast.OrderingExpression{}, &ast.NullOrder{}, &ast.Collate{},
	&ast.LimitOffset{}, &ast.Limit{}, &ast.LimitAll{},
	// Stars.
	&ast.Star{}, &ast.StarWithModifiers{}, &ast.DotStar{}, &ast.DotStarWithModifiers{}, &ast.StarModifiers{},
	&ast.StarExceptList{}, &ast.StarReplaceItem{},
	// Grouping and windows.
	&ast.GroupBy{}, &ast.GroupByAll{}, &ast.GroupingItem{}, &ast.GroupingItemOrder{}, &ast.GroupingSet{},
	&ast.GroupingSetList{}, &ast.Rollup{}, &ast.Cube{}, &ast.AnalyticFunctionCall{}, &ast.WindowClause{},
	&ast.WindowDefinition{}, &ast.WindowSpecification{}, &ast.WindowFrame{}, &ast.WindowFrameExpr{}, &ast.PartitionBy{},
	// Set operations.
	&ast.SetOperation{}, &ast.SetOperationMetadataList{}, &ast.SetOperationMetadata{}, &ast.SetOperationType{},
	&ast.SetOperationAllOrDistinct{}, &ast.SetOperationColumnMatchMode{}, &ast.SetOperationColumnPropagationMode{},
	&ast.ColumnList{},
	// Parts of FROM items. The items, pipe JOIN and pipe WITH are known only to the code that tracks their scopes.
	&ast.UnnestExpression{}, &ast.ExpressionWithOptAlias{}, &ast.WithOffset{}, &ast.OnClause{}, &ast.UsingClause{},
	&ast.Location{}, &ast.TVF{}, &ast.TVFArgument{},
	// PIVOT and UNPIVOT.
	&ast.PivotClause{}, &ast.PivotExpressionList{}, &ast.PivotExpression{}, &ast.PivotValueList{}, &ast.PivotValue{},
	&ast.UnpivotClause{}, &ast.UnpivotInItemList{}, &ast.UnpivotInItem{}, &ast.UnpivotInItemLabel{},
	&ast.PathExpressionList{},
	// MATCH_RECOGNIZE.
	&ast.MatchRecognizeClause{}, &ast.AfterMatchSkipClause{}, &ast.RowPatternOperation{}, &ast.EmptyRowPattern{},
	&ast.RowPatternVariable{}, &ast.RowPatternAnchor{}, &ast.RowPatternQuantification{}, &ast.SymbolQuantifier{},
	&ast.FixedQuantifier{}, &ast.BoundedQuantifier{}, &ast.QuantifierBound{}, &ast.OptionsList{}, &ast.OptionsEntry{},
	// Pipe operators.
	&ast.PipeSelect{}, &ast.PipeExtend{}, &ast.PipeSet{}, &ast.PipeSetItem{}, &ast.PipeDrop{}, &ast.IdentifierList{},
	&ast.PipeRename{}, &ast.PipeRenameItem{}, &ast.PipeAs{}, &ast.PipeWhere{}, &ast.PipeAggregate{}, &ast.PipeDistinct{},
	&ast.PipeWindow{}, &ast.PipeOrderBy{}, &ast.PipeLimitOffset{}, &ast.PipeSetOperation{}, &ast.PipePivot{},
	&ast.PipeUnpivot{}, &ast.PipeMatchRecognize{}, &ast.PipeCall{},
	// Names and literals.
	&ast.Identifier{}, &ast.PathExpression{}, &ast.ParameterExpr{}, &ast.NullLiteral{}, &ast.BooleanLiteral{},
	&ast.IntLiteral{}, &ast.FloatLiteral{}, &ast.NumericLiteral{}, &ast.BigNumericLiteral{}, &ast.StringLiteral{},
	&ast.StringLiteralComponent{}, &ast.BytesLiteral{}, &ast.BytesLiteralComponent{}, &ast.JSONLiteral{},
	&ast.DateOrTimeLiteral{}, &ast.RangeLiteral{}, &ast.IntervalExpr{},
	// Operators.
	&ast.UnaryExpression{}, &ast.BinaryExpression{}, &ast.BitwiseShiftExpression{}, &ast.AndExpr{}, &ast.OrExpr{},
	&ast.BetweenExpression{}, &ast.InExpression{}, &ast.InList{}, &ast.LikeExpression{},
	&ast.QuantifiedComparisonExpression{}, &ast.AnySomeAllOp{}, &ast.DotIdentifier{}, &ast.ArrayElement{},
	// Calls and other expressions.
	&ast.FunctionCall{}, &ast.NamedArgument{}, &ast.Lambda{}, &ast.HavingModifier{}, &ast.CastExpression{},
	&ast.FormatClause{}, &ast.ExtractExpression{}, &ast.CaseValueExpression{}, &ast.CaseNoValueExpression{},
	&ast.WithExpression{}, &ast.ExpressionSubquery{}, &ast.ArrayConstructor{}, &ast.StructConstructorWithParens{},
	&ast.StructConstructorWithKeyword{}, &ast.StructConstructorArg{},
	// Types.
	&ast.SimpleType{}, &ast.ArrayType{}, &ast.StructType{}, &ast.StructField{}, &ast.RangeType{}, &ast.TypeParameterList{},
)
