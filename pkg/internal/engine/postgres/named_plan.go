package postgres

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A generic plan is made without the values. It may be far slower for a large tenant or a wide range, cannot use a partial
// index, and may give rows in another order. So a named statement is planned anew for each call, unless its generic
// plan finds each row by a whole unique key. That plan reads one row of each table whatever the values are.
const (
	// runsBeforeExamination keeps the cost of looking at a plan small beside that of the runs.
	runsBeforeExamination = 5
	// planLifetime is how long that finding holds, since the server may plan again after ANALYZE.
	planLifetime = 10 * time.Second
)

func (s *statement) isDueForExamination() bool {
	return s.singleRows >= runsBeforeExamination && time.Since(s.examined) > planLifetime/2
}

// planNode is a node of EXPLAIN's JSON.
type planNode struct {
	Type      string     `json:"Node Type"`
	Schema    string     `json:"Schema"`
	Alias     string     `json:"Alias"`
	Index     string     `json:"Index Name"`
	Condition string     `json:"Index Cond"`
	Plans     []planNode `json:"Plans,omitempty"`
}

// rowKeepers are the nodes that give at most one row if each of their inputs does.
var rowKeepers = []string{
	"Result", "Limit", "Subquery Scan", "Nested Loop", "Materialize", "Memoize", "Aggregate", "Group", "Sort", "Unique",
}

// indexScans lists the plan's scans. ok is false if it reads anything in another way.
func (n planNode) indexScans() (scans []planNode, ok bool) {
	if n.Type == "Index Scan" || n.Type == "Index Only Scan" {
		scans = []planNode{{Schema: n.Schema, Alias: n.Alias, Index: n.Index, Condition: n.Condition}}
	} else if !slices.Contains(rowKeepers, n.Type) {
		return nil, false
	}
	for _, input := range n.Plans {
		more, ok := input.indexScans()
		if !ok {
			return nil, false
		}
		scans = append(scans, more...)
	}
	return scans, true
}

// uniqueKeysSQL gives, for each scan of a unique index, its condition and the index's key as EXPLAIN writes those columns.
const uniqueKeysSQL = `SELECT s."Index Cond", json_agg(quote_ident(s."Alias") || '.' || quote_ident(a.attname))
FROM ROWS FROM (json_to_recordset($1::json) AS ("Schema" text, "Alias" text, "Index Name" text, "Index Cond" text)) WITH ORDINALITY s
JOIN pg_index i ON i.indexrelid = to_regclass(quote_ident(s."Schema") || '.' || quote_ident(s."Index Name"))
JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey[:i.indnkeyatts - 1])
WHERE i.indisunique AND i.indexprs IS NULL GROUP BY s.ordinality, 1`

// isUniqueLookup has the server make a statement's generic plan, and reports whether that may be used. Any failure says no.
func isUniqueLookup(ctx context.Context, pg *pgconn.PgConn, timeout time.Duration, run exchange, name string) bool {
	nulls := strings.Repeat(", NULL", len(run.query.Values)+len(run.query.Shape.Template.Holes))[len(", "):]
	setup := append(slices.Clip(run.setup), "SET LOCAL plan_cache_mode = force_generic_plan")
	rows, err := readTexts(ctx, pg, timeout, setup, "EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) EXECUTE "+name+"("+nulls+")")
	var plans []struct{ Plan planNode }
	if err != nil || len(rows) != 1 || json.Unmarshal([]byte(rows[0][0]), &plans) != nil || len(plans) != 1 {
		return false
	}
	scans, ok := plans[0].Plan.indexScans()
	if !ok || len(scans) == 0 {
		return false
	}
	argument, _ := json.Marshal(scans) // strings always encode
	rows, err = readTexts(ctx, pg, timeout, []string{"SET LOCAL jit = off"}, uniqueKeysSQL, argument)
	return err == nil && len(rows) == len(scans) && !slices.ContainsFunc(rows, func(row []string) bool {
		var key []string
		isFree := func(column string) bool { return !fixes(row[0], column) }
		return json.Unmarshal([]byte(row[1]), &key) != nil || slices.ContainsFunc(key, isFree)
	})
}

// fixes reports whether an index condition gives a column one value, as ((t.a = $1) AND ((t.b)::text = $2)) does for both.
func fixes(condition, column string) bool {
	equality := regexp.MustCompile(`(^| AND )\(+` + regexp.QuoteMeta(column) + `(\)::text)? = `)
	return equality.MatchString(strings.ReplaceAll(condition, " = ANY ", ""))
}

// readTexts runs a small query on a connection that is already held.
func readTexts(
	ctx context.Context, pg *pgconn.PgConn, timeout time.Duration, setup []string, sql string, values ...[]byte,
) ([][]string, error) {
	var texts [][]string
	o := roundTrip(ctx, pg, timeout, exchange{
		setup: setup,
		send:  func(p *pgconn.Pipeline) { p.SendQueryParams(sql, values, nil, nil, nil) },
		receive: func(p *pgconn.Pipeline) error {
			rows, err := next[*pgconn.ResultReader](p)
			for err == nil && rows.NextRow() {
				var row []string
				for _, value := range rows.Values() {
					row = append(row, string(value))
				}
				texts = append(texts, row)
			}
			if err == nil {
				err = drain(rows)
			}
			return err
		},
	})
	return texts, o.err
}
