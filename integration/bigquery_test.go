package integration

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

// bigQueryEngine is the stand-in. It is not among engines, whose tests write
// SQL that BigQuery spells otherwise.
var bigQueryEngine = engine{"bigquery", func(t testing.TB, script string) (string, []string) {
	return standInWith(t, script).Connection(), nil
}}

var googleSQLTypes = map[string]string{
	"INTEGER": "INT64", "BIGINT": "INT64", "VARCHAR": "STRING", "BOOLEAN": "BOOL", "DECIMAL": "NUMERIC", "DOUBLE": "FLOAT64",
	"DATE": "DATE", "TIMESTAMP": "DATETIME", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
}

// standInWith runs a script of standard SQL in DuckDB, and copies the tables
// that it made to a new stand-in.
func standInWith(t testing.TB, script string) *testenv.BigQueryServer {
	t.Helper()
	standIn := testenv.BigQuery(t)
	db := must(sql.Open("duckdb", duckDBFile(t, script)+"?autoinstall_known_extensions=false"))
	defer db.Close()
	for _, table := range textRows(t, db, "SHOW TABLES") {
		var definitions, types, rows []string
		for _, column := range textRows(t, db, "DESCRIBE "+*table[0]) {
			standard, _, _ := strings.Cut(*column[1], "(")
			types = append(types, googleSQLTypes[standard])
			definitions = append(definitions, "`"+*column[0]+"` "+googleSQLTypes[standard])
		}
		for _, row := range textRows(t, db, "SELECT COLUMNS(*)::VARCHAR FROM "+*table[0]) {
			values := make([]string, len(row))
			for i, text := range row {
				if values[i] = "NULL"; text != nil {
					values[i] = "CAST(" + strconv.Quote(*text) + " AS " + types[i] + ")"
				}
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
		}
		standIn.Exec(t, fmt.Sprintf("CREATE TABLE %[1]s (%s); INSERT INTO %[1]s VALUES %[3]s", *table[0], strings.Join(definitions, ", "), strings.Join(rows, ", ")))
	}
	return standIn
}

func textRows(t testing.TB, db *sql.DB, query string) (all [][]*string) {
	t.Helper()
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		row := make([]*string, len(must(rows.Columns())))
		targets := make([]any, len(row))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

func serveStandIn(t *testing.T, standIn *testenv.BigQueryServer, config string) *server {
	t.Helper()
	return serve(t, writeFile(t, "config.yaml", "connection: "+standIn.Connection()+"\n"+config))
}

const billedConfig = `
datasets:
  - {name: sales, table: sales, columns: [id, region, {name: amount, pii: true}]}
  - {name: visits, table: warehouse.visits, columns: [site]}
roles:
  - {name: analyst, datasets: "*"}
  - {name: Partner, datasets: [sales], row_filters: {sales: "region = :region"}}
keys:`

var billedKeys = keyEntry("analyst", "analyst", "") + keyEntry("globex", "Partner", "attributes: {region: UK}, limits: {timeout_s: 2}")

func TestBigQueryCosts(t *testing.T) {
	standIn := standInWith(t, salesScript+";"+peopleScript)
	standIn.Script(t, testenv.BigQueryScript{Estimates: map[string]int64{"`sales`": 4_650_000_000, "`visits`": 2048}})
	s := serveStandIn(t, standIn, billedConfig+billedKeys)
	c := s.connect(t, "analyst")
	const overCap = "the query would scan 4.65 GB, over the 1.00 GB cap"

	c.wantSQLRefusal(t, "SELECT id FROM sales LIMIT 1", "too_expensive: "+overCap)
	described := call[struct {
		Columns    []args
		SampleRows []any `json:"sample_rows"`
		Notice     string
	}](t, c, "warehouse_describe_dataset", args{"dataset": "sales"})
	if len(described.Columns) != 3 || len(described.SampleRows) != 0 || !strings.HasPrefix(described.Notice, "Sample rows are left out: "+overCap) {
		t.Errorf("the description is %+v", described)
	}
	if jobs := standIn.History(t).Jobs; len(jobs) != 0 {
		t.Errorf("the start and the refusals ran jobs: %+v", jobs)
	}

	if text, _ := c.try(t, "warehouse_run_sql", args{"sql": "SELECT count(*) FROM visits"}); !strings.Contains(text, `"bytes_processed":2048`) {
		t.Errorf("the reply is %s", text)
	}
	if audit := string(must(os.ReadFile(s.auditFile))); !strings.Contains(audit, `"bytes_processed":2048`) {
		t.Errorf("the audit log is %s", audit)
	}

	listing, _ := serveStandIn(t, standIn, "toolset: tables"+billedConfig+billedKeys).connect(t, "analyst").try(t, "list_tables", args{})
	if want := `{"tables":[{"name":"sales"},{"name":"visits","row_count":4}],"notice":"Some row counts are left out: ` + overCap; !strings.HasPrefix(listing, want) {
		t.Errorf("the listing is %s", listing)
	}
}

func TestBigQueryJobs(t *testing.T) {
	standIn := standInWith(t, salesScript+";"+peopleScript)
	s := serveStandIn(t, standIn, billedConfig+billedKeys)
	analyst, partner := s.connect(t, "analyst"), s.connect(t, "globex")
	lastJob := func() testenv.BigQueryJob {
		jobs := standIn.History(t).Jobs
		return jobs[len(jobs)-1]
	}

	standIn.Script(t, testenv.BigQueryScript{Hold: true})
	eventually(t, "a job to outlast its call", func() bool {
		partner.wantSQLRefusal(t, "SELECT amount FROM sales", "timeout")
		return len(standIn.History(t).Jobs) > 0
	})
	eventually(t, "the job to be cancelled", func() bool { return lastJob().Cancelled })
	job, key := lastJob(), scopeKey("Partner/globex")
	if job.Labels["key"] != "globex" || !strings.HasPrefix(job.Labels["role"], "partner-") || job.MaxBytesBilled != 1_000_000_000 {
		t.Errorf("the job is %+v", job)
	}
	if bound := fmt.Sprint(job.Parameters); strings.Contains(job.SQL, key) || strings.Contains(job.SQL, "UK") || !strings.Contains(bound, key) || !strings.Contains(bound, "UK") {
		t.Errorf("the key and the attribute must be parameters, and not text: %+v", job)
	}

	standIn.Script(t, testenv.BigQueryScript{PageRows: 70})
	got := analyst.sql(t, "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 2000)) n ORDER BY n DESC")
	if rows := string(got.Rows); !got.Truncated || !strings.HasPrefix(rows, "[[2000],") || !strings.HasSuffix(rows, ",[1501]]") || lastJob().RowsSent != 501 {
		t.Errorf("got %d of %d rows: %s", got.RowCount, lastJob().RowsSent, got.Rows)
	}
}

func TestBigQueryErrors(t *testing.T) {
	standIn := standInWith(t, salesScript+";"+peopleScript)
	s := serveStandIn(t, standIn, billedConfig+keyEntry("analyst", "analyst", "")+keyEntry("globex", "Partner", "attributes: {region: UK}"))
	analyst, partner := s.connect(t, "analyst"), s.connect(t, "globex")
	partner.wantSQLRefusal(t, "SELECT regoin FROM sales", `query_failed: column "regoin" does not exist; did you mean "region"`)
	// BigQuery would suggest the undeclared column, if it were in the view.
	if text := partner.wantSQLRefusal(t, "SELECT on_dy FROM sales", "query_failed"); strings.Contains(text, "on_day") {
		t.Errorf("the refusal is %s", text)
	}
	const failing = "SELECT CAST(region AS INT64) FROM sales"
	analyst.wantSQLRefusal(t, failing, "query_failed: a value does not convert")
	partner.wantSQLRefusal(t, failing, "query_failed: the query failed while it ran")
	for _, name := range []string{"warehouse.sales", "`test-project.warehouse.sales`", "people"} {
		partner.wantSQLRefusal(t, "SELECT * FROM "+name, "unknown_dataset")
	}
}

func TestBigQueryThatIsDownAffectsNoOther(t *testing.T) {
	standIn := standInWith(t, salesScript)
	outage := testenv.BigQueryScript{Faults: []testenv.BigQueryFault{{}}}
	standIn.Script(t, outage)
	s := serve(t, writeFile(t, "c.yaml", `
connections:
  cloud: `+standIn.Connection()+`
  steady: {kind: duckdb, path: `+duckDBFile(t, salesScript)+`}
datasets:
  - {name: cloud, connection: cloud, table: sales, columns: [id]}
  - {name: steady, connection: steady, table: sales, columns: [id]}
roles: [{name: all, datasets: "*", monitoring: true}]
keys:`+keyEntry("all", "all", "")))
	c := s.connect(t, "all")
	count := func(name string) args { return args{"connection": name, "sql": "SELECT count(*) FROM " + name} }
	for range 2 {
		c.wantRefusal(t, "warehouse_run_sql", count("cloud"), "unavailable")
		if got := call[table](t, c, "warehouse_run_sql", count("steady")); string(got.Rows) != "[[5]]" {
			t.Errorf("the other connection gives %s", got.Rows)
		}
		if _, metrics := s.request(t, http.MethodGet, "/metrics", "all", ""); !strings.Contains(metrics, `_up{connection="cloud"} 0`) {
			t.Error("the metrics do not say that BigQuery is down")
		}
		standIn.Script(t, testenv.BigQueryScript{})
		eventually(t, "BigQuery to answer", func() bool {
			text, _ := c.try(t, "warehouse_run_sql", count("cloud"))
			return strings.Contains(text, "[[5]]")
		})
		standIn.Script(t, outage)
	}
}
