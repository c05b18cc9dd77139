package policy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Engine is what Bind asks of a warehouse.
type Engine interface {
	Tables(ctx context.Context, names [][]string) ([]*schema.Table, error)
	Describe(ctx context.Context, sql string) ([]schema.Column, error)
	Pool() engine.PoolStats
}

// binding is the work of one Bind.
type binding struct {
	policy     *Policy
	guard      guard.Guard
	dialect    dialect.Dialect
	engine     Engine
	recheck    Recheck
	conditions *conditionCache

	// relations holds the connection's datasets, by name.
	relations map[string]*relation
	// tables is keyed by quoted path, as the configuration names it.
	tables map[string]*schema.Table
	// textType is the engine's plain text type, which masked values have.
	textType schema.Type
	// sharedTypes holds the schema.Type of each metric that the engine has accepted, by its signature.
	sharedTypes sync.Map
	// hasUnchecked is set when a dataset is offline only for want of an answer.
	hasUnchecked atomic.Bool
}

// Bind checks the datasets of a connection against its engine. A dataset's mistakes are in
// the catalog: see Catalog.Offline and Catalog.Err. An error means that the engine did not answer.
// If nothing has changed it returns recheck.Previous itself.
func (p *Policy) Bind(ctx context.Context, connection string, warehouse Engine, recheck Recheck) (*Catalog, error) {
	catalog, err := p.bind(ctx, connection, warehouse, recheck)
	previous := recheck.Previous
	if err != nil || previous == nil || catalog == previous || previous.conditions == p.conditions {
		return catalog, err
	}
	// Previous was bound under an earlier configuration. A catalog made of both would keep both in memory.
	recheck.Previous, recheck.Suspects = nil, slices.AppendSeq(slices.Clone(recheck.Suspects), maps.Keys(catalog.offline))
	return p.bind(ctx, connection, warehouse, recheck)
}

func (p *Policy) bind(ctx context.Context, connection string, warehouse Engine, recheck Recheck) (*Catalog, error) {
	g := p.guards[connection]
	b := &binding{policy: p, guard: g, dialect: g.Dialect, engine: warehouse, recheck: recheck, conditions: p.conditions}
	b.relations = map[string]*relation{}
	for name, d := range p.datasets {
		if d.Connection == connection {
			b.relations[name] = &relation{dataset: d}
		}
	}
	if err := b.lookUpTables(ctx); err != nil {
		if reason := refusalOf(err); reason != "" && recheck.Previous == nil {
			return b.refusedCatalog(connection, reason), nil
		}
		return nil, err
	}
	// A condition may read another dataset, so all are resolved before any view is built.
	for _, summaries := range []bool{false, true} {
		if err := b.resolveRelations(ctx, summaries); err != nil {
			return nil, err
		}
	}
	return b.bindDatasets(ctx)
}

// refusedCatalog has every dataset offline, for an engine that answers but cannot list its tables.
func (b *binding) refusedCatalog(connection, reason string) *Catalog {
	connections := b.policy.config.Connections
	at := connections[slices.IndexFunc(connections, func(c config.Connection) bool { return c.Name == connection })].At
	datasets := map[string]*boundDataset{}
	for name := range b.relations {
		datasets[name] = &boundDataset{problems: problem(at, "connection %s: %s", connection, reason)}
	}
	return b.newCatalog(datasets)
}

// resolveRelations resolves either the summaries, or the datasets that they need.
func (b *binding) resolveRelations(ctx context.Context, summaries bool) error {
	var stale []*relation
	for name, r := range b.relations {
		if (r.Summary != nil) != summaries {
			continue
		}
		if old := b.previousRelation(name); old != nil && !b.mayHaveChanged(old) {
			b.relations[name] = old
		} else {
			stale = append(stale, r)
		}
	}
	err := b.forEach(ctx, stale, func(ctx context.Context, r *relation) error {
		problems, err := b.isolate(ctx, r, func() error {
			*r = relation{dataset: r.dataset}
			return b.resolve(ctx, r)
		})
		if problems != nil {
			*r = relation{dataset: r.dataset, problems: problems}
		}
		return err
	})
	for _, r := range stale {
		if old := b.previousRelation(r.Name); old != nil && sameRelation(old, r) {
			b.relations[r.Name] = old
		}
	}
	return err
}

func (b *binding) bindDatasets(ctx context.Context) (*Catalog, error) {
	datasets := map[string]*boundDataset{}
	var stale []*relation
	for name, r := range b.relations {
		if datasets[name] = b.stillBound(name); datasets[name] == nil {
			stale = append(stale, r)
		}
	}
	var mu sync.Mutex
	err := b.forEach(ctx, stale, func(ctx context.Context, r *relation) error {
		var bound *boundDataset
		problems, err := b.isolate(ctx, r, func() (err error) {
			bound, err = b.bindDataset(ctx, r)
			return err
		})
		if problems != nil {
			bound = &boundDataset{problems: problems}
		}
		mu.Lock()
		defer mu.Unlock()
		datasets[r.Name] = bound
		return err
	})
	switch previous := b.recheck.Previous; {
	case err != nil:
		return nil, err
	case previous != nil && maps.EqualFunc(datasets, previous.datasets, sameOutcome):
		return previous, nil
	}
	return b.newCatalog(datasets), nil
}

// bindDataset fails only if the engine does not answer.
func (b *binding) bindDataset(ctx context.Context, r *relation) (*boundDataset, error) {
	bound := &boundDataset{
		reads: map[string]*relation{r.Name: r}, views: map[string]*roleView{}, metricTypes: map[string]schema.Type{},
		attributes: map[attributeKey]*attributeUsers{}, problems: slices.Clone(r.problems), needs: r.needs,
	}
	b.read(bound, r.RowsOf())
	if !r.hasSource() {
		return bound, nil
	}
	b.verifyDeclarations(r, bound)
	if err := b.verifyMetrics(ctx, r, bound); err != nil {
		return nil, err
	}
	return bound, b.bindRoles(ctx, r, bound)
}

// isolate keeps one dataset's trouble from the others. Where work panics, or the engine
// answers all but work, as for a locked table, it gives a problem in place of an error.
func (b *binding) isolate(ctx context.Context, r *relation, work func() error) (config.Problems, error) {
	err := fault.Contain(work)
	if failure, ok := errors.AsType[*engine.Failure](err); ok && !failure.Locked {
		if _, down := b.engine.Describe(ctx, "SELECT 1 AS n"); down != nil {
			return nil, err
		}
		err = fault.Contain(work) // one connection may have been lost
	}
	if err == nil || ctx.Err() != nil {
		return nil, err
	}
	b.hasUnchecked.Store(true)
	return problem(r.At, "dataset %s could not be checked: %s", r.Name, engine.OperatorText(err)), nil
}

// forEach visits datasets concurrently, and leaves half of the connection pool to callers.
func (b *binding) forEach(ctx context.Context, relations []*relation, visit func(context.Context, *relation) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, b.engine.Pool().Max/2))
	for _, r := range relations {
		group.Go(func() error { return fault.Contain(func() error { return visit(ctx, r) }) })
	}
	return group.Wait()
}

// lookUpTables finds every physical table that the configuration names.
func (b *binding) lookUpTables(ctx context.Context) error {
	var names [][]string
	for _, name := range slices.Sorted(maps.Keys(b.relations)) {
		names = append(names, b.relations[name].tableNames()...)
	}
	tables, err := b.engine.Tables(ctx, names)
	if err != nil {
		return err
	}
	b.tables = map[string]*schema.Table{}
	for i, name := range names {
		b.tables[b.quotePath(name)] = tables[i]
	}
	if previous := b.recheck.Previous; previous != nil && previous.textType.Kind == schema.Text {
		b.textType = previous.textType
		return nil
	}
	empty := b.dialect.Literal(schema.Value{Type: plainText})
	columns, err := b.engine.Describe(ctx, selectKeyword+b.dialect.Pseudonym(empty, empty)+" AS p")
	if err != nil {
		return err
	}
	b.textType = columns[0].Type
	return nil
}

// tableNames lists the physical tables that the dataset names.
func (d *dataset) tableNames() (names [][]string) {
	if d.Table != nil {
		names = append(names, d.Table)
	} else if d.source != nil {
		names = append(d.source.tables(), d.scans()...)
	}
	for _, computed := range d.computed {
		names = append(names, computed.tables()...)
	}
	return names
}

func (b *binding) quotePath(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		parts[i] = b.dialect.Quote(part)
	}
	return strings.Join(parts, ".")
}

// describe asks the engine about sql. A query that the engine refuses gives no
// columns and its reason; an engine that does not answer gives an error.
func (b *binding) describe(ctx context.Context, sql string) (columns []schema.Column, reason string, err error) {
	columns, err = b.engine.Describe(ctx, sql)
	if reason = refusalOf(err); reason != "" {
		return nil, reason, nil
	}
	if err == nil && len(columns) == 0 { // some engines allow SELECT FROM t
		return nil, "it selects no column", nil
	}
	return columns, "", err
}

// refusalOf gives the engine's reason, unless err only says that it did not answer.
func refusalOf(err error) string {
	failure, ok := errors.AsType[*engine.Failure](err)
	if !ok || !failure.TablesChanged && slices.Contains([]fault.Code{fault.Unavailable, fault.Timeout, fault.Busy}, failure.Code) {
		return ""
	}
	reason, _, _ := strings.Cut(engine.OperatorText(failure), "\n")
	return reason
}
