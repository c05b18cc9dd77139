package engines

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// hasOrder reports whether a query has an ORDER BY outside all parentheses.
func hasOrder(query string) bool {
	for inner := regexp.MustCompile(`\([^()]*\)`); inner.MatchString(query); {
		query = inner.ReplaceAllString(query, " ")
	}
	return regexp.MustCompile(`(?i)order\s+by`).MatchString(query)
}

// compareBenchmark asks each of a benchmark's queries both ways.
func compareBenchmark(t *testing.T, c harness.Client, direct *harness.DirectConn, benchmark string, count int) {
	compareQueries(t, c, direct, direct.Ask(t, "SELECT query FROM "+benchmark+"_queries() ORDER BY query_nr").Texts(), count)
}

func compareQueries(t *testing.T, c harness.Client, direct *harness.DirectConn, queries []string, count int) {
	withRows := 0
	if len(queries) != count {
		t.Fatalf("there are %d queries", len(queries))
	}
	for i, query := range queries {
		want := direct.Ask(t, query)
		if difference := want.Differs(c.RunSQL(t, query), hasOrder(query)); difference != "" {
			t.Errorf("query %d: %s", i+1, difference)
		}
		withRows += min(len(want.Rows), 1)
	}
	t.Logf("%d queries compared, %d with rows", count, withRows)
}

// tpchPolicy has the unfiltered key k, and the partner p.
var tpchPolicy = `
roles:
  - {name: everything, datasets: "*", pii_clearance: true}
  - name: partner
    datasets: "*"
    row_filters:
      customer: c_nationkey NOT IN ::nations
      orders: o_custkey IN (SELECT c_custkey FROM customer) AND o_orderdate >= '1992-06-01'
      lineitem: l_shipmode <> 'RAIL' AND l_orderkey IN (SELECT o_orderkey FROM orders)
      part: p_size <> :size
      supplier: s_acctbal > 0
      partsupp: ps_availqty > 100
      nation: true
      region: true
keys:` + harness.KeyEntry("k", "everything", "") + harness.KeyEntry("p", "partner", "attributes: {nations: [3, 11], size: 7}")

var tpchPersonal = []string{"c_name", "c_address", "s_name", "s_phone"}

// tpchAsThePartnerSeesIt copies a DuckDB file of TPC-H, and leaves in it only what the key p may see.
func tpchAsThePartnerSeesIt(t *testing.T, path string) *harness.DirectConn {
	view := harness.DuckDBFile(t, `ATTACH '`+path+`' AS stored (READ_ONLY); COPY FROM DATABASE stored TO data;
		DELETE FROM customer WHERE c_nationkey IN (3, 11);
		DELETE FROM orders WHERE o_custkey NOT IN (SELECT c_custkey FROM customer) OR o_orderdate < '1992-06-01';
		DELETE FROM lineitem WHERE l_shipmode = 'RAIL' OR l_orderkey NOT IN (SELECT o_orderkey FROM orders);
		DELETE FROM part WHERE p_size = 7;
		DELETE FROM supplier WHERE s_acctbal <= 0;
		DELETE FROM partsupp WHERE ps_availqty <= 100;
		CREATE MACRO mask(v) AS 'pii_' || left(sha256('`+harness.ScopeKey("partner/p")+`' || v), 16);
		UPDATE customer SET c_name = mask(c_name), c_address = mask(c_address);
		UPDATE supplier SET s_name = mask(s_name), s_phone = mask(s_phone)`)
	return harness.OpenDuckDB(t, view)
}

func TestFidelityTPCH(t *testing.T) {
	t.Parallel()
	path := harness.DuckDBFile(t, "CALL dbgen(sf = 0.1)")
	full := harness.OpenDuckDB(t, path)
	s := harness.Serve(t, harness.WriteFile(t, "config.yaml",
		"connection: {kind: duckdb, path: "+path+"}\n"+harness.DeclareAll(t, full, tpchPersonal...)+tpchPolicy))

	t.Run("unfiltered", func(t *testing.T) { compareBenchmark(t, s.Connect(t, "k"), full, "tpch", 22) })
	t.Run("filtered", func(t *testing.T) {
		compareBenchmark(t, s.Connect(t, "p"), tpchAsThePartnerSeesIt(t, path), "tpch", 22)
	})
}

func TestFidelityTPCDS(t *testing.T) {
	t.Parallel()
	path := harness.DuckDBFile(t, "CALL dsdgen(sf = 0.1)")
	direct := harness.OpenDuckDB(t, path)
	s := harness.Serve(t, harness.WriteFile(t, "config.yaml",
		"connection: {kind: duckdb, path: "+path+"}\n"+harness.DeclareAll(t, direct)+fixture.UnrestrictedKey))
	compareBenchmark(t, s.Connect(t, "k"), direct, "tpcds", 99)
}

type sqlEvalQuestion struct{ ID, Dialect, DB, SQL string }

// sqlEvalQuestions reads a dialect's questions, by database.
func sqlEvalQuestions(t *testing.T, file, dialect string) map[string][]sqlEvalQuestion {
	byDatabase := map[string][]sqlEvalQuestion{}
	for line := range strings.Lines(harness.ReadFile(testenv.Data(t, "sql-eval/"+file))) {
		var q sqlEvalQuestion
		harness.NoError(t, json.Unmarshal([]byte(line), &q))
		if q.Dialect == dialect {
			byDatabase[q.DB] = append(byDatabase[q.DB], q)
		}
	}
	return byDatabase
}

// difference says how the gateway's reply departs from the engine's answer, if it does.
func (q sqlEvalQuestion) difference(t *testing.T, c harness.Client, want harness.Answer) string {
	t.Helper()
	text, refused := c.Try(t, "warehouse_run_sql", harness.Args{"sql": q.SQL})
	if refused {
		return text
	}
	var got harness.Table
	harness.NoError(t, json.Unmarshal([]byte(text), &got))
	return want.Differs(got, hasOrder(q.SQL))
}

func TestFidelitySQLEval(t *testing.T) {
	t.Parallel()
	byDatabase, compared := sqlEvalQuestions(t, "queries.jsonl", "postgres"), 0
	for name, questions := range byDatabase {
		t.Run(name, func(t *testing.T) {
			_, reader := harness.PostgresDatabase(t, fixture.SQLEvalScript(t, name))
			direct := harness.OpenDirect(t, "pgx", reader+"&timezone=UTC&intervalstyle=iso_8601")
			defer direct.Close()
			config := harness.WriteFile(t, "config.yaml",
				"connection: {kind: postgres, dsn_env: DSN}\n"+harness.DeclareAll(t, direct)+fixture.UnrestrictedKey)
			c := harness.Serve(t, config, "DSN="+reader).Connect(t, "k")
			for _, q := range questions {
				compared++
				if problem := q.difference(t, c, direct.Ask(t, q.SQL)); problem != "" {
					t.Errorf("%s: %s\n%s", q.ID, problem, q.SQL)
				}
			}
		})
	}
	if compared != 250 {
		t.Errorf("there are %d queries", compared)
	}
	t.Logf("%d queries compared", compared)
}
