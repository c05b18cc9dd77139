package dialect_test

import (
	_ "embed"
	"testing"

	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

//go:embed testdata/reads.txt
var ownReads string

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{
		Dialect: mysqldialect.Dialect{},
		Reads:   ownReads,
		Spellings: map[string]string{
			"analytics/joins": "SELECT edits.id FROM edits LEFT JOIN wikis w USING (wiki) " +
				"CROSS JOIN (SELECT 1 AS n) x RIGHT JOIN wikis ON wikis.id = x.n",
			"analytics/grouping": "SELECT wiki, count(*), count(DISTINCT id), sum(id), avg(id), " +
				"min(id) FROM edits GROUP BY wiki WITH ROLLUP HAVING max(id) > 1 ORDER BY 2 DESC LIMIT 1, 5",
			"analytics/expressions": "SELECT CASE WHEN id BETWEEN 1 AND 2 THEN -id * 2 END, concat(coalesce(nullif(wiki, ''), 'x'), 'y'), " +
				"CAST(id AS DECIMAL(10, 2)), wiki NOT LIKE 'a%', current_date FROM edits",
			"positions/cast":   "SELECT CAST(? AS SIGNED)",
			"positions/filter": "SELECT group_concat(id ORDER BY ?) FROM edits",
			"positions/frame":  "SELECT sum(id) OVER (ORDER BY id RANGE BETWEEN 1 PRECEDING AND INTERVAL ? DAY FOLLOWING) FROM edits",
		},
		Exceptions: map[string]string{
			"positions/limit":         "LIMIT takes only a number",
			"positions/offset":        "OFFSET takes only a number",
			"positions/escape":        "the parser takes only a string there",
			"refusals/table function": "JSON_TABLE is the only call that FROM takes",
			"columns/whole row":       "a table's name is no value",
		},
	})
}
