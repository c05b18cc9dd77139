package embedded

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/parser"

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

const mainSchema = "main"

// relation is a table or view of the file.
type relation struct {
	name string
	// stored is false for a view and for a virtual table.
	stored bool
	// sql and query are a view's SELECT.
	sql   string
	query *ast.SelectStmt
	// renamed is set for a view with a column list.
	renamed bool
}

// entry is a row of the file's schema. Its kind is "stored", "view", or "table" for a virtual one.
type entry struct{ name, kind, definition string }

// inspect runs a query of the gateway's own on the catalog. Every value is text.
func (e *Engine) inspect(sql string, values ...driver.Value) (rows [][]string, err error) {
	e.inspecting = true
	defer func() { e.inspecting = false }()
	c, err := e.query(sql, values...)
	if err != nil {
		return nil, err
	}
	for c.next() {
		row := make([]string, len(c.row))
		for i, value := range c.row {
			row[i], _ = value.(string) // NULL is empty
		}
		rows = append(rows, row)
	}
	return rows, c.close()
}

// relation returns nil if the file has no such table or view.
func (e *Engine) relation(name string) (*relation, error) {
	if e.entries == nil {
		rows, err := e.inspect(`SELECT name, iif(rootpage > 0, 'stored', type), iif(type = 'view', sql, '') FROM main.sqlite_schema
			WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`)
		if err != nil {
			return nil, err
		}
		e.entries = map[string]entry{}
		for _, row := range rows {
			e.entries[sqltext.Fold(row[0])] = entry{name: row[0], kind: row[1], definition: row[2]}
		}
	}
	found, ok := e.entries[sqltext.Fold(name)]
	if !ok {
		return nil, nil
	}
	r := &relation{name: found.name, stored: found.kind == "stored"}
	if found.kind == "view" {
		statement, _ := parser.ParseStatement(found.definition)
		view, ok := statement.(*ast.CreateViewStmt)
		if !ok {
			return nil, operatorError("the gateway cannot read the definition of view " + r.name)
		}
		r.sql, r.query = found.definition[view.Select.Pos():view.Select.End()], view.Select
		r.renamed = len(view.Columns) > 0
	}
	return r, nil
}

// relationsBehind finds what a query reads, through any number of views.
func (e *Engine) relationsBehind(query *ast.SelectStmt) (found []*relation, err error) {
	seen := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		if table, ok := node.(*ast.QualifiedName); ok && err == nil && !seen[sqltext.Fold(table.Name.Name)] {
			seen[sqltext.Fold(table.Name.Name)] = true
			var r *relation
			r, err = e.relation(table.Name.Name)
			if r != nil {
				found = append(found, r)
				ast.Walk(r.query, visit)
			}
		}
		return true
	}
	ast.Walk(query, visit)
	return found, err
}

// Tables looks up names, and returns what it finds by position.
func (e *Engine) Tables(_ context.Context, names [][]string) (map[int]schema.Table, error) {
	tables, seen := map[int]schema.Table{}, map[string]*schema.Table{}
	for i, name := range names {
		if len(name) == 2 && sqltext.Fold(name[0]) == mainSchema {
			name = name[1:]
		}
		if len(name) != 1 {
			continue
		}
		table, err := e.lookUp(name[0])
		if err == nil && len(table.Columns) > 0 {
			err = e.addCollations(selectAll(name[0]), table.Columns)
		}
		if err == nil && len(table.Columns) > 0 {
			r, _ := e.relation(name[0]) // lookUp has read it
			err = e.derive(r, &table.Table, seen)
		}
		if err != nil {
			return nil, err
		}
		if table.Path != nil {
			tables[i] = table.Table
		}
	}
	return tables, nil
}

func selectAll(table string) string {
	return "SELECT * FROM main." + sqlitedialect.Dialect{}.Quote(table)
}

// lookUp returns a table without a Path if there is none, and with a Problem if
// it cannot be served. An error is about the whole file.
func (e *Engine) lookUp(name string) (table schema.Surveyed, err error) {
	r, err := e.relation(name)
	found, exists := e.entries[sqltext.Fold(name)]
	if !exists {
		return table, err
	}
	if err == nil {
		err = e.checkView(r)
	}
	if err == nil {
		table, err = e.table(r)
	}
	if err == nil {
		err = e.CheckCollations(selectAll(name))
	}
	// The file's other tables can be read, so whatever a virtual table's module says is about that table.
	if err == nil || isTransient(err) && (found.kind != "table" || ToFailure(err).Code == fault.Busy) {
		return table, err
	}
	problem := strings.TrimPrefix(ToFailure(err).Engine, found.name+" cannot be served: ")
	if module, missing := strings.CutPrefix(problem, "no such module: "); missing && found.kind == "table" {
		problem = "it is a virtual table of the module " + module + ", which is not built in"
	}
	return schema.Surveyed{Table: schema.Table{Path: []string{mainSchema, found.name}, Problem: problem}}, nil
}

// cannotServe names the relation in an error that is the operator's to mend.
func cannotServe(r *relation, err error) error {
	if isTransient(err) {
		return err
	}
	return operatorError(fmt.Sprintf("%s cannot be served: %v", r.name, err))
}

func (e *Engine) table(r *relation) (t schema.Surveyed, err error) {
	t.Path, t.Stored = []string{mainSchema, r.name}, r.stored
	if t.Columns, t.PrimaryKey, err = e.declaredColumns(r.name); err != nil {
		return t, err
	}
	if r.query != nil {
		inferred, err := e.columnsOf(r.sql, r.query)
		for i := range min(len(inferred), len(t.Columns)) {
			t.Columns[i].Type = inferred[i].Type
		}
		return t, err
	}
	if t.UniqueKeys, err = e.uniqueKeys(r.name, t.PrimaryKey); err != nil {
		return t, err
	}
	t.ForeignKeys, err = e.foreignKeys(r.name, t.Columns)
	return t, err
}

// declaredColumns gives a relation's columns and its primary key.
func (e *Engine) declaredColumns(table string) (columns []schema.Column, key []string, err error) {
	// A key that needs no index is the row's number, and so is never NULL.
	rows, err := e.inspect(`SELECT name, type, iif("notnull" OR pk AND NOT EXISTS (
			SELECT 1 FROM pragma_index_list(?1, 'main') WHERE origin = 'pk'), 'not null', ''), iif(hidden = 2, 'virtual', ''), iif(pk, 'key', '')
		FROM pragma_table_xinfo(?1, 'main') WHERE hidden <> 1 ORDER BY cid`, table)
	if err != nil {
		return nil, nil, err
	}
	for _, row := range rows {
		columns = append(columns, schema.Column{Name: row[0], Type: sqlitedialect.TypeOf(row[1]), NotNull: row[2] != "", Virtual: row[3] != ""})
	}
	if !slices.ContainsFunc(rows, func(row []string) bool { return row[4] != "" }) {
		return columns, nil, nil
	}
	rows, err = e.inspect(`SELECT name FROM pragma_table_xinfo(?1, 'main') WHERE pk ORDER BY pk`, table)
	return columns, slices.Concat(rows...), err
}

// plainColumns is a quicker declaredColumns, for a relation beneath a view. Its columns lack NotNull.
func (e *Engine) plainColumns(table string) (columns []schema.Column, err error) {
	rows, err := e.inspect(`SELECT name, type, iif(hidden = 2, 'virtual', '') FROM pragma_table_xinfo(?1, 'main') WHERE hidden <> 1`, table)
	for _, row := range rows {
		columns = append(columns, schema.Column{Name: row[0], Type: sqlitedialect.TypeOf(row[1]), Virtual: row[2] != ""})
	}
	return columns, err
}

// foreignKeys leaves out a key whose table or columns do not exist, which the
// engine allows. An untyped column takes the type of the one that it refers to.
func (e *Engine) foreignKeys(table string, columns []schema.Column) (keys []schema.ForeignKey, err error) {
	rows, err := e.inspect(`SELECT "table", group_concat("from", char(0) ORDER BY seq), group_concat("to", char(0) ORDER BY seq)
		FROM pragma_foreign_key_list(?1, 'main') GROUP BY id ORDER BY id DESC`, table)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		parent := e.entries[sqltext.Fold(row[0])]
		if parent.kind != "stored" {
			continue
		}
		parentColumns, references, err := e.declaredColumns(parent.name)
		if err != nil {
			return nil, err
		}
		if row[2] != "" {
			references = strings.Split(row[2], "\x00")
		}
		from, to := pick(columns, strings.Split(row[1], "\x00")), pick(parentColumns, references)
		if len(from) == 0 || len(from) != len(to) {
			continue
		}
		key := schema.ForeignKey{Table: []string{mainSchema, parent.name}}
		for i, column := range from {
			key.Columns, key.References = append(key.Columns, column.Name), append(key.References, to[i].Name)
			if (sqlitedialect.Dialect{}).Untyped(column.Type) {
				column.Type.Kind = to[i].Type.Kind
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// pick finds columns by name. It returns nil if one is missing.
func pick(columns []schema.Column, names []string) (picked []*schema.Column) {
	for _, name := range names {
		at := slices.IndexFunc(columns, func(c schema.Column) bool { return sqltext.Fold(c.Name) == sqltext.Fold(name) })
		if at < 0 {
			return nil
		}
		picked = append(picked, &columns[at])
	}
	return picked
}
