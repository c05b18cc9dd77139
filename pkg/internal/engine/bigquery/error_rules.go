package bigquery

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// template matches the start of a dry run's message, and says it in other
// words: in summary, or in detail with what its groups capture. That goes into
// Failure.Quotes, unless the group is named:
//
//	fixed   one of a few words that the pattern spells out
//	types   a list of types, of which the built-in ones need no check
//	column  a name that matched no column, which is a quote as well
type template struct {
	pattern         *regexp.Regexp
	summary, detail string
}

func says(pattern, summary, detail string) template {
	return template{regexp.MustCompile(`(?s)^` + pattern), summary, detail}
}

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

var position = regexp.MustCompile(` (at \[\d+:\d+\]|\[at \d+:\d+\])$`)

var templates = []template{
	says(`Unrecognized name: `+column, noColumn, `column "$1" does not exist`),
	says(`Name `+column+` not found inside `, noColumn, `column "$1" does not exist in the table that qualifies it`),
	says(`Column `+identifier+` in USING clause not found on (?P<fixed>left|right) side`, noColumn, `the $2 side of the join has no column "$1" for USING`),
	says(`Column `+column+` in SELECT \* (?:EXCEPT|REPLACE) list does not exist`, noColumn, `column "$1" does not exist`),
	says(`Field name `+identifier+` does not exist in `, "the query names a field that does not exist", `the value has no field "$1"`),
	says(`Cannot access field `+identifier+` on a value with type ARRAY`, "an array has no fields; UNNEST it first", `an array has no field "$1"; UNNEST it first`),
	says(`Cannot access field `+identifier, "only a STRUCT or JSON value has fields", `the value has no field "$1"; only a STRUCT or JSON value has fields`),
	says(`Column name `+identifier+` is ambiguous`, "a column reference is ambiguous; qualify it with its table's alias", `column "$1" is ambiguous; qualify it with its table's alias`),
	says(`Duplicate (?:table )?alias `+identifier, "two tables have the same name in one query; give each its own alias", `the alias "$1" is used twice; give each table its own`),
	says(`[\w ]+ references (?:table alias |column )?(?:\S+\.)?`+identifier+` which is neither grouped nor aggregated`, "a column "+ungrouped, `column "$1" `+ungrouped),
	says(`(?P<fixed>Aggregate|Analytic) function (?:\S+ )?not allowed in `+clause, "", `$1 functions cannot stand in $2; compute them in a subquery`),
	says(`Aggregations of aggregations|Multi-level aggregation`, "aggregates cannot be nested; compute the inner one in a subquery", ""),
	says(`Analytic functions? cannot be (?:an )?arguments? `, "a window function cannot be an argument of an aggregate or another window function; compute it in a subquery", ""),
	says(`Analytic function `+identifier+` cannot be called without an OVER clause`, "a window function needs OVER (…)", `$1 is a window function and needs OVER (…)`),
	says(`Window ORDER BY is (?P<fixed>required|not allowed) `, "", `ORDER BY is $1 in the window of this function`),
	says(`(?:Table-valued f|F)unction not found: `+identifier, "the query calls a function that BigQuery does not have", `BigQuery has no function $1`),
	says(`No matching signature for operator (?P<fixed>[-+*/<>=!|&^~]+|(?:NOT )?(?:LIKE|BETWEEN|IN)|AND|OR|NOT|CASE)`+argTypes, noSignature, `$1 does not take $2; cast to one type`),
	says(`No matching signature for (?:aggregate |analytic )?function `+identifier+argTypes, noSignature, `there is no function $1($2); check the arguments, or cast them`),
	says(`No matching signature |Cannot execute IN subquery with uncomparable types`, noSignature, ""),
	says(`Number of arguments does not match for (?:aggregate |analytic )?function (\w+)`, "a function has the wrong number of arguments", `$1 has the wrong number of arguments`),
	says(`A valid date part name is required`, "a date part such as DAY or MONTH must be a bare word, and follows the value: DATE_TRUNC(d, MONTH)", ""),
	says(`(\w+) does not support the (\w+) date part`, "a function does not support that date part for its argument's type", `$1 does not support the date part $2 for its argument's type`),
	says(`Invalid cast from (?P<types>.*?) to `+types, "there is no cast between two types; try casting through STRING", `$1 cannot be cast to $2; try casting through STRING`),
	says(`Type not found: `+identifier, "the query names a type that BigQuery does not have", `BigQuery has no type $1`),
	says(`Could not cast literal "(.*)" to type `+types, badLiteral, `'$1' is not a valid $2`),
	says(`Invalid (?P<fixed>DATE|TIME|DATETIME|TIMESTAMP|NUMERIC|BIGNUMERIC|JSON|INTERVAL) literal`, "", `a literal is not a valid $1`),
	says(`Invalid (?:date|time|datetime|timestamp)\b|Bad (?:int64|double|bool) value`, badLiteral, ""),
	says(clause+` clause should return type BOOL`, "", `$1 needs a condition of type BOOL`),
	says(`Column (?P<fixed>\d+) in [A-Z ]+ has incompatible types: `+types, "the sides of a set operation differ in a column's type; cast them to one", `column $1 of a set operation mixes $2; cast them to one type`),
	says(`Queries in [A-Z ]+ have mismatched column count`, "the sides of a set operation differ in their number of columns", ""),
	says(`(?:Scalar|ARRAY) subquery cannot have more than one column|Subquery of type IN must have only one`, "a subquery has the wrong number of columns for its place", ""),
	says(`(?:Grouping|Partitioning) by expressions of type |ORDER BY does not support expressions of type |Column .* cannot be used in SELECT DISTINCT`,
		"a value's type cannot be grouped, partitioned or sorted by; convert it, as with TO_JSON_STRING", ""),
	says(`(?P<fixed>GROUP BY|ORDER BY) (?:is out of SELECT column number range|column number)`, "", `a position in $1 is outside the select list`),
	says(`Correlated subqueries that reference other tables are not supported`, "BigQuery cannot run this correlated subquery; write it as a join", ""),
	says(`[A-Z ]+ JOIN cannot be used without a condition that is an equality`, "this join needs a condition of equality between its two sides", ""),
	says(`Cannot query over table .* without a filter over column\(s\) '([^']*)'`, needsPartitionFilter, `a table can be read only with a filter on its partitioning column, "$1"`),
	says(`The query is too large`, "the query is too large for BigQuery once its datasets are written out; name fewer of them", ""),
}

// explain says more of a dry run's error, where its message fits a template.
func explain(failure *engine.Failure, message string) {
	if strings.HasPrefix(message, "Syntax error") {
		failure.Code, failure.Summary = fault.SyntaxError, "the query is not a single well-formed GoogleSQL SELECT"
		return
	}
	message = position.ReplaceAllString(message, "")
	for _, t := range templates {
		if groups := t.pattern.FindStringSubmatch(message); groups != nil {
			t.fill(failure, groups)
			return
		}
	}
}

func (t template) fill(failure *engine.Failure, groups []string) {
	var replacements []string
	for i := 1; i < len(groups); i++ {
		text := strings.Trim(groups[i], "`")
		switch t.pattern.SubexpNames()[i] {
		case "fixed":
		case "types":
			failure.Quotes = append(failure.Quotes, slices.DeleteFunc(word.FindAllString(text, -1), isBuiltInType)...)
		case "column":
			failure.UnknownColumn = text
			fallthrough
		default:
			failure.Quotes = append(failure.Quotes, text)
		}
		replacements = append(replacements, "$"+string(rune('0'+i)), text)
	}
	failure.Detail = strings.NewReplacer(replacements...).Replace(t.detail)
	if t.summary != "" {
		failure.Summary = t.summary
	}
}

var word = regexp.MustCompile(`[^\s,<>]+`)

func isBuiltInType(name string) bool {
	_, scalar := kinds[name]
	return scalar || slices.Contains([]string{"ARRAY", "STRUCT", "RANGE", "JSON", "INTERVAL", "GEOGRAPHY", "DATE_TIME_PART", "NULL"}, name)
}
