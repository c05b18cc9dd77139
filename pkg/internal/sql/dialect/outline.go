package dialect

import (
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Select sketches one query level. Names are as ColumnKey gives them.
type Select struct {
	// Odd marks a level that is not a plain SELECT over plain joins.
	Odd     bool
	Sources []Source
	// Where and Having hold conjuncts. On holds the join conditions, and any
	// other test that the engine may move.
	Where, Having, On []Expr
	// Using names the columns that joins merge.
	Using []string
	// Outputs holds the select list, and then what else is computed from the
	// filtered rows: the keys to group and sort by, and limits.
	Outputs []Expr
	// Aliases names the outputs that are not just the column of that name.
	Aliases []string
	Grouped bool
	// Inner holds the bodies of CTEs and the branches of a set operation.
	Inner []*Select
}

// Source is a FROM item.
type Source struct {
	Alias string
	// At is an offset within a table's name, or -1.
	At int
	// Query is set for a subquery.
	Query *Select
}

// Op is the kind of an Expr.
type Op uint8

// The kinds of expression.
const (
	// Unknown may do anything. Its Args need not be complete.
	Unknown Op = iota
	// Call is any other function or operator, of just its Args.
	Call
	Column
	Star
	Literal
	// Compare tests Args[0] against the others.
	Compare
	Like
	IsNull
	// Logic is AND, OR or NOT.
	Logic
	// OfText makes text of the text Args[0], and cannot fail.
	OfText
	Product
	Count
	// Extreme is min or max.
	Extreme
	// Total is sum or avg.
	Total
	Scalar
	Exists
	// In looks for Args[0] among the rows of Query.
	In
)

// Expr sketches an expression.
type Expr struct {
	Op    Op
	Args  []Expr
	Query *Select
	// Qualifier and Name are a Column's.
	Qualifier, Name string
	// SQL is a Literal's text, or the operator of a Compare or Like that is
	// never true of NULL: one of = <> < <= > >= IN BETWEEN LIKE.
	SQL string
	// Value is a Literal's. A string that takes its type from its place is Text.
	Value schema.Value
	// Vouched marks a Literal whose text is not its value, and that is known to
	// be in range: a placeholder, or a constant that is computed.
	Vouched bool
}

// Aggregates gives the kind of each aggregate that sketches tell apart.
var Aggregates = map[string]Op{"count": Count, "min": Extreme, "max": Extreme, "sum": Total, "avg": Total}

// Number sketches a numeric literal.
func Number(text string) Expr {
	value := schema.Value{Type: schema.Type{Kind: schema.Integer}, Text: text}
	if strings.Contains(text, ".") {
		value.Type.Kind = schema.Decimal
	}
	return Expr{Op: Literal, SQL: text, Value: value}
}

// smallNumber is small enough for the sum of two to fit 32 bits.
var smallNumber = regexp.MustCompile(`^[0-9]{1,8}(\.[0-9]{1,8})?$`)

// Sum sketches a + b or a - b.
func Sum(a Expr, operator string, b Expr) Expr {
	if a.Op != Literal || b.Op != Literal || !smallNumber.MatchString(a.SQL) || !smallNumber.MatchString(b.SQL) {
		return Expr{Op: Call, Args: []Expr{a, b}}
	}
	return Constant("("+a.SQL+" "+operator+" "+b.SQL+")", schema.Decimal)
}

// Constant sketches a vouched Literal.
func Constant(sql string, kind schema.Kind) Expr {
	return Expr{Op: Literal, SQL: sql, Value: schema.Value{Type: schema.Type{Kind: kind}}, Vouched: true}
}

// AddOutput adds an item of the select list. alias may be empty.
func (s *Select) AddOutput(e Expr, alias string) {
	s.Outputs = append(s.Outputs, e)
	if alias != "" && (e.Op != Column || e.Qualifier != "" || e.Name != alias) {
		s.Aliases = append(s.Aliases, alias)
	}
}

// Conjuncts splits e at each AND, which is a Logic whose SQL is "AND".
func (e Expr) Conjuncts() []Expr { return e.appendConjuncts(nil) }

func (e Expr) appendConjuncts(all []Expr) []Expr {
	if e.Op != Logic || e.SQL != "AND" {
		return append(all, e)
	}
	for _, operand := range e.Args {
		all = operand.appendConjuncts(all)
	}
	return all
}

// RowCount sketches the value of LIMIT or OFFSET, which may not be negative.
func RowCount(e Expr) Expr {
	if e.Op == Literal && e.Value.Type.Kind == schema.Integer && '0' <= e.SQL[0] && e.SQL[0] <= '9' {
		return e
	}
	return Expr{}
}
