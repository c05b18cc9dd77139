package semantic

import (
	"time"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// wholeDays makes each bare date in a test of a time stand for its whole day, in
// UTC. texts holds the test's values as the caller wrote them.
func (p *Plan) wholeDays(t test, texts []string) []test {
	if t.t.Kind != schema.Timestamp && t.t.Kind != schema.Instant {
		return []test{t}
	}
	var days, instants []schema.Value
	var nextDay schema.Value
	for i, text := range texts {
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			days = append(days, t.values[i])
			nextDay, _ = schema.Parse(day.AddDate(0, 0, 1).Format(time.DateOnly), t.t) // empty after 9999-12-31
		} else {
			instants = append(instants, t.values[i])
		}
	}
	beforeNextDay := test{operand: t.operand, op: "<", values: []schema.Value{nextDay}}
	// Bounds on the bare column keep its index.
	switch bounded := nextDay.Text != ""; {
	case days == nil || t.op == "<" || t.op == ">=":
		return []test{t}
	case bounded && t.op == "<=":
		return []test{beforeNextDay}
	case bounded && t.op == ">":
		return []test{{operand: t.operand, op: ">=", values: beforeNextDay.values}}
	case bounded && t.op == "=":
		return []test{{operand: t.operand, op: ">=", values: days}, beforeNextDay}
	}
	onDays := test{operand: t.operand, op: t.op, values: days, byDay: true}
	atInstants := test{operand: t.operand, op: t.op, values: instants}
	switch {
	case instants == nil:
		return []test{onDays}
	case t.op == "in":
		onDays.or = &atInstants
		return []test{onDays}
	default:
		return []test{onDays, atInstants}
	}
}
