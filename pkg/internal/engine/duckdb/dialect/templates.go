package dialect

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Quote implements dialect.Templates.
func (Dialect) Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func cast(expr, typeName string) string { return "CAST(" + expr + " AS " + typeName + ")" }

// Literal implements dialect.Templates.
func (Dialect) Literal(value schema.Value) string {
	switch value.Type.Kind {
	case schema.Integer, schema.Decimal, schema.Bool:
		if strings.HasPrefix(value.Text, "-") {
			return "(" + value.Text + ")"
		}
		return value.Text
	default:
		return fromText(quoteText(value.Text), value.Type)
	}
}

// Placeholder implements dialect.Templates. It reads the text variable _gw_n,
// which the backend sets before each call, since PIVOT refuses parameters.
func (Dialect) Placeholder(n int, t schema.Type) string {
	return fromText(fmt.Sprintf("getvariable('%s_%d')", dialect.ReservedPrefix, n), t)
}

// fromText converts constant text for comparing with a column of type t. The
// column's own type would round a value or overflow where a wider one does not.
func fromText(text string, t schema.Type) string {
	switch t.Kind {
	case schema.Integer:
		if t.Name == "UHUGEINT" || t.Name == "BIGNUM" {
			return cast(text, t.Name)
		}
		return cast(text, "HUGEINT")
	case schema.Decimal:
		return cast(text, wideDecimal(t.Name))
	case schema.Float:
		// 0.1 as a FLOAT is not 0.1 as a DOUBLE.
		if t.Name == "FLOAT" {
			return cast(text, "FLOAT")
		}
		return cast(text, "DOUBLE")
	case schema.Bool:
		return cast(text, "BOOLEAN")
	case schema.Date:
		return cast(text, "DATE")
	case schema.Timestamp:
		return cast(text, "TIMESTAMP")
	case schema.Instant:
		return cast(text, "TIMESTAMPTZ")
	case schema.UUID:
		return cast(text, "UUID")
	case schema.Time:
		if t.Name == "TIME_NS" {
			return cast(text, t.Name)
		}
		return cast(text, "TIME")
	case schema.Bytes:
		return "unhex(" + text + ")"
	default:
		// The engine converts constant text to the type of the other side.
		return text
	}
}

// wideDecimal holds every value of the named decimal type, and shares the
// digits that remain between the two sides of the point.
func wideDecimal(name string) string {
	const widest, fraction = 38, 18
	var precision, scale int
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &precision, &scale); err != nil {
		precision, scale = widest, fraction
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", widest, max(scale, min(fraction, widest-precision+scale)))
}

// AsText implements dialect.Templates.
func (Dialect) AsText(expr string, _ schema.Type) string { return cast(expr, "VARCHAR") }

// Pseudonym implements dialect.Templates.
func (Dialect) Pseudonym(expr, key string) string {
	return "('pii_' || left(sha256(" + key + " || " + expr + "), 16))"
}

// Like implements dialect.Templates. LIKE would follow a column's NOCASE collation.
func (Dialect) Like(expr, pattern string) string {
	return "(" + expr + ` COLLATE "binary" LIKE ` + pattern + ")"
}

// Truncate implements dialect.Templates. It relies on the session's zone being UTC.
func (Dialect) Truncate(expr string, t schema.Type, grain dialect.Grain) string {
	truncated := "date_trunc(" + quoteText(string(grain)) + ", " + expr + ")"
	if t.Kind == schema.Date {
		return cast(truncated, "DATE")
	}
	return truncated
}

// Barrier implements dialect.Templates.
func (Dialect) Barrier() string { return "OFFSET 0" }
