package embedded

import (
	"regexp"
	"strings"
	"sync"

	"warehouse-mcp/pkg/internal/fault"
)

const unknownColumn = "a column does not exist; describe the dataset to see its columns"

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?s:` + pattern + `)$`) }

func failed(pattern, summary, detail string) template {
	return template{whole(pattern), fault.QueryFailed, summary, detail}
}

// templates holds the messages that a caller may learn of. No group matches a
// value of a row.
var templates = sync.OnceValue(func() []template {
	return []template{
		failed(`no such column: (.+)`, unknownColumn, `there is no column "$1"`),
		failed(`ambiguous column name: (.+)`, "a column's name is ambiguous; qualify it", `the column name "$1" is ambiguous; qualify it`),
		failed(`no such table: (.+)`, "a table or alias is not in scope", `there is no table or alias "$1" in scope`),
		failed(`no such (?:function|window|collation sequence): (.+)`, "a function, window or collation does not exist", "$0"),
		failed(`circular reference: (.+)`, "a CTE refers to itself; give it a name of its own",
			`the CTE "$1" refers to itself; if a dataset is meant, give the CTE another name`),
		failed(`(?:multiple references to recursive table|multiple recursive references|recursive reference in a subquery): (.+)`,
			"a recursive CTE must name itself once in a branch, and outside subqueries", "$0"),
		failed(`duplicate WITH table name: (.+)`, "two CTEs have the same name", "$0"),
		failed(`table (.+) has \d+ values for \d+ columns`, "a CTE names more or fewer columns than it has", "$0"),
		failed(`cannot join using column (.+) - column not present in both tables`, "a USING column is missing on one side", "$0"),
		failed(`ambiguous reference to (.+) in USING\(\)`, "a USING column is ambiguous", "$0"),
		failed(`unknown join type: (.+)`, "the kind of join is unknown", "$0"),
		failed(`wrong number of arguments to function (.+)\(\)`, "a function has the wrong number of arguments", "$0"),
		failed(`too many arguments on (.+)\(\) - max \d+`, "a function has the wrong number of arguments", "$0"),
		failed(`misuse of (?:aggregate:|aggregate function|window function) (.+)\(\)`, "an aggregate or window function stands where none may", "$0"),
		failed(`misuse of aliased (?:aggregate|window function) (.+)`, "an aggregate or window function stands where none may", "$0"),
		failed(`(\w+)\(\) may not be used as a window function`, "a function cannot be used with OVER", "$0"),
		failed(`(?:FILTER|ORDER BY) may not be used with non-aggregate (.+)\(\)`, "FILTER or ORDER BY needs an aggregate", "$0"),
		failed(`cannot override (?:PARTITION clause|ORDER BY clause|frame specification) of window: (.+)`, "a window cannot override the one it extends", "$0"),
		failed(`hex literal too big: (.+)`, "a hexadecimal literal is too large", "$0"),
		failed(`(?:bad JSON path|JSON path error|not an array element).*`, "a JSON path is malformed; it starts with $, as in '$.items[0]'", ""),
		failed(strings.Join(plainMessages, "|"), "the engine could not run the query", "$0"),
		{whole(`Expression tree is too large.*|Recursion limit|VIEWs and/or subqueries nested too deep|at most \d+ tables in a join|` +
			`too many .*|variable number must be .*|LIKE or GLOB pattern too complex|JSON nested too deep`), fault.TooExpensive,
			"the query has more terms, columns, joins, values or levels than SQLite allows; split or simplify it", ""},
		{whole(errTooManySamples.Error()), fault.TooExpensive, errTooManySamples.Error(), ""},
		{whole(`not authorized.*|access to .* is prohibited`), fault.NotAllowed, "only one SELECT that reads tables can run", ""},
	}
})

// plainMessages quote nothing, so they are shown as they are.
var plainMessages = []string{
	`integer overflow`, `datatype mismatch`, `malformed JSON`, `row value misused`, `no tables specified`,
	`JSON cannot hold BLOB values`, `json_object\(\) (?:labels must be TEXT|requires an even number of arguments)`,
	`jsonb?_(?:insert|replace|set|array_insert)\(\) needs an odd number of arguments`, `invalid Unicode escape`,
	`ESCAPE expression must be a single character`,
	`(?:second )?argument (?:of ntile|to nth_value) must be a positive integer`,
	`second argument to likelihood\(\) must be a constant between 0.0 and 1.0`,
	`frame (?:starting|ending) offset must be a non-negative (?:integer|number)`, `unsupported frame specification`,
	`RANGE with offset PRECEDING/FOLLOWING requires one ORDER BY expression`,
	`DISTINCT is not supported for window functions`, `DISTINCT aggregates must have exactly one argument`,
	`FILTER clause may only be used with aggregate window functions`,
	`aggregate functions are not allowed in the GROUP BY clause`, `HAVING clause on a non-aggregate query`,
	`recursive aggregate queries not supported`, `cannot use window functions in recursive queries`,
	`\d+\w\w (?:ORDER|GROUP) BY term out of range - should be between 1 and \d+`,
	`\d+\w\w ORDER BY term does not match any column in the result set`,
	`(?:ORDER BY|LIMIT) clause should come after (?:UNION|UNION ALL|EXCEPT|INTERSECT) not before`,
	`SELECTs to the left and right of (?:UNION|UNION ALL|EXCEPT|INTERSECT) do not have the same number of result columns`,
	`all VALUES must have the same number of terms`, `sub-select returns \d+ columns - expected \d+`,
	`IN\(\.\.\.\) element has \d+ terms? - expected \d+`, `a JOIN clause is required before (?:ON|USING)`,
	`a NATURAL join may not have an ON or USING clause`, `ON clause references tables to its right`,
	regexp.QuoteMeta(errPattern.Error()), regexp.QuoteMeta(errFraction.Error()), regexp.QuoteMeta(errSample.Error()),
}
