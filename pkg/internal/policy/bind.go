package policy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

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
	policy  *Policy
	guard   guard.Guard
	dialect dialect.Dialect
	engine  Engine

	// relations holds the connection's datasets, by name.
	relations map[string]*relation
	// tables is keyed by quoted path, as the configuration names it.
	tables map[string]*schema.Table
	// textType is the engine's plain text type, which masked values have.
	textType schema.Type
}

// boundDataset is what binding makes of one dataset. With any problem, its views are dropped.
type boundDataset struct {
	// views is keyed by role.
	views       map[string]*View
	metricTypes map[string]schema.Type
	problems    config.Problems
	// attributes is keyed by role. It is kept even so, to check the keys against.
	attributes map[string][]attributeUse
}

// Bind checks the datasets of a connection against its engine. A dataset's
// mistakes are in the catalog: see Catalog.Err. The error is for the connection
// as a whole: a config.Problems, or an *engine.Failure when it did not answer.
func (p *Policy) Bind(ctx context.Context, connection string, warehouse Engine) (*Catalog, error) {
	b := &binding{policy: p, guard: p.guards[connection], dialect: p.guards[connection].Dialect, engine: warehouse}
	b.relations = map[string]*relation{}
	for name, d := range p.datasets {
		if d.Connection == connection {
			b.relations[name] = &relation{dataset: d}
		}
	}
	if err := b.lookUpTables(ctx); err != nil {
		if reason := refusalOf(err); reason != "" {
			at := slices.IndexFunc(p.config.Connections, func(c config.Connection) bool { return c.Name == connection })
			return nil, problem(p.config.Connections[at].At, "connection %s: %s", connection, reason)
		}
		return nil, err
	}
	// A condition may read another dataset, so all are resolved before any view is built.
	if err := b.forEachRelation(ctx, b.resolve); err != nil {
		return nil, err
	}
	return b.bindDatasets(ctx)
}

func (b *binding) bindDatasets(ctx context.Context) (*Catalog, error) {
	catalog := &Catalog{
		views:       map[string]map[string]*View{},
		metricTypes: map[string]map[string]schema.Type{},
		problems:    map[string]config.Problems{},
		attributes:  map[string]map[attributeKey]attributeUse{},
	}
	rawViews := b.rawViews()
	var mu sync.Mutex
	err := b.forEachRelation(ctx, func(ctx context.Context, r *relation) error {
		bound := b.buildViews(r)
		err := b.verify(ctx, r, &bound, rawViews)
		mu.Lock()
		defer mu.Unlock()
		catalog.add(r.Name, bound)
		return err
	})
	if err != nil {
		return nil, err
	}
	catalog.keyProblems = b.policy.keyProblems(catalog)
	return catalog, nil
}

func (b *binding) buildViews(r *relation) boundDataset {
	bound := boundDataset{
		views: map[string]*View{}, metricTypes: map[string]schema.Type{},
		problems: slices.Clone(r.problems), attributes: map[string][]attributeUse{},
	}
	for role, access := range b.policy.access {
		if access.Dataset(r.Name) == nil {
			continue
		}
		when := b.compileConditions(r, access)
		for _, p := range when.compiled {
			bound.attributes[role] = append(bound.attributes[role], p.attributes...)
		}
		view, problems := b.newView(r, access, when)
		bound.problems = append(bound.problems, problems...)
		if view != nil {
			bound.views[role] = view
		}
	}
	return bound
}

// forEachRelation visits the datasets concurrently, and leaves half of the connection pool to callers.
func (b *binding) forEachRelation(ctx context.Context, visit func(context.Context, *relation) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, b.engine.Pool().Max/2))
	for _, r := range b.relations {
		group.Go(func() error { return visit(ctx, r) })
	}
	return group.Wait()
}

// lookUpTables finds every physical table that the configuration names.
func (b *binding) lookUpTables(ctx context.Context) error {
	var names [][]string
	for _, name := range slices.Sorted(maps.Keys(b.relations)) {
		d := b.relations[name]
		if d.Table != nil {
			names = append(names, d.Table)
		} else {
			names = append(names, d.source.tables()...)
		}
		for _, computed := range d.computed {
			names = append(names, computed.tables()...)
		}
	}
	tables, err := b.engine.Tables(ctx, names)
	if err != nil {
		return err
	}
	b.tables = map[string]*schema.Table{}
	for i, name := range names {
		b.tables[b.quotePath(name)] = tables[i]
	}
	empty := b.dialect.Literal(schema.Value{Type: plainText})
	columns, err := b.engine.Describe(ctx, selectKeyword+b.dialect.Pseudonym(empty, empty)+" AS p")
	if err != nil {
		return err
	}
	b.textType = columns[0].Type
	return nil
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
	if !ok || failure.Code == fault.Unavailable || failure.Code == fault.Timeout || failure.Code == fault.Busy {
		return ""
	}
	reason, _, _ := strings.Cut(engine.OperatorText(failure), "\n")
	return reason
}
