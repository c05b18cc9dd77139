package sqltext

import "strings"

// Template is SQL with holes where literals go. Nothing changes it once it is made.
type Template struct {
	// Pieces holds the text around the holes, so it has one item more than Holes.
	Pieces []string
	// Holes says which literal goes in each. One literal may go in several.
	Holes []int
}

// Fill writes the SQL with the literals, which are spelled as SQL.
func (t *Template) Fill(literals []string) string {
	if len(t.Holes) == 0 {
		return t.Pieces[0]
	}
	var sql strings.Builder
	sql.Grow(t.Length(literals))
	for i, literal := range t.Holes {
		sql.WriteString(t.Pieces[i])
		sql.WriteString(literals[literal])
	}
	sql.WriteString(t.Pieces[len(t.Holes)])
	return sql.String()
}

// Length is that of what Fill would write.
func (t *Template) Length(literals []string) (length int) {
	for _, piece := range t.Pieces {
		length += len(piece)
	}
	for _, literal := range t.Holes {
		length += len(literals[literal])
	}
	return length
}

// LiteralValue gives the value of a number, or of a string that QuoteString could have written.
func LiteralValue(literal string) string {
	if literal[0] != '\'' {
		return literal
	}
	return strings.ReplaceAll(literal[1:len(literal)-1], "''", "'")
}
