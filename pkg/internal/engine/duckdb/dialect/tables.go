package dialect

import (
	"cmp"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/token"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

func (w *walker) table(ref *ast.BaseTableRef, at place) {
	path := append(qualifier(ref.Qualification, ref.CatalogName, ref.SchemaName), sqltext.Fold(ref.TableName))
	table := dialect.TableRef{Path: path, CTE: w.resolve(path, at.scope)}
	if ref.Alias == "" && !table.CTE {
		at.from.AddTable(path)
	} else {
		at.declareItem(cmp.Or(ref.Alias, ref.TableName))
	}
	w.relations.AddFolded(ref.TableName)
	w.declare(ref.Alias, ref.ColumnNameAlias)
	// Aliases name the columns by position.
	w.facts.AllColumns = w.facts.AllColumns || len(ref.ColumnNameAlias) > 0
	w.editsChangeNames = w.editsChangeNames || at.inColumnName && !table.CTE
	w.mustRunUnedited = w.mustRunUnedited || at.inInnerColumnName && !table.CTE

	if !w.locate(ref, &table) {
		w.tablesWithoutPosition++
		w.facts.Tables = append(w.facts.Tables, table)
		return
	}
	// The parser repeats a named window wherever it is used.
	if i, repeated := w.tableAt[table.Span.Start]; repeated {
		w.facts.Tables[i].CTE = w.facts.Tables[i].CTE && table.CTE
		return
	}
	w.tableAt[table.Span.Start] = len(w.facts.Tables)
	w.facts.Tables = append(w.facts.Tables, table)
}

// locate finds the name inside the parser's span, which also covers aliases,
// parentheses and a sample.
func (w *walker) locate(ref *ast.BaseTableRef, table *dialect.TableRef) bool {
	if ref.Pos() < 0 {
		return false
	}
	first := w.src.skipPrefixes(w.src.index(ref.Pos()))
	last := first + 2*(len(table.Path)-1)
	if !w.src.spells(first, table.Path) {
		return false
	}
	span := dialect.Span{Start: w.src.at(first).Span.Start, End: w.src.at(last).Span.End}
	keyword := w.src.at(first - 1).Span.Start
	if _, wasTable := w.tableKeywords[keyword]; wasTable {
		// TABLE takes no alias.
		w.tableKeywords[keyword] = true
		span.Start, table.Before = keyword, "FROM "
	}
	// A quoted name may touch its neighbours, which a bare one may not.
	if span.Start > 0 && !strings.ContainsRune(" \t\r\n(,", rune(w.src.text[span.Start-1])) {
		table.Before = " " + table.Before
	}
	if ref.Alias == "" {
		table.After = " AS " + sqltext.QuoteName(ref.TableName)
	} else if next := w.src.at(last + 1); next.Span.Start == span.End {
		table.After = " "
	}
	table.Span = span
	return true
}

// spells reports whether the dotted name at a token starts with the folded path.
func (s source) spells(first int, path []string) bool {
	for i, part := range path {
		if sqltext.Fold(unquote(s.at(first+2*i))) != part {
			return false
		}
	}
	return true
}

// skipPrefixes moves past opening parentheses and aliases of the form "a:".
func (s source) skipPrefixes(i int) int {
	for {
		switch {
		case s.at(i).Text == "(":
			i++
		case s.at(i+1).Text == ":":
			i += 2
		default:
			return i
		}
	}
}

// walkWithTableAsFrom reads each "TABLE t" as "FROM  t", which means the same and to
// which the parser gives a position. It returns nil unless that places every
// table and each edit turns out to precede one.
func walkWithTableAsFrom(src source) *walker {
	text, tableKeywords := []byte(src.text), map[int]bool{}
	for i, t := range src.tokens {
		before, after := sqltext.Fold(src.at(i-1).Text), src.at(i+1)
		isLabel := before == "as" || before == "." || after.Kind == token.Operator
		if sqltext.Fold(t.Text) == "table" && !isLabel {
			copy(text[t.Span.Start:], "FROM ")
			tableKeywords[t.Span.Start] = false
		}
	}
	trees, err := parseTrees(string(text))
	if err != nil || len(trees) != 1 {
		return nil
	}
	w := newWalker(src)
	w.tableKeywords = tableKeywords
	w.placed, _ = trees[0].(*ast.SelectStatement)
	w.walk(trees[0], place{})
	for _, claimed := range tableKeywords {
		if !claimed {
			return nil
		}
	}
	if w.tablesWithoutPosition > 0 {
		return nil
	}
	return w
}
