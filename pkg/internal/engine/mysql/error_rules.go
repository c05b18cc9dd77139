package mysql

import (
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

var failed = engine.QueryFailed

const groupingAdvice = "list every selected column in GROUP BY, or aggregate it, as with MIN()"

var (
	// badValue is one failure for every way in which a conversion goes wrong,
	// since which of them occurs depends on the row that is read first.
	badValue = failed("a value does not convert to the type asked for, or overflows it; check casts and the form of dates, " +
		"cast an unsigned number to SIGNED before subtracting, or compute in DECIMAL or DOUBLE")
	badArgument = failed("a function or operator was given an argument that it does not take, " +
		"such as NTILE(0), an ESCAPE of two characters or a geometry for a number")
	badJSON = failed("a JSON function was given a value that is not valid JSON, or not of the shape that it needs; " +
		"test values with JSON_VALID first")
	badJSONPath = failed("a JSON path is not valid, or has a wildcard where none is allowed; write it as '$.key' or '$[0]'")
	badRegexp   = failed("a regular expression, or an argument that goes with it, is not valid; " +
		"in a string, write a backslash twice, as in '\\\\d'")
	badFrame = failed("a window's frame is not valid: it must not end before it starts, its offsets must be constants that are " +
		"not negative, and RANGE with an offset needs one ORDER BY key that is a number")
	badRecursion = failed("a recursive query must be a first term, UNION [ALL], and a term that reads the query once, " +
		"outside subqueries, aggregates, window functions and outer joins")
	badWindowName    = failed("a named window is not defined, is defined twice, or is extended with a clause that it already has")
	badPrecision     = failed("a type's precision or scale is too large: at most DECIMAL(65, 30), and 6 digits of a second")
	misplacedWindow  = failed("a window function can stand only in the select list or ORDER BY, and not nested; compute it in a subquery")
	misplacedGroup   = failed("an aggregate cannot stand in WHERE, GROUP BY, a UNION's ORDER BY or an aggregate; use HAVING or a subquery")
	ungrouped        = failed("a column is neither grouped nor aggregated; " + groupingAdvice)
	columnCount      = failed("a column list has more or fewer names than its query has columns")
	collationsClash  = failed("two texts have collations or character sets that do not mix; " + collationAdvice)
	unknownFunction  = failed("the query calls a function that this server does not have, or has a space before a function's parenthesis")
	wrongArguments   = failed("a function has the wrong number or kind of arguments")
	tableNotInScope  = failed("the query refers to a table or alias that is not in scope there")
	sameAlias        = failed("two tables or WITH queries have the same name; give each its own")
	readOnly         = engine.Failure{Code: fault.NotAllowed, Summary: "the warehouse is read-only"}
	lacksPrivilege   = engine.Failure{Code: fault.NotAllowed, Summary: "the gateway's login lacks a privilege that the query needs"}
	brokenView       = failed("a view in the warehouse no longer works; its operator must mend it")
	unreachable      = *engine.Unavailable("")
	queryTooLong     = tooExpensive("the query and its values are longer than the warehouse's max_allowed_packet")
	tooComplex       = tooExpensive("the query is past a limit of the server on columns or on nesting; simplify it")
	stoppedByTimeout = stopped("the query ran past a time limit in the warehouse; filter or aggregate earlier, or read fewer rows")

	tableLocked = engine.Failure{
		Code: fault.Unavailable, Locked: true, Summary: "a table is locked by other work in the warehouse; try again later",
	}
	outOfRoom = engine.Failure{
		Code: fault.TooExpensive, OutOfRoom: true,
		Summary: "the warehouse ran out of memory or temporary space; filter or aggregate earlier, or sort fewer and shorter columns",
	}
)

const collationAdvice = "write CONVERT(text USING utf8mb4) on each, with the same COLLATE"

func tooExpensive(summary string) engine.Failure {
	return engine.Failure{Code: fault.TooExpensive, Summary: summary}
}

func stopped(summary string) engine.Failure {
	return engine.Failure{Code: fault.Timeout, StoppedByWarehouse: true, Summary: summary}
}

// byNumber holds the errors whose numbers the servers share, and those of MariaDB below 2000, which MySQL leaves unused.
var byNumber = map[uint16]engine.Failure{
	3: outOfRoom, 5: outOfRoom, 1021: outOfRoom, 1037: outOfRoom, 1038: outOfRoom, 1041: outOfRoom, 1114: outOfRoom,
	1044: lacksPrivilege, 1045: lacksPrivilege, 1142: lacksPrivilege, 1143: lacksPrivilege, 1227: lacksPrivilege,
	1046: unknownFunction, 1305: unknownFunction, 1370: unknownFunction, 1630: unknownFunction,
	1049: tableNotInScope, 1051: tableNotInScope, 1109: tableNotInScope, 1146: tableNotInScope,
	1055: ungrouped, 1140: ungrouped, 1463: ungrouped,
	1056: misplacedGroup, 1111: misplacedGroup, 3028: misplacedGroup, 3029: misplacedGroup,
	1117: tooComplex, 1118: tooComplex, 1119: tooComplex, 1436: tooComplex, 1473: tooComplex,
	1205: tableLocked, 1213: tableLocked, 1412: tableLocked, 1615: tableLocked,
	1253: collationsClash, 1267: collationsClash, 1270: collationsClash, 1271: collationsClash,
	1300: badValue, 1366: badValue, 1411: badValue, 1525: badValue,
	1290: readOnly, 1792: readOnly, 1836: readOnly,
	1318: wrongArguments, 1582: wrongArguments, 1583: wrongArguments,
	1356: brokenView, 1449: brokenView,
	1425: badPrecision, 1426: badPrecision, 1427: badPrecision,
	1969: stoppedByTimeout, 3024: stoppedByTimeout,

	1052: failed("a column reference is ambiguous; qualify it with its table's alias"),
	1054: failed("the query names a column that does not exist"),
	1060: failed("a subquery in FROM or WITH has two columns of the same name; give each its own alias"),
	1064: {Code: fault.SyntaxError, Summary: "this server does not take the query's syntax; MySQL and MariaDB each lack some of the other's"},
	1066: sameAlias,
	1096: failed("SELECT * needs a FROM clause"),
	1104: tooExpensive("the query would examine more rows than the warehouse's max_join_size allows; filter earlier"),
	1115: failed("the query names a character set that does not exist"),
	1116: tooExpensive("a query can join at most 61 tables"),
	1139: badRegexp,
	1153: queryTooLong,
	1166: failed("a column's name is empty, too long or ends in a space; give it an alias"),
	1191: failed("MATCH needs a FULLTEXT index on just those columns; use LIKE or REGEXP"),
	1210: badArgument,
	1221: failed("two clauses cannot be used together; to order or deduplicate WITH ROLLUP, put it in a subquery"),
	1222: failed("the parts of a UNION, INTERSECT or EXCEPT have different numbers of columns"),
	1226: {Code: fault.Busy, Summary: "the gateway's login has used up the queries that the warehouse allows it for the hour"},
	1235: failed("this server does not support a feature in the way that the query uses it"),
	1241: failed("a subquery or a row has more or fewer columns than its place takes"),
	1242: failed("a subquery used as a value returned more than one row; aggregate it, add LIMIT 1, or use IN"),
	1247: failed("an alias of an aggregate cannot be used there; repeat the expression, or compute it in a subquery"),
	1248: failed(aliasAdvice),
	1250: failed("the ORDER BY of a UNION can name only the columns of its result, without a table"),
	1273: failed("the query names a collation that this server does not have"),
	1301: valueTooLong,
	1317: stopped("the query was cancelled inside the warehouse, by its operator or by one of its own limits"),
	1353: columnCount,
	1390: tooExpensive("the query has more than 65,535 bound values"),
	1406: failed("a value is too long for its column; in a recursive query, widen the first term's, as with CAST(x AS CHAR(1000))"),
	1461: {Code: fault.Busy, Summary: "the warehouse holds as many prepared statements as it allows; try again later"},
	1927: unreachable,
}

const aliasAdvice = "a subquery in FROM needs an alias, as in FROM (SELECT …) AS t"

var mysqlFailures = map[uint16]engine.Failure{
	3020: badArgument, 3037: badArgument, 3513: badArgument, 3514: badArgument, 3580: badArgument,
	3140: badJSON, 3141: badJSON, 3144: badJSON, 3146: badJSON, 3156: badJSON, 3157: badJSON, 3158: badJSON,
	3143: badJSONPath, 3149: badJSONPath, 3153: badJSONPath, 3154: badJSONPath, 3165: badJSONPath,
	3170: outOfRoom, 3675: outOfRoom, 4082: outOfRoom,
	3573: badRecursion, 3574: badRecursion, 3575: badRecursion, 3576: badRecursion, 3577: badRecursion,
	3579: badWindowName, 3581: badWindowName, 3582: badWindowName, 3583: badWindowName, 3591: badWindowName,
	3584: badFrame, 3585: badFrame, 3586: badFrame, 3587: badFrame, 3588: badFrame, 3589: badFrame, 3590: badFrame,
	3593: misplacedWindow, 3594: misplacedWindow, 3595: misplacedWindow,
	3685: badRegexp, 3686: badRegexp, 3687: badRegexp, 3688: badRegexp, 3689: badRegexp, 3690: badRegexp, 3691: badRegexp, 3692: badRegexp,
	3693: badRegexp, 3694: badRegexp, 3695: badRegexp, 3696: badRegexp, 3697: badRegexp, 3887: badRegexp, 3900: badRegexp, 4007: badRegexp,
	3684: regexpTooCostly, 3698: regexpTooCostly, 3699: regexpTooCostly, 3700: regexpTooCostly,
	3854: collationsClash, 3988: collationsClash, 3995: collationsClash,

	3065: failed("with DISTINCT, ORDER BY can use only what is selected"),
	3066: failed("with DISTINCT, ORDER BY can use only what is selected"),
	3592: failed("a window's ORDER BY or PARTITION BY takes an expression, not a position"),
	3602: failed("GROUPING takes only expressions of a GROUP BY that has WITH ROLLUP"),
	3636: recursionTooDeep,
	4031: unreachable,
}

var mariadbFailures = map[uint16]engine.Failure{
	4005: badRecursion, 4006: badRecursion, 4007: badRecursion, 4008: badRecursion,
	4009: badWindowName, 4010: badWindowName, 4011: badWindowName, 4012: badWindowName, 4013: badWindowName,
	4014: badFrame, 4017: badFrame, 4019: badFrame, 4020: badFrame, 4021: badFrame, 4022: badFrame,
	4015: misplacedWindow, 4016: misplacedWindow, 4074: misplacedWindow,
	4023: badArgument, 4024: badArgument, 4078: badArgument, 4079: badArgument,
	4037: badJSON, 4038: badJSON, 4039: badJSON, 4040: badJSON,
	4041: badJSONPath, 4042: badJSONPath, 4043: badJSONPath, 4044: badJSONPath,

	4002: columnCount,
	4003: tooExpensive("MariaDB allows 64 queries in one WITH; make some of them subqueries"),
	4004: sameAlias,
	4018: failed("on MariaDB this window function needs an ORDER BY in its OVER clause"),
}

// byStateClass holds failures by the first two characters of a SQLSTATE.
var byStateClass = map[string]engine.Failure{
	"08": unreachable,
	"22": badValue,
	"42": failed("the query is not valid on this server"),
}
