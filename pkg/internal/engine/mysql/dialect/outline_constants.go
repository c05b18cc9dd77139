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
	case *ast.FuncCallExpr:
		return s.outlineTime(e)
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

// outlineTime recognises DATE '2025-01-31', now(), and such a time moved by an interval. One out of range is NULL, and no error.
func (s *statement) outlineTime(call *ast.FuncCallExpr) (dialect.Expr, bool) {
	name := s.functionOf(call)
	switch {
	case name == ast.DateLiteral || name == ast.TimestampLiteral:
		text := call.Args[0].(*ast.ValueExprBase).GetString()
		if _, err := schema.Parse(text, schema.Type{Kind: schema.Timestamp}); err == nil && !schema.HasOffset(text) {
			first := s.tokenOf(call)
			return validTime(s.tokens[first].text + " " + s.tokens[first+1].text), true
		}
	case clocks[name] && len(call.Args) == 0:
		return validTime(name + "()"), true
	case shifts[name] != "" && len(call.Args) == 3:
		unit, hasUnit := call.Args[2].(*ast.TimeUnitExpr)
		count, isConstant := s.outlineConstant(call.Args[1])
		inner, isCall := withoutParentheses(call.Args[0]).(*ast.FuncCallExpr)
		if !hasUnit || !isConstant || !smallCount.MatchString(count.SQL) || !isCall || s.shiftsTwice(inner) {
			break
		}
		if start, ok := s.outlineTime(inner); ok {
			return validTime("(" + start.SQL + " " + shifts[name] + " INTERVAL " + count.SQL + " " + unit.Unit.String() + ")"), true
		}
	}
	return dialect.Expr{}, false
}

// shiftsTwice keeps a long chain of intervals from being read again at each of its links.
func (s *statement) shiftsTwice(call *ast.FuncCallExpr) bool {
	if shifts[s.functionOf(call)] == "" || len(call.Args) == 0 {
		return false
	}
	return shifts[s.functionOf(withoutParentheses(call.Args[0]))] != ""
}
