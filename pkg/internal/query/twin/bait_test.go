package twin

import "strings"

// baits are the forms in which some planner is known to compute $failing early. Steps come by them too seldom.
var baits = []string{
	// Beneath an outer join, at the scan of its table.
	"SELECT o.id, d.x FROM $other o LEFT JOIN (SELECT t.id, $failing AS x FROM $dataset t) d ON d.id = o.ref WHERE o.id <> $id",
	"WITH d AS (SELECT t.id, $failing AS x FROM $dataset t) SELECT max(d.x) AS x FROM $other o LEFT JOIN d ON d.id = o.id",
	// To sort or group a table's rows ahead of a join.
	"SELECT t.id FROM $dataset t WHERE t.id <> $id ORDER BY $failing, 1 LIMIT 3",
	"SELECT $failing AS x, count(*) AS y FROM $dataset t GROUP BY 1 ORDER BY 1",
	// For a predicate that is pushed down.
	"SELECT d.id FROM (SELECT t.id, $failing AS ref FROM $dataset t) d WHERE d.ref <> $id",
	"WITH d (ref, id) AS (SELECT t.id, $failing FROM $dataset t) SELECT ref FROM d WHERE id <> $id",
	"WITH d AS NOT MATERIALIZED (SELECT t.id, $failing AS x FROM $dataset t) " +
		"SELECT one.id FROM d one JOIN d two ON two.id = one.id WHERE one.id <> $id AND two.x <> 9",
	"SELECT o.id FROM $other o WHERE o.id IN (SELECT x FROM (SELECT $failing AS x FROM $dataset t) d)",
	"SELECT t.id FROM $dataset t WHERE t.who <> 'z' AND t.title <> 'z'",
	// A predicate that is copied to the wrong column or level gives other rows.
	"WITH d (ref, id) AS (SELECT t.id, t.ref FROM $dataset t WHERE $failing <> 9) SELECT ref FROM d WHERE id > $id",
	"SELECT d.id FROM (SELECT t.id FROM $dataset t WHERE $failing <> 9 ORDER BY 1 LIMIT 3) d WHERE d.id > $id",
}

func (w *queryWriter) baitQuestion() question {
	w.plain, w.isBait = true, true
	sql, name := pick(w.generator, baits...), pick(w.generator, datasetNames...)
	columns := qualified("t", w.relation(name).columns)
	parts := []string{"$dataset", name, "$id", w.comparand(integer)}
	if strings.Contains(sql, "$failing") {
		parts = append(parts, "$failing", w.failingExpression(scope{columns: columns}))
	}
	if strings.Contains(sql, "$other") {
		parts = append(parts, "$other", w.relation(pick(w.generator, datasetNames...)).name)
	}
	w.readsStep = strings.Contains(sql, "(SELECT")
	return question{SQL: strings.NewReplacer(parts...).Replace(sql), Ordered: strings.HasSuffix(sql, "LIMIT 3")}
}
