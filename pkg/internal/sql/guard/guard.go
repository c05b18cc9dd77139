// Package guard owns the decision whether a text may run. It knows no engine:
// it checks the facts that a dialect reports, and refuses what it does not know.
package guard

import (
	"slices"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/suggest"
)

const (
	// MaxDepth bounds nesting, on which parsers are slow.
	MaxDepth = 200
	// MaxReferences bounds dataset references, since each gets its own view.
	MaxReferences = 500
)

// Guard checks the SQL of one dialect.
type Guard struct {
	Dialect dialect.Dialect
	// Functions, Types and Operators are allowed on top of the dialect's own lists.
	Functions, Types, Operators []string
	// Namespace is optional. Without it a caller has only the datasets' own names and the listed types.
	Namespace Namespace
}

// Parse reads sql, after refusing text on which the parser would be slow,
// or which it might read differently from the engine.
func (g Guard) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	if !utf8.ValidString(sql) || strings.Contains(sql, "\x00") {
		return nil, fault.New(fault.SyntaxError, "the SQL must be UTF-8 text with no NUL character")
	}
	if depth := g.Dialect.Syntax().Depth(sql); depth > MaxDepth {
		return nil, fault.New(fault.TooExpensive, "the SQL is nested %d levels deep, over the limit of %d; flatten it with CTEs", depth, MaxDepth)
	}
	statement, err := g.Dialect.Parse(sql, g.withTableNames(datasets))
	if err != nil {
		return nil, err
	}
	g.resolveTables(statement.Facts())
	return statement, nil
}

// CheckForCaller is Check for a caller who has the visible datasets. An unknown dataset
// is reported ahead of a function, since its columns may look like calls.
func (g Guard) CheckForCaller(facts *dialect.Facts, visible []string) error {
	if CheckShape(facts) == nil && len(facts.Unsupported) == 0 {
		if _, err := Datasets(facts, visible); err != nil {
			return err
		}
	}
	return g.Check(facts)
}

// Check refuses all but one query that keeps to the allow-lists.
func (g Guard) Check(facts *dialect.Facts) error {
	if err := CheckShape(facts); err != nil {
		return err
	}
	if len(facts.Unsupported) > 0 {
		construct := facts.Unsupported[0]
		if construct.Instead != "" {
			return fault.New(fault.NotAllowed, "%s is not allowed; %s", construct.What, construct.Instead)
		}
		return fault.New(fault.NotAllowed, "%s is not allowed", construct.What)
	}
	for _, name := range facts.CTEs {
		if strings.HasPrefix(strings.ToLower(name), dialect.ReservedPrefix) {
			return fault.New(fault.NotAllowed, "names that start with %s are reserved; rename the CTE %.80q", dialect.ReservedPrefix, name)
		}
	}
	if err := g.checkQualifiers(facts); err != nil {
		return err
	}
	for _, list := range []struct {
		noun    string
		names   []string
		allows  func(string) bool
		extra   []string
		setting string
	}{
		{"table function", facts.TableFunctions, g.Dialect.AllowsTableFunction, g.Functions, "allowed_functions"},
		{"function", facts.Functions, g.Dialect.AllowsFunction, g.Functions, "allowed_functions"},
		{"operator", facts.Operators, g.Dialect.AllowsOperator, g.Operators, "allowed_operators"},
		{"type", facts.Types, g.allowsType, g.Types, "allowed_types"},
	} {
		for _, name := range list.names {
			if list.allows(name) || isListed(list.extra, name) {
				continue
			}
			if instead := g.Dialect.Traits().InsteadOf[name]; instead != "" {
				return fault.New(fault.NotAllowed, "the %s %q is not one of %s's; write %s", list.noun, name, g.Dialect.Name(), instead)
			}
			return fault.New(fault.NotAllowed, "the %s %.80q is not allowed; use the built-in %s ones that work on values alone, "+
				"or those in the gateway's %s", list.noun, name, g.Dialect.Name(), list.setting)
		}
	}
	return nil
}

// isListed reports whether a list of the configuration has a name, as written or in lower case.
func isListed(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return entry == name || strings.ToLower(entry) == name })
}

// CheckShape refuses all but one query with no parameters.
func CheckShape(facts *dialect.Facts) error {
	switch {
	case facts.Statements != 1:
		return fault.New(fault.NotAllowed, "send one statement in each call, not %d", facts.Statements)
	case facts.Verb != "":
		return fault.New(fault.NotAllowed, "%s is not allowed; only a SELECT query can run", facts.Verb)
	case facts.Parameters > 0:
		return fault.New(fault.NotAllowed, "parameters are not allowed; write the values as literals")
	}
	return nil
}

// Datasets returns the datasets that a query reads, sorted, and refuses any
// other table. visible is the sorted list of those that the caller has.
func Datasets(facts *dialect.Facts, visible []string) ([]string, error) {
	var read []string
	for _, table := range facts.Tables {
		if table.CTE {
			continue
		}
		name := strings.Join(table.Path, ".")
		if _, found := slices.BinarySearch(visible, name); !found {
			return nil, UnknownDataset(name, visible)
		}
		read = append(read, name)
	}
	if len(read) > MaxReferences {
		return nil, fault.New(fault.TooExpensive,
			"the SQL names datasets %d times, over the limit of %d; name each once in a CTE", len(read), MaxReferences)
	}
	slices.Sort(read)
	return slices.Compact(read), nil
}

// UnknownDataset is the one refusal for a name that is forbidden and for a name
// that does not exist, so that a caller cannot tell them apart.
func UnknownDataset(name string, visible []string) *fault.Error {
	hint := suggest.Hint(name[strings.LastIndexByte(name, '.')+1:], visible)
	if hint == "" {
		hint = "; list the datasets to see their names"
	}
	return fault.New(fault.UnknownDataset, "there is no dataset %.80q%s", name, hint)
}
