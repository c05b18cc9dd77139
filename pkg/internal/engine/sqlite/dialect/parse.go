package dialect

import (
	"errors"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/lexer"
	"github.com/sqlc-dev/meyer/parser"
	"github.com/sqlc-dev/meyer/token"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

type statement struct {
	source
	facts dialect.Facts
	root  *ast.SelectStmt
	// definitions holds the name of each CTE, where it is declared.
	definitions []*ast.Ident
	// unnamed holds the result columns that are named after text which Assemble edits.
	unnamed []*ast.ResultColumn
	// addends holds the columns that sums and averages add up.
	addends []ast.Expr
	keys    joinKeys
}

func (s *statement) Facts() *dialect.Facts { return &s.facts }

// Parse implements dialect.Parser.
func (Dialect) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	trees, err := parseTrees(sql)
	if err != nil {
		return nil, err
	}
	s := &statement{source: source{sql, lexer.Lex(sql)}}
	s.facts.Statements, s.facts.Body = len(trees), s.body()
	if s.root, _ = trees[0].(*ast.SelectStmt); s.root == nil {
		s.facts.Verb = s.verb(trees[0])
	} else if len(trees) == 1 {
		walkQuery(s, datasets)
	}
	return s, nil
}

func parseTrees(sql string) (trees []ast.Stmt, err error) {
	// The parser passes on any panic that it did not raise itself.
	defer func() {
		if recover() != nil {
			trees, err = nil, syntaxError(sql, 0, "the statement uses syntax that the gateway cannot read")
		}
	}()
	trees, err = parser.Options{UpdateDeleteLimit: true}.ParseString(sql)
	failure, failed := errors.AsType[*parser.Error](err)
	switch {
	case failed && failure.Message == "Recursion limit":
		return nil, fault.New(fault.TooExpensive, "an expression is nested or chained more deeply than SQLite allows")
	case failed && failure.Offset < 0:
		return nil, syntaxError(sql, len(sql), failure.Message)
	case failed:
		return nil, syntaxError(sql, failure.Offset, failure.Message)
	case len(trees) == 0:
		return nil, syntaxError(sql, 0, "the text holds no statement")
	}
	return trees, nil
}

func syntaxError(sql string, offset int, message string) *fault.Error {
	const longest = 200
	before := sql[:min(offset, len(sql))]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fault.New(fault.SyntaxError, "line %d, column %d: %.*s", line, column, longest, message)
}

// source is a text that holds a statement. Its last token marks the end.
type source struct {
	text   string
	tokens []token.Token
}

// index finds the first token that starts at or after offset.
func (s source) index(offset int) int {
	return sort.Search(len(s.tokens)-1, func(i int) bool { return s.tokens[i].Pos >= offset })
}

// body runs from the first token to the last, semicolons aside.
func (s source) body() dialect.Span {
	counts := func(t token.Token) bool { return t.Kind != token.SEMI && t.Kind != token.EOF }
	last := len(s.tokens) - 1
	for !counts(s.tokens[last]) {
		last--
	}
	return dialect.Span{Start: s.tokens[slices.IndexFunc(s.tokens, counts)].Pos, End: s.tokens[last].End}
}

// verb names a first statement that is not a query.
func (s source) verb(tree ast.Stmt) string {
	switch tree.(type) {
	case *ast.InsertStmt: // These three may start with WITH.
		return "INSERT"
	case *ast.UpdateStmt:
		return "UPDATE"
	case *ast.DeleteStmt:
		return "DELETE"
	}
	first := s.tokens[s.index(s.body().Start)]
	return strings.ToUpper(s.text[first.Pos:first.End])
}

func spanOf(node ast.Node) dialect.Span { return dialect.Span{Start: node.Pos(), End: node.End()} }
