package embedded

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

const defaultSchema = "main"

// relation is a table or view of the file.
type relation struct {
	schema, name string
	view         bool
	// sql is the statement that would create it.
	sql string
}

func (r relation) path(catalog string) []string { return []string{catalog, r.schema, r.name} }

// stored is false also for a table with a generated column, whose expression
// can fail on a row as a view's can.
func (r relation) stored() bool { return !r.view && !strings.Contains(r.sql, " GENERATED ALWAYS AS") }

// relationKey identifies a relation. DuckDB allows no two names that differ
// only in case, so there is no exact match to prefer.
type relationKey struct{ schema, name string }

func keyOf(schemaName, name string) relationKey { return relationKey{fold(schemaName), fold(name)} }

func (s *session) relations() (map[relationKey]relation, error) {
	list, err := s.texts(fmt.Sprintf(`
		SELECT schema_name, table_name, 'table', sql FROM duckdb_tables() WHERE database_name = '%[1]s'
		UNION ALL
		SELECT schema_name, view_name, 'view', sql FROM duckdb_views() WHERE database_name = '%[1]s' AND NOT internal`,
		fileCatalog))
	relations := make(map[relationKey]relation, len(list))
	for _, row := range list {
		relations[keyOf(row[0], row[1])] = relation{schema: row[0], name: row[1], view: row[2] == "view", sql: row[3]}
	}
	return relations, err
}

func (s *session) notNullColumns() (map[relationKey][]string, error) {
	list, err := s.texts(fmt.Sprintf(`
		SELECT schema_name, table_name, constraint_column_names[1] FROM duckdb_constraints()
		WHERE database_name = '%s' AND constraint_type = 'NOT NULL'`, fileCatalog))
	columns := map[relationKey][]string{}
	for _, row := range list {
		key := keyOf(row[0], row[1])
		columns[key] = append(columns[key], row[2])
	}
	return columns, err
}

// Tables looks up tables and views. The result is keyed by position in names,
// and lacks those that do not exist.
func (e *Engine) Tables(ctx context.Context, names [][]string) (map[int]schema.Table, error) {
	s, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	relations, err := s.relations()
	if err != nil {
		return nil, err
	}
	notNull, err := s.notNullColumns()
	if err != nil {
		return nil, err
	}
	unique, err := s.uniqueKeys()
	if err != nil {
		return nil, err
	}
	tables, hasCollations := map[int]schema.Table{}, usesCollations(relations)
	for i, name := range names {
		key, found := e.find(relations, name)
		if !found {
			continue
		}
		table, err := e.table(ctx, s, relations[key])
		if err != nil {
			return nil, err
		}
		for c, column := range table.Columns {
			table.Columns[c].NotNull = slices.Contains(notNull[key], column.Name)
		}
		table.UniqueKeys = unique[key]
		if hasCollations {
			if err := s.addCollations(&table); err != nil {
				return nil, err
			}
		}
		tables[i] = table
	}
	return tables, nil
}

func (e *Engine) find(relations map[relationKey]relation, name []string) (relationKey, bool) {
	var candidates []relationKey
	inFile := len(name) > 1 && slices.Contains([]string{fold(e.stem), fileCatalog, mirrorCatalog}, fold(name[0]))
	switch {
	case len(name) == 1:
		candidates = []relationKey{keyOf(defaultSchema, name[0])}
	case len(name) == 2 && inFile:
		candidates = []relationKey{keyOf(name[0], name[1]), keyOf(defaultSchema, name[1])}
	case len(name) == 2:
		candidates = []relationKey{keyOf(name[0], name[1])}
	case len(name) == 3 && inFile:
		candidates = []relationKey{keyOf(name[1], name[2])}
	}
	for _, key := range candidates {
		if _, found := relations[key]; found {
			return key, true
		}
	}
	return relationKey{}, false
}

// table describes a relation, through the mirror if it works only there.
func (e *Engine) table(ctx context.Context, s *session, r relation) (schema.Table, error) {
	table, err := s.tableIn(fileCatalog, r)
	if err == nil || !r.view {
		return table, err
	}
	if err := e.mirror(ctx); err != nil {
		return schema.Table{}, err
	}
	if mirrored, err := s.tableIn(mirrorCatalog, r); err == nil {
		return mirrored, nil
	}
	return schema.Table{}, fmt.Errorf("view %s: %w", quote(r.schema, r.name), err)
}

func (s *session) tableIn(catalog string, r relation) (schema.Table, error) {
	path := r.path(catalog)
	st, err := s.prepare("FROM " + quote(path...))
	if err != nil {
		return schema.Table{}, err
	}
	defer st.close()
	return schema.Table{Path: path, Stored: r.stored(), Columns: describe(st.columns())}, nil
}
