package dialect

import (
	"slices"

	"github.com/sqlc-dev/zetajones/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// BigQuery has no optimizer barrier, so a query is refused if an expression in it can fail and a planner might
// evaluate it for a hidden row. Such an expression is a hazard. The hazards*.go files follow each value from
// the datasets to the place where it is used. They assume that a planner may
//
//   - push a predicate into any subquery, CTE or view, and ahead of a row filter: WHERE 1 / n > 0
//   - copy a predicate from one side of a comparison to the other: WHERE a.n = b.n AND 1 / a.n > 0
//   - raise the error of a constant or a subquery only on meeting a row: WHERE id = 5 AND 1 / 0 > 0
//   - compute a select list or a partial sum ahead of a join, which a row filter may become: SELECT 1 / n
//
// and that it cannot use the result of an aggregate or a window before it has one: HAVING 1 / sum(n) > 0

const (
	// maxProofSteps bounds the work on one statement, which doubles at each level of SELECT *, *.
	maxProofSteps = 5_000_000
	// maxProofDepth bounds the stack, which a chain of operators, joins or CTEs deepens without parentheses.
	maxProofDepth = 2000
)

// proof finds the hazards of one statement.
type proof struct {
	sql    string
	tables map[int]dialect.TableRef // by the start of their spans
	input  func(path []string) dialect.HazardInput
	// inputs holds the tables that were read, by their dotted names.
	inputs map[string]relation

	origins []origin
	hazards []hazard
	// predicates holds those that can fail. They are checked last, when all comparisons are known.
	predicates []value
	// refused holds the hazards that may meet a hidden row.
	refused idSet
	// hazardLog logs each hazard that is met, so that a subquery can find its own.
	hazardLog []int
	// inIfError is set inside the first argument of IFERROR.
	inIfError bool

	hidesAfterJoin bool
	// dropsRows and notSingleScan are the opposites of the fields of schema.Derivation.
	dropsRows, notSingleScan bool
	steps, depth             int
}

// origin is a stored column, or the result of an aggregate or a window.
type origin struct {
	column dialect.ColumnRef
	hiding dialect.Hiding
	// comparedWith is the parent in a union-find of the origins that are compared with each other.
	comparedWith int
}

// hazard is an operation that can fail.
type hazard struct {
	node    ast.Node
	instead string
	inputs  idSet
	// afterGrouping is set when an operand is the result of an aggregate or a window.
	afterGrouping bool
}

func newProof(s *statement, input func(path []string) dialect.HazardInput) *proof {
	p := &proof{sql: s.sql, tables: map[int]dialect.TableRef{}, input: input, inputs: map[string]relation{}}
	for _, table := range s.facts.Tables {
		p.tables[table.Span.Start] = table
	}
	return p
}

// Hazards implements dialect.HazardFinder.
func (Dialect) Hazards(parsed dialect.Statement, datasets func(name string) dialect.HazardInput) []dialect.Hazard {
	s := parsed.(*statement)
	p := newProof(s, func(path []string) dialect.HazardInput { return datasets(path[0]) })
	p.query(s.query, &environment{})
	p.checkPredicates()
	if p.exhausted() {
		return []dialect.Hazard{{SQL: p.text(s.query), Instead: "write a shorter query, since this one is too large to check"}}
	}
	found := make([]dialect.Hazard, len(p.refused))
	for i, id := range p.refused {
		h := p.hazards[id]
		found[i] = dialect.Hazard{SQL: p.text(h.node), Instead: h.instead}
		for _, input := range h.inputs {
			if column := p.origins[input].column; column.Dataset != "" {
				found[i].Reads = append(found[i].Reads, column)
			}
		}
	}
	return found
}

// Derive implements dialect.HazardFinder.
func (Dialect) Derive(sql string, tables func(path []string) *schema.Table) dialect.Derived {
	s, err := parse(sql)
	if err != nil || s.query == nil || len(s.facts.Unsupported)+len(s.facts.TableFunctions) > 0 {
		return dialect.Derived{}
	}
	sources := schema.Derivation{KeepsAllRows: true, SingleScan: true}
	p := newProof(s, func(path []string) dialect.HazardInput {
		table := tables(path)
		if table == nil {
			sources = schema.Derivation{}
			return dialect.HazardInput{}
		}
		sources.KeepsAllRows = sources.KeepsAllRows && (table.Stored || table.KeepsAllRows)
		sources.SingleScan = sources.SingleScan && (table.Stored || table.SingleScan)
		return dialect.HazardInput{Columns: table.Columns, Hiding: dialect.HidesNothing}
	})
	result := p.query(s.query, &environment{})
	if p.exhausted() {
		return dialect.Derived{}
	}
	derived := dialect.Derived{CannotFail: map[string]bool{}}
	derived.KeepsAllRows, derived.SingleScan = sources.KeepsAllRows && !p.dropsRows, sources.SingleScan && !p.notSingleScan
	derived.OthersCannotFail = len(result.unnamed) > 0 && len(p.combine(result.unnamed...).hazards) == 0
	for _, column := range result.columns {
		soFar, repeated := derived.CannotFail[column.name]
		derived.CannotFail[column.name] = len(column.hazards) == 0 && (soFar || !repeated)
	}
	return derived
}

func (p *proof) exhausted() bool { return p.steps > maxProofSteps }

// enter reports whether the work may go a level deeper. The caller must then leave.
func (p *proof) enter() bool {
	p.steps++
	if p.depth == maxProofDepth {
		p.steps += maxProofSteps
	}
	if p.exhausted() {
		return false
	}
	p.depth++
	return true
}

func (p *proof) leave() { p.depth-- }

// text quotes a node, cut to a length that fits a message.
func (p *proof) text(node ast.Node) string {
	const longest = 80
	text := p.sql[node.Pos():node.End()]
	for at := range text {
		if at > longest {
			return text[:at] + "…"
		}
	}
	return text
}

func (p *proof) newOrigin(column dialect.ColumnRef, hiding dialect.Hiding) idSet {
	id := len(p.origins)
	p.origins = append(p.origins, origin{column, hiding, id})
	return idSet{id}
}

// asGroupResult makes v the result of an aggregate or a window, which holds no hidden row's value.
func (p *proof) asGroupResult(v value) value {
	v.inputs, v.hazards, v.needs = p.newOrigin(dialect.ColumnRef{}, dialect.HidesNothing), nil, needsGroup
	v.literal, v.unscaled = nil, false
	return v
}

// combine gives a value of unknown type that needs all of the operands.
func (p *proof) combine(operands ...value) value {
	var v value
	for _, operand := range operands {
		v.inputs, v.hazards = v.inputs.with(operand.inputs), v.hazards.with(operand.hazards)
		v.needs, v.collated = max(v.needs, operand.needs), v.collated || operand.collated
		p.steps += 1 + len(v.inputs) + len(v.hazards)
		if p.exhausted() {
			break
		}
	}
	return v
}

// withHazard adds to v the hazard of the operation that made it.
func (p *proof) withHazard(v value, node ast.Node, instead string) value {
	if !p.inIfError {
		v.hazards = v.hazards.with(p.newHazard(v, node, instead))
	}
	return v
}

func (p *proof) newHazard(v value, node ast.Node, instead string) idSet {
	id := len(p.hazards)
	p.hazards = append(p.hazards, hazard{node, instead, v.inputs, v.needs == needsGroup})
	p.hazardLog = append(p.hazardLog, id)
	return idSet{id}
}

func (p *proof) refuse(hazards idSet) {
	p.steps += len(p.refused) + len(hazards)
	if !p.exhausted() {
		p.refused = p.refused.with(hazards)
	}
}

// predicate notes a value that decides which rows are kept.
func (p *proof) predicate(v value) {
	if len(v.hazards) > 0 {
		p.predicates = append(p.predicates, v)
	}
}

// output notes a value that is computed for each row that is kept.
func (p *proof) output(v value) value {
	if p.mayPrecedeFilter(v) {
		p.refuse(slices.DeleteFunc(slices.Clone(v.hazards), func(id int) bool { return p.hazards[id].afterGrouping }))
	}
	return v
}

// mayPrecedeFilter reports whether even a select list may compute v for a hidden row.
func (p *proof) mayPrecedeFilter(v value) bool {
	return slices.ContainsFunc(v.inputs, func(id int) bool { return p.origins[id].hiding == dialect.HidesAfterJoin })
}

// compare notes that a predicate on one of the values may be copied to the others.
func (p *proof) compare(operands ...value) value {
	v := p.combine(operands...)
	for _, id := range v.inputs {
		p.origins[p.representative(id)].comparedWith = p.representative(v.inputs[0])
	}
	return v.as(boolType)
}

func (p *proof) representative(id int) int {
	for p.origins[id].comparedWith != id {
		next := p.origins[id].comparedWith
		p.origins[id].comparedWith, id = p.origins[next].comparedWith, next
	}
	return id
}

// checkPredicates refuses each predicate that can fail, unless the planner can evaluate it only on visible rows.
func (p *proof) checkPredicates() {
	reachesHidden := map[int]bool{}
	for id, o := range p.origins {
		if o.hiding != dialect.HidesNothing {
			reachesHidden[p.representative(id)] = true
		}
	}
	for _, v := range p.predicates {
		pinned := v.needs == needsGroup || v.needs == needsRow && !p.hidesAfterJoin
		if !p.exhausted() && (!pinned || slices.ContainsFunc(v.inputs, func(id int) bool { return reachesHidden[p.representative(id)] })) {
			p.refuse(v.hazards)
		}
	}
}
