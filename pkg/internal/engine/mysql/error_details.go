package mysql

import (
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
)

// qualifiers are dropped from a name, since they may be a database's or a view's own.
const qualifiers = `(?:[^']*\.)?`

// errorMatcher adds a detail to a failure whose code and summary came from its number. It has rules only for errors in a
// query's text. Any other message may hold a row's value, or an expression of a policy view.
var errorMatcher = engine.NewErrorMatcher(engine.ErrorTable{
	Quote: func(name string) engine.Fragment {
		return engine.Quoted(strings.TrimPrefix(name, mysqldialect.CTEPrefix))
	},
	Rules: map[string][]engine.ErrorRule{
		"1051": {{Pattern: `Unknown table '` + qualifiers + `(.*)'$`, Detail: "no table or alias `$1` is in scope there"}},
		"1052": {{
			Pattern: `Column '` + qualifiers + `(.*)' in [^']* is ambiguous`,
			Detail:  "column `$1` is ambiguous; qualify it with its table's alias",
		}},
		"1054": unknownColumnRules,
		"1055": ungroupedRules,
		"1060": {{
			Pattern: `Duplicate column name '(.*)'$`,
			Detail:  "a subquery in FROM or WITH has two columns named `$1`; give each its own alias",
		}},
		"1064": syntaxRules,
		"1066": {{Pattern: `Not unique table/alias: '(.*)'$`, Detail: "two tables or WITH queries are named `$1`; give each its own name"}},
		"1140": ungroupedRules,
		"1235": unsupportedRules,
		"1273": {{Pattern: `Unknown collation: '(.*)'$`, Detail: "this server has no collation `$1`"}},
		"1305": unknownFunctionRules(`FUNCTION (?:.*\.)?`, ` does not exist`),
		// A login that may run no routine is not told that there is none.
		"1370": unknownFunctionRules(`execute command denied .* for routine '`+qualifiers, `'$`),
		"1463": {{Pattern: `Non-grouping field '(.*)' is used in HAVING`, Detail: "HAVING uses `$1`, which is neither grouped nor aggregated"}},
		"1582": {{Pattern: `Incorrect parameter count in the call to native function '(.*)'$`, Detail: "$1 takes another number of arguments"}},
		"1630": {{Pattern: `FUNCTION (?:.*\.)?(\w+) does not exist`, Detail: noSpaceAdvice}},
	},
})

var unknownColumnRules = []engine.ErrorRule{
	{
		Pattern: `Unknown column '(\d+)' in '(?i:order|group)`,
		Detail:  "the select list has no column number $1",
	},
	{
		Pattern: `Unknown column '` + qualifiers + `(?P<column>.*)' in '(?i:having)[^']*'$`,
		Detail:  "HAVING knows no column `$1`; it can use only what is grouped, selected or aggregated",
	},
	{
		Pattern: `Unknown column '[^']*\.(?P<column>.*)' in '[^']*'$`,
		Detail:  "column `$1` does not exist in the table that qualifies it, or that table is not in scope there",
	},
	{Pattern: `Unknown column '(?P<column>.*)' in '[^']*'$`, Detail: "column `$1` does not exist"},
}

const ungroupedDetail = "column `$1` is neither grouped nor aggregated; " + groupingAdvice

var ungroupedRules = []engine.ErrorRule{
	{Pattern: `.* nonaggregated column '` + qualifiers + `([^']*)'`, Detail: ungroupedDetail},
	{Pattern: `'` + qualifiers + `(.*)' isn't in GROUP BY`, Detail: ungroupedDetail},
}

var unsupportedRules = []engine.ErrorRule{
	{
		Pattern: `.*'LIMIT & IN/ALL/ANY/SOME subquery'`,
		Summary: "a subquery of IN, ANY or ALL cannot have a LIMIT; wrap it, as in IN (SELECT * FROM (SELECT … LIMIT 5) AS t)",
	},
	{
		Pattern: `.*'(?:.*DISTINCT.* as window function|<window function>\(DISTINCT)`,
		Summary: "a window function cannot take DISTINCT; aggregate in a subquery and join it",
	},
	{Pattern: `.* as window function'`, Summary: "this aggregate cannot be a window function; aggregate in a subquery and join it"},
}

// substitutes holds what to write for a function that only one of the servers has.
var substitutes = []struct{ names, advice string }{
	{"any_value", "use MIN()"},
	{"grouping", "test the grouped column with IS NULL"},
	{"regexp_like", "write text REGEXP pattern"},
	{"median|percentile_cont|percentile_disc", "rank the rows with ROW_NUMBER() and COUNT(*) OVER (), and pick the middle ones"},
	{"nvl", "use COALESCE"},
	{"nvl2|decode_oracle", "use CASE"},
	{"to_char", "use DATE_FORMAT"},
	{"add_months", "write date + INTERVAL n MONTH"},
	{"json_query", "use JSON_EXTRACT"},
	{"json_exists", "use JSON_CONTAINS_PATH"},
	{"chr", "write CHAR(n USING utf8mb4)"},
}

// needNoSpace holds the functions whose name means a stored function if a space follows it.
const (
	needNoSpace = "adddate|bit_and|bit_or|bit_xor|count|curdate|curtime|date_add|date_sub|group_concat|json_arrayagg|json_objectagg|max|mid|" +
		"min|now|position|std|stddev|stddev_pop|stddev_samp|subdate|substr|substring|sum|sysdate|trim|var_pop|var_samp|variance"
	noSpaceAdvice = "write $1( with no space before the parenthesis"
)

func unknownFunctionRules(before, after string) (rules []engine.ErrorRule) {
	for _, s := range substitutes {
		rules = append(rules, engine.ErrorRule{
			Pattern: before + `((?i:` + s.names + `))` + after, Detail: "this server has no function $1; " + s.advice,
		})
	}
	rules = append(rules, engine.ErrorRule{Pattern: before + `((?i:` + needNoSpace + `))` + after, Detail: noSpaceAdvice})
	return append(rules, engine.ErrorRule{Pattern: before + `([^.']*)` + after, Detail: "this server has no function $1"})
}

// The parser that the gateway uses takes the SQL of both servers, so a syntax error is mostly what only the other one has.
// The text that a message quotes runs on into the gateway's own, so only its first word is shown.
const (
	nearOnMariaDB = `.*? MariaDB server version .*? near '`
	nearOnMySQL   = `.*? MySQL server version .*? near '`
)

var syntaxRules = []engine.ErrorRule{
	{Pattern: nearOnMariaDB + `>`, Summary: "MariaDB has no -> or ->>; use JSON_EXTRACT(doc, path) or JSON_VALUE(doc, path)"},
	{Pattern: nearOnMariaDB + `(?i:JSON)\s*\)`, Summary: "MariaDB cannot CAST to JSON; its JSON functions take text"},
	{Pattern: nearOnMariaDB + `(?i:WITH)\s`, Summary: "MariaDB takes no WITH inside these parentheses; move it to the start of the query"},
	{
		Pattern: nearOnMariaDB + `\(\s*(?i:SELECT)\s`,
		Summary: "MariaDB does not take a subquery there, and has no LATERAL; use a join, a window function or a subquery in the select list",
	},
	{
		Pattern: nearOnMariaDB + `(?i:LIMIT|WHERE|GROUP|ORDER|JOIN|ON)\s`,
		Summary: "MariaDB does not take the query's syntax; " + aliasAdvice,
	},
	{
		Pattern: nearOnMariaDB + `[^()]*\)\s*(?i:OVER)\b`,
		Summary: "MariaDB's LAG and LEAD take no default; write COALESCE(LAG(x, n) OVER (…), default)",
	},
	{Pattern: nearOnMySQL + `(?i:INT|INTEGER)\s*\)`, Summary: "MySQL cannot CAST to INTEGER; write CAST(x AS SIGNED)"},
	{Pattern: nearOnMySQL + `(?i:VARCHAR)\b`, Summary: "MySQL cannot CAST to VARCHAR; write CAST(x AS CHAR)"},
	{Pattern: nearOnMySQL + `(?i:FETCH|OFFSET)\s`, Summary: "MySQL has no FETCH FIRST, and no OFFSET without LIMIT; write LIMIT n OFFSET m"},
	{
		Pattern: nearOnMySQL + `(?i:OVER|WITHIN)\b`,
		Summary: "MySQL has no such window function, as MEDIAN or PERCENTILE_CONT; rank the rows with ROW_NUMBER() instead",
	},
	{
		Pattern: `.*? (?P<fixed>MySQL|MariaDB) server version .*? near '(\w+)`,
		Detail:  "$1 does not take the query's syntax at \"$2\"; if that is a name, it may be reserved, so put it in backquotes",
	},
}
