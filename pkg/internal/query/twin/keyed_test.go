package twin

import (
	"strconv"
	"strings"
)

// A planner that reads a row by its key takes its columns for constants, and computes what it can of them, even if the
// row filter then drops that row. These queries name one row of t, often a hidden one, and use it in all the places where that may happen.

// keyedSources have at most one row of t, so its columns have one value even beside an aggregate.
var keyedSources = []string{
	"$dataset t WHERE t.id = $id",
	"$dataset t WHERE t.id = $id",
	"$dataset t WHERE t.id = $id",
	"$dataset t WHERE t.id IN ($id) AND t.id > 0",
	"$dataset t WHERE t.id BETWEEN $id AND $id",
	"$dataset t WHERE t.id <=> $id AND t.ref IS NOT NULL",
	"$dataset t WHERE t.id = $id AND t.ref = $key",
	"$dataset t WHERE t.id = (SELECT min(o.ref) FROM $other o)",
	"$dataset t WHERE t.id = $id AND t.ref IN (SELECT o.id FROM $other o)",
	"(SELECT * FROM $dataset WHERE id = $id) t",
	"(SELECT * FROM $dataset) t WHERE t.id = $id",
	"$other o JOIN $dataset t ON t.id = o.ref WHERE o.id = $key",
	"$other o JOIN $dataset t ON t.ref = o.ref WHERE t.id = $id",
	"$other o LEFT JOIN $dataset t ON t.id = o.ref WHERE o.id = $key",
	"$other o LEFT JOIN $dataset t ON t.id = $id",
	"$other o LEFT JOIN $dataset t ON t.id = $id WHERE o.id = $key",
	"$dataset t LEFT JOIN $other o ON o.id = t.ref WHERE t.id = $id",
	"$dataset t RIGHT JOIN (SELECT $id AS k) o ON t.id = o.k",
}

// keyedValues are integers.
var keyedValues = []string{
	"$failing", "$failing", "$failing", "t.ref",
	"(SELECT $failing)",
	"(SELECT 1 FROM $other z WHERE $failing <> 9 LIMIT 1)",
	"(SELECT count(*) FROM $other z WHERE z.id = $failing)",
	"(SELECT max(z.id + $failing) FROM $other z)",
	"(SELECT z.id FROM $other z WHERE z.id = t.ref)",
	"(SELECT k FROM (SELECT 0 AS k UNION ALL SELECT 0) z WHERE k = $positive)",
	"EXISTS (SELECT 1 FROM $other z WHERE z.ref > $failing)",
	"($failing IN (SELECT z.id FROM $other z))",
	"(3 IN ($failing, 2))",
	"($failing IS NULL)",
	"CASE WHEN $failing > 2 THEN 1 ELSE 0 END",
	"('1' LIKE concat($failing, '%'))",
	"length(repeat('x', $failing))",
	"round(7, $failing)",
}

// keyedForms that set bare columns beside an aggregate are marked, since a server
// may refuse those, or give any value where there is no row.
var keyedForms = []string{
	"SELECT $value AS x FROM $source",
	"SELECT $value AS x FROM $source",
	"SELECT DISTINCT $value AS x FROM $source",
	"SELECT t.id FROM $source ORDER BY $value",
	"SELECT t.id, $value AS x FROM $source ORDER BY x DESC LIMIT 2",
	"SELECT count(*) AS y FROM $source GROUP BY $value",
	"SELECT $value AS x, count(*) AS y FROM $source GROUP BY 1",
	"SELECT t.id, sum($value) AS y FROM $source GROUP BY t.id WITH ROLLUP",
	"SELECT t.id, $value AS x FROM $source HAVING x <> 9",
	"SELECT t.id, max($value) AS x FROM $source GROUP BY t.id HAVING max(t.ref) > 0",
	"SELECT min($value) AS x, max(t.ref) AS y FROM $source",
	"SELECT count(DISTINCT $value) AS x FROM $source",
	"SELECT group_concat(t.id ORDER BY $value) AS x FROM $source",
	"SELECT sum($value) OVER () AS x FROM $source",
	"SELECT rank() OVER (PARTITION BY t.ref ORDER BY $value) AS x FROM $source",
	"SELECT (SELECT max($value) FROM $source) AS x",
	"SELECT d.x FROM (SELECT $value AS x FROM $source) d",
	"SELECT p.id, d.x FROM $other p LEFT JOIN (SELECT t.ref, $value AS x FROM $source) d ON d.ref = p.id",
	"SELECT $value AS x FROM $source UNION SELECT 0",
	bareColumns + "SELECT $value AS x, count(*) AS y FROM $source",
	bareColumns + "SELECT t.*, max(t.ref) AS y FROM $source",
	bareColumns + "SELECT count(*) AS y FROM $source ORDER BY $value",
	bareColumns + "SELECT t.ref, count(*) AS y FROM $source HAVING t.ref > $key",
}

const bareColumns = "/* bare */ "

func (w *queryWriter) keyedQuestion() question {
	w.plain, w.isKeyed = true, true
	name := pick(w.generator, datasetNames...)
	columns := qualified("t", w.relation(name).columns)
	sql := strings.NewReplacer("$source", pick(w.generator, keyedSources...), "$value", pick(w.generator, keyedValues...)).
		Replace(pick(w.generator, keyedForms...))
	parts := []string{"$dataset", name, "$id", strconv.Itoa(1 + w.literals.upTo(maxID)), "$key", strconv.Itoa(1 + w.literals.upTo(maxID))}
	if strings.Contains(sql, "$failing") {
		parts = append(parts, "$failing", w.failingExpression(scope{columns: columns}))
	}
	if strings.Contains(sql, "$positive") {
		w.hasTrap, parts = true, append(parts, "$positive", w.columnOf(columns, positive))
	}
	if strings.Contains(sql, "$other") {
		parts = append(parts, "$other", w.relation(pick(w.generator, datasetNames...)).name)
	}
	return question{SQL: strings.NewReplacer(parts...).Replace(sql), Unspecified: strings.HasPrefix(sql, bareColumns)}
}
