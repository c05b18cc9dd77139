package dialect

import "warehouse-mcp/pkg/internal/sql/dialect"

// The engine does not flatten a join into an outer join, nor filter early by a key that is no plain column.
var definitions = dialect.Definitions{Parse: Dialect{}.Parse, KindOf: kindOf, MergesScans: true, PushesConversions: true}

func kindOf(function string) dialect.FunctionKind {
	volatile := function == "random" || function == "randomblob"
	return dialect.KindOfFunction(scalars[function] || aggregates[function], aggregates[function], volatile)
}
