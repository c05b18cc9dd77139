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
	finder := d.Traits().HazardFinder
	if finder == nil {
		return nil
	}
	return finder.Hazards(statement, func(name string) dialect.HazardInput { return datasets(name).HazardInput })
}

// Refusal tells the caller the safe form of each hazard. The gateway does not substitute
// that form itself, since it would turn an error on a visible row into a NULL.
func Refusal(hazards []dialect.Hazard) *fault.Error {
	const maxNamed = 6
	var advice []string
	for _, hazard := range hazards {
		sentence := "for " + hazard.SQL + ", " + hazard.Instead
		if len(advice) == maxNamed {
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
