package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/integration/harness"
)

var tpchTables = []string{"region", "nation", "supplier", "part", "partsupp", "customer", "orders", "lineitem"}

// tpchRoles gives each role's row filters, which are plain SQL too.
var tpchRoles = map[string]map[string]string{
	"unfiltered": {},
	"filtered": {
		"supplier": "s_acctbal > 0", "part": "p_size <> 7", "partsupp": "ps_availqty > 100",
		"customer": "c_nationkey NOT IN (3, 11)", "orders": "o_orderdate >= '1992-06-01'", "lineitem": "l_shipmode <> 'RAIL'",
	},
	"filtered_by_subqueries": {
		"customer": "c_nationkey NOT IN (3, 11)",
		"orders":   "o_custkey IN (SELECT c_custkey FROM customer)",
		"lineitem": "l_orderkey IN (SELECT o_orderkey FROM orders)",
	},
}

const tpchKeys = `
ALTER TABLE region ADD PRIMARY KEY (r_regionkey); ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey); ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey); ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey); ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
CREATE INDEX ON partsupp (ps_suppkey); CREATE INDEX ON orders (o_custkey); CREATE INDEX ON lineitem (l_partkey, l_suppkey);`

// tpchViews writes each role's filters by hand, as views in a schema of its name.
func tpchViews(stored string) (script string) {
	for role, filters := range tpchRoles {
		script += "CREATE SCHEMA " + role + ";"
		for _, table := range tpchTables {
			script += fmt.Sprintf("CREATE VIEW %s.%s AS SELECT * FROM %s.%[2]s", role, table, stored)
			if filter := filters[table]; filter != "" {
				script += " WHERE " + strings.Replace(filter, "FROM ", "FROM "+role+".", 1)
			}
			script += ";"
		}
	}
	return script
}

// tpchRowSecurity puts copies of the chained tables in place of their views, under Postgres's own row security.
const tpchRowSecurity = `
SET search_path = filtered_by_subqueries; DROP VIEW lineitem, orders, customer;
CREATE TABLE customer (LIKE public.customer INCLUDING ALL); INSERT INTO customer TABLE public.customer;
CREATE TABLE orders (LIKE public.orders INCLUDING ALL); INSERT INTO orders TABLE public.orders;
CREATE TABLE lineitem (LIKE public.lineitem INCLUDING ALL); INSERT INTO lineitem TABLE public.lineitem;
ALTER TABLE customer ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON customer USING (c_nationkey NOT IN (3, 11));
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders USING (EXISTS (SELECT FROM customer WHERE c_custkey = o_custkey));
ALTER TABLE lineitem ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON lineitem USING (EXISTS (SELECT FROM orders WHERE o_orderkey = l_orderkey));`

func tpchPolicy() string {
	roles, keys := "roles:", "\nkeys:"
	for role, filters := range tpchRoles {
		roles += "\n  - name: " + role + "\n    datasets: '*'\n    row_filters:"
		for _, table := range tpchTables {
			filter, filtered := filters[table]
			if !filtered {
				filter = "true"
			}
			roles += fmt.Sprintf("\n      %s: %q", table, filter)
		}
		keys += harness.KeyEntry(role, role, "")
	}
	return roles + keys
}

// compareTPCH times each query both ways, in turns.
func compareTPCH(b *testing.B, data tpchData) {
	s, queries := data.db.Serve(b, data.config).Gateway, data.queries
	const rounds = 5
	for _, role := range []string{"unfiltered", "filtered", "filtered_by_subqueries"} {
		b.Run(role, func(b *testing.B) {
			direct, conn := data.openAs(b, role), runSQLEndpoint(s, role).dial()
			defer direct.Close()
			defer conn.Close()
			totals, directTotals, ratios := make([]float64, rounds), make([]float64, rounds), make([]float64, len(queries))
			for i, query := range queries {
				var reply []byte
				var want harness.Answer
				ours, theirs := inTurns(rounds,
					func() float64 { return seconds(func() { reply = harness.Must(conn.ask(harness.Args{"sql": query})) }) },
					func() float64 {
						want = direct.Ask(b, query)
						return want.Took.Seconds()
					})
				if !strings.Contains(string(reply), fmt.Sprintf(`"row_count":%d,`, len(want.Rows))) {
					b.Fatalf("query %d has %d rows, and gives %.300s", i+1, len(want.Rows), reply)
				}
				for round := range rounds {
					totals[round] += ours[round]
					directTotals[round] += theirs[round]
				}
				ratios[i] = median(ours) / median(theirs)
			}
			reportRatio(b, "s", totals, directTotals)
			b.ReportMetric(slices.Max(ratios), "ratio-worst-query")
			b.Logf("by query: %.2f", ratios)
		})
	}
}

// tpchData is TPC-H in one engine, with a key for each of tpchRoles.
type tpchData struct {
	db      harness.Database
	config  string
	queries []string
	// openAs connects directly to a role's hand-written views, or its tables under row security.
	openAs func(b *testing.B, role string) *harness.DirectConn
}

const tpchQueries = "SELECT query FROM tpch_queries() ORDER BY query_nr"

func tpchOnDuckDB(b *testing.B, scale float64) tpchData {
	db := harness.DuckDB.Load(b, fmt.Sprintf("CALL dbgen(sf = %v);", scale)+tpchViews("main"))
	stored := harness.OpenDuckDB(b, db.File)
	defer stored.Close()
	openAs := func(b *testing.B, role string) *harness.DirectConn {
		direct := harness.OpenDuckDB(b, db.File)
		direct.Exec(b, "SET search_path = "+role)
		return direct
	}
	return tpchData{db, harness.DeclareAll(b, stored) + tpchPolicy(), stored.Ask(b, tpchQueries).Texts(), openAs}
}

func tpchOnPostgres(b *testing.B, scale float64) tpchData {
	source := harness.OpenDuckDB(b, harness.DuckDBFile(b, fmt.Sprintf("CALL dbgen(sf = %v)", scale)))
	defer source.Close()
	cluster := harness.SharedPostgres(b)
	owner := cluster.CreateDatabase(b)
	conn := harness.Must(pgconn.Connect(b.Context(), owner))
	defer conn.Close(b.Context())
	for _, row := range source.Ask(b, "SELECT table_name, sql FROM duckdb_tables()").Rows {
		rows := filepath.Join(b.TempDir(), "rows.csv")
		source.Exec(b, fmt.Sprintf("COPY %s TO '%s' (HEADER false)", row[0], rows))
		cluster.Exec(b, owner, row[1].(string))
		file := harness.Must(os.Open(rows))
		harness.Must(conn.CopyFrom(b.Context(), file, fmt.Sprintf("COPY %s FROM STDIN (FORMAT csv)", row[0])))
		file.Close()
	}
	cluster.Exec(b, owner, tpchKeys+tpchViews("public")+tpchRowSecurity)
	cluster.Exec(b, owner, "VACUUM ANALYZE")
	reader := cluster.CreateReader(b, owner)
	stored := harness.OpenDirect(b, "pgx", reader)
	defer stored.Close()
	db := harness.Database{Engine: harness.Postgres, Settings: "kind: postgres, dsn_env: DSN", Env: []string{"DSN=" + reader}}
	openAs := func(b *testing.B, role string) *harness.DirectConn {
		return harness.OpenDirect(b, "pgx", reader+"&default_query_exec_mode=exec&search_path="+role)
	}
	return tpchData{db, harness.DeclareAll(b, stored) + tpchPolicy(), source.Ask(b, tpchQueries).Texts(), openAs}
}

func BenchmarkSpeedOfTPCHOnDuckDB(b *testing.B) { compareTPCH(b, tpchOnDuckDB(b, 1)) }

func BenchmarkSpeedOfTPCHOnPostgres(b *testing.B) { compareTPCH(b, tpchOnPostgres(b, 0.1)) }

// BenchmarkSpeedOfPseudonyms compares a role that gets pseudonyms with a cleared one.
func BenchmarkSpeedOfPseudonyms(b *testing.B) {
	const script = `CREATE TABLE visits AS WITH RECURSIVE k(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM k WHERE i < 999)
		SELECT a.i AS site, b.i AS page, CAST('visitor ' || (a.i * 37 + b.i) AS TEXT) AS visitor FROM k a, k b`
	config := `
datasets:
  - name: visits
    table: visits
    columns: [site, page, {name: visitor, pii: true}]
    metrics: [{name: visitors, sql: count(DISTINCT visitor)}]
roles:
  - {name: masked, datasets: "*", row_filters: {visits: site < 900}}
  - {name: cleared, datasets: "*", row_filters: {visits: site < 900}, pii_clearance: true}
keys:` + harness.KeyEntry("masked", "masked", "") + harness.KeyEntry("cleared", "cleared", "")
	for _, e := range harness.LocalEngines {
		s := e.Serve(b, script, config)
		masked, cleared := s.Connect(b, "masked"), s.Connect(b, "cleared")
		compare := func(name, want string, ask func(harness.Client) harness.Table) {
			b.Run(e.Name+"/"+name, func(b *testing.B) {
				timed := func(c harness.Client) func() float64 {
					return func() float64 {
						return seconds(func() {
							if got := string(ask(c).Rows); got != want {
								b.Fatalf("got %s, want %s", got, want)
							}
						})
					}
				}
				ours, theirs := inTurns(speedRounds, timed(masked), timed(cleared))
				reportRatio(b, "s", ours, theirs)
			})
		}
		compare("distinct_count", "[[34263]]", func(c harness.Client) harness.Table {
			return c.QueryMetrics(b, harness.Args{"dataset": "visits", "metrics": []string{"visitors"}})
		})
		compare("no_personal_column", "[[450000]]", func(c harness.Client) harness.Table {
			return c.RunSQL(b, "SELECT count(*) FROM (SELECT * FROM visits) v WHERE page % 2 = 0")
		})
	}
}
