package condition

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xwb1989/sqlparser"
)

// converter turns the grammar's tree into an Expr, and refuses what it does not know.
type converter struct{ tokens []token }

func (c converter) expr(node sqlparser.Expr, depth int) (Expr, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the condition chains more than %d of AND, OR and NOT; use IN for a list", maxDepth)
	}
	switch node := node.(type) {
	case *sqlparser.ParenExpr:
		return c.expr(node.Expr, depth)
	case *sqlparser.AndExpr:
		return c.logical("AND", node.Left, node.Right, depth)
	case *sqlparser.OrExpr:
		return c.logical("OR", node.Left, node.Right, depth)
	case *sqlparser.NotExpr:
		inner, err := c.expr(node.Expr, depth+1)
		if err != nil {
			return nil, err
		}
		return Not{inner}, nil
	case *sqlparser.ComparisonExpr:
		return c.comparison(node, depth)
	case *sqlparser.RangeCond:
		parts, err := c.operands(node.Left, node.From, node.To)
		if err != nil {
			return nil, err
		}
		return negateIf(node.Operator == sqlparser.NotBetweenStr, Between{parts[0], parts[1], parts[2]}), nil
	case *sqlparser.IsExpr:
		// TRUE and FALSE reach the grammar as placeholders, so this is IS [NOT] NULL.
		operand, err := c.operand(node.Expr)
		if err != nil {
			return nil, err
		}
		return negateIf(node.Operator == sqlparser.IsNotNullStr, IsNull{operand}), nil
	}
	return c.truth(node)
}

func negateIf(negated bool, expr Expr) Expr {
	if negated {
		return Not{expr}
	}
	return expr
}

func (c converter) logical(op string, left, right sqlparser.Expr, depth int) (Expr, error) {
	first, err := c.expr(left, depth+1)
	if err != nil {
		return nil, err
	}
	second, err := c.expr(right, depth+1)
	if err != nil {
		return nil, err
	}
	return Logical{op, first, second}, nil
}

func (c converter) truth(node sqlparser.Expr) (Expr, error) {
	operand, err := c.operand(node)
	if err != nil {
		return nil, err
	}
	if literal, ok := operand.(Literal); ok && literal.Kind != Boolean {
		return nil, errors.New("a number or text alone is not a condition; write a comparison, true or false")
	}
	return Truth{operand}, nil
}

func (c converter) comparison(node *sqlparser.ComparisonExpr, depth int) (Expr, error) {
	if node.Operator == sqlparser.InStr || node.Operator == sqlparser.NotInStr {
		in, err := c.in(node, depth)
		if err != nil {
			return nil, err
		}
		return negateIf(node.Operator == sqlparser.NotInStr, in), nil
	}
	sides, err := c.operands(node.Left, node.Right)
	if err != nil {
		return nil, err
	}
	switch node.Operator {
	case sqlparser.LikeStr, sqlparser.NotLikeStr:
		return negateIf(node.Operator == sqlparser.NotLikeStr, Like{sides[0], sides[1]}), nil
	case sqlparser.NotEqualStr:
		return Compare{"<>", sides[0], sides[1]}, nil
	case "=", "<", "<=", ">", ">=":
		return Compare{node.Operator, sides[0], sides[1]}, nil
	}
	return nil, unsupported(node.Operator)
}

func (c converter) in(node *sqlparser.ComparisonExpr, depth int) (Expr, error) {
	operand, err := c.operand(node.Left)
	if err != nil {
		return nil, err
	}
	switch right := node.Right.(type) {
	case sqlparser.ValTuple:
		list, err := c.operands(right...)
		return InList{operand, list}, err
	case sqlparser.ListArg:
		return InAttribute{operand, c.token(strings.TrimPrefix(string(right), "::")).list}, nil
	case *sqlparser.Subquery:
		return c.subquery(operand, right, depth)
	}
	return nil, unsupported("this form of IN")
}

func (c converter) subquery(operand Operand, node *sqlparser.Subquery, depth int) (Expr, error) {
	errShape := unsupported("a subquery other than (SELECT column FROM dataset [WHERE …])")
	query, ok := node.Select.(*sqlparser.Select)
	if !ok || len(query.SelectExprs) != 1 || len(query.From) != 1 {
		return nil, errShape
	}
	column, isColumn := c.selected(query.SelectExprs[0])
	dataset, isDataset := c.dataset(query.From[0])
	if !isColumn || !isDataset {
		return nil, errShape
	}
	in := InSelect{Operand: operand, Column: column, Dataset: dataset}
	if query.Where == nil {
		return in, nil
	}
	var err error
	in.Where, err = c.expr(query.Where.Expr, depth+1)
	return in, err
}

func (c converter) selected(node sqlparser.SelectExpr) (Column, bool) {
	item, ok := node.(*sqlparser.AliasedExpr)
	if !ok || !item.As.IsEmpty() {
		return Column{}, false
	}
	operand, err := c.operand(item.Expr)
	column, ok := operand.(Column)
	return column, ok && err == nil
}

func (c converter) dataset(node sqlparser.TableExpr) (string, bool) {
	from, ok := node.(*sqlparser.AliasedTableExpr)
	if !ok || !from.As.IsEmpty() {
		return "", false
	}
	table, ok := from.Expr.(sqlparser.TableName)
	if !ok {
		return "", false
	}
	name, ok := c.token(table.Name.String()).operand.(Column)
	return name.Name, ok
}

func (c converter) operands(nodes ...sqlparser.Expr) ([]Operand, error) {
	operands := make([]Operand, len(nodes))
	for i, node := range nodes {
		var err error
		if operands[i], err = c.operand(node); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

func (c converter) operand(node sqlparser.Expr) (Operand, error) {
	switch node := node.(type) {
	case *sqlparser.ParenExpr:
		return c.operand(node.Expr)
	case *sqlparser.ColName:
		if operand := c.token(node.Name.String()).operand; operand != nil {
			return operand, nil
		}
	case *sqlparser.NullVal:
		return nil, errors.New("nothing equals NULL or differs from it; write IS NULL or IS NOT NULL")
	case *sqlparser.FuncExpr:
		return nil, unsupported("a function call")
	case *sqlparser.Subquery:
		return nil, unsupported("a subquery that does not follow IN")
	}
	return nil, unsupported("a value other than a column, a literal or an attribute")
}

// token returns what a placeholder stands for, or nothing for a name that the
// grammar made up, such as dual.
func (c converter) token(name string) token {
	index, err := strconv.Atoi(strings.TrimPrefix(name, placeholder))
	if err != nil {
		return token{}
	}
	return c.tokens[index]
}
