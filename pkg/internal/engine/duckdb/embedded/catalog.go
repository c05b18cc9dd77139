package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/sql/schema"
)

const defaultSchema = "main"

// relation is a table or view of a database file.
type relation struct {
	catalog, schema, name string
	view                  bool
	// sql is the statement that would create it.
	sql string
}

func (r relation) path(catalog string) []string { return []string{catalog, r.schema, r.name} }

func (r relation) key() relationKey { return keyOf(r.catalog, r.schema, r.name) }

// stored is false also for a table with a generated column, whose expression
// can fail on a row as a view's can.
func (r relation) stored() bool { return !r.view && !strings.Contains(r.sql, " GENERATED ALWAYS AS") }

// relationKey identifies a relation. DuckDB allows no two names that differ
// only in case, so there is no exact match to prefer.
type relationKey struct{ catalog, schema, name string }

func keyOf(catalog, schemaName, name string) relationKey {
	return relationKey{fold(catalog), fold(schemaName), fold(name)}
}

// catalog lists what the database files hold, which cannot change while they are open.
type catalog struct {
	relations map[relationKey]relation
	notNull   map[relationKey][]string
	// uniqueKeys holds each table's primary key and UNIQUE constraints.
	uniqueKeys    map[relationKey][][]string
	hasCollations bool
}

func (e *Engine) readCatalog(s *session) (*catalog, error) {
	if e.catalog != nil {
		return e.catalog, nil
	}
	list, err := s.texts(fmt.Sprintf(`
		SELECT database_name, schema_name, table_name, 'table', sql FROM duckdb_tables() WHERE %[1]s
		UNION ALL
		SELECT database_name, schema_name, view_name, 'view', sql FROM duckdb_views() WHERE %[1]s AND NOT internal`, e.inOpenFiles()))
	if err != nil {
		return nil, err
	}
	c := &catalog{relations: map[relationKey]relation{}, notNull: map[relationKey][]string{}, uniqueKeys: map[relationKey][][]string{}}
	for _, row := range list {
		r := relation{catalog: row[0], schema: row[1], name: row[2], view: row[3] == "view", sql: row[4]}
		c.relations[r.key()], c.hasCollations = r, c.hasCollations || r.namesCollation()
	}
	constraints, err := s.texts(`
		SELECT database_name, schema_name, table_name, constraint_type, to_json(constraint_column_names)::VARCHAR FROM duckdb_constraints()
		WHERE constraint_type IN ('NOT NULL', 'PRIMARY KEY', 'UNIQUE') AND ` + e.inOpenFiles() + ` ORDER BY constraint_index`)
	if err != nil {
		return nil, err
	}
	for _, row := range constraints {
		var columns []string
		if err := json.Unmarshal([]byte(row[4]), &columns); err != nil {
			return nil, err
		}
		if key := keyOf(row[0], row[1], row[2]); row[3] == "NOT NULL" {
			c.notNull[key] = append(c.notNull[key], columns...)
		} else {
			c.uniqueKeys[key] = append(c.uniqueKeys[key], columns)
		}
	}
	e.catalog = c
	return c, nil
}

// Tables looks up tables, views and sets of files. The result is keyed by position in names, and lacks those that do not exist.
func (e *Engine) Tables(ctx context.Context, names [][]string) (map[int]schema.Table, error) {
	s, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	tables, seen := map[int]schema.Table{}, map[relationKey]*schema.Table{}
	for i, name := range names {
		table, err := e.lookUp(ctx, s, name, seen)
		if err != nil {
			return nil, err
		}
		if table.Path != nil {
			tables[i] = table
		}
	}
	return tables, ctx.Err()
}

// lookUp gives the zero value for a name that is not found.
func (e *Engine) lookUp(ctx context.Context, s *session, name []string, seen map[relationKey]*schema.Table) (schema.Table, error) {
	if glob, isFiles := schema.FilesGlob(name); isFiles {
		return e.filesTable(ctx, s, glob), ctx.Err()
	}
	if _, isScan := schema.ScanItem(name); isScan {
		return s.scan(name), ctx.Err()
	}
	c, err := e.readCatalog(s)
	if err != nil {
		return schema.Table{}, err
	}
	for _, key := range e.candidates(name) {
		if r, found := c.relations[key]; found {
			table, err := deriving{e, s, seen}.table(ctx, r)
			return *table, err
		}
		if attached, _ := e.attachedAs(key.catalog); e.unopened[attached] != nil {
			return schema.Table{Path: []string{attached, key.schema, key.name}, Problem: e.unopenedProblem(attached)}, nil
		}
	}
	return schema.Table{}, nil
}

func (e *Engine) unopenedProblem(name string) string {
	return fmt.Sprintf("the attached file %s is not open: %s", name, firstLine(e.unopened[name]))
}

// candidates lists what a name may mean, the likeliest first.
func (e *Engine) candidates(name []string) (keys []relationKey) {
	if len(name) == 1 {
		return []relationKey{keyOf(fileCatalog, defaultSchema, name[0])}
	}
	if len(name) == 2 {
		keys = append(keys, keyOf(fileCatalog, name[0], name[1]))
		name = []string{name[0], defaultSchema, name[1]}
	}
	if len(name) != 3 {
		return nil
	}
	if _, attached := e.attachedAs(name[0]); attached {
		return append(keys, keyOf(name[0], name[1], name[2]))
	}
	if slices.Contains([]string{fold(e.stem), fileCatalog, mirrorCatalog}, fold(name[0])) {
		return append(keys, keyOf(fileCatalog, name[1], name[2]))
	}
	return keys
}

// table describes a relation, or says in Problem why it does not work. It fails only if the engine does.
func (e *Engine) table(ctx context.Context, s *session, r relation, withCollations bool) (schema.Table, error) {
	table, err := s.tableIn(r.catalog, r)
	if class, _ := splitMessage(err); class == "Catalog" && r.view && r.catalog == fileCatalog {
		if err := e.mirror(ctx); err != nil {
			return schema.Table{}, err
		}
		if mirrored, alsoBroken := s.tableIn(mirrorCatalog, r); alsoBroken == nil {
			table, err = mirrored, nil
		}
	}
	table.UniqueKeys, table.OtherPaths = e.catalog.uniqueKeys[r.key()], e.otherPaths(r)
	for i, column := range table.Columns {
		table.Columns[i].NotNull = slices.Contains(e.catalog.notNull[r.key()], column.Name)
	}
	if err == nil && withCollations && (r.namesCollation() || !r.stored() && e.catalog.hasCollations) {
		err = s.addCollations(&table)
	}
	switch class, _ := splitMessage(err); {
	case err == nil:
		return table, nil
	case ctx.Err() != nil || class == "FATAL" || class == "INTERNAL":
		return schema.Table{}, err
	}
	return schema.Table{Path: r.path(r.catalog), Problem: e.explainView(s, r, err)}, nil
}

// otherPaths gives the names that a relation has where its file is opened by itself.
func (e *Engine) otherPaths(r relation) [][]string {
	catalog := r.catalog
	if catalog == fileCatalog {
		catalog = e.stem
	}
	if fold(r.schema) == defaultSchema {
		return [][]string{r.path(catalog), {catalog, r.name}}
	}
	return [][]string{r.path(catalog)}
}

func (s *session) tableIn(catalog string, r relation) (schema.Table, error) {
	describe := s.columnsOf
	if r.stored() {
		describe = s.storedColumnsOf
	}
	columns, err := describe(r.path(catalog))
	return schema.Table{Path: r.path(catalog), Stored: r.stored(), Columns: columns}, err
}

// storedColumnsOf reads the catalog, which is far quicker than preparing a query.
func (s *session) storedColumnsOf(path []string) ([]schema.Column, error) {
	var table mapping.TableDescription
	defer mapping.TableDescriptionDestroy(&table)
	if mapping.TableDescriptionCreateExt(s.connection, path[0], path[1], path[2], &table) == mapping.StateError {
		return nil, engineError(mapping.TableDescriptionError(table))
	}
	fields := make([]field, mapping.TableDescriptionGetColumnCount(table))
	for i := range fields {
		at := mapping.IdxT(i)
		fields[i] = field{mapping.TableDescriptionGetColumnName(table, at), takeType(mapping.TableDescriptionGetColumnType(table, at))}
	}
	return s.describe(fields), nil
}

func (s *session) columnsOf(path []string) ([]schema.Column, error) {
	st, err := s.prepare("FROM " + quote(path...) + " LIMIT 0") // which spares the optimizer its work
	if err != nil {
		return nil, err
	}
	defer st.close()
	return s.describe(st.columns()), nil
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
