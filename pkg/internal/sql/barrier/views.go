package barrier

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A view, or a dataset's sql, hides the rows of its tables that it leaves out. Without the barrier a caller's predicate
// reaches those tables, and so chooses which hidden rows the view's own expressions meet. Over
//
//	CREATE VIEW v AS SELECT id FROM t WHERE 1 / n > 0 AND tenant = 1
//
// even WHERE id = 5, which cannot fail, would tell whether the hidden row 5 has n = 0. So a view admits predicates
// only if none of its own expressions can fail on a row that it leaves out:
//
//  1. Its predicates cannot fail, by the same proof as a caller's.
//  2. Each of its sources is a table, or admits predicates itself.
//  3. Whatever else can fail is computed after the rows are dropped (views_select.go).
//
// The view is then as good as a table with a row filter, whose columns that can fail are virtual ones.
// testdata/views.txt has an example of each rule.

// These bound the time and the stack that a definition takes.
const (
	maxDefinitionBytes = 64 << 10
	maxDefinitionDepth = 200
)

// Definition is the query behind a view or a dataset.
type Definition struct {
	SQL string
	// Columns are those of its result, as the engine describes them.
	Columns []schema.Column
	// Renamed is set when a column list gives them other names than SQL does.
	Renamed bool
	// Tables finds what a name in SQL means. It gives nil for a table of which nothing is known.
	Tables func(path []string) *schema.Table
}

// Derive works out how a definition gets its rows. If it admits predicates, the columns that can fail come back Virtual,
// and the others with the collation of what they pass through. What it does not understand, it promises nothing of.
func Derive(d dialect.Dialect, definition Definition) (derivation schema.Derivation, columns []schema.Column) {
	// A backend looks all its tables up at once, so a parser's panic on one view would take them all offline.
	derivation, columns = schema.Derivation{Obstacle: unknownSyntax}, definition.Columns
	_ = fault.Contain(func() error {
		derivation, columns = analyze(d, definition)
		return nil
	})
	return derivation, columns
}

func analyze(d dialect.Dialect, definition Definition) (schema.Derivation, []schema.Column) {
	a, outline, obstacle := newAnalysis(d, definition)
	if obstacle != "" {
		return schema.Derivation{Obstacle: obstacle}, definition.Columns
	}
	result := a.query(outline)
	if !result.AdmitsPredicates {
		return schema.Derivation{KeepsAllRows: result.KeepsAllRows, Obstacle: result.Obstacle}, definition.Columns
	}
	columns, ok := a.match(result, definition)
	if !ok {
		return schema.Derivation{KeepsAllRows: result.KeepsAllRows, Obstacle: unknownColumns}, definition.Columns
	}
	return result.Derivation, columns
}

// These are values of schema.Derivation.Obstacle.
const (
	unknownSyntax  = "it has syntax that the gateway does not follow"
	unknownColumns = "the gateway cannot tell where its columns come from"
	predicateFails = "one of its own predicates or subqueries may fail on a row that it leaves out"
	outputFails    = "it may compute something that can fail on a row that it leaves out"
)

// derived is what is known of a FROM item. The zero value promises nothing.
type derived struct {
	schema.Derivation
	// columns are named as ColumnKey gives it, or not at all. Those that can fail are Virtual.
	columns []schema.Column
	// unordered is set when the result has only some of columns, or has them in another order.
	unordered bool
}

func opaque(obstacle string) derived {
	return derived{Derivation: schema.Derivation{Obstacle: obstacle}}
}

func (r *derived) refuse(obstacle string) {
	r.AdmitsPredicates, r.Obstacle = false, cmp.Or(r.Obstacle, obstacle)
}

// computesBy lowers the stage of a result in which something can fail.
func (r *derived) computesBy(stage schema.Stage) {
	if r.Computes != schema.NothingFails {
		r.Computes = min(r.Computes, stage)
	}
}

// analysis is the work on one definition.
type analysis struct {
	// planner serves the proof. Its tables have the keys of sources for names.
	*planner
	*dialect.Definitions
	dialect dialect.Dialect
	// sources holds the tables, CTEs and subqueries that have been described.
	sources map[string]derived
	// These say what the text may have somewhere, since an outline does not tell. A word in a name or a string costs only speed.
	hasAggregate, hasWindow, hasGroupingSets, materializes bool
}

var (
	windowWord       = regexp.MustCompile(`(?i)\bover\b`)
	groupingSetsWord = regexp.MustCompile(`(?i)\b(rollup|cube|grouping)\b`)
	materializedWord = regexp.MustCompile(`(?i)\bmaterialized\b`)
)

// ctePrefix keeps a CTE's key among an analysis's sources from the others, which are numbers.
const ctePrefix = "with "

func newAnalysis(d dialect.Dialect, definition Definition) (_ *analysis, _ *dialect.Select, obstacle string) {
	optimizer, sql := d.Traits().Optimizer, definition.SQL
	switch {
	case optimizer == nil || optimizer.Definitions == nil:
		return nil, nil, unknownSyntax
	case len(sql) > maxDefinitionBytes || d.Syntax().Depth(sql) > maxDefinitionDepth:
		return nil, nil, "its definition is too long or too deeply nested"
	case !utf8.ValidString(sql):
		return nil, nil, unknownSyntax
	}
	statement, err := optimizer.Definitions.Parse(sql, func(name string) []schema.Column {
		return cmp.Or(definition.Tables(strings.Split(name, dialect.PathSeparator)), &schema.Table{}).Columns
	})
	if err != nil {
		return nil, nil, unknownSyntax
	}
	facts := statement.Facts()
	if facts.Statements != 1 || facts.Verb != "" || len(facts.Unsupported)+len(facts.TableFunctions) > 0 {
		return nil, nil, unknownSyntax
	}
	// What has only a kind was computed by a form that the proof knows.
	forKinds := *optimizer
	forKinds.ComparesSafely = func(t schema.Type) bool { return t.Name == "" || optimizer.ComparesSafely(t) }
	a := &analysis{
		Definitions: optimizer.Definitions, dialect: d, sources: map[string]derived{},
		hasWindow:       windowWord.MatchString(sql),
		hasGroupingSets: groupingSetsWord.MatchString(sql), materializes: materializedWord.MatchString(sql),
	}
	a.planner = newPlanner(d, &forKinds, nil, a.dataset)
	outline := statement.Outline()
	if outline == nil || !reachesAll(outline, facts.Tables) {
		return nil, nil, unknownSyntax
	}
	a.addTables(facts.Tables, definition.Tables)
	return a, outline, a.checkCalls(facts)
}

// checkCalls refuses a call that may return a set. That drops the rows for which the set is empty: SELECT id, unnest(tags) FROM t
func (a *analysis) checkCalls(facts *dialect.Facts) (obstacle string) {
	for _, name := range facts.Functions {
		kind := a.KindOf(name)
		if kind == dialect.OtherFunction {
			return "it calls " + name + ", which may be volatile or return a set"
		}
		a.hasAggregate = a.hasAggregate || kind == dialect.AggregateFunction
	}
	for _, name := range facts.Operators {
		if !a.dialect.AllowsOperator(name) {
			return "it uses the operator " + name + ", which is not built in"
		}
	}
	return ""
}

// reachesAll reports whether an outline has each table of the text, and no two CTEs of one name.
func reachesAll(outline *dialect.Select, tables []dialect.TableRef) bool {
	var offsets []int
	ctes, unique := map[string]bool{}, true
	eachQuery(outline, func(s *dialect.Select) {
		unique, ctes[s.CTEName] = unique && (s.CTEName == "" || !ctes[s.CTEName]), true
		for _, source := range s.Sources {
			offsets = append(offsets, source.NameOffset)
		}
	})
	return unique && all(tables, func(t dialect.TableRef) bool {
		return slices.ContainsFunc(offsets, func(offset int) bool { return t.Span.Start <= offset && offset < t.Span.End })
	})
}

// addTables makes a source of each table that the text names. A CTE becomes one once its body has been described.
func (a *analysis) addTables(tables []dialect.TableRef, find func(path []string) *schema.Table) {
	for _, table := range tables {
		if table.CTE {
			a.tables = append(a.tables, dialect.TableRef{Path: []string{ctePrefix + table.Path[0]}, Span: table.Span})
		} else {
			a.addSource(a.table(table.Path[len(table.Path)-1], find(table.Path)), table.Span)
		}
	}
}

func (a *analysis) addSource(source derived, span dialect.Span) {
	key := strconv.Itoa(len(a.tables))
	a.sources[key], a.tables = source, append(a.tables, dialect.TableRef{Path: []string{key}, Span: span})
}

// beneath starts the obstacle of a source.
const beneath = "it reads another relation: as for "

func (a *analysis) table(name string, table *schema.Table) derived {
	if table == nil || len(table.Columns) == 0 {
		return opaque("the gateway knows nothing of " + name + ", which it reads")
	}
	source := derived{Derivation: DerivationOf(table), columns: slices.Clone(table.Columns), unordered: len(table.Unreadable) > 0}
	if !source.AdmitsPredicates && !strings.HasPrefix(source.Obstacle, beneath) {
		source.Obstacle = beneath + name + ", " + cmp.Or(source.Obstacle, "it may hide rows")
	}
	for i, column := range source.columns {
		source.columns[i].Name = a.dialect.ColumnKey(column.Name)
	}
	if table.Stored && !a.MergesScans {
		source.computesBy(schema.ComputesAfterPredicates)
	}
	return source
}

// DerivationOf is a table's Derivation, whether it is stored or not.
func DerivationOf(table *schema.Table) schema.Derivation {
	if !table.Stored {
		return table.Derivation
	}
	stored := schema.Derivation{KeepsAllRows: true, SingleScan: true, AdmitsPredicates: true, Computes: schema.NothingFails}
	if slices.ContainsFunc(table.Columns, canFail) {
		stored.Computes = schema.ComputesAfterJoins
	}
	return stored
}

func canFail(column schema.Column) bool { return column.Virtual }

// dataset describes a source to the proof, which reads it in a subquery of a predicate, or by the names of its columns.
func (a *analysis) dataset(key string) *Dataset {
	source := a.sources[key]
	d := &Dataset{Columns: map[string]Column{}, IsPlainTable: source.AdmitsPredicates && source.Computes > schema.ComputesFirst}
	for _, column := range source.columns {
		described := Column{Column: column, Computed: column.Virtual}
		if !column.Virtual {
			described.StoredSQL = column.Name
		}
		if column.Name != "" {
			d.Columns[column.Name] = described
		}
		d.HasComputedColumn = d.HasComputedColumn || column.Virtual
	}
	return d
}

// query describes a SELECT or a union, with its CTEs.
func (a *analysis) query(s *dialect.Select) (result derived) {
	var branches []*dialect.Select
	for _, inner := range s.CTEsAndBranches {
		if inner.CTEName == "" {
			branches = append(branches, inner)
		} else {
			a.sources[ctePrefix+inner.CTEName] = a.cte(inner)
		}
	}
	switch {
	case s.Union:
		result = a.union(branches, s.Distinct)
	case s.Incomplete:
		return opaque(unknownSyntax)
	default:
		result = a.selection(s)
	}
	if len(branches) < len(s.CTEsAndBranches) { // a query that has a WITH is not merged into another
		result.computesBy(schema.ComputesAfterPredicates)
	}
	return result
}

// fromItem describes a subquery in FROM or a CTE, whose columns are then found by name.
func (a *analysis) fromItem(s *dialect.Select) derived {
	result := a.query(s)
	if s.OtherColumns || len(s.Renames) > 0 && (result.unordered || len(s.Renames) > len(result.columns)) {
		result.refuse(unknownColumns)
		return result
	}
	for i, name := range s.Renames {
		result.columns[i].Name = name
	}
	if hasClash(result.columns) {
		result.refuse(unknownColumns)
	}
	return result
}

// cte allows for an engine's computing all of a CTE once, before any predicate of those that read it.
func (a *analysis) cte(s *dialect.Select) derived {
	result, readers := a.fromItem(s), 0
	for _, table := range a.tables {
		if table.Path[0] == ctePrefix+s.CTEName {
			readers++
		}
	}
	if readers > 1 || a.materializes || !a.InlinesCTEs && result.Computes < schema.ComputesAfterJoins {
		result.computesBy(schema.ComputesFirst)
	}
	return result
}

// hasClash reports whether a name may stand for two columns that are not equally safe.
func hasClash(columns []schema.Column) bool {
	first := map[string]schema.Column{}
	for _, column := range columns {
		other, seen := first[column.Name]
		if mayBeRenamed(column.Name) || seen && column.Name != "" && (column.Virtual != other.Virtual || !sameType(column, other)) {
			return true
		}
		first[column.Name] = column
	}
	return false
}

func sameType(a, b schema.Column) bool {
	return a.Type.Kind == b.Type.Kind && a.Type.Name == b.Type.Name && a.Collation == b.Collation && a.Type.Collation == b.Type.Collation
}

// match puts what was found of each column on the engine's description of it.
func (a *analysis) match(result derived, definition Definition) (_ []schema.Column, ok bool) {
	if result.unordered && (definition.Renamed || hasClash(result.columns)) ||
		!result.unordered && len(result.columns) != len(definition.Columns) {
		return nil, false
	}
	columns := slices.Clone(definition.Columns)
	for i, column := range columns {
		at := i
		if key := a.dialect.ColumnKey(column.Name); result.unordered {
			at = slices.IndexFunc(result.columns, func(c schema.Column) bool { return c.Name == key })
		}
		if at < 0 {
			columns[i].Virtual = true
			continue
		}
		found := result.columns[at]
		// An engine may describe a domain as its base type, though it has operators of its own.
		columns[i].Virtual = found.Virtual || a.optimizer.ComparesSafely(column.Type) && !a.optimizer.ComparesSafely(found.Type)
		if column.Collation == "" {
			columns[i].Collation, columns[i].Deterministic = found.Collation, found.Deterministic
		}
	}
	return columns, true
}
