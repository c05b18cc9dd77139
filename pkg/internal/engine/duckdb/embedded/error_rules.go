package embedded

import (
	"regexp"

	"warehouse-mcp/pkg/internal/fault"
)

const (
	onlyQueries   = "only one SELECT statement can be run, and it cannot write, change settings or use files"
	outOfMemory   = "the query needs more memory than the engine may use; filter or aggregate earlier, and build smaller values"
	unknownColumn = "a column does not exist; check the dataset's columns"
	noOverload    = "a function or operator does not take arguments of these types; add a cast"
	mixedTypes    = "values of different types are compared or mixed; add a cast"
	badJSON       = "a value is not valid JSON; test it with json_valid"
)

func refusal(class, pattern string, code fault.Code, summary string) template {
	return template{class: class, pattern: regexp.MustCompile("^(?:" + pattern + ")"), code: code, summary: summary}
}

// failed is for an error that a row can cause, so nothing is taken from it.
func failed(class, pattern, summary string) template {
	return refusal(class, pattern, fault.QueryFailed, summary)
}

// detailed is for an error that comes from the query's text alone.
func detailed(class, pattern, summary, detail string) template {
	t := failed(class, pattern, summary)
	t.detail = detail
	return t
}

// templates is searched in order. An empty pattern takes the rest of its class.
var templates = []template{
	refusal("Out of Memory", ``, fault.TooExpensive, outOfMemory),
	refusal("Invalid", `std::bad_alloc|Allocation failure`, fault.TooExpensive, outOfMemory),
	refusal("Out of Range", `Cannot create a string of size|Cannot resize vector`, fault.TooExpensive, outOfMemory),
	refusal("Invalid Input", `(?:Lists larger than|ZSTD .*not enough memory)`, fault.TooExpensive, outOfMemory),
	refusal("Parser", `Max expression depth`, fault.TooExpensive, "the query is nested too deeply"),
	refusal("Binder", `Max expression depth`, fault.TooExpensive, "the query is nested too deeply"),
	refusal("Binder", `Pivot column limit`, fault.TooExpensive, "the PIVOT makes too many columns; list its values with IN"),

	refusal("Permission", ``, fault.NotAllowed, onlyQueries),
	refusal("TransactionContext", `Cannot write to database`, fault.NotAllowed, onlyQueries),
	refusal("Invalid Input", `Cannot change configuration option|Cannot execute statement of type`, fault.NotAllowed, onlyQueries),

	refusal("Parser", `VALUES lists must`, fault.SyntaxError, "the rows of a VALUES list must all have the same length"),
	refusal("Parser", ``, fault.SyntaxError, "the engine cannot parse the query"),

	detailed("Catalog", `(?:Scalar |Aggregate |Table |Window )?Function with name "?(?P<name>.+?)"? (?:does not exist|is not in)`,
		"a function does not exist in DuckDB", `the function "$1" does not exist in DuckDB`),
	detailed("Catalog", `Type with name "?(?P<name>.+?)"? does not exist`,
		"a type does not exist in DuckDB", `the type "$1" does not exist in DuckDB`),
	failed("Catalog", ``, "the query names a table or other object that the engine does not have"),

	detailed("Binder", `Referenced column "(?P<unknown>.+)" (?:was )?not found`, unknownColumn, `column "$1" does not exist`),
	detailed("Binder", `(?:Table|Values list) ".+" does not have a column named "(?P<unknown>.+)"`,
		unknownColumn, `column "$1" does not exist in the table that qualifies it`),
	detailed("Binder", `Column "(?P<unknown>.+)" in (?P<fixed>EXCLUDE|REPLACE|RENAME) list not found`,
		unknownColumn, `column "$1" in the $2 list does not exist`),
	detailed("Binder", `Column "(?P<unknown>.+)" does not exist on (?P<fixed>left|right) side of join`,
		unknownColumn, `column "$1" does not exist on the $2 side of the join`),
	failed("Binder", `No matching columns found`, "no column matches the pattern"),
	detailed("Binder", `Referenced table "(?P<name>.+)" not found`,
		"a column's qualifier is not a table or alias in the FROM clause", `"$1" is not a table or alias in the FROM clause`),
	detailed("Binder", `Ambiguous reference to column name "(?P<name>.+?)" \(use`,
		"a column name is ambiguous; qualify it with its table", `column "$1" is ambiguous; qualify it with its table`),
	detailed("Binder", `Ambiguous reference to table "(?P<name>.+?)" \(`,
		"a table name is ambiguous; give each table its own alias", `table "$1" is ambiguous; give each table its own alias`),
	detailed("Binder", `column "(?P<name>.+)" must appear in the GROUP BY clause`,
		"each selected column must appear in GROUP BY or inside an aggregate function",
		`column "$1" must appear in GROUP BY or inside an aggregate function`),
	detailed("Binder", `Could not find key "(?P<name>.+)" in (?:struct|union)`,
		"a struct has no field of that name", `the struct has no field "$1"`),
	detailed("Binder", `No function matches the given name and argument types '"?(?P<name>[^("]+)"?\((?P<types>.*)\)'\. `,
		noOverload, `$1 does not take arguments of the types ($2); add a cast`),
	detailed("Binder", `Could not choose a best candidate function for the function call "(?P<name>[^(]+)\((?P<types>.*)\)"\. `,
		"a call fits several forms of its function; cast its arguments", `$1($2) fits several forms of the function; cast its arguments`),
	failed("Binder", `No function matches|Macro .* does not support`, noOverload),
	detailed("Binder", `Cannot (?P<fixed>compare|mix) values of type (?P<types>.+?) and (?:type )?(?P<types>.+?)(?: in .+)? - an explicit cast`,
		mixedTypes, `cannot $1 values of the types $2 and $3; add a cast`),
	failed("Binder", `Cannot (?:compare|mix|combine|deduce|concatenate|create a list of)`, mixedTypes),
	detailed("Binder", `(?P<fixed>WHERE|GROUP BY|HAVING|LIMIT|JOIN) (?:clause|condition) cannot contain aggregates`,
		"an aggregate function is not allowed there; filter on one with HAVING", `$1 cannot hold an aggregate function; filter on one with HAVING`),
	detailed("Binder", `(?P<fixed>WHERE|GROUP BY|HAVING|LIMIT|JOIN) (?:clause|condition) cannot contain window functions`,
		"a window function is not allowed there; use QUALIFY or a subquery", `$1 cannot hold a window function; use QUALIFY or a subquery`),
	failed("Binder", `(?:aggregate|window) function calls cannot (?:be nested|contain)`,
		"aggregate and window functions cannot be nested; compute the inner one in a subquery"),
	failed("Binder", `at least one window function must appear`, "QUALIFY needs a window function; use WHERE or HAVING"),
	failed("Binder", `Set operations can only apply`, "both sides of UNION, INTERSECT or EXCEPT must have the same number of columns"),
	detailed("Binder", `(?P<fixed>ORDER|GROUP)(?: BY)? term out of range`,
		"a position is not in the select list", `a position in $1 BY is not in the select list`),
	failed("Binder", `Could not ORDER BY column`, "ORDER BY after a set operation can use only the result's columns"),
	failed("Binder", `Subquery returns \d+ columns`, "a subquery returns the wrong number of columns for its place"),
	failed("Binder", `table ".+" has \d+ columns available`, "an alias names more columns than its table has"),
	failed("Binder", `UNNEST\(\) can only be applied`, "UNNEST takes a list or a struct"),
	failed("Binder", `UNNEST not supported here`, "UNNEST can stand only in the select list or in FROM"),
	failed("Binder", `LIMIT/OFFSET cannot be negative`, "LIMIT and OFFSET cannot be negative"),
	failed("Binder", `.* must be a constant`, "an argument of a function must be a constant"),
	failed("Binder", ``, "the query is not valid in DuckDB; check its names, its types and where each expression stands"),

	detailed("Conversion", `Unimplemented type for cast \((?P<types>.+) -> (?P<types>.+)\)`,
		"there is no cast between these types", `there is no cast from $1 to $2`),
	failed("Conversion", `extract specifier`, "a date part is not known; use one such as year, month, week, day or hour"),
	failed("Conversion", ``, "a value could not be converted to the type asked for; check the casts and literals, or use TRY_CAST"),
	failed("Out of Range", ``, "a value is out of range, or arithmetic overflowed; cast to a wider type such as HUGEINT or DOUBLE"),
	failed("Divide by Zero", ``, "division by zero; guard the divisor with NULLIF"),
	failed("Invalid Input", `Division by zero`, "division by zero; guard the divisor with NULLIF"),
	failed("Invalid Input", `More than one row returned`, "a subquery used as a value returned more than one row; aggregate it or add LIMIT 1"),
	failed("Invalid Input", `Malformed JSON`, badJSON),
	failed("Invalid Input", `Could not parse string`, "a text does not fit the date format; check the format, or use try_strptime"),
	failed("Invalid Input", `Failed to parse format specifier`, "a date format is not valid; it is written like '%Y-%m-%d'"),
	failed("Invalid Input", ``, "a function was given a value that it cannot take, such as a malformed pattern"),
	failed("Mismatch Type", ``, mixedTypes),
	failed("Not implemented", `Unknown TimeZone`, "a time zone is not known; use a name such as 'Europe/Berlin'"),
	failed("Not implemented", ``, "DuckDB does not support something that the query uses"),
}
