package postgres

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"warehouse-mcp/pkg/internal/engine"
)

// template matches one of the server's messages, and says it in other words.
// What a group captures goes into Failure.Quotes, unless the group is named:
//
//	fixed     one of a few words that the pattern spells out
//	types     a list of types, of which the built-in ones need no check
//	operator  an operator, likewise
type template struct {
	pattern *regexp.Regexp
	detail  string
}

func says(pattern, detail string) template {
	return template{regexp.MustCompile(`(?s)^` + pattern + `$`), detail}
}

const (
	clause = `(?P<fixed>WHERE|HAVING|GROUP BY|ORDER BY|JOIN conditions|JOIN/ON|JOIN/USING|LIMIT|OFFSET|FILTER|VALUES|DISTINCT ON|` +
		`CASE|CASE/WHEN|COALESCE|GREATEST|LEAST|ARRAY|UNION|INTERSECT|EXCEPT|AND|OR|NOT|IN|window definitions)`
	types    = `(?P<types>.*)`
	function = `(?:pg_catalog\.)?([^(]+)`
)

var unknownColumn = regexp.MustCompile(`(?s)^column (?:"(.*)"|[^.]*\.(.*)) does not exist$`)

// analysisTemplates are for errors of the query's text, which come before any
// row is read.
var analysisTemplates = []template{
	says(`column "(.*)" does not exist`, `column "$1" does not exist`),
	says(`column [^.]*\.(.*) does not exist`, `column "$1" does not exist in the table that qualifies it`),
	says(`column "(.*)" specified in USING clause does not exist in (?P<fixed>left|right) table`, `the $2 side of the join has no column "$1" for USING`),
	says(`column "(.*)" not found in data type .*`, `the value has no field "$1"`),
	says(`could not identify column "(.*)" in record data type`, `the value has no field "$1"`),
	says(`(?:column reference|ORDER BY|GROUP BY) "(.*)" is ambiguous`, `column "$1" is ambiguous; qualify it with its table's alias`),
	says(`column "[^.]*\.(.*)" must appear in the GROUP BY clause.*`, `column "$1" is neither grouped nor aggregated; `+groupingAdvice),
	says(`subquery uses ungrouped column "[^.]*\.(.*)" from outer query`, `a subquery uses the ungrouped column "$1"; `+groupingAdvice),
	says(`(?P<fixed>aggregate|window|set-returning) functions are not allowed in `+clause, `$1 functions cannot stand in $2; compute them in a subquery`),
	says(`(?P<fixed>aggregate|window) function calls cannot be nested`, `$1 functions cannot be nested; compute the inner one in a subquery`),
	says(`aggregate function calls cannot contain (?P<fixed>window|set-returning) function calls`, `an aggregate cannot hold a $1 function; compute it in a subquery`),
	says(`window function (.*) requires an OVER clause`, `$1 is a window function and needs OVER (…)`),
	says(`WITHIN GROUP is required for ordered-set aggregate (.*)`, `$1 needs WITHIN GROUP (ORDER BY …)`),
	says(`OVER is not supported for ordered-set aggregate (.*)`, `$1 cannot take OVER; compute it with GROUP BY and join the result`),
	says(`DISTINCT is not implemented for window functions`, `a window function cannot take DISTINCT; aggregate in a subquery`),
	says(`function `+function+`\(`+types+`\) does not exist`, `there is no function $1($2); check the name, or cast the arguments`),
	says(`function `+function+`\(`+types+`\) is not unique`, `the call $1($2) fits several functions; cast the arguments`),
	says(`operator does not exist: (?:(?P<types>.*) )?(?P<operator>[-+*/<>=~!@#%^&|?]+) `+types, `there is no operator for $1 $2 $3; cast one side`),
	says(`could not identify an (?P<fixed>equality|ordering) operator for type `+types, `$2 has no $1 to group or sort by; cast it, say to text`),
	says(`cannot cast type `+types+` to `+types, `$1 cannot be cast to $2; try casting through text`),
	says(clause+` types `+types+` and `+types+` cannot be matched`, `$1 mixes $2 and $3; cast them to one type`),
	says(`argument of `+clause+` must be type `+types+`, not type `+types, `$1 needs $2, not $3`),
	says(`recursive query "(.*)" column (?P<fixed>\d+) has type .* in non-recursive term but type .* overall`,
		`column $2 of "$1" changes type in the recursion; cast it in the first term`),
	says(`(?:missing|invalid reference to) FROM-clause entry for table "(.*)"`,
		`no table or alias "$1" is in scope there; use the table's alias, or LATERAL for a subquery`),
	says(`table name "(.*)" specified more than once`, `two tables are named "$1"; give each its own alias`),
	says(`(?P<fixed>type|window) "(.*)" does not exist`, `there is no $1 "$2"`),
	says(clause+` position (?P<fixed>-?\d+) is not in select list`, `$1 $2 is not a position in the select list`),
	says(`for SELECT DISTINCT, ORDER BY expressions must appear in select list`, `with DISTINCT, ORDER BY may use only what is selected`),
	says(`SELECT DISTINCT ON expressions must match initial ORDER BY expressions`, `ORDER BY must start with the DISTINCT ON expressions`),
	says(`each (?P<fixed>UNION|INTERSECT|EXCEPT) query must have the same number of columns`, `the sides of $1 differ in their number of columns`),
	says(`subquery (?:must return only one column|has too many columns|has too few columns)`, `a subquery has the wrong number of columns for its place`),
	says(`(?P<fixed>subquery|VALUES) in FROM must have an alias`, `add an alias after the $1 in FROM`),
	says(`VALUES lists must all be the same length`, `the rows of VALUES differ in length`),
	says(`invalid UNION/INTERSECT/EXCEPT ORDER BY clause`, `after a set operation, ORDER BY takes only result columns; wrap it in a subquery`),
	says(`FULL JOIN is only supported with .*`, `FULL JOIN needs a condition of equality`),
	says(`nondeterministic collations are not supported for (?P<fixed>LIKE|ILIKE|regular expressions|substring searches)`,
		`this version of Postgres cannot use $1 on a column with a nondeterministic collation; compare whole values, or in SQL add COLLATE "C"`),
	says(`syntax error at or near "(.*)"`, `this version of Postgres finds a syntax error at "$1"`),
}

// literalTemplates are for a literal in the query's text that does not convert.
var literalTemplates = []template{
	says(`invalid input syntax for type `+types+`: "(.*)"`, `'$2' is not a valid $1`),
	says(`value "(.*)" is out of range for type `+types, `'$1' is out of range for $2`),
	says(`date/time field value out of range: "(.*)"`, `'$1' is not a valid date or time; write it as 2006-01-02 15:04:05`),
	says(`invalid input value for enum .*: "(.*)"`, `'$1' is not a label of the enum; cast the column to text to compare it freely`),
}

// explain adds a failure's detail, where the message fits a template.
func explain(failure *engine.Failure, refusal *pgconn.PgError) {
	var templates []template
	switch {
	case refusal.Where != "":
		// The error arose inside a function, whose text may be built from rows.
	case strings.HasPrefix(refusal.Code, "42"), refusal.Code == "0A000":
		templates = analysisTemplates
	case strings.HasPrefix(refusal.Code, "22") && refusal.Position > 0:
		// Only a literal has a position in the text; a row's value has none.
		templates = literalTemplates
	}
	for _, t := range templates {
		if groups := t.pattern.FindStringSubmatch(refusal.Message); groups != nil {
			failure.Detail, failure.Quotes = t.fill(groups)
			if name := unknownColumn.FindStringSubmatch(refusal.Message); name != nil {
				failure.UnknownColumn = name[1] + name[2]
			}
			return
		}
	}
}

func (t template) fill(groups []string) (detail string, quotes []string) {
	var replacements []string
	for i := 1; i < len(groups); i++ {
		text := groups[i]
		switch t.pattern.SubexpNames()[i] {
		case "fixed":
		case "types":
			quotes = append(quotes, slices.DeleteFunc(strings.Split(text, ", "), isBuiltInType)...)
		case "operator":
			if written, ok := operators[text]; ok {
				text = written
			} else {
				quotes = append(quotes, text)
			}
		default:
			quotes = append(quotes, text)
		}
		replacements = append(replacements, "$"+string(rune('0'+i)), text)
	}
	return strings.NewReplacer(replacements...).Replace(t.detail), quotes
}

// operators holds those that a query can use without spelling them out, as
// BETWEEN uses >=.
var operators = map[string]string{
	"=": "=", "<>": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "~": "~", "!~": "!~",
	"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE",
}

var builtInTypeNames = strings.Split("bigint,bit,bit varying,boolean,bytea,character,character varying,cidr,citext,date,daterange,"+
	"double precision,inet,int4range,int8range,integer,interval,json,jsonb,money,name,numeric,numrange,oid,point,real,record,"+
	"smallint,text,time,time with time zone,time without time zone,timestamp,timestamp with time zone,"+
	"timestamp without time zone,tsquery,tsrange,tstzrange,tsvector,unknown,uuid,xml", ",")

func isBuiltInType(name string) bool {
	return name == "" || slices.Contains(builtInTypeNames, strings.TrimSuffix(name, "[]"))
}
