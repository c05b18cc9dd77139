package dialect

import (
	"cmp"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// jsonOrUnknown walks the SQL/JSON syntax, and refuses every other node. Both are walked
// by reflection, which is slower than the usual cases but cannot skip a field.
func (w *walker) jsonOrUnknown(node *ast.Node, s *scope) column {
	switch node.GetNode().(type) {
	case *ast.Node_JsonIsPredicate, *ast.Node_JsonKeyValue, *ast.Node_JsonValueExpr,
		*ast.Node_JsonArgument, *ast.Node_JsonTableColumn:
		w.walkChildren(node, s)
		return column{}
	}
	name := jsonFunction(node)
	if name == "" {
		w.unknown(node, s)
		return column{shape: unknownShape}
	}
	// A server from before this syntax reads it as a call of that name.
	w.facts.Functions = append(w.facts.Functions, name)
	if aggregates[name] && aggregateWindow(node) == nil {
		defer w.enterAggregate()()
	}
	w.walkChildren(node, s)
	return column{name: name, shape: shapeOfName(node.GetJsonFuncExpr().GetOutput().GetTypeName())}
}

func aggregateWindow(node *ast.Node) *ast.WindowDef {
	return cmp.Or(node.GetJsonObjectAgg().GetConstructor(), node.GetJsonArrayAgg().GetConstructor()).GetOver()
}

func jsonFunction(node *ast.Node) string {
	switch n := node.GetNode().(type) {
	case *ast.Node_JsonFuncExpr:
		return strings.ToLower(strings.TrimSuffix(n.JsonFuncExpr.Op.String(), "_OP"))
	case *ast.Node_JsonParseExpr:
		return "json"
	case *ast.Node_JsonScalarExpr:
		return "json_scalar"
	case *ast.Node_JsonSerializeExpr:
		return "json_serialize"
	case *ast.Node_JsonObjectConstructor:
		return "json_object"
	case *ast.Node_JsonArrayConstructor, *ast.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *ast.Node_JsonObjectAgg:
		return "json_objectagg"
	case *ast.Node_JsonArrayAgg:
		return "json_arrayagg"
	}
	return ""
}

// unknown refuses a node. Its children are still walked, since an operator's
// own SQL may use any syntax.
func (w *walker) unknown(node *ast.Node, s *scope) {
	switch node.GetNode().(type) {
	case *ast.Node_XmlExpr, *ast.Node_XmlSerialize, *ast.Node_RangeTableFunc:
		w.refuse("XML syntax", "")
	case *ast.Node_SetToDefault:
		w.refuse("DEFAULT", "")
	default:
		w.refuse("the syntax "+string(contentOf(node).Descriptor().Name()), "")
	}
	w.walkChildren(node, s)
}

func contentOf(node *ast.Node) protoreflect.Message {
	wrapper := node.ProtoReflect()
	return wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message()
}

// walkChildren walks everything that a node holds.
func (w *walker) walkChildren(node *ast.Node, s *scope) { w.fields(contentOf(node), s) }

func (w *walker) fields(message protoreflect.Message, s *scope) {
	eachField(message, func(field protoreflect.Message) { w.field(field, s) })
}

// eachField visits the messages that one holds.
func eachField(message protoreflect.Message, visit func(protoreflect.Message)) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.Message() == nil || !message.Has(field):
		case field.IsList():
			list := message.Get(field).List()
			for j := range list.Len() {
				visit(list.Get(j).Message())
			}
		default:
			visit(message.Get(field).Message())
		}
	}
}

func (w *walker) field(message protoreflect.Message, s *scope) {
	switch held := message.Interface().(type) {
	case *ast.TypeName:
		w.typeName(held, s)
	case *ast.RangeVar:
		w.table(held, s, false)
	case *ast.Node:
		switch n := held.GetNode().(type) {
		case *ast.Node_String_:
		case *ast.Node_SelectStmt:
			w.query(n.SelectStmt, s, nil)
		case *ast.Node_RangeVar:
			w.table(n.RangeVar, s, false)
		default:
			w.expr(held, s)
		}
	default:
		w.fields(message, s)
	}
}
