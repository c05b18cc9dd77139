package postgres

import (
	"context"
	"encoding/json"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// caveatsSQL follows each view to its tables, which are read as the view's owner
// unless the view is a security_invoker one.
const caveatsSQL = `
WITH RECURSIVE wanted AS (
  SELECT w.index, c.oid FROM json_to_recordset($1::json) w(index int, schema text, name text)
  JOIN pg_namespace n ON n.nspname = w.schema::name JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = w.name::name
), login AS (
  SELECT oid FROM pg_roles WHERE rolname = current_user
), ancestors(index, oid) AS (
    SELECT index, inhparent FROM wanted JOIN pg_inherits ON inhrelid = oid
  UNION
    SELECT index, inhparent FROM ancestors JOIN pg_inherits ON inhrelid = oid
), reads(index, oid, reader) AS (
    SELECT index, wanted.oid, login.oid FROM wanted, login
  UNION
    SELECT r.index, d.refobjid, CASE WHEN (SELECT option_value::bool FROM pg_options_to_table(v.reloptions)
                                           WHERE option_name = 'security_invoker') THEN login.oid ELSE v.relowner END
    FROM login, reads r JOIN pg_class v ON v.oid = r.oid AND v.relkind = 'v' JOIN pg_rewrite w ON w.ev_class = v.oid
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
)
SELECT json_build_object('index', index, 'ancestor', ARRAY[nspname, relname])
FROM ancestors JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
UNION ALL (
SELECT json_build_object('index', index, 'secured', format('%I.%I', nspname, relname), 'reader', rolname, 'admitted', EXISTS (
  SELECT FROM pg_policy p, unnest(p.polroles) grantee WHERE p.polrelid = c.oid AND p.polpermissive AND p.polcmd IN ('r', '*')
    AND CASE WHEN grantee = 0 THEN true ELSE pg_has_role(reader, grantee, 'USAGE') END))
FROM reads JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_roles r ON r.oid = reader
WHERE c.relrowsecurity AND NOT (r.rolsuper OR r.rolbypassrls) AND (c.relforcerowsecurity OR NOT pg_has_role(reader, c.relowner, 'USAGE'))
ORDER BY nspname, relname, rolname)`

// caveatRow has either an Ancestor or the other fields.
type caveatRow struct {
	Index           int
	Ancestor        []string
	Secured, Reader string
	Admitted        bool
}

// Caveats implements engine.Inspector.
func (b *Backend) Caveats(ctx context.Context, paths [][]string) (map[int]schema.Caveats, error) {
	argument, _ := json.Marshal(wantedTables(paths)) // strings always encode
	rows, err := readCatalog[caveatRow](ctx, b, caveatsSQL, argument)
	found := map[int]schema.Caveats{}
	for _, row := range rows {
		caveats := found[row.Index]
		if row.Ancestor != nil {
			caveats.Ancestors = append(caveats.Ancestors, row.Ancestor)
		} else {
			caveats.RowSecurity = append(caveats.RowSecurity, row.sentence())
		}
		found[row.Index] = caveats
	}
	return found, err
}

func (r caveatRow) sentence() string {
	on := "row security is on for " + r.Secured
	if r.Admitted {
		return on + ", so every answer covers only the rows that its policies show to " + r.Reader
	}
	return on + " with no policy for " + r.Reader + ", so it reads as empty; add one with CREATE POLICY"
}
