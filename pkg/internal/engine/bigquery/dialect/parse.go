package dialect

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/zetajones/ast"
	"github.com/sqlc-dev/zetajones/parser"
	"github.com/sqlc-dev/zetajones/token"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

type statement struct {
	facts dialect.Facts
	// query is the tree of sql, or nil if that is not one query.
	sql   string
	query *ast.Query
	// withPosition is where the policy views go.
	withPosition withPosition
	// arrayPaths holds the paths in FROM that name an array and not a table.
	arrayPaths []arrayPath
}

func (s *statement) Facts() *dialect.Facts { return &s.facts }

// Outline implements dialect.Statement. There is no barrier to leave out.
func (*statement) Outline() *dialect.Select { return nil }

// Parse implements dialect.Parser. No name in GoogleSQL is a call without
// looking like one, so it needs no dataset's columns.
func (Dialect) Parse(sql string, _ dialect.Datasets) (dialect.Statement, error) {
	s, err := parse(sql)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func parse(sql string) (*statement, error) {
	src, err := lex(sql)
	if err != nil {
		return nil, err
	}
	if src.tooCostlyToParse() {
		return nil, fault.New(fault.TooExpensive,
			"the query would take too long to read: move subqueries that are nested in doubled parentheses into CTEs, and use no parameters")
	}
	trees, err := parseTrees(src.forParser())
	if err != nil {
		return nil, describeFailure(src, err)
	}
	first := trees[0]
	if hinted, ok := first.(*ast.HintedStatement); ok {
		first = hinted.Statement
	}
	query, isQuery := first.(*ast.QueryStatement)
	s := &statement{}
	if isQuery && len(trees) == 1 {
		s = walkQuery(src, query.Query)
		s.query, s.withPosition = query.Query, src.withPosition()
	}
	s.facts.Statements, s.facts.Body = len(trees), src.body()
	if !isQuery {
		s.facts.Verb = src.verb()
	}
	return s, nil
}

var (
	// features leaves out Spanner's, graph queries and what is still in development.
	features       = parser.ParseFeatureSet("MAXIMUM")
	errParserPanic = errors.New("the parser panicked")
)

func parseTrees(text string) (trees []ast.Node, err error) {
	defer func() {
		if recover() != nil {
			trees, err = nil, errParserPanic
		}
	}()
	script, err := parser.ParseScriptWithOptions(text, parser.Options{Features: features})
	if err != nil {
		return nil, err
	}
	return script.Statements.Statements, nil
}

func describeFailure(src source, err error) *fault.Error {
	failure, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return dialect.SyntaxError(src.sql, src.body().Start, "the statement uses syntax that the gateway cannot read")
	}
	message := strings.ReplaceAll(withoutPrefix(failure.Message), "end of script", "end of the text")
	for i, t := range src.tokens {
		if t.Pos == failure.Offset && src.is(i, "QUALIFY") {
			message = "Unexpected keyword QUALIFY" // the parser may have seen HAVING
		}
	}
	return dialect.SyntaxError(src.sql, failure.Offset, message)
}

// verb names a first statement that is not a query.
func (s source) verb() string {
	if s.at(0).Kind != token.IDENT {
		return "a statement of this kind" // it starts with a hint
	}
	return strings.ToUpper(s.at(0).Image)
}
