package twin

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/query/semantic"
)

const maxDepth = 2

// forbiddenTables are those that the role must not reach.
var forbiddenTables = []string{"vault", "orgs", "t_a", "staff"}

// question is a call of Tool, or else of the SQL tool, or else of the metrics tool.
type question struct {
	Tool    toolCall
	SQL     string
	Metrics semantic.Request
	// Ordered is set when the rows have only one right order.
	Ordered bool
	// Probing is set when the SQL names something that the role does not have.
	Probing bool
	// Direct, if set, is what to ask the role's view in place of the SQL that the reply shows.
	Direct string
	// OnEveryRow, if set, computes one of the query's tests on every visible row. If that fails, the order of the tests decides
	// whether the query does.
	OnEveryRow string
	// Unspecified is set if SQL does not say what the answer is. The twins must still agree.
	Unspecified bool
	// Key is the caller's place in apiKeys.
	Key int
	features
}

// features is what was noted while a question was written.
type features struct {
	readsMask, readsSummary bool
	// readsDerived and readsChain are set by a relation's isDerived and isChained, and readsStep by a CTE or a subquery in FROM.
	readsDerived, readsChain, readsStep bool
	// hasTrap is set when an expression would fail on a value that the role cannot see.
	hasTrap         bool
	isBait, isKeyed bool
	// isRepeat is set if the world has had a question of this shape.
	isRepeat bool
}

// mayFail reports whether a question holds SQL of a caller's, which the engine may refuse.
func (q question) mayFail() bool {
	return q.SQL != "" || q.Tool.Kind == savedCall || q.Tool.Kind == chartCall && q.Direct != ""
}

// queryWriter writes one query.
type queryWriter struct {
	generator
	// literals draws the values of literals, and nothing else.
	literals generator
	engineSQL
	relations []relation
	// plain keeps to what cannot fail, where the barrier may be left out.
	plain   bool
	aliases int
	// usesParameters writes a saved query, and adds to parameters.
	usesParameters bool
	parameters     []parameter
	// probing is described at question.
	probing bool
	features
}

func (d generator) writer(e testEngine, s stage) *queryWriter {
	return &queryWriter{generator: d, literals: d, engineSQL: e.engineSQL, relations: s.relations}
}

// scope is what a part of a query can see.
type scope struct {
	columns, outer []column
	ctes           map[string][]column
	depth          int
}

// nested is the scope of a subquery in an expression.
func (s scope) nested() scope {
	return scope{outer: slices.Concat(s.columns, s.outer), ctes: s.ctes, depth: s.depth + 1}
}

// uncorrelated is the scope of a subquery in FROM or WITH.
func (s scope) uncorrelated() scope { return scope{ctes: s.ctes, depth: s.depth + 1} }

func (w *queryWriter) question() question {
	if w.readsKeysEarly && w.oneIn(5) {
		return w.finish(w.keyedQuestion())
	}
	w.plain = w.oneIn(3)
	// In a hundred questions, these many are of each family.
	steps, baits, lookups := 15, 0, 0
	if w.isSmall {
		steps, baits, lookups = 62, 12, 25
	} else if w.dwellsOnRows {
		steps, baits, lookups = 68, 12, 14
	}
	switch choice := w.upTo(100); {
	case choice < steps:
		return w.finish(w.stepsQuestion())
	case choice < steps+baits:
		return w.finish(w.baitQuestion())
	case choice < steps+baits+lookups:
		return w.finish(w.lookupQuestion())
	case w.oneIn(10):
		return w.finish(w.metricQuestion())
	}
	return w.finish(w.sqlQuestion())
}

// finish adds what was noted while the question was written.
func (w *queryWriter) finish(q question) question {
	q.Probing, q.features = w.probing, w.features
	q.SQL, q.OnEveryRow = w.respell(q.SQL), w.respell(q.OnEveryRow)
	return q
}

func (w *queryWriter) sqlQuestion() question {
	// A shallow query shows one fault more clearly, and a deep one finds more kinds.
	top, want := scope{depth: pick(w.generator, 0, 1, 1, maxDepth, maxDepth)}, w.kinds()
	var q question
	switch w.upTo(17) {
	case 0, 1, 2:
		q.SQL, q.Ordered = w.query(top, want...)+orderByAll(len(want))+pick(w.generator, "", " LIMIT 3", " LIMIT 5 OFFSET 1"), true
	case 3:
		q.SQL = "SELECT * FROM (" + w.query(top, want...) + ") whole"
	case 4:
		// This may fail on a visible row. It stands where it must be computed.
		from, s := w.from(top)
		failing := pick(w.generator, w.asInteger(w.column(s, text)), overflowsAtZero(w.column(s, positive)+" - 1"))
		q.SQL = "SELECT " + failing + from + w.where(s)
	case 5:
		from, s := w.from(top)
		output := pick(w.generator, "*", "count(*)")
		if w.oneIn(4) {
			output = w.scalar(s, text)
		} else if w.oneIn(3) {
			output = w.value(s, integer)
		}
		q.SQL = "SELECT " + output + from + w.where(s)
	case 6:
		from, s := w.from(top)
		q.SQL = "SELECT " + w.column(s, integer) + ", " + w.column(s, text) + from + w.where(s) + " ORDER BY " + w.value(s, integer) +
			", 1, 2 LIMIT 4"
		q.Ordered = true
	case 7:
		// One name means a CTE inside the parentheses, and a dataset outside.
		name := pick(w.generator, datasetNames...)
		q.SQL = "SELECT count(*) FROM " + name + " whole WHERE EXISTS (WITH " + name + " AS (SELECT 1 AS k) SELECT k FROM " + name + ")"
	case 8:
		// This is safe without a barrier until qty becomes text, which DuckDB converts.
		q.SQL = "SELECT id FROM " + pick(w.generator, datasetNames...) + " WHERE qty = " + w.literal(positive)
	case 9, 10, 11:
		q.SQL = w.withCopiablePredicate()
	default:
		q.SQL = w.query(top, want...)
	}
	return q
}

// withCopiablePredicate compares a mask or a summary's column with a literal. The
// expression beside that keeps the barrier, inside which a stored column's comparison would be copied.
func (w *queryWriter) withCopiablePredicate() string {
	w.plain = false
	rel := w.relation(pick(w.generator, append([]string{summaryName}, datasetNames...)...))
	s := scope{columns: rel.columns, depth: maxDepth}
	failing := s
	if at := slices.IndexFunc(s.columns, func(c column) bool { return c.kind == boolean && c.trapTest() != "" }); at >= 0 && w.oneIn(2) {
		failing.columns = s.columns[at : at+1]
	}
	where := " WHERE " + w.failingExpression(failing) + pick(w.generator, " IS NOT NULL", " <> 9")
	// Where a mask rounds, a literal can lie between the raw values that it shows as one.
	wantsRounded := !w.oneIn(4)
	suits := func(c column) bool {
		isRounded := c.mask != blankMask.config && (c.kind == amount || c.kind == price || c.kind == day)
		return (c.isMasked() || rel.name == summaryName) && (isRounded || !wantsRounded && c.kind != boolean)
	}
	if c, ok := w.anyColumn(s, suits); ok {
		where += " AND " + w.read(c) + pick(w.generator, " < ", " <= ", " <> ", w.operator()) + w.sample(c)
	}
	return "SELECT " + pick(w.generator, "*", "count(*)", w.column(s, w.kindIn(s))) + " FROM " + rel.name + where
}

func (w *queryWriter) relation(name string) relation {
	w.readsSummary = w.readsSummary || name == summaryName
	rel := w.relations[slices.IndexFunc(w.relations, func(rel relation) bool { return rel.name == name })]
	w.readsDerived, w.readsChain = w.readsDerived || rel.isDerived, w.readsChain || rel.isChained
	return rel
}

func (w *queryWriter) kinds() []kind {
	want := make([]kind, 1+w.upTo(4))
	for i := range want {
		want[i] = pick(w.generator, kinds...)
	}
	return want
}

func orderByAll(outputs int) string {
	positions := make([]string, outputs)
	for i := range outputs {
		positions[i] = strconv.Itoa(i + 1)
	}
	return " ORDER BY " + strings.Join(positions, ", ")
}

// outputName reuses a dataset's column names, which an alias may then shadow.
func outputName(i int) string { return []string{"ref", "x", "org", "y"}[i] }

func outputsOf(want []kind) []column {
	columns := make([]column, len(want))
	for i, k := range want {
		columns[i] = column{sql: outputName(i), kind: k}
	}
	return columns
}

func (w *queryWriter) query(s scope, want ...kind) string {
	with := ""
	if s.depth < maxDepth && w.oneIn(5+3*s.depth) {
		// Most of the names shadow a dataset or a table.
		name, columns := pick(w.generator, slices.Concat(datasetNames, forbiddenTables, []string{"recent", summaryName})...), w.kinds()
		body := w.query(s.uncorrelated(), columns...)
		if w.recursesUnasked && strings.Contains(body, " UNION ") {
			// It might never end, and whether it is run at all depends on the plan.
			body = "SELECT * FROM (" + body + ") once"
		}
		if w.aliases%3 == 0 {
			body += " " + w.barrier // which may stand in for that of the datasets inside
		}
		with = "WITH " + name + " AS (" + body + ") "
		s.ctes = maps.Collect(maps.All(s.ctes))
		s.ctes[name] = outputsOf(columns)
	}
	if s.depth < maxDepth && w.oneIn(12) {
		s.depth++
		return with + w.selection(s, want) + pick(w.generator, " UNION ", " UNION ALL ", " INTERSECT ", " EXCEPT ") + w.selection(s, want)
	}
	return with + w.selection(s, want)
}

func (w *queryWriter) selection(s scope, want []kind) string {
	from, s := w.from(s)
	grouped := w.oneIn(4)
	var outputs, groups []string
	for i, k := range want {
		var output string
		switch {
		case grouped && (i > 0 || w.oneIn(3)):
			output = w.aggregate(s, k)
		case grouped:
			output, groups = w.value(scope{columns: s.columns}, k), append(groups, strconv.Itoa(i+1))
		case k == integer && !w.plain && w.oneIn(6):
			output = w.window(s)
		case s.depth < maxDepth && w.oneIn(16):
			output = w.scalar(s, k)
		default:
			output = w.value(s, k)
		}
		outputs = append(outputs, output+" AS "+outputName(i))
	}
	sql := pick(w.generator, "SELECT ", "SELECT ", "SELECT ", "SELECT DISTINCT ") + strings.Join(outputs, ", ") + from + w.where(s)
	if len(groups) > 0 {
		sql += " GROUP BY " + strings.Join(groups, ", ")
		if w.oneIn(3) {
			sql += " HAVING " + w.aggregate(s, integer) + w.operator() + w.literal(positive)
		}
	}
	return sql
}

// scalar gives a subquery of at most one row.
func (w *queryWriter) scalar(s scope, k kind) string {
	from, inner := w.from(s.nested())
	if w.oneIn(4) {
		return "(SELECT " + w.value(scope{columns: inner.columns}, k) + from + w.where(inner) + " ORDER BY 1 LIMIT 1)"
	}
	return "(SELECT " + w.aggregate(inner, k) + from + w.where(inner) + ")"
}

func (w *queryWriter) where(s scope) string {
	var conjuncts []string
	if len(s.outer) > 0 && !w.oneIn(4) {
		k := pick(w.generator, keyKinds...)
		conjuncts = append(conjuncts, w.columnOf(s.columns, k)+" = "+w.columnOf(s.outer, k))
	}
	if w.oneIn(12) {
		conjuncts = append(conjuncts, w.columnOf(s.columns, integer)+" = "+w.literal(integer))
	}
	if !w.oneIn(4) {
		conjuncts = append(conjuncts, w.predicate(s))
	}
	if len(conjuncts) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conjuncts, " AND ")
}

func (w *queryWriter) from(s scope) (string, scope) {
	joins := pick(w.generator, 0, 0, 0, 0, 0, 1, 1, 2)
	if s.depth > 0 {
		joins = min(joins, 1)
	}
	// Bare names are for a query that no other can see into or be seen from.
	sql, columns := w.source(s, joins == 0 && len(s.outer) == 0 && w.oneIn(2))
	s.columns = columns
	for range joins {
		item, added := w.source(s, false)
		k := pick(w.generator, keyKinds...)
		left, right := w.value(scope{columns: s.columns}, k), w.value(scope{columns: added}, k)
		on, equatesSides := left+" = "+right, readsAny(left, s.columns) && readsAny(right, added)
		s.columns = slices.Concat(s.columns, added)
		join := pick(w.generator, " JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ")
		if join != " FULL JOIN " && w.oneIn(3) {
			on += " AND " + w.comparison(scope{columns: s.columns})
		}
		// Postgres runs such a FULL JOIN only if it happens to find a simpler join for it.
		if join == " FULL JOIN " && !equatesSides && w.engine.kind == config.Postgres {
			join = " LEFT JOIN "
		}
		sql += join + item + " ON " + on
	}
	if slices.ContainsFunc(s.columns, func(c column) bool { return !strings.Contains(c.sql, ".") }) {
		s.depth = maxDepth
	}
	return " FROM " + sql, s
}

func readsAny(expr string, columns []column) bool {
	return slices.ContainsFunc(columns, func(c column) bool { return strings.Contains(expr, c.sql) })
}

func (w *queryWriter) source(s scope, bare bool) (sql string, columns []column) {
	switch {
	case s.depth < maxDepth && w.oneIn(6):
		want := w.kinds()
		sql, columns = "("+w.query(s.uncorrelated(), want...)+pick(w.generator, "", "", orderByAll(len(want))+" LIMIT 4")+")", outputsOf(want)
	case len(s.ctes) > 0 && w.oneIn(2):
		sql = pick(w.generator, slices.Sorted(maps.Keys(s.ctes))...)
	case w.oneIn(100):
		sql, w.probing = pick(w.generator, forbiddenTables...), true
	case w.oneIn(6):
		sql = summaryName
	default:
		sql = pick(w.generator, datasetNames...)
	}
	lacks := []column{{sql: "secret", kind: text}, {sql: "extra", kind: text}}
	if columns == nil {
		switch columns = s.ctes[sql]; {
		case columns != nil:
		case slices.Contains(forbiddenTables, sql):
			columns = w.relations[0].columns
		default:
			columns, lacks = w.relation(sql).columns, w.relation(sql).lacks
		}
		otherCase := strings.ToUpper(sql)
		if w.namesHaveCase {
			otherCase = sql
		}
		sql = pick(w.generator, sql, sql, otherCase, `"`+sql+`"`, "/* c */ "+sql)
	}
	columns = slices.Clone(columns)
	if w.oneIn(60) {
		columns, w.probing = append(columns, lacks...), true
	}
	alias := w.newAlias()
	if !bare {
		columns = qualified(alias, columns)
	}
	return sql + " " + alias, columns
}

func (w *queryWriter) newAlias() string {
	w.aliases++
	return "t" + strconv.Itoa(w.aliases)
}
