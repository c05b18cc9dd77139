package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

func createOnStandIn(t testing.TB, e Engine, script string) Database {
	t.Helper()
	return Database{Engine: e, Settings: strings.Trim(StandInWith(t, script).Connection(), "{}")}
}

// StandInWith runs a script of standard SQL in DuckDB, and copies the tables
// that it made to a new stand-in for BigQuery.
func StandInWith(t testing.TB, script string) *testenv.BigQueryServer {
	t.Helper()
	standIn := testenv.BigQuery(t)
	db := OpenDuckDB(t, DuckDBFile(t, script))
	defer db.Close()
	for _, table := range db.Ask(t, "SHOW TABLES").Texts() {
		var definitions, types, rows []string
		for _, column := range db.Ask(t, "DESCRIBE "+table).Rows {
			standard, _, _ := strings.Cut(column[1].(string), "(")
			types = append(types, googleSQLTypes[standard])
			definitions = append(definitions, fmt.Sprintf("`%s` %s", column[0], googleSQLTypes[standard]))
		}
		for _, row := range db.Ask(t, "SELECT COLUMNS(*)::VARCHAR FROM "+table).Rows {
			values := slices.Repeat([]string{"NULL"}, len(row))
			for i, text := range row {
				if text != nil {
					values[i] = fmt.Sprintf("CAST(%q AS %s)", text, types[i])
				}
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
		}
		const load = "CREATE TABLE %[1]s (%[2]s); INSERT INTO %[1]s VALUES %[3]s"
		standIn.Exec(t, fmt.Sprintf(load, table, strings.Join(definitions, ", "), strings.Join(rows, ", ")))
	}
	return standIn
}

var googleSQLTypes = map[string]string{
	"INTEGER": "INT64", "BIGINT": "INT64", "VARCHAR": "STRING", "BOOLEAN": "BOOL", "DECIMAL": "NUMERIC", "DOUBLE": "FLOAT64",
	"DATE": "DATE", "TIMESTAMP": "DATETIME", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
}

func ServeStandIn(t *testing.T, standIn *testenv.BigQueryServer, config string) *Gateway {
	t.Helper()
	return Serve(t, WriteFile(t, "config.yaml", "connection: "+standIn.Connection()+"\n"+config))
}
