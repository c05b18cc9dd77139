package barrier

import (
	"cmp"
	"slices"
	"strconv"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// selection is one SELECT of a definition.
type selection struct {
	*level
	from []derived
	// items is the select list. keys are what it groups and sorts by, and its limits.
	items, keys []dialect.Expr
	// joins is set when a join or a subquery drops rows, which may be after other work.
	joins bool
	// aggregates and windows are set when it may have any.
	aggregates, windows bool
	// subqueries are those of items and keys.
	subqueries []*dialect.Select
}

func (a *analysis) newSelection(s *dialect.Select) selection {
	// Only a key or HAVING may mean an alias before a column. HAVING counts as WHERE, since it may meet a group that it drops.
	own := *s
	if len(s.Having) == 0 {
		own.Aliases = nil
	}
	own.Where, own.Having, own.Sources = slices.Concat(s.Where, s.Having), nil, slices.Clone(s.Sources)
	own.CTEsAndBranches = nil
	sel := selection{items: s.Outputs[:len(s.Labels)], keys: s.Outputs[len(s.Labels):], subqueries: subqueriesOf(s.Outputs)}
	for i, source := range s.Sources {
		if source.Query != nil { // it stands as a table, at an offset that no text has
			described := a.fromItem(source.Query)
			offset := 2*maxDefinitionBytes + len(a.tables)
			own.Sources[i].Query, own.Sources[i].NameOffset = nil, offset
			a.addSource(described, dialect.Span{Start: offset, End: offset + 1})
		}
		sel.from = append(sel.from, a.sourceAt(own.Sources[i].NameOffset))
	}
	sel.level = a.newLevel(&own, nil)
	sel.joins = len(s.Sources) > 1 || len(subqueriesOf(own.Where)) > 0 || len(sel.subqueries) > 0 && !a.optimizer.NeverDecorrelates
	sel.aggregates = s.Grouped || len(s.Having) > 0 || a.hasAggregate && !all(s.Outputs, isPlain)
	sel.windows = a.hasWindow && !all(s.Outputs, isPlain)
	return sel
}

func isPlain(e dialect.Expr) bool {
	return e.Op == dialect.Column || e.Op == dialect.Star || e.Op == dialect.Literal
}

func (a *analysis) sourceAt(offset int) derived {
	for _, table := range a.tables {
		if source, known := a.sources[table.Path[0]]; known && table.Span.Start <= offset && offset < table.Span.End {
			return source
		}
	}
	return opaque(unknownSyntax)
}

// selection describes a SELECT that is not a set operation.
func (a *analysis) selection(outline *dialect.Select) derived {
	s := a.newSelection(outline)
	// These drop rows whose select list has been computed. DISTINCT does if it has an ON.
	dropsLast := s.Limited || s.Distinct || len(outline.Having) > 0
	drops := dropsLast || s.joins || len(s.Where)+len(s.On) > 0

	result := a.selectList(s)
	// The rows behind a group are hidden too, and so are those that a subquery reads and does not give.
	result.KeepsAllRows = !drops && !s.aggregates && len(s.subqueries) == 0
	result.SingleScan = !dropsLast && !s.joins && !s.aggregates && !s.windows
	for _, source := range s.from {
		result.KeepsAllRows, result.SingleScan = result.KeepsAllRows && source.KeepsAllRows, result.SingleScan && source.SingleScan
		if !source.AdmitsPredicates {
			result.refuse(source.Obstacle)
		}
	}
	if result.AdmitsPredicates && !a.ownPredicatesCannotFail(s) {
		result.refuse(predicateFails)
	}

	keysFail := !all(s.keys, func(key dialect.Expr) bool { return a.keyCannotFail(s, key, result) }) ||
		s.Grouped && len(s.keys) == 0 && slices.ContainsFunc(result.columns, canFail) // GROUP BY ALL
	fails := keysFail || slices.ContainsFunc(result.columns, canFail)
	// A planner may sort or group one table's rows before it joins them.
	sortsEarly := keysFail || (s.aggregates || s.windows) && !all(s.items, func(e dialect.Expr) bool { return a.waitsForJoins(s, e) })
	if fails && dropsLast || s.joins && sortsEarly {
		result.refuse(outputFails)
	}

	result.Computes = schema.NothingFails
	if fails {
		result.Computes = a.stageOf(s, dropsLast || keysFail)
	}
	// What can fail in a source must wait for the rows to be dropped here.
	needed := schema.ComputesAfterPredicates
	switch {
	case !drops:
		needed = schema.ComputesFirst
	case fails && s.joins && s.HasOuterJoin: // the nullable side is computed before the join
		needed = schema.NothingFails
	case fails && (s.joins || !a.PushesConversions && a.mayConvert(s, s.Where)):
		needed = schema.ComputesAfterJoins
	}
	for _, source := range s.from {
		if source.Computes < needed {
			result.refuse(outputFails)
		}
		if fails || source.Computes == schema.ComputesFirst { // or else it is not read, and so not computed
			result.Computes = min(result.Computes, source.Computes)
		}
	}
	if s.aggregates && result.Computes == schema.ComputesAfterPredicates {
		keepOnlyKeys(s, result.columns)
	}
	return result
}

// ownPredicatesCannotFail checks the whole of each subquery too, wherever it stands.
func (a *analysis) ownPredicatesCannotFail(s selection) bool {
	p, l := proof{planner: a.planner}, *s.level
	// The sources' own stages are checked against what this SELECT does.
	l.references = slices.Clone(l.references)
	for i, r := range l.references {
		plain := *r.Dataset
		plain.IsPlainTable, l.references[i].Dataset = true, &plain
	}
	return p.predicatesCannotFail(&l) && all(s.subqueries, func(subquery *dialect.Select) bool {
		return p.predicateCannotFail(&l, dialect.Expr{Op: dialect.Exists, Query: subquery})
	})
}

// MayConvert reports whether comparing values of two types may convert one of them. Two decimals may differ in scale.
func MayConvert(a, b schema.Type) bool {
	isScaled := a.Kind == schema.Other || a.Kind == schema.Decimal || a.Kind == schema.Float
	return isScaled || a.Kind != b.Kind || a.Kind.IsCalendar() && a.Name != "" && b.Name != "" && a.Name != b.Name
}

// mayConvert reports whether any of some predicates may convert a column. A string takes the type of what it meets.
func (a *analysis) mayConvert(s selection, predicates []dialect.Expr) bool {
	return anyExpr(predicates, func(e dialect.Expr) bool {
		if e.Op != dialect.Compare {
			return false
		}
		var types []schema.Type
		for _, arg := range e.Args {
			if arg.Op != dialect.Literal {
				types = append(types, a.column(s, arg).Type)
			} else if !arg.IsString() {
				types = append(types, arg.Value.Type)
			}
		}
		return slices.ContainsFunc(types, func(t schema.Type) bool { return MayConvert(t, types[0]) })
	})
}

// stageOf says when a SELECT computes what can fail, apart from its sources.
func (a *analysis) stageOf(s selection, atOnce bool) schema.Stage {
	merges := a.MergesJoins || a.MergesScans && !s.joins && all(s.from, func(source derived) bool { return source.SingleScan })
	switch {
	case atOnce || s.windows || s.aggregates && (!s.Grouped || !a.PushesIntoGroups || a.hasGroupingSets):
		return schema.ComputesFirst
	case len(s.subqueries) > 0 && !a.optimizer.NeverDecorrelates:
		return schema.ComputesFirst
	case s.aggregates || len(s.keys) > 0 || !merges:
		return schema.ComputesAfterPredicates
	}
	return schema.ComputesAfterJoins
}

// keepOnlyKeys marks the columns of a grouping on which a predicate would wait for it, and so for the aggregates that can fail.
func keepOnlyKeys(s selection, columns []schema.Column) {
	for i, column := range columns {
		isKey := len(columns) == len(s.items) && s.items[i].Op == dialect.Column && column.Collation+column.Type.Collation == ""
		columns[i].Virtual = column.Virtual || !isKey
	}
}

// waitsForJoins reports whether an item cannot fail, or is computed from groups: sum(n), but not sum(1 / n).
func (a *analysis) waitsForJoins(s selection, item dialect.Expr) bool {
	return !a.column(s, item).Virtual || s.outputCannotFail(item)
}

// keyCannotFail follows a position or an alias to its item.
func (a *analysis) keyCannotFail(s selection, key dialect.Expr, result derived) bool {
	if key.Op == dialect.Literal {
		at, err := strconv.Atoi(key.SQL)
		if err == nil && !result.unordered && 0 < at && at <= len(result.columns) {
			return !result.columns[at-1].Virtual
		}
		return !slices.ContainsFunc(result.columns, canFail)
	}
	if at := slices.Index(s.Labels, key.Name); at >= 0 && key.Op == dialect.Column && key.Qualifier == "" {
		matches, _ := s.lookUp(key)
		return !a.column(s, s.items[at]).Virtual && all(matches, func(m match) bool { return !m.Computed })
	}
	return !a.column(s, key).Virtual
}

// selectList describes the columns.
func (a *analysis) selectList(s selection) derived {
	result := derived{Derivation: schema.Derivation{AdmitsPredicates: true}, unordered: s.OtherColumns}
	for i, item := range s.items {
		if item.Op != dialect.Star {
			column := a.column(s, item)
			column.Name = cmp.Or(s.Labels[i], item.Name)
			result.columns = append(result.columns, column)
			continue
		}
		found := false
		for j, source := range s.from {
			if item.Qualifier == "" || item.Qualifier == s.Sources[j].Alias {
				found, result.columns = true, append(result.columns, source.columns...)
				result.unordered = result.unordered || source.unordered || item.Qualifier == "" && len(s.Using) > 0
			}
		}
		if !found { // the fields of a struct
			result.refuse(unknownColumns)
		}
	}
	return result
}

// column describes an expression, without a name. Its type has only a kind unless it passes a column through.
func (a *analysis) column(s selection, e dialect.Expr) schema.Column {
	p := proof{planner: a.planner}
	v, ok := p.safeValue(s.level, e)
	if !ok {
		return schema.Column{Virtual: !a.isExactArithmetic(s, e)}
	}
	column := schema.Column{Type: schema.Type{Kind: v.kind}, Collation: v.collation}
	switch matches, _ := s.lookUp(e); {
	case e.Op == dialect.Column && len(matches) > 0:
		column.Type, column.Deterministic = matches[0].Type, matches[0].Deterministic
	case e.Op == dialect.Literal && e.Value.Type.Kind == schema.Integer && !e.KnownValid && len(e.SQL) < 10:
		column.Type.Kind = schema.Integer
	case e.Op == dialect.Literal && (e.KnownValid || v.kind != schema.Text && v.kind != schema.Bool):
		column.Type.Kind = schema.Other // the outline does not tell its exact type
	case v.size >= total:
		column.Type.Kind = schema.Other // a kind alone would not keep it from a comparison that overflows
	}
	return column
}

// isExactArithmetic recognises more that cannot fail, though it may not be safe to compare. Where columns have types, sums of
// exact numbers are kept in at least 38 digits. Where decimals are unbounded, so is a product with a decimal column.
func (a *analysis) isExactArithmetic(s selection, e dialect.Expr) bool {
	isExact := func(arg dialect.Expr) bool {
		v, ok := (&proof{planner: a.planner}).safeValue(s.level, arg)
		return ok && v.kind == schema.Decimal && arg.Op == dialect.Column
	}
	isDecimal := func(arg dialect.Expr) bool { return a.column(s, arg).Type.Kind == schema.Decimal }
	switch {
	case a.comparesAnyTypes:
		return false
	case e.Op == dialect.SumOrAvg:
		return isExact(e.Args[0]) || e.Args[0].Op == dialect.Product && a.isExactArithmetic(s, e.Args[0])
	case e.Op == dialect.Product:
		return a.optimizer.UnboundedDecimals && all(e.Args, isExact) && slices.ContainsFunc(e.Args, isDecimal)
	}
	return false
}

// union describes a UNION. A column is safe if it is in each branch, and needs no conversion that can fail.
func (a *analysis) union(branches []*dialect.Select, distinct bool) derived {
	result := a.query(branches[0])
	for _, outline := range branches[1:] {
		branch := a.query(outline)
		result.KeepsAllRows, result.SingleScan = result.KeepsAllRows && branch.KeepsAllRows, result.SingleScan && branch.SingleScan
		result.Computes = min(result.Computes, branch.Computes)
		if !branch.AdmitsPredicates {
			result.refuse(branch.Obstacle)
		} else if result.unordered || branch.unordered || len(result.columns) != len(branch.columns) {
			result.refuse(unknownColumns)
		}
		if !result.AdmitsPredicates {
			continue
		}
		for i, other := range branch.columns {
			switch column := &result.columns[i]; {
			case column.Virtual || other.Virtual:
				column.Virtual = true
			case sameType(*column, other) && (other.Type.Name != "" || other.Type.Kind != schema.Other), a.widensSafely(*column, other):
			default: // a date may be too large for a timestamp
				column.Virtual, result.Computes = true, schema.ComputesFirst
			}
		}
	}
	// A union that the planner cannot flatten computes even the columns that nothing reads. And a
	// predicate on a converted column may stay above it, while one on another goes into it.
	result.computesBy(schema.ComputesFirst)
	result.KeepsAllRows, result.SingleScan = result.KeepsAllRows && !distinct, result.SingleScan && !distinct
	return result
}

// widensSafely holds for two types of text, or of integers. Where columns hold any value, another affinity compares otherwise.
func (a *analysis) widensSafely(x, y schema.Column) bool {
	kind, comparable := x.Type.Kind, a.optimizer.ComparesSafely(x.Type) && a.optimizer.ComparesSafely(y.Type)
	x.Type.Name = y.Type.Name
	return !a.comparesAnyTypes && comparable && sameType(x, y) && (kind == schema.Text || kind == schema.Integer)
}
