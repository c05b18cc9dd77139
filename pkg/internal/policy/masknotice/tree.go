package masknotice

import (
	"cmp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// node is a token, or a group of nodes.
type node struct {
	kind sqltext.TokenKind
	// text is in lower case, and without quotes for a name. A group has its opening: (, [, { or case.
	text string
	// dataset is set where the facts say that the node names it. Of a table's qualified name, text is the last part.
	dataset string
	isGroup bool
	inner   nodes
}

type nodes []node

var closers = map[string]string{"(": ")", "[": "]", "{": "}", "case": "end"}

// readTree groups the tokens of a text that the engine's parser has accepted.
func readTree(syntax sqltext.Syntax, sql string, facts *dialect.Facts) nodes {
	open := []node{{}}
	for n := range readTokens(syntax, sql, facts) {
		top := &open[len(open)-1]
		previous := top.inner.at(len(top.inner) - 1)
		switch n.kind {
		case sqltext.Literal:
			if previous.is("as") && n.isString() {
				n = n.unquoted()
			}
		case sqltext.Word:
			n.text = strings.ToLower(n.text)
			if previous.is(".", "as") && !n.is("not", "materialized", "struct", "value") {
				n.kind = sqltext.QuotedName // a keyword is a name here
			}
		}
		switch {
		case n.is("(", "[", "{", "case"):
			open = append(open, node{text: n.text, isGroup: true})
		case top.isGroup && n.is(closers[top.text]):
			open = open[:len(open)-1]
			open[len(open)-1].inner = append(open[len(open)-1].inner, *top)
		case previous.kind == sqltext.Symbol && n.is("=", ">", ":") && previous.is("<", ">", "!", "=", "|", ":"):
			top.inner[len(top.inner)-1].text += n.text
		case !n.is(";"):
			top.inner = append(top.inner, n)
		}
	}
	return open[0].inner
}

// unquoted reads a quoted name, or a string that stands for one, as in AS 'total'.
func (n node) unquoted() node {
	quote := n.text[len(n.text)-1:]
	name := strings.ReplaceAll(strings.TrimSuffix(n.text[1:], quote), quote+quote, quote)
	return node{kind: sqltext.QuotedName, text: strings.ToLower(name)}
}

// is reports whether n is one of the keywords or symbols.
func (n node) is(texts ...string) bool {
	return (n.kind == sqltext.Word || n.kind == sqltext.Symbol) && slices.Contains(texts, n.text)
}

func (n node) isName() bool { return n.kind == sqltext.Word || n.kind == sqltext.QuotedName }
func (n node) isString() bool {
	return n.kind == sqltext.Literal && strings.IndexAny(n.text, `'"`) == 0
}
func (n node) isParens() bool { return n.isGroup && n.text == "(" }

// at gives the zero node out of range.
func (ns nodes) at(i int) node {
	if i < 0 || i >= len(ns) {
		return node{}
	}
	return ns[i]
}

// find gives the place of the first of the keywords or symbols, or -1.
func (ns nodes) find(texts ...string) int {
	return slices.IndexFunc(ns, func(n node) bool { return n.is(texts...) })
}

// cut splits around the first place where the keywords follow each other.
func (ns nodes) cut(keywords ...string) (before, after nodes, found bool) {
	for i := range len(ns) - len(keywords) + 1 {
		if slices.EqualFunc(ns[i:i+len(keywords)], keywords, func(n node, keyword string) bool { return n.is(keyword) }) {
			return ns[:i], ns[i+len(keywords):], true
		}
	}
	return ns, nil, false
}

// split drops the separators, and empty parts.
func (ns nodes) split(separators ...string) (parts []nodes) {
	for len(ns) > 0 {
		end := ns.find(separators...)
		if end < 0 {
			return append(parts, ns)
		}
		if end > 0 {
			parts = append(parts, ns[:end])
		}
		ns = ns[end+1:]
	}
	return parts
}

// skip drops any of the keywords from the start.
func (ns nodes) skip(keywords ...string) nodes {
	for ns.at(0).is(keywords...) {
		ns = ns[1:]
	}
	return ns
}

// trim drops any of the keywords from the end.
func (ns nodes) trim(keywords ...string) nodes {
	for ns.at(len(ns) - 1).is(keywords...) {
		ns = ns[:len(ns)-1]
	}
	return ns
}

// path reads a name such as c.email or c.*, if ns starts with one.
func (ns nodes) path() (parts []string, rest nodes) {
	if !ns.at(0).isName() {
		return nil, ns
	}
	for parts, rest = []string{ns[0].text}, ns[1:]; rest.at(0).is(".") && len(rest) > 1; rest = rest[2:] {
		parts = append(parts, rest[1].text)
	}
	return parts, rest
}

func (ns nodes) isQuery() bool {
	if first := ns.at(0); first.isParens() {
		return (len(ns) == 1 || ns[1].is("union", "intersect", "except", "order", "limit")) && first.inner.isQuery()
	}
	return ns.at(0).is("select", "with", "from", "values", "table", "pivot", "unpivot")
}

// names calls visit with every name, at any depth.
func (ns nodes) names(visit func(string)) {
	for _, n := range ns {
		if n.isName() {
			visit(cmp.Or(n.dataset, n.text))
		}
		n.inner.names(visit)
	}
}
