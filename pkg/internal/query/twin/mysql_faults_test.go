package twin

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
)

// askInOtherWays asks a third database again, as the gateway would have the server run the query: prepared, under a world's
// planner settings, and over views with and without the barrier. None of that may change an answer, but in these servers it can.
// It needs a connection of its own.
func askInOtherWays(ctx context.Context, db *sql.DB, name, planner, query string) (replies []reply) {
	db.SetMaxOpenConns(1)
	tables := textsFrom(db, "SHOW TABLES")
	for setting, values := range must(url.ParseQuery(planner)) {
		must(db.Exec("SET " + setting + " = " + values[0]))
	}
	views := name + "_views"
	must(db.Exec("CREATE DATABASE " + views + "; USE " + views))
	defer func() { must(db.Exec("DROP DATABASE " + views)) }()
	must(db.Exec("SET @query = ?", strings.ReplaceAll(query, ownDatabase, views)))
	// MariaDB refuses an aggregate of a subquery on a view that has one in HAVING, as some of the twins' views do.
	const withHaving = "GROUP BY id HAVING count(*) > 0"
	for _, ending := range []string{"", mysqlSQL.barrier, withHaving} {
		for _, table := range tables {
			_, err := db.Exec(fmt.Sprintf("CREATE OR REPLACE VIEW %[1]s AS SELECT * FROM %[2]s.%[1]s %[3]s", table, name, ending))
			if ending != withHaving { // which needs a key
				check(err)
			}
		}
		if _, err := db.Exec("PREPARE asked FROM @query"); err != nil {
			replies = append(replies, reply{refusal: err.Error()})
		} else {
			replies = append(replies, askDirectly(ctx, db, "EXECUTE asked"))
		}
	}
	// Only MySQL has this setting, with which it keeps the order of a CTE that is read twice.
	if _, err := db.Exec("SET internal_tmp_mem_storage_engine = MEMORY; USE " + name); err == nil {
		replies = append(replies, askDirectly(ctx, db, strings.ReplaceAll(query, ownDatabase, name)))
	}
	return replies
}

// copyOfACopy is in the refusal of a query whose placeholders MySQL would mix up.
const copyOfACopy = "defined inside it twice"

// misbindsACTE recognises a valid query that the bare MySQL refuses. It reads a CTE anew at each reference, where an inner WITH
// can capture its tables' names. The gateway gives each CTE a name of its own.
func misbindsACTE(query, refusal string) bool {
	return strings.HasPrefix(refusal, "Error 1054 ") && strings.Count(query, "WITH ") > 1
}
