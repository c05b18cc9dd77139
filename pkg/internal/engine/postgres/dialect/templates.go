package dialect

import (
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const toText = "::pg_catalog.text"

// Quote implements dialect.Templates.
func (Dialect) Quote(name string) string { return quoteName(name) }

func quoteName(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// quoteText writes a string that reads the same whatever
// standard_conforming_strings says.
func quoteText(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// Literal implements dialect.Templates.
func (Dialect) Literal(value schema.Value) string {
	return typed(quoteText(value.Text), value.Type)
}

// Placeholder implements dialect.Templates.
func (Dialect) Placeholder(n int, t schema.Type) string {
	return typed("$"+strconv.Itoa(n), t)
}

// typed converts text of no type yet to a value that compares with a column of type t.
func typed(text string, t schema.Type) string {
	if t.Kind == schema.Bytes {
		return "pg_catalog.decode(" + text + ", 'hex')"
	}
	if name := comparedAs(t); name != "" {
		return text + "::pg_catalog." + name
	}
	return text
}

var typeOfKind = map[schema.Kind]string{
	// Indexes on narrower integers serve comparisons with int8.
	schema.Integer:   "int8",
	schema.Decimal:   "numeric",
	schema.Float:     "float8",
	schema.Bool:      "bool",
	schema.Date:      "date",
	schema.Time:      "time",
	schema.Timestamp: "timestamp",
	schema.Instant:   "timestamptz",
	schema.UUID:      "uuid",
}

// comparedAs names the type to cast a value to. With no name the value takes
// the column's own type, which citext, char(n) and enums need to keep their
// rules of comparison.
func comparedAs(t schema.Type) string {
	switch {
	case t.Name == "money":
		return ""
	case t.Kind == schema.Float && t.Name != "" && t.Name != "double precision":
		// The real 0.1 is not the double 0.1, and a domain may stand for either.
		return ""
	}
	return typeOfKind[t.Kind]
}

// AsText implements dialect.Templates. It relies on the backend's DateStyle.
func (d Dialect) AsText(expr string, t schema.Type) string {
	if t.Kind == schema.Instant {
		return d.instantAsText(expr, t)
	}
	return expr + toText
}

// Pseudonym implements dialect.Templates.
func (Dialect) Pseudonym(expr, key string) string {
	bytes := "pg_catalog.convert_to(" + key + toText + " || " + expr + toText + ", 'UTF8')"
	return "('pii_' || pg_catalog.encode(pg_catalog.substr(pg_catalog.sha256(" + bytes + "), 1, 8), 'hex'))"
}

// Like implements dialect.Templates. The cast and the collation keep citext
// and case-blind collations from ignoring case.
func (Dialect) Like(expr, pattern string) string {
	return "(" + expr + toText + ` COLLATE pg_catalog."C" LIKE ` + pattern + toText + " ESCAPE '')"
}

// Truncate implements dialect.Templates.
func (Dialect) Truncate(expr string, t schema.Type, grain dialect.Grain) string {
	call := "pg_catalog.date_trunc(" + quoteText(string(grain)) + ", " + expr
	switch t.Kind {
	case schema.Date:
		return call + "::pg_catalog.timestamp)::pg_catalog.date"
	case schema.Instant:
		return call + ", 'UTC')"
	default:
		return call + ")"
	}
}

// Barrier implements dialect.Templates.
func (Dialect) Barrier() string { return "OFFSET 0" }
