package dialect

import "github.com/sqlc-dev/zetajones/token"

// The parser may read this many tokens, which takes it some tens of
// milliseconds, and each token of a long text a few times more.
const (
	spareReads    = 200_000
	readsPerToken = 8
)

// tooCostlyToParse bounds the parser's work from above, since it cannot be
// cancelled. At each parenthesis of "(((SELECT" it tries a query first, and on
// failure starts again with an expression or a join. So what the nth one holds
// may be read n times, and nesting multiplies that.
func (s source) tooCostlyToParse() bool {
	// To number a "?" it goes over all earlier tokens, this many in the time of a read.
	const skimmedPerRead = 16
	budget := spareReads + readsPerToken*len(s.tokens)
	reads := []int{1} // of a token, in each open parenthesis
	for i := 0; i < len(s.tokens) && budget >= 0; i++ {
		each := reads[len(reads)-1]
		budget -= each
		switch s.tokens[i].Kind {
		case token.LPAREN:
			run := 1
			for s.at(i+run).Kind == token.LPAREN {
				run++
			}
			retried := s.startsQuery(i + run)
			for n := 1; n <= run; n++ {
				if retried {
					reads = append(reads, each*n)
				} else {
					reads = append(reads, each)
				}
				// Each try also passes the parentheses that follow its own.
				budget -= reads[len(reads)-1]
			}
			i += run - 1
		case token.RPAREN:
			reads = reads[:max(len(reads)-1, 1)]
		case token.QUESTION:
			budget -= each * i / skimmedPerRead
		}
	}
	return budget < 0
}

func (s source) startsQuery(i int) bool {
	return s.is(i, "SELECT") || s.is(i, "WITH") || s.is(i, "FROM") || s.is(i, "TABLE")
}
