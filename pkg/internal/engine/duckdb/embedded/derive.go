package embedded

import (
	"context"
	"regexp"

	duckdbdialect "warehouse-mcp/pkg/internal/engine/duckdb/dialect"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// hasColumnList matches the start of a view that names its columns, up to its query.
var hasColumnList = regexp.MustCompile(`\) AS $`)

// deriving is one lookup of some relations and those beneath them.
type deriving struct {
	engine  *Engine
	session *session
	seen    map[relationKey]*schema.Table
}

// table is Engine.table, with what a view's definition tells.
func (d deriving) table(ctx context.Context, r relation) (*schema.Table, error) {
	if table, known := d.seen[r.key()]; known {
		return table, nil
	}
	table, err := d.engine.table(ctx, d.session, r, true)
	d.seen[r.key()] = &table
	prefix := viewPrefix.FindString(r.sql)
	switch {
	case err != nil || table.Stored || table.Problem != "":
	case prefix == "":
		table.Obstacle = "it has a generated column"
	default:
		table.Derivation, table.Columns = barrier.Derive(duckdbdialect.Dialect{}, barrier.Definition{
			SQL: r.sql[len(prefix):], Columns: table.Columns, Renamed: hasColumnList.MatchString(prefix),
			Tables: func(path []string) (source *schema.Table) {
				if err == nil {
					source, err = d.source(ctx, r, path)
				}
				return source
			},
		})
	}
	return &table, err
}

// source finds what a name means in a view. It gives nil unless that is certain.
func (d deriving) source(ctx context.Context, view relation, path []string) (*schema.Table, error) {
	if _, isScan := schema.ScanItem(path); isScan {
		return new(d.session.scan(path)), ctx.Err()
	}
	relations := d.engine.catalog.relations
	var keys []relationKey
	switch own := keyOf(view.catalog, view.schema, path[0]); {
	case len(path) == 1 && relations[own].name != "":
		keys = []relationKey{own}
	case len(path) == 1:
		keys = []relationKey{keyOf(view.catalog, defaultSchema, path[0])}
	case len(path) == 2:
		keys = append(d.engine.candidates(path), keyOf(view.catalog, path[0], path[1]))
	default:
		keys = d.engine.candidates(path)
	}
	var meant relation
	for _, key := range keys {
		if r, found := relations[key]; found && meant.name != "" && r != meant {
			return nil, nil
		} else if found {
			meant = r
		}
	}
	if meant.name == "" {
		return nil, nil
	}
	return d.table(ctx, meant)
}

// scan describes a FROM item that reads data files, as they are now. It has no columns if it does not work by itself.
func (s *session) scan(path []string) schema.Table {
	item, _ := schema.ScanItem(path)
	st, err := s.prepareQuery("FROM " + item)
	if err != nil {
		return schema.Table{Path: path}
	}
	defer st.close()
	table := schema.Table{Path: path, Stored: duckdbdialect.IsParquetScan(item), Columns: s.describe(st.columns())}
	if !table.Stored {
		table.Derivation = schema.Derivation{KeepsAllRows: true, Obstacle: "a text file may have a value that does not parse"}
	}
	return table
}
