package twin

import (
	"database/sql"
	"net/url"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
)

var mariaDB, mySQL = testenv.SharedMySQL{Flavor: testenv.MariaDB}, testenv.SharedMySQL{Flavor: testenv.MySQL}

// ownDatabase stands in a query for the name of the database that is asked, since those of one server need different names.
const ownDatabase = "own_database"

// On these servers a bad cast or a division by zero only warns, so the failing forms are others.
var mysqlSQL = engineSQL{
	dateLiteral: "DATE %s", earlierDate: "DATE %s - INTERVAL 3 DAY", toInteger: "CAST(CAST(%s AS UNSIGNED) - 1 + 1 AS SIGNED)",
	countWhere:  "count(CASE WHEN %s THEN 1 END)",
	failsAtZero: []string{"sign(cot(%s))", "sign(exp(710 - %s))", "sign(pow(10, 309 - %s))"},
	failingCalls: []string{
		"((9223372036854775807 - %[1]s + 1) %% 7)", "CAST(CAST(%[1]s AS UNSIGNED) - 1 AS SIGNED)",
		// MariaDB only warns of these two.
		"json_length(%[2]s)", "('a' REGEXP CASE WHEN %[2]s = '" + planted + "' THEN '(' ELSE 'a' END)",
	},
	respellings: []string{
		"r.who || ''", "concat(r.who, '')", "r.org || '.'", "concat(r.org, '.')", "who || '!'", "concat(who, '!')",
		" AS TEXT)", " AS CHAR)", "NOT MATERIALIZED ", "", "MATERIALIZED ", "", " NULLS LAST", "", `\'`, `\\'`, `"`, "`",
		" FULL JOIN ", " STRAIGHT_JOIN ", "100.0 / (", "cot(",
		// A LIMIT must be a literal.
		limitedToOpenOrgs, " WHERE r.id IN (SELECT r.id FROM $from r WHERE " + orgIsOpen + ") ORDER BY r.org",
	},
	ownSchema: ownDatabase, rollups: []string{""}, barrier: "LIMIT 18446744073709551615",
	havingNeedsOutputs: true, readsKeysEarly: true, ignoresCase: true, namesHaveCase: true,
}

// mysqlStorage gives the planners keys of every sort. Only a VARCHAR can be wholly in an index.
func mysqlStorage(analyze ...string) storage {
	return storage{
		types:     map[string]string{"TEXT": "VARCHAR(80)", "TIMESTAMP": "DATETIME", "TIMESTAMPTZ": "TIMESTAMP NULL"},
		uniqueIDs: []string{"INTEGER UNIQUE", "BIGINT NOT NULL UNIQUE"},
		moreKeys: []string{"", "", ", KEY (org)", ", KEY (ref)", ", UNIQUE (ref, id)", ", UNIQUE (org, id), KEY (n)",
			", KEY (code), KEY (n), KEY (ref)", ", KEY (day, n), KEY (who, code)"},
		// MyISAM knows its number of rows exactly, and a table of one row is a constant.
		options: []string{"", "", "", " ENGINE=MyISAM"},
		analyze: analyze,
	}
}

func withSwitches(switches ...string) (settings []string) {
	for _, each := range slices.Concat([]string{"default", "default", "default", "derived_merge=off", "semijoin=off", "materialization=off",
		"firstmatch=off,loosescan=off", "index_condition_pushdown=off", "mrr=on,mrr_cost_based=off"}, switches) {
		settings = append(settings, "&optimizer_switch="+url.QueryEscape("'"+each+"'"))
	}
	return settings
}

var (
	onMariaDB = mysqlEngine(&mariaDB, mysqlStorage("ANALYZE TABLE %s;", "ANALYZE TABLE %s PERSISTENT FOR ALL;"), append(
		withSwitches("semijoin=off,in_to_exists=off", "exists_to_in=off,subquery_cache=off", "not_null_range_scan=on,derived_with_keys=off"),
		"&join_cache_level=0", "&join_cache_level=8&optimizer_switch=%27mrr=on,mrr_sort_keys=on%27"))
	onMySQL = mysqlEngine(&mySQL, mysqlStorage("ANALYZE TABLE %s;", "ANALYZE TABLE %s UPDATE HISTOGRAM ON ref, n, code, org;"),
		withSwitches("derived_condition_pushdown=off,prefer_ordering_index=off", "block_nested_loop=off",
			"batched_key_access=on,mrr_cost_based=off",
			"semijoin=off,subquery_materialization_cost_based=off", "firstmatch=off,loosescan=off,materialization=off"))
)

func mysqlEngine(shared *testenv.SharedMySQL, tables storage, planners []string) testEngine {
	return testEngine{
		name: strings.ToLower(string(shared.Flavor)), kind: config.MySQL, engineSQL: mysqlSQL, storage: tables, planners: planners,
		sharesDialect: true,
		database: func(t *testing.T) loader {
			server := shared.Get(t)
			dsn := server.CreateDatabase(t)
			db, reader := server.Open(t, dsn), server.CreateReader(t, dsn)
			return func(script string) (string, string) {
				refill(db, testenv.MySQLDatabase(dsn), script)
				return "{kind: mysql, dsn_env: DSN}", reader
			}
		},
		viewer: func(t *testing.T) viewer {
			server, dsns := shared.Get(t), map[tenant]string{}
			return func(of tenant, script string) directDB {
				if dsns[of] == "" {
					dsns[of] = server.CreateDatabase(t)
				}
				db := directDB{DB: server.Open(t, dsns[of]), name: testenv.MySQLDatabase(dsns[of])}
				db.askAgain = func(planner, query string) []reply {
					own := server.Open(t, dsns[of])
					defer own.Close()
					return askInOtherWays(t.Context(), own, db.name, planner, query)
				}
				db.SetMaxOpenConns(1)
				refill(db.DB, db.name, script)
				return db
			}
		},
	}
}

// refill leaves the database itself, since the sessions that use it would lose it.
func refill(db *sql.DB, name, script string) {
	drops := textsFrom(db, "SELECT concat('DROP ', IF(table_type = 'VIEW', 'VIEW ', 'TABLE '), group_concat(table_name), ';') "+
		"FROM information_schema.tables WHERE table_schema = '"+name+"' GROUP BY table_type")
	must(db.Exec(strings.Join(drops, "") + script))
}
