// Package nametree owns the engine-neutral tree of the names that a query declares and uses. A dialect copies
// its parser's tree into one, and resolves nothing: package reads does that. Names are as the parser gives them.
//
// A dialect that is unsure of an expression's columns adds a Star to it, and one that is unsure of an output sets Expands.
package nametree

// Tree is a statement, with the rules of scope in which engines differ.
type Tree struct {
	Query *Query
	// Key is equal for two names just when the engine takes them for the same.
	Key  func(name string) string
	Rows RowNames
	// DotReadsFields is set if a.b may be a field of the column a.
	DotReadsFields bool
	// UsingComesFirst is set if * starts with the columns that a join merges. Otherwise they keep their places on its left.
	UsingComesFirst bool
	// SeesAhead is set if ON and a table function's arguments may name FROM items that come later.
	SeesAhead bool
	// CTEsBindWhereUsed is set if a CTE's outer columns are those around each reference to it, and not around its WITH.
	CTEsBindWhereUsed bool
	// UnnamedPrefix starts the names that the engine gives to FROM items that have none.
	UnnamedPrefix string
}

// RowNames says when a FROM item's bare name means its whole row, as in SELECT t FROM t.
type RowNames uint8

const (
	// RowsAfterOwnColumns is unless that SELECT has a column of the name.
	RowsAfterOwnColumns RowNames = iota
	// RowsAfterAllColumns is unless that SELECT, or any around it, has one.
	RowsAfterAllColumns
	// RowsBeforeColumns is always.
	RowsBeforeColumns
	// NoRows is never.
	NoRows
)

// Query is a SELECT, or with Branches a set operation.
type Query struct {
	With []CTE
	// CTEsSeeAll is set if each CTE can read itself and the later ones, too.
	CTEsSeeAll bool
	Branches   []*Query
	// ByName is set if the branches' columns are not matched by position.
	ByName  bool
	From    *Source
	Outputs []Output
	// UsesAllOutputs is set by DISTINCT, ORDER BY ALL, and any set operation but UNION ALL.
	UsesAllOutputs bool
	// Ordinals holds the positions in the select list that keys name, as ORDER BY 2 does. They count from 1.
	Ordinals []int
	// MayBeOuter holds expressions whose names may mean an outer query's columns even if From has them.
	MayBeOuter Expr
	// Clauses holds all other expressions.
	Clauses Expr
}

// CTE is a query that WITH names.
type CTE struct {
	Name    string
	Columns []string
	// IgnoresSpareNames is set if the engine accepts more Columns than Query has.
	IgnoresSpareNames bool
	Query             *Query
	// MayRecurse is set if some part of it can read it, even without CTEsSeeAll.
	MayRecurse bool
	// AddsColumns is set by SEARCH and CYCLE.
	AddsColumns bool
}

// Source is a FROM item: a table, a subquery, a join, or else rows that Args make, as a table function does.
type Source struct {
	// Name is what qualifies its columns, and Columns renames the first of them.
	Name    string
	Columns []string
	// IgnoresSpareNames is set if the engine accepts more Columns than Args make.
	IgnoresSpareNames bool
	// IsTable is set for an entry of Facts.Tables: the first that ends after Offset.
	IsTable bool
	Offset  int
	Query   *Query
	// KeepsNames is set if the FROM items of Query can still be named, as after a pipe operator.
	KeepsNames bool
	Join       *Join
	// Args is a join's ON.
	Args Expr
	// Lateral is set if Query and Args see the items before this one.
	Lateral bool
}

// Join is two FROM items. A comma is one too.
type Join struct {
	Left, Right *Source
	Using       []string
	Natural     bool
	// HidesRight is set for SEMI and ANTI.
	HidesRight bool
}

// Output is an item of a select list: a Star, or else Expr.
type Output struct {
	// Name is empty unless it is certain.
	Name string
	Expr Expr
	Star *Star
	// Expands is set if Expr may give several columns.
	Expands bool
}

// Star is * or t.*.
type Star struct {
	// Of is the t, which may also be a column that has fields.
	Of      []string
	Except  []Column
	Replace []Output
	Rename  []Rename
	// Matches is optional. It picks columns by their exact names.
	Matches func(name string) bool
}

// Column is one that a Star leaves out or renames. Table may be empty.
type Column struct{ Table, Name string }

// Rename gives a Star's column another name.
type Rename struct {
	Column
	To string
}

// Expr is all that some expressions refer to, in any order.
type Expr struct {
	Names []Name
	Stars []*Star
	// Positions holds each n of #n, which is the nth column of the FROM items.
	Positions []int
	// Subqueries give values. Of those in Exists, only the number of rows counts.
	Subqueries, Exists []*Query
}

// Name is a reference to a column or a row, with its qualifier and fields.
type Name struct {
	Path    []string
	Aliases Aliases
	// MayCall is set if t.f may mean f(t).
	MayCall bool
}

// Aliases says whether a bare name may mean an output of its own SELECT.
type Aliases uint8

const (
	// NoAliases is always safe to give.
	NoAliases Aliases = iota
	// AliasesLast is where the FROM items come first, as in most engines' GROUP BY.
	AliasesLast
	// AliasesFirst is for a key of ORDER BY.
	AliasesFirst
)

// AddName adds a reference.
func (e *Expr) AddName(aliases Aliases, path ...string) {
	e.Names = append(e.Names, Name{Path: path, Aliases: aliases})
}

// AllOf is SELECT * FROM from.
func AllOf(from *Source) *Query { return &Query{From: from, Outputs: []Output{{Star: &Star{}}}} }
