package barrier

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Hazards lists, on an engine that has no barrier, the expressions of a
// statement that can fail and may meet a hidden row.
func Hazards(d dialect.Dialect, statement dialect.Statement, datasets func(name string) *Dataset) []dialect.Hazard {
	engine := d.Traits().HazardFinder
	if engine == nil {
		return nil
	}
	return engine.Hazards(statement, func(name string) dialect.Input { return datasets(name).Input })
}

// Refusal names the safe form of each hazard. It is never swapped in, since that
// would turn an error on a visible row into a NULL.
func Refusal(hazards []dialect.Hazard) *fault.Error {
	const mostNamed = 6
	var advice []string
	for _, hazard := range hazards {
		sentence := "for " + hazard.SQL + ", " + hazard.Instead
		if len(advice) == mostNamed {
			advice = append(advice, "and so on")
			break
		}
		if !slices.Contains(advice, sentence) {
			advice = append(advice, sentence)
		}
	}
	return fault.New(fault.NotAllowed, "an expression that can fail is not allowed where the warehouse may evaluate it on rows that "+
		"this role cannot see; %s. A safe form gives NULL where the other fails", strings.Join(advice, "; "))
}
