package dialect

import (
	"encoding/json"
	"errors"
	"slices"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

var traits = dialect.Traits{Optimizer: &optimizer, Bytewise: bytewise, AtUTC: atUTC, ComparedAs: conversionOf}

// safelyComparedTypes holds only built-in ones. A domain or an extension's type may bring operators of its own.
var safelyComparedTypes = []string{
	"smallint", "integer", "bigint", "numeric", "real", "double precision", "boolean", "text", "character varying", "character",
	"date", "timestamp without time zone", "timestamp with time zone", "uuid",
}

var optimizer = dialect.Optimizer{
	Definitions:    &definitions,
	ComparesSafely: func(t schema.Type) bool { return slices.Contains(safelyComparedTypes, t.Name) },
	// numeric holds 131,072 digits.
	UnboundedDecimals: true,
	NeverDecorrelates: true,
	// The planner makes a join only of a subquery that stands under nothing but AND and NOT. Row security relies on the same kind of test.
	FiltersOnScan:           true,
	TestOnScan:              func(condition string) string { return "(" + condition + ") IS TRUE" },
	RefusesUngroupedColumns: true,
}

// bytewise implements dialect.Traits.Bytewise.
func bytewise(expr string) string { return "(" + expr + ` COLLATE pg_catalog."C")` }

// conversionOf implements dialect.Traits.ComparedAs.
func conversionOf(t schema.Type) *dialect.Conversion {
	switch {
	case t.Name == "jsonb":
		return &dialect.Conversion{SQL: func(expr string) string { return expr }, CheckValue: checkJSON}
	case t.Name == "json":
		return &dialect.Conversion{SQL: func(expr string) string { return expr + "::pg_catalog.jsonb" }, CheckValue: checkJSON}
	case t.Incomparable:
		return &dialect.Conversion{SQL: func(expr string) string { return expr + toText }}
	}
	return nil
}

func checkJSON(text string) error {
	if !json.Valid([]byte(text)) {
		return errors.New(`it is not JSON; write a whole value, such as {"a": 1}, or a string in double quotes`)
	}
	return nil
}

// atUTC implements dialect.Traits.AtUTC.
func atUTC(expr string, t schema.Type) string {
	if t.Kind == schema.Date {
		expr += "::pg_catalog.timestamp"
	}
	return "pg_catalog.timezone('UTC', " + expr + ")"
}
