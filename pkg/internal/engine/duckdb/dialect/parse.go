package dialect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/parser"
	"github.com/sqlc-dev/darkwing/token"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

type statement struct {
	facts dialect.Facts
	// text is the caller's, with plain spaces for wide ones.
	text string
	root ast.QueryNode
	// placed is the tree in which every table has a position.
	placed *ast.SelectStatement
	assemblyNeeds
}

// assemblyNeeds is what the walk finds out for Assemble.
type assemblyNeeds struct {
	// editsChangeNames is set when a column may be named after text that the rewriter edits:
	//
	//	SELECT (SELECT max(id) FROM edits)
	editsChangeNames bool
	// mustRunUnedited is set when such a column is inside the query, where to_json, UNPIVOT
	// or UNION BY NAME can make data of its name. The text then runs unedited.
	mustRunUnedited bool
	// dynamicPivot is set when a PIVOT takes its columns from the data: PIVOT edits ON wiki
	dynamicPivot bool
	// pivotClauses and pivotQueries are the parts that the engine binds again,
	// without the outermost WITH, to find those columns.
	pivotClauses map[*clause]bool
	pivotQueries []ast.Span
}

func (s *statement) Facts() *dialect.Facts { return &s.facts }

// Parse implements dialect.Parser.
func (Dialect) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	src, err := lex(sql)
	if err != nil {
		return nil, err
	}
	if err := src.checkParseCost(); err != nil {
		return nil, err
	}
	trees, err := parseTrees(src.text)
	if err != nil {
		return nil, describeFailure(sql, src, err)
	}
	if len(trees) == 0 {
		return nil, fault.New(fault.SyntaxError, "line 1, column 1: the text holds no statement")
	}
	body := src.body()
	query, isQuery := trees[0].(*ast.SelectStatement)
	if !isQuery || len(trees) > 1 {
		return &statement{facts: dialect.Facts{Statements: len(trees), Verb: verb(trees[0], src), Body: body}}, nil
	}
	w := walkQuery(src, query)
	facts := w.finish(datasets)
	facts.Statements, facts.Verb, facts.Body = 1, verb(query, src), body
	facts.ExtraViewCopies = len(w.pivotClauses) + len(w.pivotQueries)
	return &statement{facts: facts, text: src.text, root: query.Node, placed: w.placed, assemblyNeeds: w.assemblyNeeds}, nil
}

var errParserPanic = errors.New("the parser panicked")

func parseTrees(text string) (trees []ast.Stmt, err error) {
	// The parser passes on any panic that it did not raise itself.
	defer func() {
		if recover() != nil {
			trees, err = nil, errParserPanic
		}
	}()
	return parser.Parse(context.Background(), strings.NewReader(text))
}

// describeFailure puts an error that has no position at the statement's start.
func describeFailure(sql string, src source, err error) *fault.Error {
	failure, ok := errors.AsType[*parser.Error](err)
	switch {
	case !ok:
		return dialect.SyntaxError(sql, src.body().Start, "the statement uses syntax that the gateway cannot read")
	case strings.HasPrefix(failure.Msg, "Max expression depth"):
		return fault.New(fault.TooExpensive, "an expression is nested or chained more deeply than DuckDB allows")
	case failure.Offset < 0:
		return dialect.SyntaxError(sql, src.body().Start, failure.Msg)
	}
	return dialect.SyntaxError(sql, failure.Offset, failure.Msg)
}

// body runs from the first token to the last, semicolons aside.
func (s source) body() dialect.Span {
	isContent := func(t token.Token) bool { return t.Kind != token.Terminator && t.Kind != token.EndOfInput }
	first := slices.IndexFunc(s.tokens, isContent)
	if first < 0 {
		return dialect.Span{}
	}
	last := len(s.tokens) - 1
	for !isContent(s.tokens[last]) {
		last--
	}
	return dialect.Span{Start: s.tokens[first].Span.Start, End: s.tokens[last].Span.End}
}

// verb names the first statement, unless it is a query.
func verb(tree ast.Stmt, src source) string {
	word := strings.ToUpper(src.at(src.index(src.body().Start)).Text)
	switch tree.(type) {
	case *ast.SelectStatement:
		// The parser reads these as queries.
		if !slices.Contains([]string{"DESC", "DESCRIBE", "SHOW", "SUMMARIZE"}, word) {
			return ""
		}
	case *ast.InsertStatement: // These four may start with WITH.
		return "INSERT"
	case *ast.UpdateStatement:
		return "UPDATE"
	case *ast.DeleteStatement:
		return "DELETE"
	case *ast.MergeIntoStatement:
		return "MERGE"
	}
	return word
}
