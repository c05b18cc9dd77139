package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// CopiedTable says how a table differs in MySQL from its source.
type CopiedTable struct {
	// Name restores the capitals that Postgres folded. Keys is a list of key definitions.
	Name, Keys string
}

// CopyToMySQL copies each table of a Postgres or DuckDB database. tables is by the source's names, and may leave any out.
func (d Database) CopyToMySQL(t testing.TB, source *DirectConn, tables map[string]CopiedTable) {
	t.Helper()
	const listTables = "SELECT table_name::text FROM information_schema.tables WHERE table_schema = current_schema()"
	const listColumns = `SELECT column_name::text, lower(data_type), character_maximum_length, numeric_precision, numeric_scale
		FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = '%s' ORDER BY ordinal_position`
	for _, table := range source.Ask(t, listTables).Texts() {
		var definitions, values []string
		for _, column := range source.Ask(t, fmt.Sprintf(listColumns, table)).Rows {
			value := fmt.Sprintf("%q", column[0])
			if column[1] == "boolean" {
				value += "::int"
			}
			definitions = append(definitions, fmt.Sprintf("`%s` %s", column[0], mysqlType(column[1].(string), column[2], column[3], column[4])))
			values = append(values, fmt.Sprintf(`coalesce('''' || replace(%s::text, '''', '''''') || '''', 'NULL')`, value))
		}
		if keys := tables[table].Keys; keys != "" {
			definitions = append(definitions, keys)
		}
		name := "`" + cmp.Or(tables[table].Name, table) + "`"
		d.execOnMySQL(t, "CREATE TABLE "+name+" ("+strings.Join(definitions, ", ")+")")
		rows := source.Ask(t, fmt.Sprintf("SELECT '(' || %s || ')' FROM %q", strings.Join(values, " || ',' || "), table)).Texts()
		for some := range slices.Chunk(rows, 10_000) {
			d.execOnMySQL(t, "INSERT INTO "+name+" VALUES "+strings.Join(some, ","))
		}
		d.execOnMySQL(t, "ANALYZE TABLE "+name)
	}
}

// mysqlType takes the fields of information_schema.columns.
func mysqlType(name string, length, precision, scale any) string {
	switch {
	case length != nil:
		return fmt.Sprintf("varchar(%s)", length)
	case name == "varchar":
		return "varchar(200)"
	case name == "numeric":
		return fmt.Sprintf("decimal(%s,%s)", cmp.Or[any](precision, "30"), cmp.Or[any](scale, "10"))
	case name == "real":
		return "float"
	case name == "timestamp without time zone":
		return "datetime(6)"
	}
	return strings.TrimSuffix(name, " without time zone")
}
