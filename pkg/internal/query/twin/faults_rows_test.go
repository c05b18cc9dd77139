package twin

import (
	"context"
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// withTraits misdescribes an engine.
type withTraits struct {
	dialect.Dialect
	traits dialect.Traits
}

func (d withTraits) Traits() dialect.Traits { return d.traits }

func editTraits(edit func(*dialect.Traits)) func(*testDatabases) {
	return func(b *testDatabases) {
		traits := b.dialect.Traits()
		edit(&traits)
		b.dialect = withTraits{b.dialect, traits}
	}
}

func editOptimizer(edit func(*dialect.Optimizer)) func(*testDatabases) {
	return editTraits(func(traits *dialect.Traits) {
		traits.Optimizer = new(*traits.Optimizer)
		edit(traits.Optimizer)
	})
}

func allowJoinsOfFilters(o *dialect.Optimizer) {
	o.FiltersOnScan, o.TestOnScan = true, func(condition string) string { return condition }
}

// withOutlines misdescribes the levels of a query.
type withOutlines struct {
	dialect.Dialect
	edit func(level *dialect.Select, isOutermost bool)
}

type editedStatement struct {
	dialect.Statement
	edit func(level *dialect.Select, isOutermost bool)
}

func (d withOutlines) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	statement, err := d.Dialect.Parse(sql, datasets)
	return editedStatement{statement, d.edit}, err
}

func (s editedStatement) Outline() *dialect.Select {
	outline := s.Statement.Outline()
	var visit func(*dialect.Select)
	visit = func(level *dialect.Select) {
		if level == nil {
			return
		}
		s.edit(level, level == outline)
		for _, source := range level.Sources {
			visit(source.Query)
		}
		for _, inner := range level.CTEsAndBranches {
			visit(inner)
		}
	}
	visit(outline)
	return outline
}

func editOutlines(edit func(level *dialect.Select, isOutermost bool)) func(*testDatabases) {
	return func(b *testDatabases) { b.dialect = withOutlines{b.dialect, edit} }
}

// takeOutputsForConstants lets an outer predicate read a step's column that may fail.
func takeOutputsForConstants(level *dialect.Select, isOutermost bool) {
	for i := range level.Labels {
		if op := level.Outputs[i].Op; !isOutermost && op != dialect.Column && op != dialect.Star {
			level.Outputs[i] = dialect.Expr{Op: dialect.Literal, Value: schema.Value{Type: schema.Type{Kind: schema.Integer}, Text: "1"}}
		}
	}
}

// takePatternsForSafe is what a cache would do if it kept the verdict on one literal for another.
func takePatternsForSafe(level *dialect.Select, _ bool) {
	for _, test := range level.Where {
		if test.Op == dialect.Like {
			test.Args[1].Value.Text = "%"
		}
	}
}

func editViews(edit func(*policy.View)) func(*testDatabases) {
	return func(b *testDatabases) {
		b.beforeCall = func(g gateway) {
			for _, name := range datasetNames {
				edit(g.views()[name])
			}
		}
	}
}

func takeViewsColumnsForStored(view *policy.View) {
	for _, name := range []string{"who", "title"} {
		takeForStored(view, name)
	}
	view.Exposure.IsPlainTable = true
}

var derivedSource = regexp.MustCompile(`(?m)^    (table: v_\w+|sql: ".*")$(\n +excluded_rows_public: true)?`)

func callExcludedRowsPublic(b *testDatabases) {
	b.editPolicy = func(policy string) string {
		return derivedSource.ReplaceAllString(policy, "    $1\n    excluded_rows_public: true")
	}
}

// withStaleParts runs each cached shape with a part of the first query that had it.
type withStaleParts struct {
	engine.Backend
	first map[*sqltext.Template]engine.Query
	keep  func(query *engine.Query, first engine.Query)
}

func (b withStaleParts) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	if query.Shape != nil {
		if first, found := b.first[query.Shape.Template]; found {
			b.keep(&query, first)
		} else {
			b.first[query.Shape.Template] = query
		}
	}
	return b.Backend.Run(ctx, query)
}

func keepStale(keep func(query *engine.Query, first engine.Query)) func(*testDatabases) {
	return func(b *testDatabases) {
		b.wrap = func(twin engine.Backend) engine.Backend {
			return withStaleParts{twin, map[*sqltext.Template]engine.Query{}, keep}
		}
	}
}

func isBait(q question) bool          { return q.isBait }
func failsUnderChain(q question) bool { return q.isBait && q.hasTrap && q.readsChain }
func failsOverView(q question) bool   { return q.hasTrap && q.readsDerived }

func holds(text string) func(question) bool {
	return func(q question) bool { return strings.Contains(q.SQL, text) }
}

var onPostgres, onSQLite, onBoth = []string{"postgres"}, []string{"sqlite"}, []string{"postgres", "sqlite"}

func alsoOnMySQL(others ...string) []string { return append(others, onMariaDB.name, onMySQL.name) }

// faultsInRowWorlds take away what lets views, chained filters and steps go without a barrier, and what keeps the cache fresh.
var faultsInRowWorlds = []injectedFault{
	{name: "filter as a join", finding: "leak", mayShow: failsUnderChain, on: onPostgres, breaks: editOptimizer(allowJoinsOfFilters),
		skips: map[string]uint64{"postgres": 4}},
	{name: "outputs before a join", finding: "leak", mayShow: failsUnderChain, on: onPostgres, inParallel: true,
		breaks: editOptimizer(func(o *dialect.Optimizer) { o.OutputsAfterJoins = true }), skips: map[string]uint64{"postgres": 10}},
	{name: "subquery on a row that is read by its key", finding: "leak", on: []string{"mariadb"},
		mayShow: func(q question) bool { return q.isKeyed && q.hasTrap && strings.Contains(q.SQL, " z WHERE ") },
		breaks:  editOptimizer(func(o *dialect.Optimizer) { o.NeverDecorrelates, o.EmptyGroupsShowPlan = true, false })},
	{name: "another spelling of a tenant", finding: "leak", on: alsoOnMySQL(), skips: map[string]uint64{"mariadb": 1, "mysql": 1},
		breaks: editTraits(func(traits *dialect.Traits) { traits.StrictForm = nil })},
	{name: "predicate on a step's expression", finding: "leak", mayShow: isBait, on: alsoOnMySQL(onBoth...),
		breaks: editOutlines(takeOutputsForConstants)},
	{name: "predicate under a step's limit", finding: "wrong answer", mayShow: holds(" LIMIT 3) d"), on: alsoOnMySQL("sqlite"),
		breaks: editOutlines(func(level *dialect.Select, _ bool) { level.Limited = false })},
	{name: "no column list", finding: "wrong answer", mayShow: holds("WITH d (ref, id)"), on: onSQLite,
		breaks: editOutlines(func(level *dialect.Select, _ bool) { level.Renames = nil })},
	{name: "predicate on a view's expression", finding: "leak", mayShow: holds("t.who <>"), on: onBoth,
		breaks: editViews(takeViewsColumnsForStored), skips: map[string]uint64{"postgres": 13, "sqlite": 29}},
	{name: "outputs before a view's join", finding: "leak", on: onPostgres, skips: map[string]uint64{"postgres": 15},
		mayShow: func(q question) bool { return q.isBait && failsOverView(q) },
		breaks:  editViews(func(view *policy.View) { view.Exposure.SourceDropsLate = false })},
	{name: "excluded rows called public", finding: "leak", mayShow: failsOverView, on: onBoth, breaks: callExcludedRowsPublic},
	{name: "no recheck of views", finding: "leak", startsUnfiltered: true, inLaterStages: true, on: alsoOnMySQL(onBoth...),
		mayShow: failsOverView, breaks: removeRecheck},
	{name: "stale verdict on a literal", finding: "leak", mayShow: holds(`\'`), on: onPostgres, breaks: editOutlines(takePatternsForSafe)},
	{name: "stale literals", finding: "wrong answer", on: alsoOnMySQL(onBoth...),
		breaks: keepStale(func(query *engine.Query, first engine.Query) { query.SQL, query.Shape = first.SQL, first.Shape })},
	{name: "another key's values", finding: "wrong answer", on: alsoOnMySQL(onBoth...),
		breaks: keepStale(func(query *engine.Query, first engine.Query) { query.Values = first.Values })},
}
