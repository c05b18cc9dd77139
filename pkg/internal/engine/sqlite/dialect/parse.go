package dialect

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/lexer"
	"github.com/sqlc-dev/meyer/parser"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

type statement struct {
	source
	facts dialect.Facts
	root  *ast.SelectStmt
	// definitions holds the name of each CTE, where it is declared.
	definitions []*ast.Ident
	// needAlias holds the result columns that are named after text which Assemble edits, and so get their old name as an alias.
	needAlias []*ast.ResultColumn
	// summedColumns holds the columns that sums and averages add up.
	summedColumns []ast.Expr
	keys          joinKeys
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
	s.root, _ = trees[0].(*ast.SelectStmt)
	if s.root == nil {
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
			trees, err = nil, dialect.SyntaxError(sql, 0, "the statement uses syntax that the gateway cannot read")
		}
	}()
	trees, err = parser.Options{UpdateDeleteLimit: true}.ParseString(sql)
	failure, failed := errors.AsType[*parser.Error](err)
	switch {
	case failed && failure.Message == "Recursion limit":
		return nil, fault.New(fault.TooExpensive, "an expression is nested or chained more deeply than SQLite allows")
	case failed && failure.Offset < 0:
		return nil, dialect.SyntaxError(sql, len(sql), failure.Message)
	case failed:
		return nil, dialect.SyntaxError(sql, failure.Offset, failure.Message)
	case len(trees) == 0:
		return nil, dialect.SyntaxError(sql, 0, "the text holds no statement")
	}
	return trees, nil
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
