package dialect

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// callsTrap reports whether the engine's plan of a query calls trap.
func (e engine) callsTrap(t *testing.T, query string) (bool, error) {
	plan, err := e.ask(t, "EXPLAIN VERBOSE "+query)
	return strings.Contains(strings.Join(plan.rows, "\n"), "trap("), err
}

// resolvesNoTrap reports whether the walk's resolution of names lets a query
// pass, with the second lock on chosen names lifted.
func resolvesNoTrap(query string) bool {
	parsed, err := admit(query)
	if parsed == nil || err == nil {
		return err == nil
	}
	facts := parsed.Facts()
	facts.Unsupported = slices.DeleteFunc(facts.Unsupported, func(u dialect.Unsupported) bool {
		return strings.HasPrefix(u.What, "(row).name")
	})
	return testGuard.CheckForCaller(facts, []string{"edits"}) == nil
}

func TestAChosenFieldNameIsNeverTrusted(t *testing.T) {
	const query = "SELECT (x).trap FROM (SELECT 1 AS trap) x"
	if _, err := admit(query); err == nil || !resolvesNoTrap(query) {
		t.Errorf("got %v", err)
	}
}

func TestHiddenCallsAreRefused(t *testing.T) {
	db := openEngine(t, fixture)
	for _, query := range lines(t, "testdata/hidden-calls.txt") {
		if called, err := db.callsTrap(t, query); !called {
			t.Errorf("%s: the engine makes no call: %v", query, err)
		}
		if resolvesNoTrap(query) {
			t.Errorf("%s passes", query)
		}
	}
}

// checkColumns holds the walk's idea of a query's columns against the engine's.
func checkColumns(t *testing.T, query string, names []string) {
	t.Helper()
	tree, err := (&text{sql: query}).parse()
	if err != nil {
		t.Fatal(err)
	}
	w := walker{text: text{sql: query}, datasets: testDatasets, facts: &dialect.Facts{}}
	columns := w.query(tree.Stmts[0].Stmt.GetSelectStmt(), nil, nil)
	// A value computed from a declared composite may pass for it. Its fields'
	// names are not the caller's to choose.
	absent := func(name string) bool {
		return !slices.Contains(names, name) && !slices.Contains([]string{"city", "zip", "lexeme", "positions", "weights"}, name)
	}
	if got := columns.names(); !columns.incomplete && !slices.Equal(got, names) || slices.ContainsFunc(got, absent) {
		t.Errorf("%s\n got %q\nwant %q", query, got, names)
	}
}

func TestColumnsAreNamedAsTheEngineNamesThem(t *testing.T) {
	db := openEngine(t, fixture)
	for _, query := range lines(t, "testdata/faithful.txt") {
		checkColumns(t, query, db.mustAsk(t, query).names)
	}
}

// grammar makes queries in which few names meet often. Each rule's first
// choice ends the recursion.
var grammar = map[string][]string{
	"name": {"a", "a", "b", "trap", "trap", "value", "text", `"?column?"`},
	"value": {
		"'x'::text", "1 + 1", "<name>", "<name>", "<name>.<name>", "(<name>).trap", "<name>.trap", "(<value>).<name>", "ROW(<value>)",
		"(<value>)::text", "(SELECT <value>)", "(SELECT * FROM <from>)", "concat(<value>)", "coalesce(<value>)", "(ARRAY[<value>])[1]",
		"CASE WHEN true THEN NULL ELSE <value> END", "'x'::tsvector", "(SELECT mode() WITHIN GROUP (ORDER BY <value>))",
	},
	"output": {"'x' AS <name>", "1 AS trap", "<value>", "<value> AS <name>", "*", "*", "<name>.*", "<output>, <output>"},
	"alias":  {"<name>", "<name>", "<name>", "<name>(<name>)"},
	"from": {
		"(SELECT 1 AS trap) <name>", "(<query>) <alias>", "(<query>) <alias>", "LATERAL (<query>) <alias>", "<call>", "<call> <alias>",
		"<call> WITH ORDINALITY <alias>", "ROWS FROM (<call>, <call>) <alias>", "<from> CROSS JOIN <from>",
		"(<from> NATURAL JOIN <from>) <alias>",
	},
	"call": {
		"unnest(ARRAY['x'])", "unnest(ARRAY[<value>])", "unnest(<value>)", "concat(<value>)", "CAST(<value> AS text)", "text(<call>)",
		"CAST(<call> AS text)", "json_array_elements_text('[1]')", "json_each('{}')", "two_columns()", "named_result()",
	},
	"query": {
		"SELECT 1 AS trap", "SELECT <output>", "SELECT <output> FROM <from>", "SELECT <output> FROM <from>, <from>", "VALUES (<value>)",
		"WITH <alias> AS (<query>) SELECT <output> FROM <name>", "(<query>) UNION ALL (<query>)",
	},
}

var rule = regexp.MustCompile(`<[a-z]+>`)

func generate(random *rand.Rand, pattern string, depth int) string {
	return rule.ReplaceAllStringFunc(pattern, func(name string) string {
		choices := grammar[strings.Trim(name, "<>")]
		if depth <= 0 && name != "<name>" {
			choices = choices[:1]
		}
		return generate(random, choices[random.IntN(len(choices))], depth-1)
	})
}

func TestGeneratedQueriesHideNoCall(t *testing.T) {
	db, random := openEngine(t, fixture), rand.New(rand.NewPCG(1, 2))
	patterns := []string{"SELECT * FROM <from>", "SELECT a.trap FROM <from>", "SELECT (<name>).trap FROM <from>, <from>",
		"SELECT <value> FROM <from>"}
	compared := 0
	for i := range 8000 {
		query := generate(random, patterns[i%len(patterns)], 2+i%3)
		if !resolvesNoTrap(query) {
			continue
		}
		described, err := db.Prepare(t.Context(), "", query, nil)
		if err != nil {
			continue
		}
		compared++
		var names []string
		for _, field := range described.Fields {
			names = append(names, field.Name)
		}
		checkColumns(t, query, names)
		if called, _ := db.callsTrap(t, query); called {
			t.Errorf("%s passes, and calls trap", query)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d queries were compared", compared)
	}
}
