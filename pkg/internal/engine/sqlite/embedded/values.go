package embedded

import (
	"errors"

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
)

const notANumberNotice = "A sum or average met values that are not numbers, such as empty text, which SQLite counts as 0 or as their " +
	"leading digits; to leave them out, test typeof(column) IN ('integer', 'real')."

// addValueFunctions adds those that deal with a value of another type than its column's.
func (e *Engine) addValueFunctions() error {
	notANumber := func(value any) any {
		e.summedText = true
		return value
	}
	return errors.Join(
		e.conn.RegisterFunc(sqlitedialect.ReadTimeFunction, sqlitedialect.ReadTime, true),
		e.conn.RegisterFunc(sqlitedialect.NotANumberFunction, notANumber, true),
	)
}
