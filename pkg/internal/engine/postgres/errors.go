package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

const maxExplainedBytes = 64 << 10

// rebuild turns an error of the driver or the server into a failure. The
// server's detail, hint and context are never read.
func rebuild(err error) *engine.Failure {
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		return failure
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return &engine.Failure{
			Code: fault.TooExpensive,
			Summary: fmt.Sprintf("a row is larger than %d MiB; select fewer columns, or shorten long values with left(value, n)",
				maxMessageBytes>>20),
		}
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return engine.Unavailable(err.Error())
	}
	failure, known := byRoutine[refusal.Routine]
	if !known || refusal.SeverityUnlocalized == "FATAL" { // a connection string may name an unknown setting too
		failure = classify(refusal.Code)
	}
	failure.Engine = refusal.Message
	// A longer message quotes a huge value, and is not worth matching.
	if len(refusal.Message) <= maxExplainedBytes {
		explain(&failure, refusal)
	}
	return &failure
}

// classify goes by the SQLSTATE, or else by its class, so it works in any
// language of the server.
func classify(state string) engine.Failure {
	if failure, ok := byState[state]; ok {
		return failure
	}
	if failure, ok := byState[state[:min(len(state), 2)]]; ok {
		return failure
	}
	return failed("the warehouse could not run the query")
}

func failed(summary string) engine.Failure {
	return engine.Failure{Code: fault.QueryFailed, Summary: summary}
}

var (
	// badValue is one failure for every way in which a conversion goes wrong,
	// since which of them occurs depends on the row that is read first.
	badValue = failed("a value does not convert to the type asked for, or overflows it; " +
		"check casts and formats, test values with CASE first, or compute in a wider type such as numeric")
	badArgument = failed("a function was given an argument outside its domain, such as the logarithm of zero, " +
		"the root of a negative number, a negative length or an unknown unit or time zone")
	unreachable = *engine.Unavailable("")
)

var unsetSetting = failed("a row security policy or a view in the warehouse reads a setting that the gateway's login does not have; " +
	"its operator must set that with ALTER ROLE")

// byRoutine holds the failures that share a SQLSTATE with a caller's mistakes,
// by the server's function that raises them.
var byRoutine = map[string]engine.Failure{
	"find_option":           unsetSetting,
	"GetConfigOptionByName": unsetSetting,
	"check_enable_rls": {
		Code: fault.NotAllowed, Summary: "row security applies to a table, and the gateway's login has row_security turned off",
	},
}

// byState holds failures by SQLSTATE, and by the two characters of a class.
var byState = map[string]engine.Failure{
	"08":    unreachable,
	"0A":    failed("Postgres does not support a feature in the way that the query uses it"),
	"21":    failed("a subquery used as a value returned more than one row; aggregate it, add LIMIT 1, or use IN"),
	"22":    badValue,
	"22011": badArgument,
	"22012": failed("division by zero; write the divisor as NULLIF(divisor, 0)"),
	"22013": failed("a window frame's offset must not be negative or NULL"),
	"22014": badArgument,
	"22016": badArgument,
	"2201B": failed("a regular expression is not valid"),
	"2201E": badArgument,
	"2201F": badArgument,
	"2201G": badArgument,
	"2201W": failed("LIMIT must not be negative"),
	"2201X": failed("OFFSET must not be negative"),
	"22023": failed("a function or cast was given a value that it does not take, such as an unknown unit or time zone, " +
		"a step of zero or JSON of another shape"),
	"22025": failed("a pattern has an escape character that is not valid, or ends in one"),
	"2202E": failed("arrays have dimensions or subscripts that do not fit"),
	"25006": {Code: fault.NotAllowed, Summary: "the warehouse is read-only"},
	"28":    unreachable,
	"3D":    unreachable,
	"3F":    failed("the query names a schema that does not exist"),
	"40":    {Code: fault.Unavailable, Summary: "the query conflicted with other work in the warehouse; try again"},
	"42":    failed("the query is not valid in Postgres"),
	"42501": {Code: fault.NotAllowed, Summary: "the gateway's login to the warehouse lacks a privilege that the query needs"},
	"42601": {Code: fault.SyntaxError, Summary: "the query is not a single well-formed Postgres SELECT"},
	"42702": failed("a column reference is ambiguous; qualify it with its table's alias"),
	"42703": failed("the query names a column that does not exist"),
	"42704": failed("the query names a type, collation or window that does not exist"),
	"42712": failed("two tables have the same name in one query; give each its own alias"),
	"42725": failed("a function or operator is ambiguous for its arguments; add explicit casts"),
	"42803": failed("a column is neither grouped nor aggregated, or an aggregate is misplaced; " + groupingAdvice),
	"42804": failed("types do not match where they must, as in CASE, COALESCE, UNION or a condition; add explicit casts"),
	"42809": failed("a function or value is used in a way that its kind does not allow, as with OVER, FILTER, WITHIN GROUP or a field"),
	"42846": failed("there is no cast between two types; try casting through text"),
	"42883": failed("no function or operator takes arguments of these types; add explicit casts"),
	"42P01": failed("the query refers to a table or alias that is not in scope there"),
	"42P10": failed("a column reference is not valid where it stands, as in ORDER BY with DISTINCT or a position past the select list"),
	"42P17": failed("a row security policy or a view in the warehouse refers to itself"),
	"42P18": failed("the type of a value cannot be told; add an explicit cast"),
	"42P19": failed("a recursive query must be a first term, UNION [ALL], and a term that reads the query once, " +
		"outside subqueries, aggregates and outer joins"),
	"42P20": failed("a window function or frame is not valid where it stands; to filter on one, compute it in a subquery"),
	"42P21": failed("two collations conflict; choose one with COLLATE"),
	"42P22": failed("two collations conflict; choose one with COLLATE"),
	"53": {
		Code: fault.TooExpensive, OutOfRoom: true,
		Summary: "the warehouse ran out of memory or temporary space; filter or aggregate earlier",
	},
	"53300": unreachable,
	"54":    {Code: fault.TooExpensive, Summary: "the query is past a limit of Postgres on the size of a value, on columns or on nesting"},
	"55P03": {Code: fault.Unavailable, Summary: "a table is locked by other work in the warehouse; try again later"},
	"57":    unreachable,
	"57014": *engine.Cancelled(),
	"58":    unreachable,
}

const groupingAdvice = "list every selected column in GROUP BY or aggregate it: " +
	"on a dataset, grouping by the primary key does not stand for the other columns"
