package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var (
	plainNumber = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)
	smallCount  = regexp.MustCompile(`^(-?[0-9]{1,6}|'-?[0-9]{1,6}')$`)
	// clocks give one time for the whole statement.
	clocks = sqltext.Words(`curdate current_date current_timestamp now utc_date utc_timestamp`)
	shifts = map[string]string{"date_add": "+", "adddate": "+", "date_sub": "-", "subdate": "-"}
)

// outlineConstant recognises a literal, a placeholder, and a time that is computed from those and cannot fail.
func (s *statement) outlineConstant(expr ast.ExprNode) (dialect.Expr, bool) {
	switch e := expr.(type) {
	case *ast.ValueExprBase:
		return s.outlineLiteral(e)
	case *ast.ParamMarkerExprBase:
		return outlinePlaceholder(s.tokens[s.tokenOf(e)].text)
	case *ast.UnaryOperationExpr:
		first := s.tokenOf(e)
		if _, isValue := e.V.(*ast.ValueExprBase); isValue && e.Op == opcode.Minus && plainNumber.MatchString(s.tokens.at(first+1).text) {
			literal := dialect.NumberLiteral("-" + s.tokens[first+1].text)
			literal.Offset = s.tokens[first].Start
			return literal, true
		}
	case *ast.FuncCallExpr, *ast.FuncCastExpr:
		return s.outlineTime(e, maxShifts)
	}
	return dialect.Expr{}, false
}

func (s *statement) outlineLiteral(value *ast.ValueExprBase) (literal dialect.Expr, ok bool) {
	i := s.tokenOf(value)
	switch t := s.tokens.at(i); {
	case value.OriginTextPosition() == 0: // the parser made it up
		return literal, false
	case t.isString() && !s.tokens.at(i+1).isString():
		literal = dialect.StringLiteral(t.text, value.GetString())
	case t.kind == sqltext.Literal && plainNumber.MatchString(t.text):
		literal = dialect.NumberLiteral(t.text)
	case t.word == "true" || t.word == "false":
		return dialect.BoolLiteral(t.word == "true"), true
	default:
		return literal, false
	}
	literal.Offset = s.tokens[i].Start
	return literal, true
}

func outlinePlaceholder(text string) (dialect.Expr, bool) {
	_, what, isMarker := readMarker(strings.TrimPrefix(text, "?"))
	kind, err := strconv.ParseUint(what, 10, 8)
	if !isMarker || err != nil {
		return dialect.Expr{}, false
	}
	if schema.Kind(kind).IsCalendar() {
		return validTime(text), true
	}
	return dialect.ValidConstant(text, schema.Kind(kind)), true
}

// validTime calls any time a date, since package barrier compares that with every calendar type, as the servers do.
func validTime(sql string) dialect.Expr { return dialect.ValidConstant(sql, schema.Date) }

// maxShifts keeps a long chain of intervals from being read again at each of its links.
const maxShifts = 3

// outlineTime recognises DATE '2025-01-31', a cast of such a string, now(), and any of
// these moved by intervals. A time that is out of range is NULL, and no error.
func (s *statement) outlineTime(expr ast.ExprNode, shiftsLeft int) (dialect.Expr, bool) {
	first := s.tokenOf(expr)
	if cast, ok := expr.(*ast.FuncCastExpr); ok {
		isPlain := s.tokens.are(first, "cast", "(") && s.tokens.are(first+3, "as") && s.tokens.are(first+5, ")")
		if target := s.tokens.at(first + 4).word; isPlain && (target == "date" || target == "datetime") && isTime(cast.Expr) {
			return validTime("CAST(" + s.tokens[first+2].text + " AS " + target + ")"), true
		}
	}
	call, ok := expr.(*ast.FuncCallExpr)
	if !ok {
		return dialect.Expr{}, false
	}
	switch name := s.functionOf(call); {
	case (name == ast.DateLiteral || name == ast.TimestampLiteral) && isTime(call.Args[0]):
		return validTime(s.tokens[first].text + " " + s.tokens[first+1].text), true
	case name == "date" && len(call.Args) == 1 && s.tokens.are(first+3, ")") && isTime(call.Args[0]):
		return validTime("DATE(" + s.tokens[first+2].text + ")"), true
	case clocks[name] && len(call.Args) == 0:
		return validTime(name + "()"), true
	case shifts[name] != "" && len(call.Args) == 3 && shiftsLeft > 0:
		unit, hasUnit := call.Args[2].(*ast.TimeUnitExpr)
		start, isTime := s.outlineTime(withoutParentheses(call.Args[0]), shiftsLeft-1)
		if !hasUnit || !isTime {
			break
		}
		if count, _ := s.outlineConstant(call.Args[1]); smallCount.MatchString(count.SQL) {
			return validTime("(" + start.SQL + " " + shifts[name] + " INTERVAL " + count.SQL + " " + unit.Unit.String() + ")"), true
		}
	}
	return dialect.Expr{}, false
}

// isTime recognises a string that holds a valid date or timestamp.
func isTime(expr ast.ExprNode) bool {
	value, ok := expr.(*ast.ValueExprBase)
	if !ok {
		return false
	}
	text, _ := value.GetValue().(string)
	_, err := schema.Parse(text, schema.Type{Kind: schema.Timestamp})
	return err == nil && !schema.HasOffset(text)
}
