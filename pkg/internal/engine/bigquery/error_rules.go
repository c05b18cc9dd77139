package bigquery

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

var failed = engine.QueryFailed

var (
	unreachable   = *engine.Unavailable("")
	overQuota     = engine.Failure{Code: fault.Busy, Summary: "the project is past a quota or rate limit of BigQuery; try again later"}
	overResources = engine.Failure{Code: fault.TooExpensive, Summary: "the query needs more memory or work than BigQuery allows it; " +
		"filter or aggregate earlier, or add a LIMIT to its ORDER BY"}
)

// byReason holds the failures that BigQuery's reason code is enough for.
var byReason = map[string]engine.Failure{
	"accessDenied": {
		Code: fault.NotAllowed, Summary: "the gateway's login to the warehouse lacks a privilege that the query needs",
	},
	"billingTierLimitExceeded": overResources,
	"invalid":                  failed("the query is not valid in BigQuery"),
	"invalidQuery":             failed("the query is not valid in BigQuery"),
	"jobRateLimitExceeded":     overQuota,
	"notFound":                 failed("the query reads a table or routine that does not exist in the connection's location"),
	"notImplemented":           failed("BigQuery does not support a feature in the way that the query uses it"),
	"quotaExceeded":            overQuota,
	"rateLimitExceeded":        overQuota,
	"resourcesExceeded":        overResources,
	"responseTooLarge": {
		Code: fault.TooExpensive, Summary: "the result is larger than BigQuery can return; add a LIMIT, or aggregate",
	},
	"stopped": *engine.Cancelled(),
	"timeout": *engine.Cancelled(),
}

// The classes of message. Only a dry run's may be quoted, since it reads no row.
const (
	dryRunError  = "dry run"
	runTimeError = "run time"
)

// errorMatcher refines a failure that came from byReason.
var errorMatcher = engine.NewErrorMatcher(engine.ErrorTable{
	Rules:  map[string][]engine.ErrorRule{dryRunError: dryRunRules, runTimeError: runTimeRules},
	Quote:  func(name string) engine.Fragment { return engine.Quoted(strings.Trim(name, "`")) },
	Groups: map[string]engine.GroupReader{"types": readTypes},
})

const (
	identifier = "(`[^`]*`|[^\\s;]+)"
	column     = "(?P<column>`[^`]*`|[^\\s;]+)"
	types      = `(?P<types>[^\n.;]*?)(?:$|[\n.;])`
	argTypes   = `(?: for a|\s+A)rgument types: ` + types
	clause     = `(?P<fixed>WHERE|HAVING|QUALIFY|GROUP BY|ORDER BY|JOIN ON|UNNEST)`

	noColumn             = "the query names a column that does not exist"
	noSignature          = "no function or operator takes arguments of these types; add explicit casts"
	ungrouped            = "is neither grouped nor aggregated; list it in GROUP BY or aggregate it"
	badLiteral           = "a literal does not convert to the type that it needs"
	needsPartitionFilter = "a table can be read only with a filter on its partitioning column"
)

var dryRunRules = []engine.ErrorRule{
	{Pattern: `Syntax error`, Code: fault.SyntaxError, Summary: "the query is not a single well-formed GoogleSQL SELECT"},
	{Pattern: `Unrecognized name: ` + column, Summary: noColumn, Detail: `column "$1" does not exist`},
	{
		Pattern: `Name ` + column + ` not found inside `,
		Summary: noColumn,
		Detail:  `column "$1" does not exist in the table that qualifies it`,
	},
	{
		Pattern: `Column ` + identifier + ` in USING clause not found on (?P<fixed>left|right) side`,
		Summary: noColumn,
		Detail:  `the $2 side of the join has no column "$1" for USING`,
	},
	{
		Pattern: `Column ` + column + ` in SELECT \* (?:EXCEPT|REPLACE) list does not exist`,
		Summary: noColumn,
		Detail:  `column "$1" does not exist`,
	},
	{
		Pattern: `Field name ` + identifier + ` does not exist in `,
		Summary: "the query names a field that does not exist",
		Detail:  `the value has no field "$1"`,
	},
	{
		Pattern: `Cannot access field ` + identifier + ` on a value with type ARRAY`,
		Summary: "an array has no fields; UNNEST it first",
		Detail:  `an array has no field "$1"; UNNEST it first`,
	},
	{
		Pattern: `Cannot access field ` + identifier,
		Summary: "only a STRUCT or JSON value has fields",
		Detail:  `the value has no field "$1"; only a STRUCT or JSON value has fields`,
	},
	{
		Pattern: `Column name ` + identifier + ` is ambiguous`,
		Summary: "a column reference is ambiguous; qualify it with its table's alias",
		Detail:  `column "$1" is ambiguous; qualify it with its table's alias`,
	},
	{
		Pattern: `Duplicate (?:table )?alias ` + identifier,
		Summary: "two tables have the same name in one query; give each its own alias",
		Detail:  `the alias "$1" is used twice; give each table its own`,
	},
	{
		Pattern: `[\w ]+ references (?:table alias |column )?(?:\S+\.)?` + identifier + ` which is neither grouped nor aggregated`,
		Summary: "a column " + ungrouped,
		Detail:  `column "$1" ` + ungrouped,
	},
	{
		Pattern: `(?P<fixed>Aggregate|Analytic) function (?:\S+ )?not allowed in ` + clause,
		Detail:  `$1 functions cannot stand in $2; compute them in a subquery`,
	},
	{
		Pattern: `Aggregations of aggregations|.*Multi-level aggregation`,
		Summary: "aggregates cannot be nested; compute the inner one in a subquery",
	},
	{
		Pattern: `Analytic functions? cannot be (?:an )?arguments? `,
		Summary: "a window function cannot be an argument of an aggregate or another window function; compute it in a subquery",
	},
	{
		Pattern: `Analytic function ` + identifier + ` cannot be called without an OVER clause`,
		Summary: "a window function needs OVER (…)",
		Detail:  `$1 is a window function and needs OVER (…)`,
	},
	{Pattern: `Window ORDER BY is (?P<fixed>required|not allowed) `, Detail: `ORDER BY is $1 in the window of this function`},
	{
		Pattern: `(?:Table-valued f|F)unction not found: ` + identifier,
		Summary: "the query calls a function that BigQuery does not have",
		Detail:  `BigQuery has no function $1`,
	},
	{
		Pattern: `No matching signature for operator (?P<fixed>[-+*/<>=!|&^~]+|(?:NOT )?(?:LIKE|BETWEEN|IN)|AND|OR|NOT|CASE)` + argTypes,
		Summary: noSignature,
		Detail:  `$1 does not take $2; cast to one type`,
	},
	{
		Pattern: `No matching signature for (?:aggregate |analytic )?function ` + identifier + argTypes,
		Summary: noSignature,
		Detail:  `there is no function $1($2); check the arguments, or cast them`,
	},
	{Pattern: `No matching signature |.*Cannot execute IN subquery with uncomparable types`, Summary: noSignature},
	{
		Pattern: `Number of arguments does not match for (?:aggregate |analytic )?function (\w+)`,
		Summary: "a function has the wrong number of arguments",
		Detail:  `$1 has the wrong number of arguments`,
	},
	{
		Pattern: `A valid date part name is required`,
		Summary: "a date part such as DAY or MONTH must be a bare word, and follows the value: DATE_TRUNC(d, MONTH)",
	},
	{
		Pattern: `(\w+) does not support the (\w+) date part`,
		Summary: "a function does not support that date part for its argument's type",
		Detail:  `$1 does not support the date part $2 for its argument's type`,
	},
	{
		Pattern: `Invalid cast from (?P<types>.*?) to ` + types,
		Summary: "there is no cast between two types; try casting through STRING",
		Detail:  `$1 cannot be cast to $2; try casting through STRING`,
	},
	{
		Pattern: `Type not found: ` + identifier,
		Summary: "the query names a type that BigQuery does not have",
		Detail:  `BigQuery has no type $1`,
	},
	{Pattern: `Could not cast literal "(.*)" to type ` + types, Summary: badLiteral, Detail: `'$1' is not a valid $2`},
	{
		Pattern: `Invalid (?P<fixed>DATE|TIME|DATETIME|TIMESTAMP|NUMERIC|BIGNUMERIC|JSON|INTERVAL) literal`,
		Detail:  `a literal is not a valid $1`,
	},
	{Pattern: `Invalid (?:date|time|datetime|timestamp)\b|.*Bad (?:int64|double|bool) value`, Summary: badLiteral},
	{Pattern: clause + ` clause should return type BOOL`, Detail: `$1 needs a condition of type BOOL`},
	{
		Pattern: `Column (?P<fixed>\d+) in [A-Z ]+ has incompatible types: ` + types,
		Summary: "the sides of a set operation differ in a column's type; cast them to one",
		Detail:  `column $1 of a set operation mixes $2; cast them to one type`,
	},
	{Pattern: `Queries in [A-Z ]+ have mismatched column count`, Summary: "the sides of a set operation differ in their number of columns"},
	{
		Pattern: `(?:Scalar|ARRAY) subquery cannot have more than one column|.*Subquery of type IN must have only one`,
		Summary: "a subquery has the wrong number of columns for its place",
	},
	{
		Pattern: `(?:Grouping|Partitioning) by expressions of type |.*ORDER BY does not support expressions of type |` +
			`.*Column .* cannot be used in SELECT DISTINCT`,
		Summary: "a value's type cannot be grouped, partitioned or sorted by; convert it, as with TO_JSON_STRING",
	},
	{
		Pattern: `(?P<fixed>GROUP BY|ORDER BY) (?:is out of SELECT column number range|column number)`,
		Detail:  `a position in $1 is outside the select list`,
	},
	{
		Pattern: `Correlated subqueries that reference other tables are not supported`,
		Summary: "BigQuery cannot run this correlated subquery; write it as a join",
	},
	{
		Pattern: `[A-Z ]+ JOIN cannot be used without a condition that is an equality`,
		Summary: "this join needs a condition of equality between its two sides",
	},
	{
		Pattern: `Cannot query over table .* without a filter over column\(s\) '([^']*)'`,
		Summary: needsPartitionFilter,
		Detail:  `a table can be read only with a filter on its partitioning column, "$1"`,
	},
	{Pattern: `The query is too large`, Summary: "the query is too large for BigQuery once its datasets are written out; name fewer of them"},
}

// runTimeRules go by the start of a message, which comes before any value.
var runTimeRules = []engine.ErrorRule{
	{Pattern: `division by zero|zero divided`, Summary: "division by zero; use SAFE_DIVIDE, or write the divisor as NULLIF(divisor, 0)"},
	{
		Pattern: `Scalar subquery produced more than one element`,
		Summary: "a subquery used as a value returned more than one row; aggregate it, add LIMIT 1, or use IN",
	},
	{Pattern: `Array index `, Summary: "an array has no element at that position; use SAFE_OFFSET or SAFE_ORDINAL"},
	{
		Pattern: `Array cannot have a null element`,
		Summary: "an array in the result holds a NULL; leave them out, as with ARRAY_AGG(value IGNORE NULLS)",
	},
	{
		Pattern: `Cannot parse regular expression`,
		Summary: "a regular expression is not valid in RE2, which has no look-around or back-references",
	},
	{
		Pattern: `A recursive CTE has reached the maximum number of iterations`,
		Summary: "a recursive CTE went past BigQuery's limit on iterations; give it a condition that ends it sooner",
	},
}

// readTypes quotes each word of a list of types that is not a built-in type, such as the a in STRUCT<a INT64>.
func readTypes(list string) engine.Fragment {
	list = strings.Trim(list, "`")
	return engine.Fragment{Show: true, Text: list, Quotes: slices.DeleteFunc(word.FindAllString(list, -1), isBuiltInType)}
}

var word = regexp.MustCompile(`[^\s,<>]+`)

func isBuiltInType(name string) bool {
	_, scalar := kinds[name]
	return scalar || slices.Contains([]string{"ARRAY", "STRUCT", "RANGE", "JSON", "INTERVAL", "GEOGRAPHY", "DATE_TIME_PART", "NULL"}, name)
}
