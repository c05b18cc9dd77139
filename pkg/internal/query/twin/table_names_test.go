package twin

import (
	"slices"
	"strings"
	"testing"
)

// overOwnTables draws a world of one stage, with queries in the forms that need a
// plain table of the dataset's name. It has no questions if there is no such table.
func (d generator) overOwnTables(e testEngine) scenario {
	s := scenario{world: d.world(1), questions: make([][]question, 1)}
	hasOtherSource := func(name string) bool { return !strings.Contains(s.Config, "table: "+name+"\n") }
	tables := slices.DeleteFunc(slices.Clone(datasetNames), hasOtherSource)
	for range min(len(tables), 1) * *perWorld {
		w := d.writer(e, s.Stages[0])
		w.plain = d.oneIn(2)
		write := w.byTableName
		if e.rollups != nil && d.oneIn(2) {
			write = w.groupedByKey
		}
		sql := write(pick(d, tables...))
		s.questions[0] = append(s.questions[0], w.finish(question{SQL: sql}))
	}
	return s
}

// columnsAs is the scope of a query that calls a dataset by one of the qualifiers.
func (w *queryWriter) columnsAs(name string, qualifiers ...string) (s scope) {
	s.columns, s.depth = slices.Clone(w.relation(name).columns), pick(w.generator, maxDepth-1, maxDepth)
	for i := range s.columns {
		s.columns[i].sql = pick(w.generator, qualifiers...) + "." + s.columns[i].sql
	}
	return s
}

func (w *queryWriter) byTableName(name string) string {
	qualified := w.ownSchema + "." + name
	if w.oneIn(4) {
		// The CTE has the dataset's name, and must not capture the table's.
		return "WITH " + name + " AS (SELECT 1 AS id) SELECT count(*) AS n, (SELECT max(id) FROM " + name + ") AS one FROM " + qualified
	}
	s := w.columnsAs(name, qualified, name)
	return "SELECT " + w.value(s, integer) + " AS x, " + w.value(s, text) + " AS y FROM " + qualified + w.where(s)
}

func (w *queryWriter) groupedByKey(name string) string {
	child := pick(w.generator, datasetNames...)
	s, children := w.columnsAs(name, "p"), w.columnsAs(child, "child")
	sql := "SELECT " + w.value(s, integer) + " AS x, " + w.value(s, text) + " AS y, " + w.aggregate(children, integer) + " AS z" +
		pick(w.generator, "", "", ", p.*") + " FROM " + name + " p LEFT JOIN " + child +
		" child ON child.ref = p.id" + w.where(s) + " GROUP BY p.id" + pick(w.generator, w.rollups...)
	if w.havingNeedsOutputs {
		s = scope{columns: []column{{sql: "x", kind: integer}, {sql: "y", kind: text}}, depth: maxDepth}
	}
	return sql + pick(w.generator, "", " HAVING "+w.predicate(s), " HAVING count(*) >= "+w.column(s, integer))
}

func TestTwinsGiveTheSameRepliesByTableNameAndKey(t *testing.T) {
	wanted := *queries / 5
	if testing.Short() {
		wanted = 1
	}
	for _, e := range testedEngines {
		if e.asFiles {
			continue // they have no table
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			b, counts := newTestDatabases(t, e), &outcomes{}
			for seed := *firstSeed; counts.asked < wanted; seed++ {
				if s := newGenerator(seed, e).overOwnTables(e); len(s.questions[0]) > 0 {
					if found := slices.Collect(b.differences(t.Context(), s, counts)); found != nil {
						t.Fatalf("%s\n\nin this world:%s", describe(found), s)
					}
				}
			}
			t.Log(counts)
			if counts.withRows < counts.asked/3 {
				t.Error("too few queries give an answer to test much")
			}
		})
	}
}
