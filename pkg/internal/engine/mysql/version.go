package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
)

// flavor holds what differs between the two servers, apart from their SQL.
type flavor struct {
	name   string
	oldest []int
	// timeoutVariable bounds a statement's time, and has timeoutUnits to a second.
	timeoutVariable string
	timeoutUnits    float64
	// settings are added to those of every session.
	settings []string
	// failures holds the errors whose numbers mean something else on the other server.
	failures map[uint16]engine.Failure
	// describesOnPrepare is set where the driver keeps the columns that the server names on preparing a statement.
	describesOnPrepare bool
	// grantsNeedUsing is set where SHOW GRANTS lists the privileges of a login's roles only when it is asked to use them.
	grantsNeedUsing bool
}

var (
	// Before 8.0.31, MySQL merges the LIMIT of a query in parentheses with the one that follows it.
	flavorMySQL = &flavor{
		name: "MySQL", oldest: []int{8, 0, 31}, timeoutVariable: "max_execution_time", timeoutUnits: 1000, grantsNeedUsing: true,
		failures: mysqlFailures,
		// With the first switch on, the server forgets the LIMIT of a correlated subquery, and fails on others.
		// With the second off, it stores every CTE, and can lose the order of one that is read twice.
		settings: []string{"optimizer_switch = 'subquery_to_derived=off,derived_merge=on'"},
	}
	flavorMariaDB = &flavor{
		name: "MariaDB", oldest: []int{10, 6, 0}, timeoutVariable: "max_statement_time", timeoutUnits: 1, describesOnPrepare: true,
		failures: mariadbFailures,
		settings: []string{
			// A row filter's long IN list must not become a join, which could run after a caller's predicate.
			"in_predicate_conversion_threshold = 0",
			// With this switch off, the server loses rows of a subquery in FROM.
			"optimizer_switch = 'derived_merge=on'",
			// The masks' regular expressions assume no flags.
			"default_regex_flags = ''",
			// The warning of a cut must not be crowded out by others. MySQL keeps 1,024, and lets only an administrator ask for more.
			"max_error_count = 65535",
		},
	}
)

var (
	versionNumber = regexp.MustCompile(`^(?:5\.5\.5-)?(\d+)\.(\d+)\.(\d+)`)
	// lookAlike matches servers that speak the protocol and have a planner of their own, which may see through a barrier.
	lookAlike = regexp.MustCompile(`(?i)TiDB|Vitess|PlanetScale|OceanBase|SingleStore|MemSQL|StarRocks|Doris|Dolt|ClickHouse|` +
		`Databend|MatrixOne|Manticore|Greptime|PolarDB-X|TDDL|Xpand|ShardingSphere`)
)

// flavorOf reads the variables version and version_comment. It refuses a server on which the gateway cannot keep its promises.
func flavorOf(version, comment string) (*flavor, error) {
	const needed = "the gateway needs MySQL 8.0.31 or MariaDB 10.6, or a later one"
	if name := lookAlike.FindString(version + " " + comment); name != "" {
		return nil, fmt.Errorf("the server is %s, whose planner may let a query learn of hidden rows; %s", name, needed)
	}
	f := flavorMySQL
	if strings.Contains(strings.ToLower(version), "mariadb") {
		f = flavorMariaDB
	}
	parts := versionNumber.FindStringSubmatch(version)
	if parts == nil {
		return nil, fmt.Errorf("the server gives its version as %q; %s", version, needed)
	}
	var number []int
	for _, part := range parts[1:] {
		n, _ := strconv.Atoi(part) // it is digits
		number = append(number, n)
	}
	if slices.Compare(number, f.oldest) < 0 {
		return nil, fmt.Errorf("the server is %s %s, which is too old; %s", f.name, strings.Join(parts[1:], "."), needed)
	}
	return f, nil
}
