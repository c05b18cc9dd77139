// Package condition owns the small language of row filters and pii_when, which
// means the same on every engine.
package condition

// Expr is a condition: a Logical, Not, Truth, Compare, Between, Like, IsNull,
// InList, InAttribute or InSelect. Negated forms such as NOT IN and IS NOT NULL
// are a Not around the plain one.
type Expr interface{ isExpr() }

// Operand is a Column, a Literal or an Attribute.
type Operand interface{ isOperand() }

// Column names a column, unquoted and as written.
type Column struct{ Name string }

// LiteralKind tells how a literal was written.
type LiteralKind uint8

// The kinds of literal. NULL is not one: only IS NULL can test for it.
const (
	String LiteralKind = iota
	Number
	Boolean
)

// Literal is a constant: a string's content, a decimal number with its sign,
// or "true" or "false".
type Literal struct {
	Kind LiteralKind
	Text string
}

// Attribute is :name, a single value of the caller's key.
type Attribute struct{ Name string }

// Logical joins two conditions. Op is "AND" or "OR".
type Logical struct {
	Op          string
	Left, Right Expr
}

// Not negates a condition.
type Not struct{ Expr Expr }

// Truth is a boolean operand that stands alone, as in `true` or `is_public`.
type Truth struct{ Operand Operand }

// Compare is a comparison. Op is one of = <> < <= > >=.
type Compare struct {
	Op          string
	Left, Right Operand
}

// Between is Operand BETWEEN Low AND High.
type Between struct{ Operand, Low, High Operand }

// Like is Operand LIKE Pattern.
type Like struct{ Operand, Pattern Operand }

// IsNull is Operand IS NULL.
type IsNull struct{ Operand Operand }

// InList is Operand IN (List…).
type InList struct {
	Operand Operand
	List    []Operand
}

// InAttribute is Operand IN ::Name, a list of the caller's key.
type InAttribute struct {
	Operand Operand
	Name    string
}

// InSelect is Operand IN (SELECT Column FROM Dataset WHERE Where). Column and
// the columns in Where, which may be nil, are those of Dataset.
type InSelect struct {
	Operand Operand
	Column  Column
	Dataset string
	Where   Expr
}

func (Column) isOperand()    {}
func (Literal) isOperand()   {}
func (Attribute) isOperand() {}

func (Logical) isExpr()     {}
func (Not) isExpr()         {}
func (Truth) isExpr()       {}
func (Compare) isExpr()     {}
func (Between) isExpr()     {}
func (Like) isExpr()        {}
func (IsNull) isExpr()      {}
func (InList) isExpr()      {}
func (InAttribute) isExpr() {}
func (InSelect) isExpr()    {}
