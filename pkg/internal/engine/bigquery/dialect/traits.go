package dialect

import (
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

// The engine has no barrier, so hazards.go finds what could fail on a hidden row.
var traits = dialect.Traits{HazardFinder: Dialect{}, Bytewise: uncollated, ComparedAs: conversionOf}

// conversionOf implements dialect.Traits.ComparedAs, for the types that ORDER BY refuses.
func conversionOf(t schema.Type) *dialect.Conversion {
	switch name, _, _ := strings.Cut(t.Name, "<"); name {
	case "JSON", "GEOGRAPHY", "ARRAY", "STRUCT":
		return &dialect.Conversion{SQL: func(expr string) string { return "IF(" + expr + " IS NULL, NULL, TO_JSON_STRING(" + expr + "))" }}
	}
	return nil
}
