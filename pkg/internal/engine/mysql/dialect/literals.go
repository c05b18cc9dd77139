package dialect

import (
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Quote implements dialect.Templates.
func (Dialect) Quote(name string) string { return quoteName(name) }

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// A quote is doubled, so that the string ends in the same place under any sql_mode.
var stringEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

func quoteText(text string) string { return "'" + stringEscapes.Replace(text) + "'" }

// Literal implements dialect.Templates.
func (Dialect) Literal(value schema.Value) string {
	switch kind := value.Type.Kind; {
	case kind == schema.Bool:
		return strings.ToUpper(value.Text)
	case kind.IsNumber():
		return numberLiteral(asStored(value), kind)
	case kind == schema.Bytes:
		return "X'" + value.Text + "'"
	case kind == schema.Date:
		return "DATE " + quoteText(value.Text)
	case kind == schema.Time:
		return "TIME " + quoteText(value.Text)
	case kind.IsCalendar():
		return "TIMESTAMP " + quoteText(withoutOffset(value.Text))
	}
	return quoteText(value.Text)
}

// asStored rounds a number as a FLOAT column does, whose 0.1 is not the double 0.1.
func asStored(value schema.Value) string {
	if !strings.HasPrefix(value.Type.Name, "float") {
		return value.Text
	}
	single, err := strconv.ParseFloat(value.Text, 32)
	if err != nil {
		return value.Text
	}
	return strconv.FormatFloat(single, 'e', -1, 64)
}

func numberLiteral(text string, kind schema.Kind) string {
	if kind == schema.Float && !strings.Contains(text, "e") {
		text += "e0"
	}
	if strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

// withoutOffset spells an instant for a session in UTC. MariaDB reads no offset.
func withoutOffset(text string) string { return strings.TrimSuffix(text, "+00:00") }

// allRows is the greatest LIMIT.
const allRows = "18446744073709551615"

// Barrier implements dialect.Templates. Neither server merges a subquery that has a LIMIT, or pushes a
// condition into it. Turning derived_merge off is not enough, since conditions are still pushed down.
func (Dialect) Barrier() string { return "LIMIT " + allRows }
