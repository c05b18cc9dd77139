package query

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/shape"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// rewriteOptions is all, beside the text, the role's views and the lengths of the key's lists, that changes what is compiled.
type rewriteOptions struct {
	maxRows int
	// arguments counts the placeholders that the text has of its own.
	arguments int
	// redactsByColumn is set when some of the role's columns may be exempt from the redaction of results, but not all.
	redactsByColumn bool
	// These are described at statement.
	forMetrics, inUTC, keepAllBarriers bool
}

func (c *toolCall) rewriteOptions(stmt *statement) rewriteOptions {
	role := c.caller.Role
	return rewriteOptions{
		redactsByColumn: stmt.caps.RedactEmails && len(role.Masks)+len(role.Includes) > 0,
		maxRows:         stmt.caps.MaxRows, arguments: len(stmt.arguments),
		forMetrics: stmt.forMetrics, inUTC: stmt.inUTC, keepAllBarriers: stmt.keepAllBarriers,
	}
}

// compiledSQL is a statement in the engine's terms. It holds no value of a key's
// and nothing changes it, so it serves any key of the role with the same options.
type compiledSQL struct {
	verdict
	sql dialect.Assembled
	// compared is checkedSQL's. It is not set for SQL that came from the cache, and repeats is set only for that.
	compared shape.Parameters
	repeats  *engine.Shape
	// release gives back the room that the SQL and its values take. It may be called twice.
	release func()
}

// verdict is what the guard and the rewrite have found, beside the SQL. It is the same for all texts of one shape.
type verdict struct {
	// datasets are those that it reads, sorted.
	datasets   []string
	columns    policy.ColumnsRead
	parameters *policy.Parameters
	// These are described at engine.Query.
	tables                       []*schema.Table
	inUTC, hidesRows, hidesSizes bool
	// relaxesBarriers is set when a barrier was left out, or has predicates pushed inside it.
	relaxesBarriers bool
	notices         []string
	// comparedLookups lists the columns for lookupAdvice.
	comparedLookups string
	exemption       exemption
}

// rewrite puts the role's view in place of each dataset that the text names. It first
// waits for room for the result. Unless it fails, call that result's release afterwards.
func (c *toolCall) rewrite(ctx context.Context, stmt *statement, checked *checkedSQL) (*compiledSQL, error) {
	plan, err := c.planRewrite(stmt, checked)
	if err != nil {
		return nil, err
	}
	bytes, parameters, err := plan.measure()
	if err != nil {
		return nil, err
	}
	release, err := c.reserve(ctx, rewrittenBytes, bytes+parameters.ValueBytes(c.caller))
	if err != nil {
		return nil, err
	}
	var compiled *compiledSQL
	defer func() {
		if compiled == nil { // by a panic
			release()
		}
	}()
	compiled = plan.write()
	compiled.release = release
	return compiled, nil
}

// rewritePlan is all that decides the engine's SQL, before that takes any room.
type rewritePlan struct {
	role    *roleViews
	checked *checkedSQL
	options rewriteOptions
	lengths policy.ListLengths
	// references counts the places that name a dataset.
	references int
	views      map[string]*policy.View
	hidesRows  bool
	decisions  map[dialect.Span]barrier.Decision
	// matched takes the place of views for a saved query's lookups. It is keyed by the reference's offset.
	matched map[int]*policy.MatchedView
}

func (c *toolCall) planRewrite(stmt *statement, checked *checkedSQL) (*rewritePlan, error) {
	v, matched := stmt.views, stmt.views.matchedViews(stmt, checked)
	options := c.rewriteOptions(stmt)
	d, views := v.warehouse.Dialect, v.narrowedFor(checked, options.forMetrics)
	p := &rewritePlan{role: v, checked: checked, options: options, lengths: policy.ListLengthsOf(c.caller), views: views, matched: matched}
	for _, table := range checked.parsed.Facts().Tables {
		if !table.CTE {
			p.references++
		}
	}
	parameters := p.newParameters()
	for name, view := range views {
		views[name], p.hidesRows = view.ForLists(parameters), p.hidesRows || view.HidesRows
	}
	if !p.hidesRows {
		return p, nil
	}
	exposure := func(name string) *barrier.Dataset { return &views[name].Exposure }
	if err := avoidHazards(d, barrier.Hazards(d, cmp.Or(checked.spelled, checked.parsed), exposure), checked, views); err != nil {
		return nil, err
	}
	if !options.keepAllBarriers {
		p.decisions = barrier.Plan(d, checked.parsed, exposure)
	}
	return p, nil
}

func (p *rewritePlan) newParameters() *policy.Parameters {
	return policy.NewParameters(p.role.warehouse.Dialect, p.lengths, p.options.arguments).WithReferences(p.references)
}

func (p *rewritePlan) write() *compiledSQL {
	compiled := &compiledSQL{compared: p.checked.compared, verdict: verdict{
		datasets: p.checked.datasets, parameters: p.newParameters(), inUTC: p.options.inUTC, hidesRows: p.hidesRows,
		hidesSizes: p.matched != nil, relaxesBarriers: len(p.decisions) > 0, exemption: p.exemption(), columns: p.columnsRead(),
	}}
	compiled.notices, compiled.comparedLookups = p.notices()
	for _, name := range p.checked.datasets {
		view := p.views[name]
		compiled.tables = append(compiled.tables, view.Tables...)
		compiled.inUTC = compiled.inUTC || view.NeedsUTC()
		compiled.hidesSizes = compiled.hidesSizes || view.HidesSizes()
	}
	viewOf := func(table dialect.TableRef) dialect.View {
		if matched := p.matched[table.Span.Start]; matched != nil {
			return matched.CTE(compiled.parameters, p.decisions[table.Span])
		}
		return p.views[table.Path[0]].CTE(compiled.parameters, p.decisions[table.Span])
	}
	// One row past the cap shows that the result was cut.
	compiled.sql = rewrite.Query(p.checked.text, p.checked.parsed, viewOf, p.options.maxRows+1)
	return compiled
}

// needsBarriersAfter reports whether a run that ended in err is to be repeated with
// every barrier. No expression that can fail met a hidden row, but the sheer size
// of hidden rows may have exhausted the engine. No other error is retried, since a
// caller's own expression could then time hidden rows.
func (c *compiledSQL) needsBarriersAfter(err error) bool {
	failure, ok := errors.AsType[*engine.Failure](err)
	return ok && failure.OutOfRoom && c.relaxesBarriers
}

// narrowedFor gives the view of each dataset that the text reads, with only the columns that it may read.
func (v *roleViews) narrowedFor(checked *checkedSQL, forMetrics bool) map[string]*policy.View {
	facts, mayRead := checked.parsed.Facts(), v.mayName(checked)
	views := make(map[string]*policy.View, len(checked.datasets))
	for _, name := range checked.datasets {
		view := v.byDataset[name]
		if forMetrics && checked.byGateway {
			view = view.WithInternalColumns(mayRead)
		}
		if !facts.AllColumns {
			view = view.Narrowed(mayRead)
		}
		views[name] = view
	}
	return views
}

// mayName gives a test of whether the text may name a column.
func (v *roleViews) mayName(checked *checkedSQL) func(column string) bool {
	facts, text := checked.parsed.Facts(), checked.names
	// The text finds a name in any syntax, and the facts find it in any spelling.
	return func(column string) bool {
		return slices.Contains(facts.Columns, v.warehouse.Dialect.ColumnKey(column)) || strings.Contains(text, strings.ToLower(column))
	}
}

// avoidHazards stands in for the barrier on an engine that has none. A caller's
// expression that could fail on a hidden row, such as 1 / amount, is refused. No
// caller can mend a metric, so its inputs become NULL in hidden rows instead.
func avoidHazards(d dialect.Dialect, hazards []dialect.Hazard, checked *checkedSQL, views map[string]*policy.View) error {
	if len(hazards) == 0 {
		return nil
	}
	if checked.saved != nil {
		return errHazardousArguments()
	} else if !checked.byGateway {
		return barrier.Refusal(hazards)
	}
	for name, view := range views {
		views[name] = view.NullInHiddenRows(func(column string) bool {
			read := dialect.ColumnRef{Dataset: name, Column: d.ColumnKey(column)}
			return slices.ContainsFunc(hazards, func(h dialect.Hazard) bool { return slices.Contains(h.Reads, read) })
		})
	}
	return nil
}
