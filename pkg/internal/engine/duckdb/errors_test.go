package duckdb

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
)

func TestFailuresHelpAndHoldNoData(t *testing.T) {
	b := shop(t, "CREATE TABLE moods AS SELECT 'planted'::ENUM('planted') AS mood, {planted: 1} AS s")
	private := regexp.MustCompile(`planted|items|moods|_gw|Did you mean|Candidate|LINE`)
	for list, says := range map[string]string{
		"nme FROM t":                                       `column "nme" does not exist`,
		"t.nme FROM t":                                     `column "nme" does not exist`,
		"* EXCLUDE (nme) FROM t":                           `"nme" in the EXCLUDE list`,
		"1 FROM t a JOIN t b USING (nme)":                  `"nme" does not exist on the left`,
		"z.id FROM t":                                      `"z" is not a table`,
		"id FROM t a, t b":                                 `column "id" is ambiguous`,
		"* FROM t a, t a":                                  `table "a" is ambiguous`,
		"id, count(*) FROM t":                              `"id" must appear in GROUP BY`,
		"lower(price) FROM t":                              "lower does not take arguments of the types (DECIMAL(10,2))",
		"id + name FROM t":                                 "+ does not take arguments of the types (INTEGER, VARCHAR)",
		"sqrt(mood) FROM _gw_db.moods":                     "does not take arguments of these types",
		"sqrt(s) FROM _gw_db.moods":                        "does not take arguments of these types",
		"s.nope FROM _gw_db.moods":                         `no field "nope"`,
		"date_trunc('day', '2024-01-01')":                  "fits several forms",
		"id > name FROM t":                                 "cannot compare values of the types INTEGER and VARCHAR",
		"coalesce(id, name) FROM t":                        "cannot mix values of the types INTEGER and VARCHAR",
		"nofn(id) FROM t":                                  `function "nofn" does not exist`,
		"id::notype FROM t":                                `type "notype" does not exist`,
		"1 FROM t WHERE sum(id) > 1":                       "WHERE cannot hold an aggregate",
		"1 FROM t WHERE rank() OVER () > 1":                "use QUALIFY",
		"sum(sum(id)) FROM t":                              "cannot be nested",
		"1 UNION SELECT 1, 2":                              "same number of columns",
		"id FROM t ORDER BY 3":                             "position in ORDER BY",
		"id FROM t UNION SELECT id FROM t ORDER BY t.name": "ORDER BY after a set operation",
		"1 IN (SELECT 1, 2)":                               "wrong number of columns",
		"unnest(id) FROM t":                                "takes a list",
		"DATE '2024-01-01'::INTEGER":                       "no cast from DATE to INTEGER",
		"name::DATE FROM t":                                "TRY_CAST",
		"id + 2147483647 FROM t":                           "overflow",
		"id // 0 FROM t":                                   "division by zero",
		"(SELECT name FROM t)":                             "more than one row",
		"name ->> 'a' FROM t":                              "not valid JSON",
		"strptime(name, '%Y') FROM t":                      "try_strptime",
		"now() AT TIME ZONE name FROM t":                   "time zone is not known",
		"regexp_matches('a', name || '(') FROM t":          "malformed pattern",
		"error('Binder Error: Referenced column \"' || name || '\" not found') FROM t": "cannot take",
		"FROM WHERE": "cannot parse",
	} {
		t.Run(list, func(t *testing.T) {
			failure := fail(t, b, "WITH t AS (FROM "+items+") SELECT "+list)
			if !strings.Contains(cmp.Or(failure.Detail, failure.Summary), says) || private.MatchString(fmt.Sprintf("%#v", failure)) {
				t.Errorf("got %#v, want it to say only %q", failure, says)
			}
		})
	}
}

func TestFailureIsTheSameWhicheverRowFailed(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := shop(t, "CREATE TABLE texts AS FROM (VALUES (1, 'x'), (2, '99999999999'), (3, ''), (4, repeat('é', 9000))) v(id, s)")
	for _, typ := range []string{"INTEGER", "DECIMAL(4, 1)", "DATE", "TIMESTAMP", "UUID", "INTEGER[]"} {
		sql := "SELECT s::" + typ + " FROM _gw_db.texts WHERE id = "
		first := fail(t, b, sql+"1")
		for _, id := range []string{"2", "3", "4"} {
			if other := fail(t, b, sql+id); !reflect.DeepEqual(first, other) {
				t.Errorf("%s: got %#v and %#v", typ, first, other)
			}
		}
	}
}
