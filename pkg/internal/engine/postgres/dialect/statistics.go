package dialect

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// To estimate a LIKE, the planner tries its pattern on the column's most common values, and it finds those through a barrier too.
// A pattern that ends in its escape character fails once the match gets that far, which would spell out hidden values:
//
//	SELECT 1 FROM t WHERE title ILIKE 'secr\'

// patternMayFail reports whether an operation is a LIKE or ILIKE with anything but a string that has no escape character.
func patternMayFail(operation *ast.A_Expr) bool {
	if !strings.Contains(lastOf(operation.Name), "~~") {
		return false
	}
	pattern := operation.Rexpr.GetAConst().GetSval()
	return pattern == nil || strings.Contains(pattern.Sval, `\`)
}

// withoutStatistics passes a view's rows on as whole values, through whose fields the planner finds no statistics.
func (d Dialect) withoutStatistics(view string) string {
	const row = dialect.ReservedPrefix + "_row"
	return "SELECT (" + row + ").* FROM (SELECT " + row + " FROM (" + view + "\n) " + row + " " + d.Barrier() + ") " + dialect.ReservedPrefix
}
