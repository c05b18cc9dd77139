package dialect

import (
	"cmp"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// asChar gives text in the session's character set, utf8mb4.
func asChar(expr string) string { return sqltext.Cast(expr, "CHAR") }

// byCodePoint gives text that LIKE and regular expressions read exactly, and LOWER in the same way for every language.
func byCodePoint(expr string) string { return asChar(expr) + " COLLATE utf8mb4_bin" }

// storedAsBytes holds the types of kind Other whose cast to text would lose whatever is not UTF-8.
var storedAsBytes = sqltext.Words(`geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection
	geomcollection vector`)

// AsText implements dialect.Templates. It spells booleans, times and bytes as Postgres does. Adding zero drops
// the padding of ZEROFILL, reads a BIT as a number, and gives all of a FLOAT's digits, where its text has only six.
func (Dialect) AsText(expr string, t schema.Type) string {
	switch {
	case t.Kind == schema.Text && t.Encoding == "": // a cast would bring in the session's collation
		return expr
	case t.Kind == schema.Bool: // a tinyint(1) may hold other numbers too
		return asChar("CASE " + expr + " + 0 WHEN 0 THEN 'false' WHEN 1 THEN 'true' ELSE " + asChar(expr+" + 0") + " END")
	case t.Kind == schema.Float:
		return asChar(expr + " + 0e0")
	case t.Kind.IsNumber():
		return asChar(expr + " + 0")
	case t.Kind == schema.Time, t.Kind == schema.Timestamp:
		return shortestTime(expr)
	case t.Kind == schema.Instant:
		return "CONCAT(" + shortestTime(expr) + ", '+00')"
	case t.Kind == schema.Bytes, storedAsBytes[t.Name]:
		return asChar(`CONCAT('\\x', LOWER(HEX(` + expr + ")))")
	}
	return asChar(expr)
}

// shortestTime drops the zeros that end a fraction, whose number depends on the column's precision.
// It reads the server's own text, since functions of times give NULL for a zero date.
func shortestTime(expr string) string {
	text := asChar(expr)
	return "IF(LOCATE('.', " + text + "), TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " + text + ")), " + text + ")"
}

// Pseudonym implements dialect.Templates. SHA2 reads bytes, so they must be UTF-8.
func (Dialect) Pseudonym(expr, key string) string {
	return "CONCAT('pii_', LEFT(SHA2(CONCAT(" + key + ", " + asChar(expr) + "), 256), 16))"
}

// MariaDB takes ESCAPE with an empty string for a backslash, so patterns have an escape character, and double their own.
const (
	likeEscape = "!"
	withEscape = " ESCAPE '" + likeEscape + "'"
)

// Like implements dialect.Templates.
func (Dialect) Like(expr, pattern string) string {
	doubled := "REPLACE(" + byCodePoint(pattern) + ", " + quoteText(likeEscape) + ", " + quoteText(likeEscape+likeEscape) + ")"
	return "(" + byCodePoint(expr) + " LIKE " + doubled + withEscape + ")"
}

// ColumnLike implements dialect.Templates.
func (Dialect) ColumnLike(expr string, t schema.Type, pattern string, write func(schema.Value) string) string {
	return expr + " LIKE " + write(schema.Value{Type: t, Text: strings.ReplaceAll(pattern, likeEscape, likeEscape+likeEscape)}) + withEscape
}

// KeepCollation implements dialect.Templates.
func (Dialect) KeepCollation(masked, _ string, t schema.Type) string {
	if t.Collation == "" {
		return masked
	}
	return "(" + inCharacterSet(masked, t) + " COLLATE " + quoteName(t.Collation) + ")"
}

// keepStoredCollation implements dialect.Traits.KeepStoredCollation. A COLLATE clause outranks the columns that the mask meets: CONCAT
// would turn them into latin1. The bytes from UNHEX give way to a column's collation, though not to that of an expression over literals.
func keepStoredCollation(masked, raw string, t schema.Type) string {
	return "CONCAT(LEFT(" + raw + ", 0), UNHEX(HEX(" + inCharacterSet(masked, t) + ")))"
}

func inCharacterSet(expr string, t schema.Type) string {
	return "CONVERT(" + expr + " USING " + cmp.Or(t.Encoding, "utf8mb4") + ")"
}

// bytesAsText implements dialect.Traits.BytesAsText.
func bytesAsText(expr string) string { return byCodePoint(expr) }
