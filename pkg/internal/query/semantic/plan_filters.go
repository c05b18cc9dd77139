package semantic

import (
	"time"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// predicates returns the conjuncts that apply a filter to its subject. Compared
// with a timestamp, a bare date stands for its whole day in UTC:
//
//	at = '2024-03-01'  →  at >= '2024-03-01' AND at < '2024-03-02'
func predicates(subject operand, f filter) []predicate {
	compare := func(op operator, values ...schema.Value) predicate {
		return predicate{operand: subject, op: op, values: values}
	}
	hasTimeOfDay := subject.valueType.Kind == schema.Timestamp || subject.valueType.Kind == schema.Instant
	var days, exact []schema.Value
	for _, value := range f.values {
		if hasTimeOfDay && value.day != nil {
			days = append(days, value.Value)
		} else {
			exact = append(exact, value.Value)
		}
	}
	if days == nil {
		return []predicate{compare(f.op, exact...)}
	}

	// Bounds on the bare column let the engine use its index.
	switch nextDay, hasNextDay := dayAfter(f.values[0], subject.valueType); {
	case f.op == less || f.op == atLeast:
		return []predicate{compare(f.op, days...)}
	case hasNextDay && f.op == atMost:
		return []predicate{compare(less, nextDay)}
	case hasNextDay && f.op == greater:
		return []predicate{compare(atLeast, nextDay)}
	case hasNextDay && f.op == equal:
		return []predicate{compare(atLeast, days...), compare(less, nextDay)}
	}

	onDays, atTimes := compare(f.op, days...), compare(f.op, exact...)
	onDays.byDay = true
	switch {
	case exact == nil:
		return []predicate{onDays}
	case f.op == in:
		onDays.or = &atTimes
		return []predicate{onDays}
	default: // not in
		return []predicate{onDays, atTimes}
	}
}

// dayAfter reports false for a value that is no bare date, and for 9999-12-31.
func dayAfter(value filterValue, t schema.Type) (schema.Value, bool) {
	if value.day == nil {
		return schema.Value{}, false
	}
	next, err := schema.Parse(value.day.AddDate(0, 0, 1).Format(time.DateOnly), t)
	return next, err == nil
}
