package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// An outline is a simplified, engine-neutral syntax tree of a query. It holds only what package barrier
// needs to tell whether an expression can fail. Names in it are as ColumnKey gives them.

// Select outlines one level of a query.
type Select struct {
	// Incomplete marks a level with syntax that the other fields cannot describe, such as a
	// NATURAL JOIN, a sample or a set operation. Its datasets keep their barriers.
	Incomplete bool
	Sources    []Source
	// Where and Having hold conjuncts. On holds the join conditions, and any
	// other predicate that the engine may push down, such as QUALIFY.
	Where, Having, On []Expr
	// Using names the columns that joins merge.
	Using []string
	// Outputs holds the select list, and then what else is computed from the
	// filtered rows: the keys to group and sort by, and limits.
	Outputs []Expr
	// Labels holds the alias of each item of the select list, or "" for an item that has none.
	Labels []string
	// Aliases names the outputs that are not just the column of that name.
	Aliases []string
	// OtherColumns is set when an item may give other columns than its outline says, as * EXCLUDE (n) does.
	OtherColumns bool
	// CTEName is set for a CTE's body. Renames is its column list, or that of a subquery in FROM.
	CTEName string
	Renames []string
	// Grouped is set when there is a GROUP BY, Distinct for DISTINCT with or without ON, and Limited for LIMIT or OFFSET.
	Grouped, Distinct, Limited bool
	// Union is set for a UNION by position, with no ORDER BY or LIMIT of its own. Distinct is then set unless it is all UNION ALL.
	Union bool
	// HasOuterJoin is set for a LEFT, RIGHT or FULL JOIN.
	HasOuterJoin bool
	// EndsInBarrier is set when it ends in just what Templates.Barrier writes.
	EndsInBarrier bool
	// CTEsAndBranches holds the bodies of CTEs and the branches of a set operation.
	CTEsAndBranches []*Select
}

// AddOutput adds an item of the select list. alias may be empty.
func (s *Select) AddOutput(e Expr, alias string) {
	s.Outputs, s.Labels = append(s.Outputs, e), append(s.Labels, alias)
	if alias != "" && (e.Op != Column || e.Qualifier != "" || e.Name != alias) {
		s.Aliases = append(s.Aliases, alias)
	}
}

// Source is a FROM item.
type Source struct {
	Alias string
	// NameOffset is any offset within a table's name in the text. It is -1 for an item that names no table.
	NameOffset int
	// Query is set for a subquery.
	Query *Select
}

// Op is the kind of an Expr.
type Op uint8

// The kinds of expression.
const (
	// Unknown may do anything, and may hide a subquery. Its Args need not be complete.
	Unknown Op = iota
	// Call is any other function or operator. It may fail, but reads only its Args.
	Call
	Column
	Star
	Literal
	// Compare compares Args[0] with the others: a = b, a IN (b, c), a BETWEEN b AND c.
	Compare
	Like
	IsNull
	// Logic is AND, OR or NOT.
	Logic
	// TextFunction makes text of the text Args[0], and cannot fail: lower(title).
	TextFunction
	// Product is a * b.
	Product
	Count
	MinOrMax
	SumOrAvg
	ScalarSubquery
	Exists
	// InSubquery looks for Args[0] among the rows of Query.
	InSubquery
)

// Aggregates gives the kind of each aggregate function that outlines tell apart.
var Aggregates = map[string]Op{"count": Count, "min": MinOrMax, "max": MinOrMax, "sum": SumOrAvg, "avg": SumOrAvg}

// Expr outlines an expression. The zero value is Unknown, which is always safe to give.
type Expr struct {
	Op    Op
	Args  []Expr
	Query *Select
	// Qualifier and Name are a Column's. A Star may have a Qualifier too.
	Qualifier, Name string
	// SQL is a Literal's text, or "AND" for that Logic. For a Compare or Like it is the operator, if
	// the predicate is never true of NULL and so may be pushed down: one of = <> < <= > >= IN BETWEEN LIKE.
	SQL string
	// Value is a Literal's. A string that takes its type from its place is Text.
	Value schema.Value
	// Offset is where a Literal's number or string starts in the text. It is 0 if that is not known.
	Offset int
	// KnownValid marks a Literal that has no Value.Text to check, but that the dialect knows to be
	// in range: a placeholder, or a computed constant such as now() - interval '7 days'.
	KnownValid bool
}

// Operation outlines op over nodes of a parser's tree, each of which it hands to outline. It skips those that are nil.
func Operation[Node comparable](op Op, sql string, operands []Node, outline func(Node) Expr) Expr {
	var absent Node
	e := Expr{Op: op, SQL: sql, Args: make([]Expr, 0, len(operands))}
	for _, operand := range operands {
		if operand != absent {
			e.Args = append(e.Args, outline(operand))
		}
	}
	return e
}

// NumberLiteral outlines a number.
func NumberLiteral(text string) Expr {
	value := schema.Value{Type: schema.Type{Kind: schema.Integer}, Text: text}
	if strings.Contains(text, ".") {
		value.Type.Kind = schema.Decimal
	}
	return Expr{Op: Literal, SQL: text, Value: value}
}

// StringLiteral outlines a string that is written as sql and holds text.
func StringLiteral(sql, text string) Expr {
	return Expr{Op: Literal, SQL: sql, Value: schema.Value{Type: schema.Type{Kind: schema.Text}, Text: text}}
}

// BoolLiteral outlines true or false.
func BoolLiteral(truth bool) Expr {
	text := strconv.FormatBool(truth)
	return Expr{Op: Literal, SQL: text, Value: schema.Value{Type: schema.Type{Kind: schema.Bool}, Text: text}}
}

// ValidConstant outlines a Literal that is KnownValid.
func ValidConstant(sql string, kind schema.Kind) Expr {
	return Expr{Op: Literal, SQL: sql, Value: schema.Value{Type: schema.Type{Kind: kind}}, KnownValid: true}
}

// smallNumber is small enough for the sum of two to fit 32 bits.
var smallNumber = regexp.MustCompile(`^[0-9]{1,8}(\.[0-9]{1,8})?$`)

// AddOrSubtract outlines a + b or a - b. Of two small literals, as in 1 + 10, it is a constant that cannot overflow.
func AddOrSubtract(a Expr, operator string, b Expr) Expr {
	if a.Op != Literal || b.Op != Literal || !smallNumber.MatchString(a.SQL) || !smallNumber.MatchString(b.SQL) {
		return Expr{Op: Call, Args: []Expr{a, b}}
	}
	return ValidConstant("("+a.SQL+" "+operator+" "+b.SQL+")", schema.Decimal)
}

// LimitOrOffset outlines the value of one of those clauses. Anything but a plain count may fail, as LIMIT -1 does.
func LimitOrOffset(e Expr) Expr {
	if e.Op == Literal && e.Value.Type.Kind == schema.Integer && '0' <= e.SQL[0] && e.SQL[0] <= '9' {
		return e
	}
	return Expr{}
}

// IsNumber reports whether e is a Literal that is written as those digits.
func (e Expr) IsNumber(digits string) bool {
	return e.Op == Literal && e.Value.Type.Kind == schema.Integer && e.SQL == digits
}

// IsString reports whether e is a Literal that has no type of its own yet, and that a cast may give one.
func (e Expr) IsString() bool { return e.Op == Literal && e.Value.Type.Kind == schema.Text }

// Conjuncts splits e at each AND.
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
