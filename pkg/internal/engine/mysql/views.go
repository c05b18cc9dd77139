package mysql

import (
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// derive adds to a view what its definition tells.
func (c *catalog) derive(view *entry) (err error) {
	if !view.isView || view.isDerived || len(view.Columns) == 0 {
		return nil
	}
	view.isDerived = true
	if view.definition == "" {
		view.Obstacle = "the login lacks the SHOW VIEW privilege, which it needs to read the view's definition"
		return nil
	}
	view.Derivation, view.Columns = barrier.Derive(mysqldialect.Dialect{}, barrier.Definition{
		// MySQL keeps a view's column list apart from its query.
		SQL: view.definition, Columns: view.Columns, Renamed: true,
		Tables: func(path []string) (table *schema.Table) {
			if err == nil {
				table, err = c.source(view, path)
			}
			return table
		},
	})
	return err
}

// source describes a table beneath a view. The server has written its name in full, and in its exact case.
// It gives nil for one that the login cannot see, which the view's definer may.
func (c *catalog) source(view *entry, path []string) (*schema.Table, error) {
	if len(path) != 2 {
		return nil, nil
	}
	name := tableName{path[0], path[1]}
	if err := c.load([]tableName{name}); err != nil {
		return nil, err
	}
	e := c.entries[name]
	if e == nil {
		return nil, nil
	}
	view.sources = append(view.sources, name)
	return &e.Table, c.derive(e)
}
