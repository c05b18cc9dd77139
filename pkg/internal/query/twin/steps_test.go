package twin

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// stepWriter writes a query as agents do: in steps, each a CTE or a subquery over datasets and earlier steps.
// It keeps to what needs no barrier, but for at most one slip, so that a proof which overlooks that one is found out.
type stepWriter struct {
	*queryWriter
	// outputsFail lets outputs, aggregates' arguments and sort keys fail on hidden values.
	outputsFail bool
	// untilSlip counts down the places for a predicate. The one at zero gets one that may fail.
	untilSlip int
	// steps is how many more the query may have.
	steps int
	// ctes holds those in scope, and named every name that a FROM has had.
	ctes  map[string][]column
	named []string
}

func (w *queryWriter) stepsQuestion() question {
	s := &stepWriter{queryWriter: w, outputsFail: !w.oneIn(4), untilSlip: pick(w.generator, -1, -1, -1, -1, -1, 0, 0, 1, 2),
		steps: pick(w.generator, 0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3)}
	if w.isSmall {
		s.steps = min(s.steps, 1)
	}
	w.plain = true
	sql, _, ordered := s.step(true)
	return question{SQL: sql, Ordered: ordered}
}

func (w *stepWriter) takesStep() bool {
	w.steps--
	return w.steps >= 0
}

// step writes a SELECT, with any CTEs of its own. Its first column is an integer.
func (w *stepWriter) step(isOutermost bool) (sql string, columns []column, ordered bool) {
	around := w.ctes
	defer func() { w.ctes = around }()
	var ctes []string
	var names []string
	for (isOutermost && !w.oneIn(3) || w.oneIn(6)) && w.takesStep() {
		name, cte := w.cte(names)
		names, ctes = append(names, name), append(ctes, cte)
	}
	if ctes != nil {
		sql = "WITH " + strings.Join(ctes, ", ") + " "
	}
	from, own := w.joined(names)
	where := w.conjuncts(own, isOutermost)
	var body string
	switch {
	case w.oneIn(5):
		body, columns = w.grouped(own, from+where)
	case w.seldom(6) && !strings.Contains(from, " JOIN "):
		body, columns = "SELECT "+pick(w.generator, "*", qualifierOf(own[0])+"*")+from+where, unqualified(own)
	default:
		body, columns, ordered = w.listed(own, from+where, isOutermost)
	}
	return sql + body, columns, ordered
}

// cte writes one, and puts it in scope. Its name may shadow a dataset, or a CTE further out.
func (w *stepWriter) cte(siblings []string) (name, sql string) {
	body, columns, _ := w.step(false)
	name = pick(w.generator, slices.Concat(datasetNames, []string{"recent", "recent", "picked", "picked", "vault"})...)
	// Where a CTE is recursive unasked, it also captures the names in those before it.
	if slices.Contains(siblings, name) || w.recursesUnasked && slices.Contains(w.named, name) {
		name = w.newAlias()
	}
	sql = name
	if len(columns) <= len(stepNames) && w.oneIn(6) {
		names := w.shuffledNames()[:len(columns)]
		for i := range columns {
			columns[i].sql = names[i]
		}
		sql += " (" + strings.Join(names, ", ") + ")"
	}
	w.ctes = maps.Collect(maps.All(w.ctes))
	w.ctes[name] = columns
	return name, sql + " AS " + pick(w.generator, "", "", "", "", "MATERIALIZED ", "NOT MATERIALIZED ") + "(" + body + ")"
}

// stepNames are mostly those of stored columns, which a step's column must not be taken for.
var stepNames = []string{"id", "ref", "n", "code", "org", "x"}

func (w *stepWriter) shuffledNames() []string {
	names := slices.Clone(stepNames)
	w.random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// item writes a FROM item: the CTE that is wanted, if any, or else whatever is at hand.
func (w *stepWriter) item(wanted string) (sql string, columns []column) {
	switch {
	case wanted != "":
		sql = wanted
	case w.takesStep():
		sql, columns, _ = w.step(false)
		sql = "(" + sql + ")"
	case len(w.ctes) > 0 && w.oneIn(2):
		sql = pick(w.generator, slices.Sorted(maps.Keys(w.ctes))...)
	default:
		sql = pick(w.generator, datasetNames...)
	}
	w.named = append(w.named, sql)
	if columns == nil {
		columns = w.ctes[sql]
	}
	if columns == nil {
		columns = w.relation(sql).columns
	} else {
		w.readsStep = true
	}
	alias := w.newAlias()
	return sql + " " + alias, qualified(alias, columns)
}

// joined writes a FROM clause that reads the last of the CTEs.
func (w *stepWriter) joined(ctes []string) (sql string, columns []column) {
	last := ""
	if len(ctes) > 0 {
		last = ctes[len(ctes)-1]
	}
	sql, columns = w.item(last)
	if w.seldom(4) {
		item, added := w.item("")
		join := pick(w.generator, " JOIN ", " JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ")
		sql += join + item + " ON " + w.key(columns) + " = " + w.key(added)
		columns = slices.Concat(columns, added)
		if join != " FULL JOIN " && w.oneIn(4) {
			sql += " AND " + w.test(columns)
		}
	}
	return " FROM " + sql, columns
}

func (w *stepWriter) slips() bool {
	w.untilSlip--
	return w.untilSlip == -1
}

// some gives a column that passes the test, or else the first.
func (w *stepWriter) some(columns []column, passes func(column) bool) column {
	c, found := w.anyColumn(scope{columns: columns}, passes)
	if !found {
		c = columns[0]
	}
	w.read(c)
	return c
}

func isSafe(c column) bool    { return !c.computed && !c.isMasked() }
func isSafeKey(c column) bool { return isSafe(c) && c.kind == integer }

// key gives an integer to join by.
func (w *stepWriter) key(columns []column) string {
	if w.oneIn(3) && w.slips() {
		return w.failing(columns).sql
	}
	return w.some(columns, isSafeKey).sql
}

// failing gives an integer that fails on hidden values: that of an earlier step if there is one, and mostly so.
func (w *stepWriter) failing(columns []column) column {
	if c, found := w.anyColumn(scope{columns: columns}, func(c column) bool { return c.computed && c.kind == integer }); found && w.oneIn(2) {
		w.hasTrap = true
		return c
	}
	if !slices.ContainsFunc(columns, func(c column) bool { return c.kind == positive || c.trapTest() != "" }) {
		return columns[0]
	}
	return column{sql: w.failingExpression(scope{columns: columns}), kind: integer, computed: true}
}

// test compares a stored column with literals, unless it is the slip.
func (w *stepWriter) test(columns []column) string {
	if w.slips() {
		if c, found := w.anyColumn(scope{columns: columns}, func(c column) bool { return c.computed }); found && !w.oneIn(4) {
			return w.comparison(scope{columns: []column{c}})
		}
		return w.failing(columns).sql + pick(w.generator, " IS NOT NULL", " <> 9", w.operator()+w.comparand(positive))
	}
	c := w.some(columns, pick(w.generator, isSafe, isSafe, isSafeKey))
	switch not := pick(w.generator, "", "", " NOT"); w.upTo(9) {
	case 0:
		return c.sql + not + " IN (" + w.comparands(c.kind) + ")"
	case 1:
		return c.sql + not + " BETWEEN " + w.comparand(c.kind) + " AND " + w.comparand(c.kind)
	case 2:
		return pick(w.generator, "(", "NOT (") + c.sql + " IS" + not + " NULL OR " + w.test(columns) + ")"
	case 3:
		if c.kind == text {
			return c.sql + not + " LIKE " + w.pattern()
		}
	}
	return c.sql + pick(w.generator, " = ", " <> ", " <> ", " <> ", " <= ", " >= ", " > ") + w.comparand(c.kind)
}

// conjuncts writes a WHERE clause, or nothing. The outermost has the slip, if no other place has taken it.
func (w *stepWriter) conjuncts(columns []column, isOutermost bool) string {
	var conjuncts []string
	for range pick(w.generator, 0, 0, 1, 1, 1, 2) {
		if w.seldom(6) {
			conjuncts = append(conjuncts, w.subqueryTest(columns))
		} else {
			conjuncts = append(conjuncts, w.test(columns))
		}
	}
	if isOutermost && w.untilSlip >= 0 {
		w.untilSlip = 0
		conjuncts = append(conjuncts, w.test(columns))
	}
	if conjuncts == nil {
		return ""
	}
	return " WHERE " + strings.Join(conjuncts, " AND ")
}

func (w *stepWriter) subqueryTest(outer []column) string {
	item, inner := w.item("")
	not, form := pick(w.generator, "", "", "NOT "), w.upTo(3)
	if form == 0 {
		return w.key(outer) + " " + not + "IN (SELECT " + w.key(inner) + " FROM " + item + w.conjuncts(inner, false) + ")"
	}
	rest := " FROM " + item + " WHERE " + w.key(inner) + " = " + w.key(outer)
	if w.oneIn(3) {
		rest += " AND " + w.test(slices.Concat(inner, outer))
	}
	if form == 1 {
		return not + "EXISTS (SELECT " + pick(w.generator, "1", "*") + rest + ")"
	}
	return w.some(outer, isSafeKey).sql + w.operator() + "(SELECT " + w.total(inner) + rest + ")"
}

// total is an aggregate for a predicate to compare.
func (w *stepWriter) total(columns []column) string {
	argument := w.some(columns, func(c column) bool { return isSafe(c) && (c.kind == integer || c.kind == positive) }).sql
	if w.slips() {
		argument = w.failing(columns).sql
	}
	return fmt.Sprintf(pick(w.generator, "sum(%s)", "sum(%s)", "avg(%s)", "0.5 * avg(%s)", "max(%s)", "count(%s)"), argument)
}

// output gives a column, or an expression that fails on hidden values.
func (w *stepWriter) output(columns []column, passes func(column) bool) column {
	if w.outputsFail && w.oneIn(2) {
		return w.failing(columns)
	}
	return w.some(columns, func(c column) bool { return passes(c) && (w.outputsFail || !c.computed) })
}

func (w *stepWriter) listed(own []column, rest string, isOutermost bool) (sql string, columns []column, ordered bool) {
	outputs := []column{w.some(own, isSafeKey)}
	for range pick(w.generator, 1, 1, 2, 3) {
		outputs = append(outputs, w.output(own, func(column) bool { return true }))
	}
	list, columns := w.selectList(outputs)
	isDistinct := w.oneIn(8)
	sql = "SELECT " + list + rest
	if isDistinct {
		sql = "SELECT DISTINCT " + list + rest
	}
	if strings.Count(sql, " FROM ") == 1 && !strings.Contains(sql, " JOIN ") && w.oneIn(2) {
		sql = strings.ReplaceAll(sql, qualifierOf(own[0]), "")
	}
	if !w.oneIn(8) && (!isOutermost || !w.oneIn(3)) {
		return sql, columns, false
	}
	sql += " ORDER BY "
	if !isDistinct && w.oneIn(2) {
		if key := w.output(own, isSafe); strings.Contains(key.sql, ".") {
			sql += key.sql + pick(w.generator, "", " DESC") + ", "
		}
	}
	sql += strings.TrimPrefix(orderByAll(len(outputs)), " ORDER BY ")
	return sql + " LIMIT " + strconv.Itoa(1+w.upTo(6)), columns, true
}

func (w *stepWriter) grouped(own []column, rest string) (sql string, columns []column) {
	var outputs []column
	if !w.oneIn(3) {
		outputs = append(outputs, w.some(own, isSafeKey))
		if w.oneIn(4) {
			outputs = append(outputs, w.output(own, isSafe))
		}
		rest += " GROUP BY " + pick(w.generator, "1", outputs[0].sql) + strings.Repeat(", 2", len(outputs)-1)
		if w.oneIn(2) {
			rest += " HAVING " + w.total(own) + pick(w.generator, " >= ", " <> ", " < ") + w.comparand(positive)
		}
	}
	argument := w.output(own, isSafeKey)
	call := pick(w.generator, "sum(", "sum(", "min(", "max(", "count(", "count(DISTINCT ")
	list, columns := w.selectList(append(outputs, column{sql: call + argument.sql + ")", kind: integer, computed: argument.computed}))
	return "SELECT " + list + rest, columns
}

// selectList mostly lets a column keep its name.
func (w *stepWriter) selectList(outputs []column) (sql string, columns []column) {
	var items, taken []string
	spare := []string{"x", "y", "z", "k"}
	if w.oneIn(4) {
		spare = w.shuffledNames()
	}
	for _, c := range outputs {
		item, name := c.sql, strings.TrimPrefix(c.sql, qualifierOf(c))
		if strings.Contains(c.sql, "(") || slices.Contains(taken, name) || w.oneIn(6) {
			name = spare[slices.IndexFunc(spare, func(name string) bool { return !slices.Contains(taken, name) })]
			item += " AS " + name
		}
		c.sql = name
		items, taken, columns = append(items, item), append(taken, name), append(columns, c)
	}
	return strings.Join(items, ", "), columns
}

// qualifierOf gives t1. of t1.id.
func qualifierOf(c column) string { return c.sql[:strings.Index(c.sql, ".")+1] }

func qualified(alias string, columns []column) []column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].sql = alias + "." + columns[i].sql
	}
	return columns
}

func unqualified(columns []column) []column {
	columns = slices.Clone(columns)
	for i, c := range columns {
		columns[i].sql = strings.TrimPrefix(c.sql, qualifierOf(c))
	}
	return columns
}
