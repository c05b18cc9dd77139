package masknotice

import (
	"iter"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// readTokens gives a text's tokens without blanks, and its names without quotes. With facts, the qualified
// name of a dataset's table is one node, and before a column only the last part of that name is left.
func readTokens(syntax sqltext.Syntax, sql string, facts *dialect.Facts) iter.Seq[node] {
	if facts == nil {
		facts = &dialect.Facts{}
	}
	tables, prefixEnds := map[int]dialect.TableRef{}, map[int]int{}
	for _, table := range facts.Tables {
		if !table.CTE {
			tables[table.Span.Start] = table
		}
	}
	for _, qualifier := range facts.Qualifiers {
		prefixEnds[qualifier.Prefix.Start] = qualifier.Prefix.End
	}
	return func(yield func(node) bool) {
		skipTo := 0
		var last dialect.TableRef
		for span, token := range syntax.StandardTokens(sql) {
			start := span.Start
			skipTo = max(skipTo, prefixEnds[start])
			n := node{kind: token.Kind, text: token.Text}
			table, isTable := tables[start]
			if isTable {
				last = table
			}
			switch {
			case table.ByTableName:
				// The span takes in the keyword of TABLE sales.orders.
				if strings.EqualFold(n.text, "table") && !yield(n) {
					return
				}
				n, skipTo = node{kind: sqltext.QuotedName, text: strings.ToLower(table.Name), dataset: table.Path[0]}, table.Span.End
			case start < skipTo:
				continue
			case n.kind == sqltext.QuotedName:
				n = n.unquoted()
			}
			if start < last.Span.End && !last.ByTableName && strings.EqualFold(n.text, last.Path[0]) {
				n.dataset = last.Path[0]
			}
			if !yield(n) {
				return
			}
		}
	}
}
