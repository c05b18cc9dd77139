package dialect

import "warehouse-mcp/pkg/internal/sql/dialect"

// Traits implements dialect.Dialect.
func (Dialect) Traits() dialect.Traits { return traits }

// The engine has no barrier, so hazards.go finds what could fail on a hidden row.
var traits = dialect.Traits{HazardFinder: Dialect{}}
