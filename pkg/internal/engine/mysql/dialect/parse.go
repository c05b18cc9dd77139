package dialect

import (
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

type statement struct {
	sql    string
	tokens tokens
	// closers is tokens.closers.
	closers []int
	parsed  respelled
	facts   dialect.Facts
	// root is nil unless the text is one query that has been parsed.
	root *query
	// edits holds the dialect's own, for Assemble.
	edits []sqltext.Edit
	// hasInnerWith is set when a WITH stands anywhere but at the start.
	hasInnerWith bool
	// sharesCTE is set when a CTE has several readers.
	sharesCTE bool
	// inDoubt is set when the servers may bind a name otherwise than Outline and Names would say.
	inDoubt bool
}

func (s *statement) Facts() *dialect.Facts { return &s.facts }

// tokenOf gives the first token of an expression or of a table's name.
func (s *statement) tokenOf(node ast.Node) int { return s.parsed.tokenAt(node.OriginTextPosition()) }

// verbs start the statements that are not queries.
var verbs = sqltext.Words(`alter analyze backup begin binlog cache call change check checksum clone commit create deallocate declare delete
	desc describe do drop execute explain flush get grant handler help import insert install kill load lock optimize prepare purge release
	rename repair replace resignal reset restart revoke rollback savepoint set show shutdown signal start stop truncate uninstall unlock
	update use xa`)

// Parse implements dialect.Parser.
func (Dialect) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	l, err := lex(sql)
	if err != nil {
		return nil, err
	}
	s := &statement{sql: sql, facts: dialect.Facts{Unsupported: l.refused, OnlyLexed: true}}
	if s.tokens, s.facts.Statements = firstStatement(l.tokens); len(s.tokens) > 0 {
		s.facts.Body = dialect.Span{Start: s.tokens[0].Start, End: s.tokens[len(s.tokens)-1].End}
	}
	switch first := s.tokens.at(0).word; {
	case verbs[first]:
		s.facts.Verb = strings.ToUpper(first)
	case len(l.refused) > 0:
		s.facts.Statements = max(s.facts.Statements, 1)
	case s.facts.Statements == 0:
		return nil, dialect.SyntaxError(sql, 0, "the text holds no statement")
	case s.facts.Statements == 1:
		s.facts.OnlyLexed = false
		err = s.parseQuery(datasets)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// firstStatement gives its tokens, and counts all the statements.
func firstStatement(ts tokens) (first tokens, count int) {
	start := 0
	for i := 0; i <= len(ts); i++ {
		if i < len(ts) && ts[i].word != ";" {
			continue
		}
		if i > start {
			if count++; count == 1 {
				first = ts[start:i]
			}
		}
		start = i + 1
	}
	return first, count
}

func (s *statement) parseQuery(datasets dialect.Datasets) error {
	s.closers = s.tokens.closers()
	if err := checkParseCost(s.tokens, s.closers); err != nil {
		return err
	}
	var types sqltext.Set
	s.parsed, types = respell(s.tokens, s.closers)
	tree, err := s.parseTree()
	if err != nil {
		return err
	}
	switch tree.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt:
		s.root = queryOf(tree)
		// This comes first, since the walk's work grows with the tables times the names.
		copies, err := s.checkExpansion()
		if err != nil {
			return err
		}
		walkStatement(s, types, datasets)
		s.noteViewCopies(copies)
	case *ast.DeleteStmt: // These two may start with WITH.
		s.facts.Verb = "DELETE"
	case *ast.UpdateStmt:
		s.facts.Verb = "UPDATE"
	default:
		s.facts.Verb = strings.ToUpper(s.tokens[0].text)
	}
	return nil
}

const unreadable = "the statement uses syntax that the gateway cannot read"

func (s *statement) parseTree() (tree ast.StmtNode, err error) {
	// The parser passes on any panic that it did not raise itself.
	defer func() {
		if recover() != nil {
			tree, err = nil, dialect.SyntaxError(s.sql, 0, unreadable)
		}
	}()
	p := parser.New()
	if tree, err = p.ParseOneStmt(s.parsed.text, "", ""); err != nil {
		return nil, s.syntaxError(err)
	}
	// It was given no comment, so what it took for one is code that the servers would run.
	if len(p.Comments()) > 0 {
		return nil, dialect.SyntaxError(s.sql, 0, unreadable)
	}
	return tree, nil
}
