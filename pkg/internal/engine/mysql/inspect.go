package mysql

import (
	"context"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// ownDatabases are the servers'.
var ownDatabases = []string{"information_schema", "mysql", "performance_schema", "sys", "mysql_innodb_cluster_metadata", "ndbinfo"}

// Survey implements engine.Inspector. It covers every database that the login can see.
func (b *Backend) Survey(ctx context.Context) (all []schema.Surveyed, err error) {
	err = b.readCatalog(ctx, func(c *conn) (err error) {
		all, err = newCatalog(c).survey()
		return err
	})
	return all, err
}

func (c *catalog) survey() (all []schema.Surveyed, err error) {
	if err := c.listDatabases(); err != nil {
		return nil, err
	}
	for _, database := range c.databases {
		if slices.Contains(ownDatabases, strings.ToLower(database)) {
			continue
		}
		if err := c.listTables(database); err != nil {
			return nil, err
		}
		var names []tableName
		for _, table := range c.tableNames[database] {
			names = append(names, tableName{database, table})
		}
		if err := c.load(names); err != nil {
			return nil, err
		}
		if err := c.readForeignKeys(database); err != nil {
			return nil, err
		}
		for _, name := range names {
			if e := c.entries[name]; e != nil && !e.isSequence {
				if err := c.derive(e); err != nil {
					return nil, err
				}
				all = append(all, e.Surveyed)
			}
		}
	}
	return all, nil
}

func (c *catalog) readForeignKeys(database string) error {
	sql := "SELECT table_schema, table_name, ordinal_position, column_name, referenced_table_schema, referenced_table_name, " +
		"referenced_column_name FROM information_schema.key_column_usage WHERE table_schema = " + quoteText(database) +
		" AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position"
	return c.conn.each(sql, func(row []string) {
		e := c.entries[tableName{row[0], row[1]}]
		if e != nil && row[2] == "1" {
			e.ForeignKeys = append(e.ForeignKeys, schema.ForeignKey{Table: []string{row[4], row[5]}})
		}
		if e != nil && len(e.ForeignKeys) > 0 {
			key := &e.ForeignKeys[len(e.ForeignKeys)-1]
			key.Columns, key.References = append(key.Columns, row[3]), append(key.References, row[6])
		}
	})
}

// Caveats implements engine.Inspector. The servers have no row security, and a partition is not a table of its own.
func (b *Backend) Caveats(context.Context, [][]string) (map[int]schema.Caveats, error) {
	return nil, nil
}
