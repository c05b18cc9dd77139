// Package dialecttest owns the contract suite that every dialect passes. It
// needs no engine: each dialect's own tests hold it against one.
package dialecttest

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Engine is what the suite needs to know of one dialect.
type Engine struct {
	Dialect dialect.Dialect
	// Spellings gives, by a case's name such as "positions/limit", the SQL to
	// use where the dialect lacks the suite's standard one.
	Spellings map[string]string
	// Exceptions gives, by a case's name, why the dialect cannot pass it.
	Exceptions map[string]string
	// Reads holds the dialect's own cases for ReadCases.
	Reads string
}

// Run runs the suite.
func Run(t *testing.T, engine Engine) {
	s := &suite{Engine: engine, t: t}
	s.analytics()
	s.positions()
	s.scopes()
	s.refusals()
	s.columns()
	s.reads()
	s.bounds()
	s.templates()
	for _, named := range []map[string]string{engine.Spellings, engine.Exceptions} {
		for name := range named {
			if !slices.Contains(s.names, name) {
				t.Errorf("the suite has no case %q", name)
			}
		}
	}
}

type suite struct {
	Engine
	t     *testing.T
	names []string
}

// check runs one case on its SQL, in which each "name" is quoted as the dialect quotes.
func (s *suite) check(name, standard string, test func(t *testing.T, sql string)) {
	s.names = append(s.names, name)
	s.t.Run(name, func(t *testing.T) {
		if reason, excepted := s.Exceptions[name]; excepted {
			t.Log("not in this dialect: " + reason)
		} else if own, ok := s.Spellings[name]; ok {
			test(t, own)
		} else {
			test(t, Requote(s.Dialect, standard))
		}
	})
}

// Requote writes each double-quoted name of sql in the dialect's own quotes.
func Requote(d dialect.Dialect, sql string) string {
	return strings.ReplaceAll(sql, `"`, d.Quote("a")[:1])
}

func (s *suite) facts(t *testing.T, sql string) *dialect.Facts {
	t.Helper()
	statement, err := s.Dialect.Parse(sql, datasets)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return statement.Facts()
}

// wantCode takes sql through the guard and the rewriter. The empty code stands for no refusal.
func (s *suite) wantCode(t *testing.T, sql string, want fault.Code) {
	t.Helper()
	if _, err := Rewrite(t, s.Dialect, sql); err == nil && want != "" || err != nil && fault.From(err).Code != want {
		t.Errorf("%.300s: got %v, want %q", sql, err, want)
	}
}
