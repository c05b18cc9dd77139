package dialect

import "warehouse-mcp/pkg/internal/sql/schema"

// KeepCollation implements dialect.Templates. It leaves that to the engine's own rules.
func (Dialect) KeepCollation(masked, _ string, _ schema.Type) string { return masked }
