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

// maxSoundViews bounds the memory of checkPolicy.
const maxSoundViews = 1000

// checkPolicy makes sure that each policy view stands on its own in the
// file as it is now. The engine looks up a view's names where the view is used,
// so a caller could supply a filter's column that a new file has lost.
func (e *Engine) checkPolicy(views []string) error {
	for _, view := range views {
		if e.sound[view] {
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
		if len(e.sound) == maxSoundViews {
			clear(e.sound)
		}
		e.sound[view] = true
	}
	return nil
}

// checkView holds a view of the file to the rule for policy SQL.
func (e *Engine) checkView(r *relation) error {
	if r.query == nil {
		return nil
	}
	if err := e.checkQuotes(r.sql); err != nil {
		return about(r, err)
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
			return about(r, err)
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
		return mistake(fmt.Sprintf("%v; if that is a string, it needs single quotes", err))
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
