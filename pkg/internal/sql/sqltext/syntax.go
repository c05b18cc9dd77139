// Package sqltext owns the work on SQL text that needs no parser: splitting it into tokens, measuring
// its nesting, removing its values for the audit log, editing it by spans, and folding and quoting names.
package sqltext

// Syntax holds the lexical rules in which dialects differ.
type Syntax struct {
	// NestedComments lets block comments nest.
	NestedComments bool
	// HashComments starts a line comment at #.
	HashComments bool
	// DashesNeedSpace starts a comment at -- only before a space or a control character, so 1--1 is 2.
	DashesNeedSpace bool
	// DollarStrings allows $tag$…$tag$.
	DollarStrings bool
	// EscapeStrings allows E'…', in which a backslash escapes.
	EscapeStrings bool
	// BackslashStrings and BackslashNames let a backslash escape in every string, and in every quoted name.
	BackslashStrings bool
	BackslashNames   bool
	// DoubleQuotedStrings makes "…" a string, and not a name.
	DoubleQuotedStrings bool
	// TripleQuotes allows three quotes around a text. Two quotes within one then stand for nothing.
	TripleQuotes bool
	// BacktickNames and BracketNames allow `name` and [name].
	BacktickNames bool
	BracketNames  bool
	// CommentsPassCR lets a line comment run on past a lone carriage return.
	CommentsPassCR bool
	// WideSpaces lets Unicode's spaces, such as the no-break and zero-width
	// ones, separate tokens. Without it they are letters of a name.
	WideSpaces bool
	// Synonyms reads || as OR, && as AND, words such as DIV and XOR as operators, and 2fa as a name. See StandardTokens.
	Synonyms bool
}
