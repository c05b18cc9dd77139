package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// AtUTC is described at dialect.Traits.
func (Dialect) AtUTC(expr string, t schema.Type) string {
	if t.Kind == schema.Date {
		expr += "::pg_catalog.timestamp"
	}
	return "pg_catalog.timezone('UTC', " + expr + ")"
}

// instantAsText spells an instant as a session in UTC does, since pseudonyms are made of that text.
func (d Dialect) instantAsText(expr string, t schema.Type) string {
	return "pg_catalog.regexp_replace(" + d.AtUTC(expr, t) + toText + ", ':[0-9]+:[0-9.]+', " + quoteText(`\&+00`) + ")"
}
