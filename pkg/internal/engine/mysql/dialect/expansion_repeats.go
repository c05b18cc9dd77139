package dialect

import (
	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Both were measured on the servers, with an operand that counts its own evaluations.
var (
	// repeatsOperands holds the functions that may evaluate an operand twice.
	repeatsOperands = sqltext.Words(`addtime greatest least locate nullif subtime time_format timediff`)
	// comparisonTypes is how often IN and CASE evaluate what they compare: once for each type that it meets.
	comparisonTypes = 3
)

// evaluationsOf says how often a server may evaluate an operand, by its place in operandsOf. Nested,
// these multiply within one row, where neither KILL nor a time limit is looked at.
func (s *statement) evaluationsOf(expr ast.ExprNode, operand int) int {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		if repeatsOperands[s.functionOf(e)] {
			return 2
		}
	case *ast.BinaryOperationExpr:
		if e.Op == opcode.NullEQ {
			return 2
		}
	case *ast.PatternInExpr, *ast.CompareSubqueryExpr:
		if operand == 0 {
			return comparisonTypes
		}
	case *ast.CaseExpr:
		if operand == 0 && e.Value != nil {
			return min(len(e.WhenClauses), comparisonTypes)
		}
	}
	return 1
}

// isComputedOnce reports whether a limit keeps a subquery from being merged. OFFSET 0 ROWS, which is parsed as LIMIT 0, does not.
func isComputedOnce(limit *ast.Limit) bool {
	if limit == nil {
		return false
	}
	count, isNumber := limit.Count.(*ast.ValueExprBase)
	return isNumber && count.GetUint64() > 0
}
