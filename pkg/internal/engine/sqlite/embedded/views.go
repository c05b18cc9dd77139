package embedded

import (
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// derive adds to a view what its definition tells. depth counts the views above it.
func (e *Engine) derive(view *schema.Table, depth int, seen map[string]*schema.Table) (err error) {
	r, err := e.relation(view.Path[1])
	switch {
	case err != nil || r.stored:
		return err
	case r.query == nil:
		view.Obstacle = "it is a virtual table"
		return nil
	case depth == barrier.MaxViewDepth:
		view.Obstacle = barrier.TooDeep
		return nil
	}
	view.Derivation, view.Columns = barrier.Derive(sqlitedialect.Dialect{}, barrier.Definition{
		SQL: r.sql, Columns: view.Columns, Renamed: r.renamed,
		Tables: func(path []string) *schema.Table {
			name := sqltext.Fold(path[len(path)-1])
			if _, known := seen[name]; !known && err == nil {
				seen[name], err = e.source(name, depth+1, seen)
			}
			return seen[name]
		},
	})
	return err
}

// source describes a relation beneath a view, which has been found to work. It gives nil if there is none.
func (e *Engine) source(name string, depth int, seen map[string]*schema.Table) (*schema.Table, error) {
	r, err := e.relation(name)
	if r == nil {
		return nil, err
	}
	table := &schema.Table{Path: []string{mainSchema, r.name}, Stored: r.stored}
	if table.Columns, _, err = e.declaredColumns(r.name); err != nil {
		return nil, err
	}
	if err := e.addCollations(selectAll(r.name), table.Columns); err != nil {
		return nil, err
	}
	return table, e.derive(table, depth, seen)
}
