package sqltext

var (
	beforeTable = Words("from join into update table truncate describe desc summarize pivot unpivot copy")
	afterTables = Words("select where group order having set values window qualify")
)

// TableNames guesses, for a text that may not parse, which names stand for tables: those after FROM, JOIN, UPDATE and
// their like, or after a comma in such a clause. They are folded, and each part of a qualified name is one.
func (s Syntax) TableNames(sql string) Set {
	names, expectsTable, isAfterTable := Set{}, false, false
	inFrom := []bool{false} // for each open parenthesis
	for token := range s.Tokens(sql) {
		if token.Kind == Blank {
			continue
		}
		text, top, follows := Fold(token.Text), len(inFrom)-1, isAfterTable
		isAfterTable = false
		switch {
		case token.Kind == Word && beforeTable[text]:
			expectsTable, inFrom[top] = true, true
		case token.Kind == Word && afterTables[text], text == ";":
			expectsTable, inFrom[top] = false, false
		case text == "(":
			inFrom = append(inFrom, expectsTable)
		case text == ")":
			expectsTable, inFrom = false, inFrom[:max(top, 1)]
		case expectsTable && token.Kind == QuotedName && len(text) > 2:
			names[text[1:len(text)-1]], expectsTable, isAfterTable = true, false, true
		case expectsTable && token.Kind == Word:
			names[text], expectsTable, isAfterTable = true, text == "only" || text == "if" || text == "exists", true
		default:
			expectsTable = text == "," && inFrom[top] || text == "." && follows
		}
	}
	return names
}
