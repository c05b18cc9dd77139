package postgres

import (
	"context"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// ownSchema holds for a namespace n that is not the server's.
const ownSchema = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// surveySQL leaves out what belongs to an extension, and TimescaleDB's copies of
// users' rows. Of a partition or other child table it takes only the columns that
// no readable parent has. A key does not hold across the tables that inherit from it.
const surveySQL = `
WITH RECURSIVE readable AS MATERIALIZED (
  SELECT c.oid, n.nspname, c.relname, c.relkind = 'r' AND c.relhassubclass AS inherited
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'm', 'v', 'f') AND c.relispopulated AND ` + ownSchema + `
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e') AND n.nspname !~ '^_timescaledb_'
), ancestry(child, parent) AS (
  SELECT inhrelid, inhparent FROM pg_inherits UNION SELECT child, inhparent FROM ancestry JOIN pg_inherits ON inhrelid = parent
), covered AS (
  SELECT child AS oid, array_agg(parent) AS parents, min(ARRAY[nspname, relname]) AS parent
  FROM ancestry JOIN readable ON oid = parent GROUP BY child
), listed AS MATERIALIZED (
  SELECT r.*, parent, (
    SELECT json_object_agg(attname, col_description(r.oid, attnum)) FROM pg_attribute a
    WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(r.oid, attnum, 'SELECT')
      AND NOT EXISTS (SELECT FROM pg_attribute p WHERE p.attrelid = ANY (parents) AND p.attname = a.attname)) AS columns
  FROM readable r LEFT JOIN covered USING (oid)
)
SELECT json_build_object(
  'path', ARRAY[r.nspname, r.relname], 'parent', r.parent, 'columns', r.columns,
  'comment', obj_description(r.oid, 'pg_class'),
  'keys', (SELECT json_agg(json_build_object(
             'columns', (SELECT json_agg(attname ORDER BY array_position(k.conkey, attnum)) FROM pg_attribute
                         WHERE attrelid = k.conrelid AND attnum = ANY (k.conkey)),
             'table', (SELECT ARRAY[n.nspname, c.relname] FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                       WHERE c.oid = k.confrelid),
             'references', (SELECT json_agg(attname ORDER BY array_position(k.confkey, attnum)) FROM pg_attribute
                            WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey))) ORDER BY k.conkey, k.conname)
           FROM pg_constraint k
           WHERE k.conrelid = r.oid AND (k.contype = 'f' OR k.contype = 'p' AND NOT r.inherited)
             AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.conrelid = k.conrelid)))
FROM listed r WHERE r.parent IS NULL OR r.columns IS NOT NULL
ORDER BY r.nspname, r.relname`

type surveyRow struct {
	Path, Parent []string
	Comment      string
	// Columns has the comment of each column that the login can read.
	Columns map[string]string
	// Keys holds the primary key too, which leads to no table.
	Keys []schema.ForeignKey
}

// Survey implements engine.Inspector. A table has only the columns that the
// login can read, though its keys may name others.
func (b *Backend) Survey(ctx context.Context) ([]schema.Surveyed, error) {
	rows, err := readCatalog[surveyRow](ctx, b, surveySQL)
	if err != nil {
		return nil, err
	}
	paths := make([][]string, len(rows))
	for i, row := range rows {
		paths[i] = row.Path
	}
	tables, err := b.Tables(ctx, paths)
	if err != nil {
		return nil, err
	}
	var surveyed []schema.Surveyed
	for i, row := range rows {
		if tables[i] != nil { // or else it was dropped just now
			surveyed = append(surveyed, row.describe(tables[i]))
		}
	}
	return surveyed, nil
}

func (r surveyRow) describe(table *schema.Table) schema.Surveyed {
	s := schema.Surveyed{Table: schema.Table{Path: table.Path, Stored: table.Stored}, Parent: r.Parent}
	s.Comment, s.ColumnComments = r.Comment, r.Columns
	for _, column := range table.Columns {
		if _, readable := r.Columns[column.Name]; readable {
			s.Columns = append(s.Columns, column)
		}
	}
	for _, key := range r.Keys {
		if key.Table == nil {
			s.PrimaryKey = key.Columns
		} else {
			s.ForeignKeys = append(s.ForeignKeys, key)
		}
	}
	return s
}

// privilegesSQL counts every role that the login can become. A superuser has
// all the rest, so that is said alone.
const privilegesSQL = `
WITH mine AS MATERIALIZED (
  SELECT oid, rolname, rolsuper, rolcreaterole, rolcreatedb, rolreplication FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER')
), writable AS (
  SELECT format('%I.%I', n.nspname, c.relname) AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'f') AND ` + ownSchema + ` AND EXISTS (
    SELECT FROM mine m WHERE m.oid = c.relowner
      OR has_table_privilege(m.oid, c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(m.oid, c.oid, 'INSERT, UPDATE'))
), creatable AS (
  SELECT quote_ident(n.nspname) AS name FROM pg_namespace n
  WHERE ` + ownSchema + ` AND EXISTS (SELECT FROM mine m WHERE has_schema_privilege(m.oid, n.oid, 'CREATE'))
), excess(rank, sentence) AS (
            SELECT 0, 'is a superuser, or can become one' FROM mine WHERE rolsuper
  UNION ALL SELECT 1, 'can write to ' || min(name) || coalesce(' and ' || nullif(count(*) - 1, 0) || ' more', '') FROM writable
  UNION ALL SELECT 2, 'can create objects in the schema ' || min(name) || coalesce(' and ' || nullif(count(*) - 1, 0) || ' more', '')
            FROM creatable
  UNION ALL SELECT 3, 'can create schemas' FROM mine WHERE has_database_privilege(oid, current_database(), 'CREATE')
  UNION ALL SELECT 4, 'can create databases' FROM mine WHERE rolcreatedb
  UNION ALL SELECT 5, 'can create roles' FROM mine WHERE rolcreaterole
  UNION ALL SELECT 6, 'can copy the whole server by replication' FROM mine WHERE rolreplication
  UNION ALL SELECT 7, 'can read the server''s files' FROM mine WHERE rolname = 'pg_read_server_files'
  UNION ALL SELECT 8, 'can write the server''s files' FROM mine WHERE rolname = 'pg_write_server_files'
  UNION ALL SELECT 9, 'can run programs on the server' FROM mine WHERE rolname = 'pg_execute_server_program'
  UNION ALL SELECT 10, 'can end other logins'' sessions' FROM mine WHERE rolname = 'pg_signal_backend'
)
SELECT to_json('the login ' || sentence) FROM excess
WHERE sentence IS NOT NULL AND (rank = 0 OR NOT EXISTS (SELECT FROM mine WHERE rolsuper))
GROUP BY rank, sentence ORDER BY rank`

// ExcessPrivileges implements engine.Inspector.
func (b *Backend) ExcessPrivileges(ctx context.Context) ([]string, error) {
	return readCatalog[string](ctx, b, privilegesSQL)
}
