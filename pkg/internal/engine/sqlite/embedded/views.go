package embedded

import (
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// derive adds to a view what its definition tells. seen holds the relations beneath views that have been described, by folded name.
func (e *Engine) derive(r *relation, view *schema.Table, seen map[string]*schema.Table) (err error) {
	switch {
	case r.stored:
		return nil
	case r.query == nil:
		view.Obstacle = "it is a virtual table"
		return nil
	}
	view.Derivation, view.Columns = barrier.Derive(sqlitedialect.Dialect{}, barrier.Definition{
		SQL: r.sql, Columns: view.Columns, Renamed: r.renamed,
		Tables: func(path []string) *schema.Table {
			name := sqltext.Fold(path[len(path)-1])
			if _, known := seen[name]; !known && err == nil {
				seen[name] = nil // it may read itself
				seen[name], err = e.source(name, seen)
			}
			return seen[name]
		},
	})
	return err
}

// source describes a relation beneath a view, which has been found to work. It gives nil if there is none.
func (e *Engine) source(name string, seen map[string]*schema.Table) (*schema.Table, error) {
	r, err := e.relation(name)
	if r == nil {
		return nil, err
	}
	table := &schema.Table{Path: []string{mainSchema, r.name}, Stored: r.stored}
	if table.Columns, err = e.plainColumns(r.name); err != nil {
		return nil, err
	}
	if err := e.addCollations(selectAll(r.name), table.Columns); err != nil {
		return nil, err
	}
	return table, e.derive(r, table, seen)
}
