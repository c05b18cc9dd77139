package mysql

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// entry is what information_schema says of one table or view.
type entry struct {
	schema.Surveyed
	name               tableName
	isView, isSequence bool
	// definition is a view's query. It is empty if the login may not see it.
	definition string
	// isDerived is set once the work on definition has begun. sources are the tables that it then looked up.
	isDerived bool
	sources   []tableName
}

// selection is some tables of one database.
type selection struct {
	database string
	tables   []string
}

// each visits the rows that a table of information_schema has for the selection. rest follows the condition.
func (s selection) each(c *conn, columns, from, rest string, visit func(table string, row []string)) error {
	quoted, wanted := make([]string, len(s.tables)), map[string]bool{}
	for i, table := range s.tables {
		quoted[i], wanted[table] = quoteText(table), true
	}
	sql := "SELECT table_schema, table_name, " + columns + " FROM information_schema." + from +
		" WHERE table_schema = " + quoteText(s.database) + " AND table_name IN (" + strings.Join(quoted, ", ") + ") " + rest
	return c.each(sql, func(row []string) {
		if row[0] == s.database && wanted[row[1]] {
			visit(row[1], row[2:])
		}
	})
}

// localEngines hold their own rows. Others, such as FEDERATED, CONNECT and SPIDER, may pass a caller's predicate to a view elsewhere.
var localEngines = []string{"innodb", "myisam", "aria", "memory", "csv", "archive", "blackhole", "rocksdb", "s3"}

// readEntries is keyed by table.
func readEntries(c *conn, s selection) (map[string]*entry, error) {
	entries := map[string]*entry{}
	err := s.each(c, "table_type, engine, table_comment", "tables", "", func(table string, row []string) {
		entries[table] = newEntry(tableName{s.database, table}, row[0], row[1], row[2])
	})
	if err != nil {
		return nil, err
	}
	// An invisible column is listed too, since it can be read by name.
	err = s.each(c, "column_name, column_type, collation_name, is_nullable, extra, privileges, column_comment", "columns",
		"ORDER BY ordinal_position", func(table string, row []string) {
			if e := entries[table]; e != nil {
				e.addColumn(row)
			}
		})
	if err != nil {
		return nil, err
	}
	if err := readKeys(c, s, entries); err != nil {
		return nil, err
	}
	views := selection{database: s.database}
	for table, e := range entries {
		if e.isView {
			views.tables = append(views.tables, table)
		}
		if len(e.Columns) == 0 {
			if err := e.explainNoColumns(c); err != nil {
				return nil, err
			}
		}
	}
	if len(views.tables) == 0 {
		return entries, nil
	}
	return entries, views.each(c, "view_definition", "views", "", func(table string, row []string) { entries[table].definition = row[0] })
}

func newEntry(name tableName, tableType, storage, comment string) *entry {
	e := &entry{name: name, isView: strings.HasSuffix(tableType, "VIEW"), isSequence: tableType == "SEQUENCE"}
	e.Path = name.path()
	if e.isView { // its comment is the word VIEW, or an error
		return e
	}
	e.Comment, e.Stored = comment, slices.Contains(localEngines, strings.ToLower(storage))
	if !e.Stored {
		e.Obstacle = "its storage engine, " + storage + ", may read its rows from elsewhere"
	}
	return e
}

func (e *entry) addColumn(row []string) {
	name, declared, collation, nullable, extra, privileges, comment := row[0], row[1], row[2], row[3], row[4], row[5], row[6]
	if !slices.Contains(strings.Split(privileges, ","), "select") {
		e.Unreadable = append(e.Unreadable, name)
		e.Omitted = append(e.Omitted, schema.OmittedColumn{Name: name, Why: "the login has no SELECT privilege on it"})
		return
	}
	e.Columns = append(e.Columns, schema.Column{
		Name: name, Type: declaredType(declared, collation), NotNull: nullable == "NO" && !e.isView, Virtual: strings.Contains(extra, "VIRTUAL"),
	})
	if comment != "" {
		if e.ColumnComments == nil {
			e.ColumnComments = map[string]string{}
		}
		e.ColumnComments[name] = comment
	}
}

// explainNoColumns asks the server what is wrong, as with a view whose table is gone.
func (e *entry) explainNoColumns(c *conn) error {
	e.Problem, e.Unreadable, e.Omitted = "the login has no SELECT privilege on it", nil, nil
	prepared, err := c.prepare("SELECT 1 FROM " + e.name.quoted())
	switch number := numberOf(err); {
	case err == nil:
		return prepared.Close()
	case number == 0 || toFailure(err, c.flavor).Locked:
		return err
	case number != tableAccessDenied:
		e.Problem = engineText(err)
	}
	return nil
}

// readKeys finds the unique keys that are whole, readable columns.
func readKeys(c *conn, s selection, entries map[string]*entry) error {
	type index struct{ table, name string }
	var order []index
	parts := map[index][]string{}
	err := s.each(c, "index_name, column_name, sub_part", "statistics", "AND non_unique = 0 ORDER BY index_name, seq_in_index",
		func(table string, row []string) {
			key, column := index{table, row[0]}, row[1]
			if row[2] != "" { // only a prefix of the column
				column = ""
			}
			if parts[key] == nil {
				order = append(order, key)
			}
			parts[key] = append(parts[key], column)
		})
	for _, key := range order {
		e := entries[key.table]
		if e == nil || slices.ContainsFunc(parts[key], func(name string) bool { return !e.hasColumn(name) }) {
			continue
		}
		if key.name == "PRIMARY" {
			e.PrimaryKey = parts[key]
		}
		if e.Stored {
			e.UniqueKeys = append(e.UniqueKeys, parts[key])
		}
	}
	return err
}

func (e *entry) hasColumn(name string) bool {
	return slices.ContainsFunc(e.Columns, func(c schema.Column) bool { return c.Name == name })
}
