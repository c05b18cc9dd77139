package engines

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

var mysqlTPCHScale = flag.Float64("mysql-tpch-scale", 0.01, "the scale of TPC-H on MariaDB and MySQL; below 0.01 its keys repeat")

func TestFidelityTPCHOnMySQL(t *testing.T) {
	t.Parallel()
	path := harness.DuckDBFile(t, fmt.Sprintf("CALL dbgen(sf = %v)", *mysqlTPCHScale))
	full, visible := harness.OpenDuckDB(t, path), tpchAsThePartnerSeesIt(t, path)
	queries := fixture.TPCHQueriesForMySQL(t, full)
	harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
		db := fixture.TPCHOnMySQL(t, e, full)
		direct := db.OpenDirect(t)
		s := db.Serve(t, harness.DeclareAll(t, direct, tpchPersonal...)+tpchPolicy)
		t.Run("unfiltered", func(t *testing.T) { compareQueries(t, s.Connect(t, "k"), direct, queries, 22) })
		t.Run("filtered", func(t *testing.T) {
			compareQueries(t, s.Connect(t, "p"), fixture.TPCHOnMySQL(t, e, visible).OpenDirect(t), queries, 22)
		})
	})
}

var (
	createdTable = regexp.MustCompile(`CREATE TABLE (\w+) `)
	// nullsSortKey is how the queries spell NULLS FIRST and LAST. MariaDB refuses it on an aggregate's alias.
	nullsSortKey = regexp.MustCompile(`CASE WHEN \w+ IS NULL THEN 1 ELSE 0 END( DESC)?, `)
	lastLimit    = regexp.MustCompile(`( LIMIT \d+)?$`)
)

// withTiesBroken adds each output to the end of a query's ORDER BY.
func withTiesBroken(sql string, columns int) string {
	end := lastLimit.FindStringIndex(sql)[0]
	sorted := sql[:end]
	for i := range columns {
		sorted += fmt.Sprint(", ", i+1)
	}
	return sorted + sql[end:]
}

func TestFidelitySQLEvalOnMySQL(t *testing.T) {
	t.Parallel()
	asked, agreed := map[string]int{}, map[string]int{}
	total := 0
	for name, questions := range sqlEvalQuestions(t, "mysql.jsonl", "mysql") {
		total += len(questions)
		t.Run(name, func(t *testing.T) {
			script := fixture.SQLEvalScript(t, name)
			_, reader := harness.PostgresDatabase(t, script)
			source, tables := harness.OpenDirect(t, "pgx", reader), map[string]harness.CopiedTable{}
			for _, match := range createdTable.FindAllStringSubmatch(script, -1) {
				tables[strings.ToLower(match[1])] = harness.CopiedTable{Name: match[1]}
			}
			harness.OnEach(t, harness.MariaDBAndMySQL, func(t *testing.T, e harness.Engine) {
				// Some queries name their database.
				server := e.SharedMySQL(t)
				server.Exec(t, server.DSN("root", "mysql"),
					fmt.Sprintf("DROP DATABASE IF EXISTS %[1]s; DROP USER IF EXISTS %[1]s_reader; CREATE DATABASE %[1]s", name))
				db := e.LoadOnMySQL(t, server, server.DSN("root", name), "")
				db.CopyToMySQL(t, source, tables)
				direct := db.OpenDirect(t)
				c := db.Serve(t, harness.DeclareAll(t, direct)+fixture.UnrestrictedKey).Connect(t, "k")
				for _, q := range questions {
					group := e.Name + ", unchanged"
					want, err := direct.TryAsk(t, q.SQL)
					if err != nil && strings.Contains(err.Error(), "reference to group function") {
						group, q.SQL = e.Name+", without the sort key that it refuses", nullsSortKey.ReplaceAllString(q.SQL, "")
						want, err = direct.TryAsk(t, q.SQL)
					}
					if err != nil {
						t.Errorf("%s: the server itself says %v", q.ID, err)
						continue
					}
					problem := q.difference(t, c, want)
					if problem != "" && hasOrder(q.SQL) { // MariaDB orders rows that tie differently from one run to the next
						group, q.SQL = group+", then with ties broken", withTiesBroken(q.SQL, len(want.Columns))
						problem = q.difference(t, c, direct.Ask(t, q.SQL))
					}
					if asked[group]++; problem != "" {
						t.Errorf("%s: %s\n%s", q.ID, problem, q.SQL)
						continue
					}
					agreed[group]++
				}
			})
		})
	}
	if total != 250 {
		t.Errorf("there are %d queries", total)
	}
	for group, count := range asked {
		t.Logf("%s: %d of %d agree", group, agreed[group], count)
	}
}
