package twin

import (
	"context"
	"database/sql"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// binder asks an engine which columns of the role's view a query uses, with none of the gateway's code.
type binder struct {
	ctx   context.Context
	db    *sql.DB
	rules *rules
}

// listsOf gives what is left of a line's lists if they hold only what the engine needs, each column where its mask puts it.
func (b binder) listsOf(q question, got reply, line auditLine) (want auditLine, judged bool) {
	query := b.sqlOf(q, got)
	if got.refusal != "" || askDirectly(b.ctx, b.db, query).refusal != "" {
		return want, false
	}
	for _, dataset := range line.Datasets {
		if s := b.rules.summary; dataset == summaryName {
			for _, column := range append(slices.Clone(s.by), s.person) {
				want.Masked = append(want.Masked, s.source.dataset.name+"."+column)
			}
		}
	}
	judged = true
	for _, name := range sortedSet(slices.Concat(line.Columns, line.Masked)) {
		dataset, column, _ := strings.Cut(name, ".")
		if slices.Contains(line.Datasets, dataset) && b.misses(query, dataset, column) {
			b.add(&want, q, dataset, column)
		}
	}
	want.Columns, want.Masked = sortedSet(want.Columns), sortedSet(want.Masked)
	if !slices.Equal(want.Columns, line.Columns) || !slices.Equal(want.Masked, line.Masked) {
		judged = !b.overlooksAPart(query)
	}
	return want, judged
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// sqlOf prefers the test's own SQL for a call to that which the reply shows.
func (b binder) sqlOf(q question, got reply) (query string) {
	switch {
	case q.Tool.Kind == lookupCall:
		return "SELECT id, ref, mail FROM " + strings.TrimPrefix(q.Tool.Name, "find_in_")
	case q.SQL+q.Direct != "" || got.fields["sql"] == "":
		return q.SQL + q.Direct
	}
	check(json.Unmarshal([]byte(got.fields["sql"]), &query))
	return query
}

// misses reports whether a query fails, or gives another answer, once a column has another name.
func (b binder) misses(query, dataset, column string) bool {
	// A bare name may then mean an alias, an outer column or a string. Where that gives the same rows, it gives another plan.
	mayBeRebound := regexp.MustCompile(`[^.\w]` + column + `\b`).MatchString(query)
	outcome := func() (rows, plan reply) {
		if mayBeRebound {
			plan = askDirectly(b.ctx, b.db, "EXPLAIN "+query)
			plan.rows = slices.DeleteFunc(plan.rows, func(step string) bool { return strings.Contains(step, `"Transaction"`) })
		}
		return askDirectly(b.ctx, b.db, query).normalized(false), plan
	}
	rows, plan := outcome()
	tables := []string{dataset}
	if dataset == summaryName {
		tables = append(tables, weightedName)
	}
	for _, table := range tables {
		if _, err := b.db.ExecContext(b.ctx, "ALTER TABLE "+table+" RENAME COLUMN "+column+" TO gone"); err != nil {
			return false // the role does not have it
		}
		defer func() { must(b.db.ExecContext(b.ctx, "ALTER TABLE "+table+" RENAME COLUMN gone TO "+column)) }()
	}
	otherRows, otherPlan := outcome()
	return !reflect.DeepEqual(rows, otherRows) || !reflect.DeepEqual(plan, otherPlan)
}

var selectKeyword = regexp.MustCompile(`SELECT (DISTINCT )?`)

// overlooksAPart reports whether the engine leaves some SELECT unread, as in a CTE that nothing names.
func (b binder) overlooksAPart(query string) bool {
	return slices.ContainsFunc(selectKeyword.FindAllStringIndex(query, -1), func(at []int) bool {
		return askDirectly(b.ctx, b.db, query[:at[1]]+"no_such_column, "+query[at[1]:]).refusal == ""
	})
}

// add puts a column, and what it is made of, into the lists.
func (b binder) add(to *auditLine, q question, dataset, column string) {
	names := []string{dataset + "." + column}
	if s := b.rules.summary; dataset == summaryName {
		if to.Columns = append(to.Columns, names...); slices.ContainsFunc(s.means, func(m mean) bool { return m.column == column }) {
			to.Masked = append(to.Masked, s.source.dataset.name+"."+column)
		}
		return
	}
	for _, computed := range computedColumns {
		if computed.name == column {
			names = append(names, dataset+"."+computed.input)
		}
	}
	g := b.rules.datasets[slices.Index(datasetNames, dataset)].grants[0]
	isLookup := q.Tool.Kind == lookupCall && column == "mail" && g.looksUp
	if isLookup || g.maskOf(column, row{"n": "1"}).config == clearMask.config {
		to.Columns = append(to.Columns, names...)
	}
	if !isLookup && g.strictestMask(column).config != clearMask.config {
		to.Masked = append(to.Masked, names...)
	}
}
