// Package sqltext owns the work on SQL text that needs no parser: splitting it into tokens, measuring
// its nesting, removing its values for the audit log, editing it by spans, and folding and quoting names.
package sqltext

// Syntax holds the lexical rules in which dialects differ.
type Syntax struct {
	// NestedComments lets block comments nest.
	NestedComments bool
	// HashComments starts a line comment at #.
	HashComments bool
	// DollarStrings allows $tag$…$tag$.
	DollarStrings bool
	// EscapeStrings allows E'…', in which a backslash escapes.
	EscapeStrings bool
	// BackslashStrings lets a backslash escape in every string and quoted
	// name, makes "…" a string, and allows triple quotes.
	BackslashStrings bool
	// BacktickNames and BracketNames allow `name` and [name].
	BacktickNames bool
	BracketNames  bool
	// CommentsPassCR lets a line comment run on past a lone carriage return.
	CommentsPassCR bool
	// WideSpaces lets Unicode's spaces, such as the no-break and zero-width
	// ones, separate tokens. Without it they are letters of a name.
	WideSpaces bool
}
