package sqltext

import "strings"

// QuoteName writes a name in the double quotes of standard SQL.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteString writes a string literal of standard SQL. It is unsafe where a backslash escapes.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Cast writes CAST(expr AS typeName).
func Cast(expr, typeName string) string { return "CAST(" + expr + " AS " + typeName + ")" }
