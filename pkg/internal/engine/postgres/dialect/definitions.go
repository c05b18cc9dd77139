package dialect

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var definitions = dialect.Definitions{
	Parse: parseDefinition, KindOf: kindOf,
	MergesScans: true, MergesJoins: true, PushesConversions: true, PushesIntoGroups: true, InlinesCTEs: true,
}

var setOrVolatile = sqltext.Words(setFunctions, `
	array_sample array_shuffle clock_timestamp gen_random_uuid random random_normal timeofday uuidv4 uuidv7`)

func kindOf(function string) dialect.FunctionKind {
	return dialect.KindOfFunction(functions[function], aggregates[function], setOrVolatile[function])
}

func parseDefinition(sql string, tables dialect.Datasets) (dialect.Statement, error) {
	parsed, err := Dialect{}.Parse(sql, tables)
	if err != nil {
		return nil, err
	}
	if query := parsed.(*statement).query; query != nil {
		simplifyAll(query.ProtoReflect())
	}
	return parsed, nil
}

// simplifyAll applies simplify to each node, from the leaves up.
func simplifyAll(message protoreflect.Message) {
	switch held := message.Interface().(type) {
	case *ast.ColumnRef, *ast.A_Const, *ast.RangeVar, *ast.TypeName:
	case *ast.Node:
		if held.GetNode() != nil {
			simplifyAll(contentOf(held))
			held.Node = simplify(held).GetNode()
		}
	default:
		message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			switch {
			case field.Message() == nil:
			case field.IsList():
				for i := range value.List().Len() {
					simplifyAll(value.List().Get(i).Message())
				}
			default:
				simplifyAll(value.Message())
			}
			return true
		})
	}
}

// tableMark sets the names of FROM items apart from those of columns. The proof doubts
// city.city, which on another engine may be a field of a column, and the server prints every name so.
const tableMark = "\x00"

// simplify turns a form that pg_get_viewdef prints into one that the outline knows, and that can fail in the same
// cases. It need not have the same value, since no SQL is written from the outline of a definition.
func simplify(node *ast.Node) *ast.Node {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		if fields := n.ColumnRef.Fields; len(fields) > 1 && fields[len(fields)-2].GetString_() != nil {
			fields[len(fields)-2].GetString_().Sval += tableMark
		}
	case *ast.Node_RangeVar:
		n.RangeVar.Alias = cmp.Or(n.RangeVar.Alias, &ast.Alias{Aliasname: n.RangeVar.Relname})
		n.RangeVar.Alias.Aliasname += tableMark
	case *ast.Node_RangeSubselect:
		if alias := n.RangeSubselect.Alias; alias != nil {
			alias.Aliasname += tableMark
		}
	case *ast.Node_TypeCast:
		if simpler := simplifyCast(n.TypeCast); simpler != nil {
			return simpler
		}
	case *ast.Node_AExpr:
		simplifyOperator(n.AExpr)
	case *ast.Node_BooleanTest: // deleted IS NOT TRUE
		not := &ast.BoolExpr{Boolop: ast.BoolExprType_NOT_EXPR, Args: []*ast.Node{n.BooleanTest.Arg}}
		return &ast.Node{Node: &ast.Node_BoolExpr{BoolExpr: not}}
	}
	return node
}

var (
	textTypes      = sqltext.Words(`text varchar bpchar`)
	numberExamples = map[string]string{"int4": "1", "int8": "10000000000", "numeric": "1.0"}
	// The server reads a string of these types as it parses the query, so it is as valid as a placeholder.
	parsedTypes = sqltext.Words(`date timestamp timestamptz float8`)
	// printedInterval matches '1 mon' and '24:00:00', and shortNumber what fits any of these types.
	printedInterval = regexp.MustCompile(`^([0-9]{1,3} mons?|[0-9]{1,4}:[0-9]{2}:[0-9]{2})$`)
	shortNumber     = regexp.MustCompile(`^-?[0-9]{1,9}(\.[0-9]{1,18})?$`)
)

// simplifyCast gives nil for a cast that must stay.
func simplifyCast(cast *ast.TypeCast) *ast.Node {
	name, text := qualified(cast.TypeName.Names), cast.Arg.GetAConst().GetSval()
	if len(cast.TypeName.Typmods) > 0 {
		return nil
	}
	if len(cast.TypeName.ArrayBounds) > 0 { // ARRAY['a'::varchar]::text[]
		isNotString := func(item *ast.Node) bool { return item.GetAConst().GetSval() == nil }
		if list := cast.Arg.GetAArrayExpr(); list != nil && textTypes[name] && !slices.ContainsFunc(list.Elements, isNotString) {
			return cast.Arg
		}
		return nil
	}
	switch constant := outlineExpr(cast.Arg); {
	case text != nil && textTypes[name]: // 'paid'::text
		return cast.Arg
	case name == "text" && cast.Arg.GetColumnRef() != nil: // status::text, which like lower(status) is safe only of text
		lower := &ast.Node{Node: &ast.Node_String_{String_: &ast.String{Sval: "lower"}}}
		return &ast.Node{Node: &ast.Node_FuncCall{FuncCall: &ast.FuncCall{Funcname: []*ast.Node{lower}, Args: []*ast.Node{cast.Arg}}}}
	case constant.Op != dialect.Literal || cast.Arg.GetAConst() == nil:
	case numberExamples[name] != "" && (text != nil || shortNumber.MatchString(constant.Value.Text)): // '-1'::integer, 0::numeric
		return numberNode(numberExamples[name])
	case text != nil && parsedTypes[name], name == "float8" && shortNumber.MatchString(constant.Value.Text):
		cast.Arg = &ast.Node{Node: &ast.Node_ParamRef{ParamRef: &ast.ParamRef{Number: 1}}}
	case text != nil && name == "interval" && printedInterval.MatchString(text.Sval):
		text.Sval = "1 day"
	}
	return nil
}

func numberNode(digits string) *ast.Node {
	return &ast.Node{Node: &ast.Node_AConst{AConst: &ast.A_Const{Val: &ast.A_Const_Fval{Fval: &ast.Float{Fval: digits}}}}}
}

func simplifyOperator(e *ast.A_Expr) {
	operator, list := qualified(e.Name), e.Rexpr.GetAArrayExpr()
	switch {
	case e.Kind == ast.A_Expr_Kind_AEXPR_OP && (operator == "~~" || operator == "!~~"):
		e.Kind = ast.A_Expr_Kind_AEXPR_LIKE
	case e.Kind == ast.A_Expr_Kind_AEXPR_DISTINCT, e.Kind == ast.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		e.Kind = ast.A_Expr_Kind_AEXPR_OP
	case len(list.GetElements()) > 0 && (e.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY && operator == "=" ||
		e.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL && operator == "<>"):
		e.Kind, e.Rexpr = ast.A_Expr_Kind_AEXPR_IN, &ast.Node{Node: &ast.Node_List{List: &ast.List{Items: list.Elements}}}
	}
}
