package bench

import (
	"flag"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

var mysqlTPCHScale = flag.Float64("mysql-tpch-scale", 0.03, "the scale of TPC-H on MariaDB and MySQL")

func tpchOnMySQL(b *testing.B, e harness.Engine) tpchData {
	source := harness.OpenDuckDB(b, harness.DuckDBFile(b, fmt.Sprintf("CALL dbgen(sf = %v)", *mysqlTPCHScale)))
	defer source.Close()
	db := fixture.TPCHOnMySQL(b, e, source)
	db.Change(b, "", tpchViews(db.Schema))
	for role := range tpchRoles {
		db.Change(b, "", fmt.Sprintf("GRANT SELECT ON %s.* TO %s_reader", role, db.Schema))
		b.Cleanup(func() { harness.Must(db.Owner.Exec("DROP SCHEMA " + role)) })
	}
	stored := db.OpenDirect(b)
	defer stored.Close()
	openAs := func(b *testing.B, role string) *harness.DirectConn {
		direct := db.OpenDirect(b)
		if len(tpchRoles[role]) > 0 { // otherwise the bare tables
			direct.Exec(b, "USE "+role)
		}
		return direct
	}
	return tpchData{db, harness.DeclareAll(b, stored) + tpchPolicy(), fixture.TPCHQueriesForMySQL(b, source), openAs}
}

func BenchmarkSpeedOfTPCHOnMariaDB(b *testing.B) { compareTPCH(b, tpchOnMySQL(b, harness.MariaDB)) }

func BenchmarkSpeedOfTPCHOnMySQL(b *testing.B) { compareTPCH(b, tpchOnMySQL(b, harness.MySQL)) }

// itemsScriptOnMySQL makes the rows of itemsScript.
const itemsScriptOnMySQL = `
CREATE TABLE items (id bigint PRIMARY KEY, tenant int, name varchar(20), category varchar(20), price numeric(10,2), parent bigint,
  created timestamp NULL, active boolean, KEY (parent));
INSERT INTO items WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < %[1]d)
  SELECT i, 1 + (i - 1) * 2 DIV %[1]d, 'item-' || i || '-x', 'category ' || (i %% 20), i %% 9973 / 100.0, 1 + i DIV 10,
    TIMESTAMP '2026-01-01 00:00:00' + INTERVAL i MINUTE, i %% 3 = 0 FROM c;
ANALYZE TABLE items`

// BenchmarkSpeedAgainstToolboxOnMySQL also runs on two connections, and reports how many each side opens to the server for a call.
// The Toolbox keeps only two idle ones, and has no setting for more.
func BenchmarkSpeedAgainstToolboxOnMySQL(b *testing.B) {
	for _, e := range harness.MariaDBAndMySQL {
		b.Run(e.Name, func(b *testing.B) {
			db := e.Load(b, fmt.Sprintf(itemsScriptOnMySQL, itemCount))
			login := harness.Must(url.Parse(db.DSN()))
			password, _ := login.User.Password()
			peer, _ := startToolboxOn(b, "mysql", fmt.Sprintf("port: %s, database: %s, user: %s, password: %s",
				login.Port(), db.Schema, login.User.Username(), password))
			config := strings.Replace(harness.ReadFile(itemsConfig(b, []string{"items"}, 1)), "kind: postgres", "kind: mysql", 1)
			s := harness.Serve(b, harness.WriteFile(b, "config.yaml", config), "DSN="+db.DSN())
			compare := func(name, key string, ourWork, theirWork workload) {
				for _, connections := range []int{speedConnections, 2} {
					b.Run(fmt.Sprintf("%s/%d_clients", name, connections), func(b *testing.B) {
						ours := &mysqlContender{toolEndpoint: runSQLEndpoint(s, key), db: db, work: ourWork, connections: connections}
						theirs := &mysqlContender{toolEndpoint: peer, db: db, work: theirWork, connections: connections}
						first, second := inTurns(speedRounds, func() float64 { return ours.round(b) }, func() float64 { return theirs.round(b) })
						reportRatio(b, "calls/s", first, second)
						b.ReportMetric(float64(ours.logins)/float64(ours.calls), "logins/call")
						b.ReportMetric(float64(theirs.logins)/float64(theirs.calls), "logins/call-baseline")
					})
				}
			}
			const byHand = " AND tenant = 1"
			compare("lookup", "staff", lookup("items", ""), lookup("items", ""))
			compare("partner_lookup", "k0", lookup("items", ""), lookup("items", byHand))
			compare("thousand_rows", "k0", thousandRows("", 2), thousandRows(byHand, 1))
		})
	}
}

// mysqlContender is a server under one workload, with its totals over all rounds.
type mysqlContender struct {
	toolEndpoint
	db                         harness.Database
	work                       workload
	connections, calls, logins int
}

// round returns calls a second.
func (c *mysqlContender) round(b *testing.B) float64 {
	logins := func() (count int) {
		harness.NoError(b, c.db.Owner.QueryRow("SHOW GLOBAL STATUS LIKE 'Connections'").Scan(new(string), &count))
		return count
	}
	before := logins()
	calls, took := keepBusy(b, c.toolEndpoint, c.work, c.connections, *speedRound)
	c.calls, c.logins = c.calls+calls, c.logins+logins()-before
	return float64(calls) / took.Seconds()
}
