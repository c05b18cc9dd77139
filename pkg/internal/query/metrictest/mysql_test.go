package metrictest

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
)

var mariaDB, mySQL = testenv.SharedMySQL{Flavor: testenv.MariaDB}, testenv.SharedMySQL{Flavor: testenv.MySQL}

// onMySQL has ONLY_FULL_GROUP_BY in every other world. One server has it by default, and the other is stricter with it.
func onMySQL(shared *testenv.SharedMySQL) engine {
	modes, worlds := []string{"ONLY_FULL_GROUP_BY,STRICT_ALL_TABLES", "STRICT_ALL_TABLES"}, 0
	return engine{respell: mysqlConfig, shareOfRequests: 3, load: func(t *testing.T, script string) (string, string) {
		server := shared.Get(t)
		dsn := server.CreateDatabase(t)
		server.Exec(t, dsn, mysqlScript(script)+"SET GLOBAL sql_mode = '"+modes[worlds%len(modes)]+"'")
		worlds++
		return "{kind: mysql, dsn_env: DSN}", server.CreateReader(t, dsn)
	}}
}

var instantLiteral = regexp.MustCompile(`[-0-9]+ [:0-9]+-03:00`)

// mysqlScript stores instants as datetimes in UTC in a world whose era lies beyond the years of the servers' timestamp.
func mysqlScript(script string) string {
	instantType := "TIMESTAMP NULL"
	script = instantLiteral.ReplaceAllStringFunc(script, func(text string) string {
		at := must(time.Parse(time.DateTime+"-07:00", text)).UTC()
		if at.Year() <= 1970 || at.Year() >= 2038 {
			instantType = "DATETIME"
		}
		return at.Format(time.DateTime)
	})
	return strings.NewReplacer("TIMESTAMPTZ", instantType, "TIMESTAMP", "DATETIME", "TEXT", "VARCHAR(20) COLLATE utf8mb4_bin",
		" lines ", " `lines` ").Replace(script)
}

var (
	filtered = regexp.MustCompile(`(sum|count)\((DISTINCT )?([\w*]+)\)` + regexp.QuoteMeta(whereEast))
	averaged = regexp.MustCompile(`avg\((\w+)\)`)
)

// mysqlConfig writes the aggregates as an operator would. The servers have no FILTER, and give an average only four more decimals.
func mysqlConfig(config string) string {
	// With no since, a reply's SQL holds its zones' whole history, which may pass the default limit when it is run again.
	config = strings.Replace(config, "limits: {", "limits: {max_sql_chars: 200000, ", 1)
	config = filtered.ReplaceAllString(config, "$1(${2}CASE WHEN region = 'east' THEN $3 END)")
	return averaged.ReplaceAllString(strings.ReplaceAll(config, "THEN * END", "THEN 1 END"), "avg($1 * 1.000000000000)")
}
