package dialect

import (
	"fmt"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// CTEPrefix is put before the name of each of a caller's CTEs. The servers differ on a name's case, and on
// which CTEs one sees. Where a server finds no CTE it reads the table of that name, and no table has a reserved one.
const CTEPrefix = dialect.ReservedPrefix + "_cte_"

// scope is a WITH clause, in the chain that a table's name is looked up in.
type scope struct {
	outer *scope
	// ctes is keyed by folded name.
	ctes map[string]*cte
}

type cte struct {
	name string
	// newName is quoted. No CTE of another WITH has it, so a server cannot bind it otherwise than the walker did.
	newName string
	// isStarted and isDefined are set before and after its definition is walked.
	isStarted, isDefined bool
	isStored             bool
	reads                []cteRead
	// parent is the CTE in whose definition it stands, if any.
	parent *cte
}

// find gives nil if no CTE binds the path.
func (s *scope) find(path []string) *cte {
	for ; s != nil && len(path) == 1; s = s.outer {
		if found := s.ctes[sqltext.Fold(path[0])]; found != nil {
			return found
		}
	}
	return nil
}

// with walks a query's CTEs, and gives the scope of the rest. A CTE sees those before it, or all under RECURSIVE.
func (w *walker) with(q *query, at place) *scope {
	if q.with == nil {
		return at.scope
	}
	w.hasInnerWith = w.hasInnerWith || q != w.root || !w.tokens.are(0, "with")
	at.scope, at.isNested = &scope{outer: at.scope, ctes: map[string]*cte{}}, true
	ctes := make([]cte, len(q.ctes()))
	if q.with.IsRecursive {
		for i, definition := range q.ctes() {
			w.declare(definition, &ctes[i], at.scope)
		}
	}
	for i, definition := range q.ctes() {
		w.define(&ctes[i], queryOf(definition.Query), at)
		if !q.with.IsRecursive {
			w.declare(definition, &ctes[i], at.scope)
		}
	}
	return at.scope
}

func (w *walker) define(c *cte, body *query, at place) {
	c.isStarted, c.parent, at.within = true, at.within, c
	w.query(body, at)
	c.isDefined, c.isStored, w.ctes = true, isStored(body), append(w.ctes, c)
}

// read renames a reference to a CTE.
func (w *walker) read(c *cte, table dialect.TableRef, at place) {
	if c.isDefined {
		c.reads = append(c.reads, cteRead{len(w.edits), at.within})
	}
	w.readsLaterCTE = w.readsLaterCTE || !c.isStarted
	w.rename(table.Span, c.newName+table.After)
}

func (w *walker) declare(definition *ast.CommonTableExpression, declared *cte, in *scope) {
	name := definition.Name.O
	w.facts.CTEs = append(w.facts.CTEs, name)
	w.spellings.addTable(name)
	for _, column := range definition.ColNameList {
		w.spellings.declareColumn(column.O)
	}
	if in.ctes[sqltext.Fold(name)] != nil {
		w.refuse("a WITH that has two CTEs of one name", "rename one")
	}
	declared.name, declared.newName = name, quoteName(w.newCTEName(name))
	in.ctes[sqltext.Fold(name)] = declared
	w.rename(w.tokens[w.nameTokenOf(definition)].Span, declared.newName)
}

// nameTokenOf counts back from the body: name (a, b) AS (…)
func (s *statement) nameTokenOf(definition *ast.CommonTableExpression) int {
	if columns := len(definition.ColNameList); columns > 0 {
		return s.tokenOf(definition.Query) - 3 - 2*columns
	}
	return s.tokenOf(definition.Query) - 2
}

func (w *walker) newCTEName(name string) string {
	const keptChars = 40 // a table's name has at most 64
	newName := fmt.Sprintf("%s%.*s", CTEPrefix, keptChars, name)
	for n := len(w.cteNames); w.cteNames[looseKey(newName)]; n++ {
		newName = fmt.Sprintf("%s%.*s_%d", CTEPrefix, keptChars, name, n)
	}
	w.cteNames[looseKey(newName)] = true
	return newName
}

func (w *walker) rename(name dialect.Span, text string) {
	w.edits = append(w.edits, sqltext.ReplaceName(w.sql, w.facts.Body, name, text))
}
