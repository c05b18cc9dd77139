package mysql

import (
	"context"
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// tableName is a table's exact name.
type tableName struct{ database, table string }

func (n tableName) path() []string { return []string{n.database, n.table} }

func (n tableName) quoted() string { return quotePath(n.database, n.table) }

// Tables implements engine.Backend. A name without a database is looked up in that of the DSN.
func (b *Backend) Tables(ctx context.Context, names [][]string) (tables []*schema.Table, err error) {
	err = b.readCatalog(ctx, func(c *conn) (err error) {
		tables, err = newCatalog(c).tables(names)
		return err
	})
	return tables, err
}

// catalog is one reading of information_schema, which lists only what the login has some privilege on.
// Its names are compared here, since the server's rule for their case depends on its file system.
type catalog struct {
	conn      *conn
	databases []string
	// tableNames is keyed by database.
	tableNames map[string][]string
	// entries holds nil for a table that does not exist.
	entries map[tableName]*entry
}

func newCatalog(c *conn) *catalog {
	return &catalog{conn: c, tableNames: map[string][]string{}, entries: map[tableName]*entry{}}
}

func (c *catalog) tables(paths [][]string) ([]*schema.Table, error) {
	names := make([]tableName, len(paths))
	for i, path := range paths {
		var err error
		if names[i], err = c.resolve(path); err != nil {
			return nil, err
		}
	}
	if err := c.load(names); err != nil {
		return nil, err
	}
	tables := make([]*schema.Table, len(paths))
	for i, name := range names {
		if e := c.entries[name]; e != nil {
			if err := c.derive(e); err != nil {
				return nil, err
			}
			tables[i] = &e.Table
		}
	}
	return tables, nil
}

// resolve gives the zero name for a table that does not exist.
func (c *catalog) resolve(path []string) (name tableName, err error) {
	if len(path) == 1 {
		path = []string{c.conn.database, path[0]}
	}
	if len(path) != 2 {
		return tableName{}, nil
	}
	if err := c.listDatabases(); err != nil {
		return tableName{}, err
	}
	if name.database = bestMatch(c.databases, path[0]); name.database == "" {
		return tableName{}, nil
	}
	if err := c.listTables(name.database); err != nil {
		return tableName{}, err
	}
	if name.table = bestMatch(c.tableNames[name.database], path[1]); name.table == "" {
		return tableName{}, nil
	}
	return name, nil
}

// bestMatch gives wanted itself, or else the first name that differs only in case. names is sorted.
func bestMatch(names []string, wanted string) string {
	if _, found := slices.BinarySearch(names, wanted); found {
		return wanted
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); i >= 0 {
		return names[i]
	}
	return ""
}

func (c *catalog) listDatabases() (err error) {
	if c.databases == nil {
		c.databases, err = c.sortedNames("SELECT schema_name FROM information_schema.schemata")
	}
	return err
}

func (c *catalog) listTables(database string) (err error) {
	if _, listed := c.tableNames[database]; !listed {
		sql := "SELECT table_name FROM information_schema.tables WHERE table_schema = " + quoteText(database)
		c.tableNames[database], err = c.sortedNames(sql)
	}
	return err
}

func (c *catalog) sortedNames(sql string) (names []string, err error) {
	err = c.conn.each(sql, func(row []string) { names = append(names, row[0]) })
	slices.Sort(names)
	return names, err
}

// load reads the entries that it does not have yet.
func (c *catalog) load(names []tableName) error {
	byDatabase := map[string][]string{}
	for _, name := range names {
		if _, known := c.entries[name]; !known && name != (tableName{}) {
			c.entries[name], byDatabase[name.database] = nil, append(byDatabase[name.database], name.table)
		}
	}
	for _, database := range slices.Sorted(maps.Keys(byDatabase)) {
		const batch = 500
		for tables := range slices.Chunk(byDatabase[database], batch) {
			entries, err := readEntries(c.conn, selection{database, tables})
			if err != nil {
				return err
			}
			for table, e := range entries {
				c.entries[tableName{database, table}] = e
			}
		}
	}
	return nil
}
