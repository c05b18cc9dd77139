package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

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

// Catalog holds the views of one connection's datasets.
type Catalog struct {
	views map[string]map[string]*View
	// metricTypes goes by dataset, then metric.
	metricTypes map[string]map[string]schema.Type
}

// Views returns a role's views, by dataset.
func (c *Catalog) Views(role *config.Role) map[string]*View { return c.views[role.Name] }

// MetricType returns the type of a metric's value.
func (c *Catalog) MetricType(dataset, metric string) schema.Type {
	return c.metricTypes[dataset][metric]
}

// binding is the work of one Bind.
type binding struct {
	*Policy
	guard   guard.Guard
	dialect dialect.Dialect
	engine  Engine
	found   problems

	declared  []*dataset
	tables    map[string]*schema.Table
	relations map[string]*relation
	// text is the type of a pseudonym.
	text schema.Type
}

// Bind checks the datasets of a connection against its engine. Its error is a
// config.Problems, or a *engine.Failure when the engine did not answer.
func (p *Policy) Bind(ctx context.Context, connection string, engine Engine) (*Catalog, error) {
	b := &binding{Policy: p, guard: p.guards[connection], dialect: p.guards[connection].Dialect, engine: engine}
	b.relations = map[string]*relation{}
	for _, declared := range p.config.Datasets {
		if d := p.datasets[declared.Name]; d.Connection == connection {
			b.declared = append(b.declared, d)
			b.relations[d.Name] = &relation{dataset: d}
		}
	}
	if err := b.lookUp(ctx); err != nil {
		if reason := refusalOf(err); reason != "" {
			at := slices.IndexFunc(p.config.Connections, func(c config.Connection) bool { return c.Name == connection })
			b.found.add(p.config.Connections[at].At, "connection %s: %s", connection, reason)
			return nil, b.found.err()
		}
		return nil, err
	}
	if err := b.each(ctx, b.resolve); err != nil {
		return nil, err
	}
	catalog := &Catalog{views: map[string]map[string]*View{}, metricTypes: map[string]map[string]schema.Type{}}
	for _, access := range p.access {
		catalog.views[access.role.Name] = b.roleViews(access, connection)
	}
	b.checkAttributes(catalog)
	open := b.openViews()
	for _, d := range b.declared {
		catalog.metricTypes[d.Name] = map[string]schema.Type{}
	}
	if err := b.each(ctx, func(ctx context.Context, r *relation) error { return b.verify(ctx, r, catalog, open) }); err != nil {
		return nil, err
	}
	if err := b.found.err(); err != nil {
		return nil, err
	}
	return catalog, nil
}

// each visits the datasets, as many at once as the engine has connections.
func (b *binding) each(ctx context.Context, visit func(context.Context, *relation) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, b.engine.Pool().Max/2))
	for _, r := range b.relations {
		group.Go(func() error { return visit(ctx, r) })
	}
	return group.Wait()
}

// lookUp finds every physical table that the configuration names.
func (b *binding) lookUp(ctx context.Context) error {
	var names [][]string
	for _, d := range b.declared {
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
	empty := b.dialect.Literal(schema.Value{Type: schema.Type{Kind: schema.Text}})
	columns, err := b.engine.Describe(ctx, selectKeyword+b.dialect.Pseudonym(empty, empty)+" AS p")
	if err != nil {
		return err
	}
	b.text = columns[0].Type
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
	if err == nil && len(columns) == 0 { // Postgres allows that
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
	reason, _, _ := strings.Cut(cmp.Or(failure.Engine, failure.Summary), "\n")
	return reason
}
