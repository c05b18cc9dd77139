package dialect

import (
	"math"
	"strconv"

	"warehouse-mcp/pkg/internal/sql/nametree"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Statement is a parsed text.
type Statement interface {
	Facts() *Facts
	// Assemble writes what the backend runs: the parsed text with the renames and any edits
	// of the dialect's own, and the views' definitions. The statement must have passed the guard.
	Assemble(Rewritten) Assembled
	// Outline describes the statement for package barrier, or gives nil. An outline may
	// leave out anything, as long as it marks the place as Incomplete or Unknown: a
	// dataset that it does not reach keeps its barrier.
	Outline() *Select
	// Names describes the statement for package reads, or gives nil. The audit log then lists every column that it may name.
	// The statement must have passed the guard.
	Names() *nametree.Tree
}

// Span is a range of bytes in the parsed text.
type Span = sqltext.Span

// Facts is all that the guard and the rewriter know of a text.
type Facts struct {
	// Statements counts the statements. With more than one, or when Verb is
	// set, the other facts may be missing.
	Statements int
	// Verb names a statement that is not a query, such as "DELETE".
	Verb string
	// OnlyLexed is set when Statements, Verb or Unsupported was found without parsing. The text may then be anything.
	OnlyLexed bool
	// Body is the statement without the semicolons around it. It may end in a
	// line comment.
	Body Span
	// Tables holds every reference to a table or CTE, in any order.
	Tables []TableRef
	// Qualifiers holds each place where a table's qualified name stands before a column's.
	Qualifiers []Qualifier
	// Functions holds each call, in any syntax, and each name that the engine
	// might take for one. TableFunctions holds the calls in FROM. In these,
	// Operators and Types a name is folded as the engine folds it, and keeps
	// its qualifier ("s.f") unless that is the engine's own catalog.
	Functions      []string
	TableFunctions []string
	Operators      []string
	// Types holds the types that casts and column definitions name, element
	// and field types too, without lengths or precisions.
	Types []string
	// Parameters counts the placeholders.
	Parameters int
	// Unsupported holds each construct that is not on the dialect's list of
	// syntax nodes.
	Unsupported []Unsupported
	// CTEs holds the names that the text's WITH clauses declare.
	CTEs []string
	// Columns holds, as ColumnKey gives it, every name that may refer to a
	// column, without telling of which table.
	Columns []string
	// AllColumns is set when columns may be read without being named: by a
	// star other than count(*), a whole-row reference, a NATURAL join, a
	// pattern or a position. A dialect may leave it unset for a star that only
	// hands columns on to a query that names them.
	AllColumns bool
	// ExtraViewCopies bounds how many more times than once Assemble may write each view into one text.
	ExtraViewCopies int
}

// TableRef is one reference to a table or CTE.
type TableRef struct {
	// Path is the name in unquoted parts, folded as the engine folds it, so
	// that a dataset's lower-case name matches byte for byte. Where that is the
	// qualified name of a dataset's table, the guard puts the dataset's name in its place.
	Path []string
	// ByTableName is set once the guard has done so.
	ByTableName bool
	// Name is what the text calls such a table, unless it gives it an alias: as a rule the last part of the qualified name.
	Name string
	// CTE is set when a CTE in scope binds the name.
	CTE bool
	// Span is the text to replace. Before + a new name + After takes its place
	// and keeps the meaning: After holds an alias if the caller gave none.
	Span          Span
	Before, After string
}

// Unsupported is a construct that callers may not use.
type Unsupported struct {
	// What names it as the caller would, such as "TABLESAMPLE".
	What string
	// Instead says what to write in its place, if anything can be.
	Instead string
	// ReadsCatalog marks a way to ask what tables or columns there are.
	ReadsCatalog bool
}

// Rewritten says how to point a statement's dataset references at policy views.
type Rewritten struct {
	// Views holds one view for each dataset reference, in the text's order.
	Views []View
	// Renames holds for each view, in the same order, the edit that puts its name in the place of the reference.
	Renames []sqltext.Edit
	// Limit is the most rows that the backend will read, or NoLimit.
	Limit int
}

// View is a policy CTE.
type View struct {
	// Name is reserved and needs no quotes.
	Name    string
	Dataset string
	SQL     string
	// HasBarrier is set when SQL ends in Templates.Barrier.
	HasBarrier bool
	// Computed names the columns that are not just a stored one, such as pseudonyms.
	Computed []string
}

// Assembled is SQL that is ready to run.
type Assembled struct {
	SQL string
	// NamesSQL is set where the rewriting would change the result's column
	// names. The backend prepares it, never runs it, and takes the names from
	// it. It may hold the same placeholders as SQL.
	NamesSQL string
	// Views is set for a backend that checks each policy view on its own. It holds their SQL.
	Views []string
}

// NoLimit is the Limit of a query whose rows are all read.
const NoLimit = math.MaxInt

// LimitClause writes the limit after a separator. A huge one would make an engine keep its sorted rows in a heap.
func (r Rewritten) LimitClause(separator string) string {
	if r.Limit == NoLimit {
		return ""
	}
	return separator + "LIMIT " + strconv.Itoa(r.Limit)
}
