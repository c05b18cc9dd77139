package integration

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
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
		keys += keyEntry(role, role, "")
	}
	return roles + keys
}

func tpchQueries(b *testing.B, duckDB *sql.DB) (queries []string) {
	for _, row := range askDirectly(b, duckDB, "SELECT query FROM tpch_queries() ORDER BY query_nr").rows {
		queries = append(queries, row[0].(string))
	}
	return queries
}

// compareTPCH times each query both ways, in turns.
func compareTPCH(b *testing.B, s *server, queries []string, open func(schema string) *sql.DB) {
	const rounds = 5
	for _, role := range []string{"unfiltered", "filtered", "filtered_by_subqueries"} {
		b.Run(role, func(b *testing.B) {
			direct, w := open(role), s.sqlEndpoint(role).dial()
			defer direct.Close()
			defer w.Close()
			totals, directTotals, ratios := make([]float64, rounds), make([]float64, rounds), make([]float64, len(queries))
			for i, query := range queries {
				var reply []byte
				var want answer
				ours, theirs := inTurns(rounds,
					func() float64 { return seconds(func() { reply = must(w.ask(query)) }) },
					func() float64 { return seconds(func() { want = askDirectly(b, direct, query) }) })
				if !strings.Contains(string(reply), fmt.Sprintf(`"row_count":%d,`, len(want.rows))) {
					b.Fatalf("query %d has %d rows, and gives %.300s", i+1, len(want.rows), reply)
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

func BenchmarkSpeedOfTPCHOnDuckDB(b *testing.B) {
	path := duckDBFile(b, "CALL dbgen(sf = 1);"+tpchViews("main"))
	stored := openDuckDB(b, path)
	s := serve(b, writeFile(b, "c.yaml", "connection: {kind: duckdb, path: "+path+"}\n"+declareAll(b, stored)+tpchPolicy()))
	compareTPCH(b, s, tpchQueries(b, stored), func(schema string) *sql.DB {
		db := openDuckDB(b, path)
		db.SetMaxOpenConns(1)
		must(db.Exec("SET search_path = " + schema))
		return db
	})
}

func BenchmarkSpeedOfTPCHOnPostgres(b *testing.B) {
	source := openDuckDB(b, duckDBFile(b, "CALL dbgen(sf = 0.1)"))
	server := postgres.Get(b)
	owner := server.CreateDatabase(b)
	conn := must(pgconn.Connect(b.Context(), owner))
	defer conn.Close(b.Context())
	for _, row := range askDirectly(b, source, "SELECT table_name, sql FROM duckdb_tables()").rows {
		rows := filepath.Join(b.TempDir(), "rows.csv")
		must(source.Exec(fmt.Sprintf("COPY %s TO '%s' (HEADER false)", row[0], rows)))
		server.Exec(b, owner, row[1].(string))
		file := must(os.Open(rows))
		must(conn.CopyFrom(b.Context(), file, fmt.Sprintf("COPY %s FROM STDIN (FORMAT csv)", row[0])))
		file.Close()
	}
	server.Exec(b, owner, tpchKeys+tpchViews("public"))
	server.Exec(b, owner, "VACUUM ANALYZE")
	reader := server.CreateReader(b, owner)
	stored := must(sql.Open("pgx", reader))
	defer stored.Close()
	s := serve(b, writeFile(b, "c.yaml", "connection: {kind: postgres, dsn_env: DSN}\n"+declareAll(b, stored)+tpchPolicy()), "DSN="+reader)
	compareTPCH(b, s, tpchQueries(b, source), func(schema string) *sql.DB {
		return must(sql.Open("pgx", reader+"&default_query_exec_mode=exec&search_path="+schema))
	})
}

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
keys:` + keyEntry("masked", "masked", "") + keyEntry("cleared", "cleared", "")
	for _, e := range engines {
		s := e.serve(b, script, config)
		masked, cleared := s.connect(b, "masked"), s.connect(b, "cleared")
		compare := func(name, want string, ask func(client) table) {
			b.Run(e.name+"/"+name, func(b *testing.B) {
				timed := func(c client) func() float64 {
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
		compare("distinct_count", "[[34263]]", func(c client) table { return c.metrics(b, args{"dataset": "visits", "metrics": []string{"visitors"}}) })
		compare("no_personal_column", "[[450000]]", func(c client) table {
			return c.sql(b, "SELECT count(*) FROM (SELECT * FROM visits) v WHERE page % 2 = 0")
		})
	}
}
