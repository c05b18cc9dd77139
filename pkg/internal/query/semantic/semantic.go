// Package semantic owns the translation of a metric request into SQL over a
// role's datasets. It takes three steps:
//
//   - Resolve (resolve*.go) looks up the request's names in the role's model and
//     types its values. Every refusal comes from here. Request → resolved.
//   - Plan (plan*.go) chooses the joins, aliases, predicates and order, as
//     values. It cannot fail. resolved → Plan.
//   - Print (print.go) writes a Plan as SQL, through the dialect.
//
// What depends on the kind of a metric is in metric.go, so a new kind starts there.
// lookups.go has all three steps of a filter on raw values, and summary.go what a summary adds.
//
// A Plan also gives two side queries, whose results become notices that the
// numbers may be wrong: see unreadable.go and duplicate_keys.go.
//
// All this SQL names datasets, not tables. The caller runs it like any other
// query, and that is what applies the role's policy.
package semantic

import (
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Model is what a role can see on one connection.
type Model struct {
	Dialect    dialect.Dialect
	Access     *policy.Access
	Views      map[string]*policy.View
	MetricType func(dataset, metric string) schema.Type
}

// NewPlan resolves and plans a request, whose dataset must be in the model.
func NewPlan(model Model, request Request) (*Plan, error) {
	query, err := resolve(model, request)
	if err != nil {
		return nil, err
	}
	return plan(model.Dialect, query), nil
}
