package bigquery

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

// mistakes gives the start of what a caller is told, and the quotes in it. The
// messages behind them come from Google's analyzer. T is the fixture's table.
var mistakes = []struct{ sql, told, quotes string }{
	{"SELECT nam FROM T", `column "nam" does not exist`, "nam"},
	{"SELECT `a b` FROM T", `column "a b" does not exist`, "a b"},
	{"SELECT * EXCEPT (nope) FROM T", `column "nope" does not exist`, "nope"},
	{"SELECT 1 FROM T a JOIN T b USING (nope)", `the left side of the join has no column "nope"`, "nope"},
	{"SELECT s.b FROM (SELECT STRUCT(1 AS secret) AS s)", `the value has no field "b"`, "b"},
	{"SELECT s.a FROM (SELECT [STRUCT(1 AS a)] AS s)", `an array has no field "a"`, "a"},
	{"SELECT id.a FROM T", `the value has no field "a"`, "a"},
	{"SELECT id FROM T a, T b", `column "id" is ambiguous`, "id"},
	{"SELECT 1 FROM T a, T a", `the alias "a" is used twice`, "a"},
	{"SELECT name, count(*) FROM T", `column "name" is neither grouped`, "name"},
	{"SELECT i.name FROM T i GROUP BY id", `column "name" is neither grouped`, "name"},
	{"SELECT 1 FROM T WHERE sum(id) > 1", "Aggregate functions cannot stand in WHERE", ""},
	{"SELECT 1 FROM T WHERE rank() OVER (ORDER BY id) = 1", "Analytic functions cannot stand in WHERE", ""},
	{"SELECT max(sum(id)) FROM T", "aggregates cannot be nested", ""},
	{"SELECT rank() FROM T", "RANK is a window function", "RANK"},
	{"SELECT rank() OVER () FROM T", "ORDER BY is required", ""},
	{"SELECT sizeof(name) FROM T", "BigQuery has no function sizeof", "sizeof"},
	{"SELECT id = name FROM T", "= does not take INT64, STRING;", ""},
	{"SELECT sum(name) FROM T", "there is no function SUM(STRING);", "SUM"},
	{"SELECT upper(STRUCT(1 AS secret))", "there is no function UPPER(STRUCT<secret INT64>);", "UPPER,secret"},
	{"SELECT DATE_TRUNC(DATE '2024-01-01', HOUR)", "DATE_TRUNC does not support the date part HOUR", "DATE_TRUNC,HOUR"},
	{"SELECT DATE_TRUNC('month', DATE '2024-01-01')", "a date part such as", ""},
	{"SELECT CAST(id AS DATE) FROM T", "INT64 cannot be cast to DATE;", ""},
	{"SELECT CAST(id AS money) FROM T", "BigQuery has no type money", "money"},
	{"SELECT DATE '2024-01-01' > 'soon'", "'soon' is not a valid DATE", "soon"},
	{"SELECT DATE '2024-13-01'", "a literal is not a valid DATE", ""},
	{"SELECT 1 FROM T WHERE id", "WHERE needs a condition", ""},
	{"SELECT id FROM T UNION ALL SELECT name FROM T", "column 1 of a set operation mixes INT64, STRING;", ""},
	{"SELECT 1 UNION ALL SELECT 1, 2", "the sides of a set operation differ in their number", ""},
	{"SELECT (SELECT 1, 2)", "a subquery has the wrong number", ""},
	{"SELECT id FROM T ORDER BY 2", "a position in ORDER BY", ""},
	{"SELECT 1 FROM (SELECT JSON '1' AS j) GROUP BY j", "a value's type cannot be grouped", ""},
	{"SELECT 1 +", "the query is not a single well-formed", ""},
}

func checkMistakes(t *testing.T, b *Backend, table string) {
	t.Helper()
	for _, c := range mistakes {
		failure := backendtest.Fail(t.Context(), t, b, backendtest.Query(regexp.MustCompile(`\bT\b`).ReplaceAllString(c.sql, table)))
		told := failure.Detail
		if told == "" {
			told = failure.Summary
		}
		if !strings.HasPrefix(told, c.told) || strings.Join(failure.Quotes, ",") != c.quotes || strings.Contains(told, "items") {
			t.Errorf("%s\n got %#v\nwant %s", c.sql, failure, c.told)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	_, b := standIn(t)
	checkMistakes(t, b, items)
}

func TestRunTimeErrorsHoldNoValue(t *testing.T) {
	server, b := standIn(t)
	var whenHidden []*engine.Failure
	for _, c := range []struct {
		reason, message, told string
		code                  fault.Code
	}{
		{"invalidQuery", "Bad int64 value: planted", "a value does not convert", fault.QueryFailed},
		{"invalidQuery", "Bad int64 value: planted division by zero", "a value does not convert", fault.QueryFailed},
		{"invalidQuery", "Unrecognized name: planted", "a value does not convert", fault.QueryFailed},
		{"invalidQuery", "division by zero: 42 / 0", "division by zero", fault.QueryFailed},
		{"invalidQuery", "Scalar subquery produced more than one element", "a subquery used as a value", fault.QueryFailed},
		{"invalidQuery", "Array index 42 is out of bounds (overflow)", "an array has no element", fault.QueryFailed},
		{"resourcesExceeded", "Resources exceeded: 142% of limit", "the query needs more memory", fault.TooExpensive},
	} {
		server.Script(t, script{Faults: faults{{Call: "job", Status: http.StatusBadRequest, Reason: c.reason, Message: c.message}}})
		query := backendtest.Query(countItems)
		failure := backendtest.Fail(t.Context(), t, b, query)
		all := fmt.Sprintf("%#v", *failure)
		if failure.Code != c.code || !strings.HasPrefix(failure.Summary, c.told) ||
			strings.Contains(all, "planted") || strings.Contains(all, "42") {
			t.Errorf("%s gives %s", c.message, all)
		}
		query.HidesRows = true
		whenHidden = append(whenHidden, backendtest.Fail(t.Context(), t, b, query))
	}
	if distinct := slices.CompactFunc(whenHidden, func(a, b *engine.Failure) bool { return reflect.DeepEqual(a, b) }); len(distinct) != 1 {
		t.Errorf("where rows are hidden, the failures differ: %v", distinct)
	}
}

func TestATableThatNeedsAPartitionFilter(t *testing.T) {
	server, b := standIn(t)
	once := script{Faults: faults{{Call: "dryRun", Times: 1, Status: http.StatusBadRequest, Reason: "invalidQuery",
		Message: "Cannot query over table 'p.d.items' without a filter over column(s) 'day' that can be used for partition elimination"}}}
	server.Script(t, once)
	failure := backendtest.Fail(t.Context(), t, b, backendtest.Query(countItems))
	if !strings.HasSuffix(failure.Detail, `column, "day"`) || !slices.Equal(failure.Quotes, []string{"day"}) {
		t.Errorf("got %#v", failure)
	}
	server.Script(t, once)
	columns, err := b.Describe(t.Context(), "SELECT name FROM "+items+" -- all")
	if err != nil || len(columns) != 1 || columns[0].Name != "name" {
		t.Errorf("got %v, %#v", columns, err)
	}
}
