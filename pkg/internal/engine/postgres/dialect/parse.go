package dialect

import (
	"cmp"
	"errors"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

type statement struct {
	sql   string
	facts dialect.Facts
	query *ast.SelectStmt
	// edits are those of extendGrouping.
	edits []sqltext.Edit
	// hasFailingPattern is set if patternMayFail holds anywhere.
	hasFailingPattern bool
}

// Facts implements dialect.Statement.
func (s *statement) Facts() *dialect.Facts { return &s.facts }

// Parse implements dialect.Parser. When datasets knows every table in the
// text, a qualified name that is neither a column nor an allowed function
// gives a fault.QueryFailed, since it is most likely a typing mistake.
func (Dialect) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	if strings.IndexByte(sql, 0) >= 0 {
		// The grammar would take it for the end of the text.
		return nil, fault.New(fault.SyntaxError, "the SQL holds a NUL character")
	}
	source := text{sql: sql}
	tree, err := source.parse()
	if err != nil {
		return nil, err
	}
	if len(tree.Stmts) == 0 {
		return nil, fault.New(fault.SyntaxError, "the SQL holds no statement; send one SELECT")
	}
	first := tree.Stmts[0]
	query := first.Stmt.GetSelectStmt()
	parsed := &statement{sql: sql, facts: dialect.Facts{Statements: len(tree.Stmts), Body: bodyOf(first, sql)}, query: query}
	w := walker{text: source, datasets: datasets, facts: &parsed.facts}
	if query == nil {
		parsed.facts.Verb = w.verb(first)
	}
	if query == nil || len(tree.Stmts) > 1 {
		return parsed, nil
	}
	w.query(query, nil, nil)
	if err := w.refusal(); err != nil {
		return nil, err
	}
	parsed.edits, parsed.hasFailingPattern = w.edits, w.hasFailingPattern
	return parsed, nil
}

func (t *text) parse() (*ast.ParseResult, error) {
	if err := t.checkParseCost(); err != nil {
		return nil, err
	}
	sql := t.sql
	tree, err := parser.ParseToTree(sql)
	if err != nil {
		sql = t.blankCommentsBetweenKeywords()
		if sql != t.sql {
			tree, err = parser.ParseToTree(sql)
		}
	}
	if err != nil {
		return nil, syntaxError(sql, err)
	}
	return tree, nil
}

// blankCommentsBetweenKeywords works round the parser, which unlike the engine fails
// at a comment inside a pair such as NOT /* … */ IN or NULLS LAST. No offset moves.
func (t *text) blankCommentsBetweenKeywords() string {
	tokens, _ := t.tokensAt(0)
	joined := []byte(t.sql)
	for i := 1; i < len(tokens); i++ {
		if !t.is(i-1, pairStarts...) {
			continue
		}
		for at := tokens[i-1].End; at < tokens[i].Start; at++ {
			if joined[at] != '\n' {
				joined[at] = ' '
			}
		}
	}
	return string(joined)
}

// pairStarts holds the tokens whose meaning depends on the next one.
var pairStarts = []ast.Token{
	ast.Token_NOT, ast.Token_NULLS_P, ast.Token_WITH, ast.Token_WITHOUT, ast.Token_FORMAT, ast.Token_UIDENT, ast.Token_UESCAPE,
}

func bodyOf(raw *ast.RawStmt, sql string) dialect.Span {
	if raw.StmtLen == 0 {
		return dialect.Span{Start: int(raw.StmtLocation), End: len(sql)}
	}
	return dialect.Span{Start: int(raw.StmtLocation), End: int(raw.StmtLocation + raw.StmtLen)}
}

// verb names a statement that is not a query.
func (w *walker) verb(raw *ast.RawStmt) string {
	if verb := writingVerb(raw.Stmt); verb != "" {
		return verb
	}
	return cmp.Or(strings.ToUpper(w.text.tokenText(raw.StmtLocation)), "this statement")
}

// writingVerb names the statements that may start with WITH or stand inside one.
func writingVerb(node *ast.Node) string {
	switch node.GetNode().(type) {
	case *ast.Node_InsertStmt:
		return "INSERT"
	case *ast.Node_UpdateStmt:
		return "UPDATE"
	case *ast.Node_DeleteStmt:
		return "DELETE"
	case *ast.Node_MergeStmt:
		return "MERGE"
	}
	return ""
}

func syntaxError(sql string, err error) *fault.Error {
	failure, ok := errors.AsType[*parser.Error](err)
	if !ok {
		return fault.New(fault.SyntaxError, "the SQL is not valid UTF-8")
	}
	// The message of an unclosed quote holds all the rest of the text.
	if failure.Cursorpos <= 0 {
		return fault.New(fault.SyntaxError, "%.200s", failure.Message)
	}
	line, column := lineAndColumn(sql, failure.Cursorpos)
	return fault.New(fault.SyntaxError, "%.200s (line %d, column %d)", failure.Message, line, column)
}

// lineAndColumn finds the nth character. All three count from 1.
func lineAndColumn(sql string, n int) (line, column int) {
	line, column = 1, 1
	for _, char := range sql {
		n--
		if n == 0 {
			break
		}
		column++
		if char == '\n' {
			line, column = line+1, 1
		}
	}
	return line, column
}
