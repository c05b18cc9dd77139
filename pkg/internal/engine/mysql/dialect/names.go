package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maxLabelBytes is the most of its text that a result's column is named after.
const maxLabelBytes = 255

// keepName gives a select item that has no alias the name that it would have without the gateway. The servers name
// it after its text, which Assemble may edit. They name a view's column as the view spells it, and a table's as the query does.
func (w *walker) keepName(field *ast.SelectField, isEdited bool, stored storedNames, at place) {
	first, last := w.parsed.tokenAt(field.Offset), w.parsed.tokenAt(field.Offset+len(field.OriginalText())-1)
	for w.tokens[last].isString() && w.tokens.at(last+1).isString() { // the parser was not given all of them
		last++
	}
	name := w.sql[w.tokens[first].Start:w.tokens[last].End]
	column, isColumn := withoutParentheses(field.Expr).(*ast.ColumnNameExpr)
	switch isEmpty := len(w.tokens[last].text) == 2 && strings.Trim(w.tokens[last].text, "'\"`") == ""; {
	case isEmpty && (isColumn || isEdited): // the parser does not tell an empty alias from none
		w.inDoubt = true
		return
	case isColumn:
		if name = column.Name.Name.O; !stored.spellOtherwise(name) {
			return
		}
	case !isEdited, at.isNested && len(name) > maxNameChars:
		return
	}
	name = strings.ToValidUTF8(name[:min(len(name), maxLabelBytes)], "")
	w.edits = append(w.edits, sqltext.Insert(w.tokens[last].End, " AS "+quoteName(strings.Map(toBasicPlane, name))+" "))
}

// toBasicPlane replaces what no name can hold, as the servers do.
func toBasicPlane(r rune) rune {
	if r > 0xFFFF {
		return '?'
	}
	return r
}

func (stored storedNames) spellOtherwise(name string) bool {
	differs := func(column schema.Column) bool { return column.Name != name && strings.EqualFold(column.Name, name) }
	return slices.ContainsFunc(stored, func(columns []schema.Column) bool { return slices.ContainsFunc(columns, differs) })
}
