package postgres

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// storedSQL is schema.Table.Stored for the pg_class row c. A child's row security
// does not apply when its parent is read, but a foreign child may hide rows as
// any foreign table may.
const storedSQL = `(c.relkind IN ('r', 'p', 'm') AND NOT c.relrowsecurity AND NOT (c.relhassubclass AND c.oid IN (
  WITH RECURSIVE over_foreign(oid) AS (
    SELECT ftrelid FROM pg_foreign_table UNION SELECT inhparent FROM pg_inherits JOIN over_foreign f ON f.oid = inhrelid
  ) SELECT oid FROM over_foreign)))`

// uniqueIndexesSQL ends a query for the indexes i that hold for all rows of c.
// Those of a parent say nothing of the tables that inherit from it.
const uniqueIndexesSQL = ` FROM pg_index i WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid
  AND i.indpred IS NULL AND i.indexprs IS NULL AND (c.relkind = 'p' OR NOT c.relhassubclass)`

// columnsSQL lists the attributes of c, whose key is in the array primary_key.
const columnsSQL = `(SELECT json_agg(json_build_object('name', attname, 'type', atttypid::int8, 'notnull', attnotnull,
    'virtual', attgenerated = 'v',
    'inprimarykey', attnum = ANY (primary_key),
    'deterministic', (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation AND collname <> 'default'),
    'collation', (SELECT oid::text FROM pg_collation WHERE oid = attcollation AND collname <> 'default')) ORDER BY attnum)
  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)`

// tablesSQL finds the tables whose names match but for case, best match first.
const tablesSQL = `
WITH found AS (
  SELECT DISTINCT ON (w.index) w.index, c.oid, n.nspname
  FROM json_to_recordset($1::json) w(index int, database text, schema text, name text)
  JOIN pg_class c ON lower(c.relname::text COLLATE "default") = lower(w.name) AND c.relkind IN ('r', 'p', 'm', 'v', 'f')
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE (w.database IS NULL OR lower(w.database) = lower(current_database()::text COLLATE "default"))
    AND coalesce(lower(w.schema) = lower(n.nspname::text COLLATE "default"), n.nspname = ANY (current_schemas(true)))
  ORDER BY w.index, n.nspname::text = w.schema DESC, c.relname::text = w.name DESC,
           array_position(current_schemas(true), n.nspname), c.relname::text = lower(w.name) DESC, n.nspname, c.relname
)
SELECT json_build_object(
  'index', index, 'database', current_database(), 'path', ARRAY[nspname, relname], 'oid', c.oid::int8, 'view', c.relkind = 'v',
  'stored', ` + storedSQL + `, 'fingerprint', ` + fingerprintSQL + `, 'access', ` + accessSQL + `,
  'keys', (SELECT json_agg(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (i.indkey[:i.indnkeyatts - 1])
                                 ORDER BY attnum) ORDER BY i.indexrelid)` + uniqueIndexesSQL + `),
  'columns', ` + columnsSQL + `)
FROM found JOIN pg_class c USING (oid) LEFT JOIN LATERAL (
  SELECT i.indkey[:i.indnkeyatts - 1] AS primary_key` + uniqueIndexesSQL + ` AND i.indisprimary AND i.indimmediate) k ON true`

type wantedTable struct {
	Index    int     `json:"index"`
	Database *string `json:"database"`
	Schema   *string `json:"schema"`
	Name     *string `json:"name"`
}

type tableRow struct {
	Index        int
	Database     string
	Path         []string
	OID          uint32
	Stored, View bool
	Columns      []attribute
	Keys         [][]string
	Fingerprint  string
	Access       tableAccess
}

// Tables looks up tables and views. A bare name follows the login's
// search_path, and a path is a schema and a name.
func (b *Backend) Tables(ctx context.Context, names [][]string) ([]*schema.Table, error) {
	argument, _ := json.Marshal(wantedTables(names)) // strings always encode
	rows, err := readCatalog[tableRow](ctx, b, tablesSQL, argument)
	if err != nil {
		return nil, err
	}
	rows, columns, err := b.columnsOfRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	analyses, err := b.analyzeViews(ctx, rows)
	if err != nil {
		return nil, err
	}
	tables := make([]*schema.Table, len(names))
	for _, row := range rows {
		n := len(row.Columns)
		tables[row.Index] = &schema.Table{
			Path: row.Path, OtherPaths: [][]string{append([]string{row.Database}, row.Path...)},
			Stored: row.Stored, Columns: columns[:n:n], UniqueKeys: row.Keys,
		}
		if !row.Stored && !row.View {
			tables[row.Index].Obstacle = notStored
		}
		analyses[row.OID].applyTo(tables[row.Index])
		row.Access.restrict(tables[row.Index])
		b.tables.store(tables[row.Index], row.Fingerprint, analyses[row.OID])
		columns = columns[n:]
	}
	return tables, nil
}

func wantedTables(names [][]string) []wantedTable {
	wanted := make([]wantedTable, len(names))
	for i, name := range names {
		wanted[i].Index = i
		switch len(name) {
		case 1:
			wanted[i].Name = &name[0]
		case 2:
			wanted[i].Schema, wanted[i].Name = &name[0], &name[1]
		case 3:
			wanted[i].Database, wanted[i].Schema, wanted[i].Name = &name[0], &name[1], &name[2]
		}
	}
	return wanted
}

// Describe gives the result columns of a SELECT without planning or running it.
func (b *Backend) Describe(ctx context.Context, sql string) ([]schema.Column, error) {
	var attributes []attribute
	err := b.transact(ctx, exchange{
		send: func(p *pgconn.Pipeline) { p.SendPrepare("", sql, nil) },
		receive: func(p *pgconn.Pipeline) error {
			statement, err := next[*pgconn.StatementDescription](p)
			if err != nil {
				return err
			}
			for _, f := range statement.Fields {
				attributes = append(attributes, attribute{Name: f.Name, Type: f.DataTypeOID})
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return b.columns(ctx, attributes)
}

func (b *Backend) columns(ctx context.Context, attributes []attribute) ([]schema.Column, error) {
	types, err := b.knownTypes(ctx)
	if err != nil {
		return nil, err
	}
	oids := make([]uint32, len(attributes))
	for i, a := range attributes {
		oids[i] = a.Type
	}
	// A composite is read anew, since the guard relies on its fields' names.
	if slices.ContainsFunc(oids, func(oid uint32) bool { return types[oid] == nil || types[oid].appendFieldNames(nil) != nil }) {
		if types, err = b.loadTypes(ctx, types.lacks(oids)); err != nil {
			return nil, err
		}
	}
	columns := make([]schema.Column, len(attributes))
	for i, a := range attributes {
		if types[a.Type] == nil {
			return nil, errTypeDropped
		}
		columns[i] = schema.Column{
			Name: a.Name, Type: types[a.Type].schemaType(), NotNull: a.NotNull, Virtual: a.Virtual,
			Collation: a.Collation, Deterministic: a.Deterministic, InPrimaryKey: a.InPrimaryKey,
		}
	}
	return columns, nil
}

// readCatalog runs a query that takes JSON arguments and gives each row as JSON.
func readCatalog[Row any](ctx context.Context, b *Backend, sql string, arguments ...[]byte) ([]Row, error) {
	return readCatalogUnder[Row](ctx, b, nil, sql, arguments...)
}

// readCatalogUnder runs the statements of setup first.
func readCatalogUnder[Row any](ctx context.Context, b *Backend, setup []string, sql string, arguments ...[]byte) ([]Row, error) {
	var found []Row
	err := b.transact(ctx, exchange{
		// The planner overrates these queries, and would spend seconds compiling them.
		setup: append(setup, "SET LOCAL jit = off"),
		send:  func(p *pgconn.Pipeline) { p.SendQueryParams(sql, arguments, nil, nil, nil) },
		receive: func(p *pgconn.Pipeline) error {
			rows, err := next[*pgconn.ResultReader](p)
			if err != nil {
				return err
			}
			for rows.NextRow() {
				var row Row
				if err := json.Unmarshal(rows.Values()[0], &row); err != nil {
					return err
				}
				found = append(found, row)
			}
			return drain(rows)
		},
	})
	return found, err
}
