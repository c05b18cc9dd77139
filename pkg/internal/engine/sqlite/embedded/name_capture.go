package embedded

import (
	"fmt"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/lexer"
	"github.com/sqlc-dev/meyer/token"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// maxCheckedViews bounds the memory of checkPolicyViews.
const maxCheckedViews = 1000

// checkPolicyViews makes sure that each policy view compiles by itself against the file as it is now. SQLite resolves
// a view's names where the view is used. So if a new file has lost the column of the row filter `tenant = ?1`, a caller
// could supply it: SELECT (SELECT count(*) FROM orders) FROM (SELECT 'acme' AS tenant).
func (e *Engine) checkPolicyViews(views []string) error {
	for _, view := range views {
		if e.checkedViews[view] {
			continue
		}
		err := e.checkQuotes(view)
		if err == nil {
			err = e.checkViewsBehind(parseQuery(view))
		}
		if err != nil && ToFailure(err).Code == fault.QueryFailed {
			return engine.TablesChanged()
		} else if err != nil {
			return err
		}
		if len(e.checkedViews) == maxCheckedViews {
			clear(e.checkedViews)
		}
		e.checkedViews[view] = true
	}
	return nil
}

// checkView applies checkQuotes to a view of the file, and to those that it reads.
func (e *Engine) checkView(r *relation) error {
	if r.query == nil {
		return nil
	}
	if err := e.checkQuotes(r.sql); err != nil {
		return cannotServe(r, err)
	}
	return e.checkViewsBehind(r.query)
}

func (e *Engine) checkViewsBehind(query *ast.SelectStmt) error {
	behind, err := e.relationsBehind(query)
	if err != nil {
		return err
	}
	for _, r := range behind {
		if r.query == nil {
			continue
		}
		if err := e.checkQuotes(r.sql); err != nil {
			return cannotServe(r, err)
		}
	}
	return nil
}

// checkQuotes refuses a double-quoted string. The engine looks for a column of
// that name first, also in the queries around it, where a caller could supply
// one. Between backticks a name is never a string.
func (e *Engine) checkQuotes(sql string) error {
	var strict strings.Builder
	copied := 0
	for _, t := range lexer.Lex(sql) {
		if t.Kind == token.ID && sql[t.Pos] == '"' {
			name := strings.NewReplacer(`""`, `"`, "`", "``").Replace(sql[t.Pos+1 : t.End-1])
			strict.WriteString(sql[copied:t.Pos] + " `" + name + "` ")
			copied = t.End
		}
	}
	original := e.prepares(sql)
	if original != nil || copied == 0 {
		return original
	}
	if err := e.prepares(strict.String() + sql[copied:]); err != nil {
		return operatorError(fmt.Sprintf("%v; if that is a string, it needs single quotes", err))
	}
	return nil
}

func (e *Engine) prepares(sql string) error {
	statement, err := e.conn.Prepare(sql)
	if err != nil {
		return err
	}
	return statement.Close()
}
