package twin

import (
	"fmt"
	"strings"
)

// engineSQL holds formats of SQL that differs between engines.
type engineSQL struct {
	dateLiteral, earlierDate string
	// toInteger converts a text, and fails unless that is a positive number.
	toInteger string
	// countWhere counts the rows that pass a test.
	countWhere string
	// failsAtZero get a positive. failingCalls get that and a code, and fail if one is not.
	failsAtZero, failingCalls []string
	// respellings pairs each piece of the generator's SQL that the engine lacks with what to write there.
	respellings []string
	// ownSchema qualifies the name of a table.
	ownSchema string
	// rollups end a GROUP BY over p, and child if there is one. Without them, a key does not stand for its table's other columns.
	rollups []string
	// havingNeedsOutputs is set if HAVING can name no column that the select list lacks.
	havingNeedsOutputs bool
	// recursesUnasked is set if a UNION that names its own CTE is recursive even without that keyword.
	recursesUnasked bool
	// barrier ends a query, so that no predicate is moved into it.
	barrier string
	// computesViewsFirst is set if a view's columns are computed before a row filter that becomes a join. That is outside the promises.
	computesViewsFirst bool
	// readsKeysEarly is set if the planner reads a row that a unique key names, and takes its columns for constants.
	readsKeysEarly bool
	// ignoresCase is set if text compares without regard to case, and namesHaveCase if the names of tables do not.
	ignoresCase, namesHaveCase bool
}

var postgresSQL = engineSQL{
	dateLiteral: "DATE %s", earlierDate: "DATE %s - INTERVAL '3 days'", toInteger: "CAST(%s AS INTEGER)",
	countWhere: "count(*) FILTER (WHERE %s)", failsAtZero: []string{"(100 %% %s)"},
	failingCalls: []string{"CAST(floor(ln(%[1]s)) AS INTEGER)"},
	ownSchema:    "public", rollups: []string{"", "", ", ROLLUP (child.ref)", ", CUBE (p.ref)"}, barrier: "OFFSET 0",
}

func duckDBSQL() engineSQL {
	e := postgresSQL
	e.ownSchema, e.rollups, e.computesViewsFirst = "main", nil, true
	return e
}

func sqliteSQL() engineSQL {
	e := postgresSQL
	e.dateLiteral, e.earlierDate, e.failingCalls = "(%s)", "date(%s, '-3 days')", []string{"length(json(%[2]s))"}
	e.ownSchema, e.rollups, e.recursesUnasked, e.barrier = "main", nil, true, "LIMIT -1 OFFSET 0"
	return e
}

// respell writes generated SQL as the engine takes it.
func (e engineSQL) respell(sql string) string {
	return strings.NewReplacer(e.respellings...).Replace(sql)
}

func (e engineSQL) asInteger(text string) string { return fmt.Sprintf(e.toInteger, text) }

// anyOf is pick, but draws nothing where there is no choice. So one engine's forms do not change what a seed gives on the others.
func anyOf[T any](d generator, from ...T) T {
	if len(from) == 1 {
		return from[0]
	}
	return pick(d, from...)
}
