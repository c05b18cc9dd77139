package saved

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// node is a token, a {{name}}, or a group in brackets.
type node struct {
	sqltext.Span
	kind sqltext.TokenKind
	// text is folded for a word, and has no quotes for a name. A group has its opening.
	text    string
	isGroup bool
	inner   nodes
	site    *site
}

type nodes []node

var closers = map[string]string{"(": ")", "[": "]", "{": "}", "case": "end"}

// readTree groups the tokens of a text that the engine's parser has accepted. Each site is one token of it.
func readTree(syntax sqltext.Syntax, sql string, sites []*site) nodes {
	open := []node{{}}
	for span, token := range syntax.StandardTokens(sql) {
		n := node{Span: span, kind: token.Kind, text: token.Text}
		top := &open[len(open)-1]
		previous := top.inner.last()
		switch {
		case len(sites) > 0 && sites[0].Contains(n.Span):
			n, sites = node{Span: sites[0].Span, kind: sqltext.Literal, site: sites[0]}, sites[1:]
		case n.kind == sqltext.QuotedName:
			quote := n.text[len(n.text)-1:]
			n.text = strings.ReplaceAll(strings.TrimSuffix(n.text[1:], quote), quote+quote, quote)
		case n.kind == sqltext.Word:
			if n.text = sqltext.Fold(n.text); previous.is(".", "as") && !n.is("not", "materialized", "struct", "value") {
				n.kind = sqltext.QuotedName // a keyword is a name here
			}
		}
		switch {
		case n.is("(", "[", "{", "case"):
			open = append(open, node{Span: n.Span, text: n.text, isGroup: true})
		case top.isGroup && n.is(closers[top.text]):
			top.End, open = n.End, open[:len(open)-1]
			open[len(open)-1].inner = append(open[len(open)-1].inner, *top)
		case n.is("=", ">") && previous.is("<", ">", "!", "=", "<=") && previous.End == n.Start:
			top.inner[len(top.inner)-1].text, top.inner[len(top.inner)-1].End = previous.text+n.text, n.End
		case !n.is(";"):
			top.inner = append(top.inner, n)
		}
	}
	return open[0].inner
}

// is reports whether n is one of the keywords or symbols.
func (n node) is(texts ...string) bool {
	return (n.kind == sqltext.Word || n.kind == sqltext.Symbol) && slices.Contains(texts, n.text)
}

func (n node) isName() bool   { return n.kind == sqltext.Word || n.kind == sqltext.QuotedName }
func (n node) isParens() bool { return n.isGroup && n.text == "(" }

// at gives the zero node out of range.
func (ns nodes) at(i int) node {
	if i < 0 || i >= len(ns) {
		return node{}
	}
	return ns[i]
}

func (ns nodes) last() node { return ns.at(len(ns) - 1) }

func (ns nodes) span() sqltext.Span { return sqltext.Span{Start: ns[0].Start, End: ns.last().End} }

// find gives the place of the first of the keywords or symbols, or -1.
func (ns nodes) find(texts ...string) int {
	return slices.IndexFunc(ns, func(n node) bool { return n.is(texts...) })
}

// cut splits around the first of the keywords or symbols.
func (ns nodes) cut(texts ...string) (before, after nodes) {
	if at := ns.find(texts...); at >= 0 {
		return ns[:at], ns[at+1:]
	}
	return ns, nil
}

// split drops the separators, and empty parts. It keeps the AND of a BETWEEN.
func (ns nodes) split(separators ...string) (parts []nodes) {
	start, inBetween := 0, false
	for i := 0; i <= len(ns); i++ {
		switch n := ns.at(i); {
		case n.is("between") || n.is("and") && inBetween:
			inBetween = n.is("between")
		case i == len(ns) || n.is(separators...):
			if i > start {
				parts = append(parts, ns[start:i])
			}
			start = i + 1
		}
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

// bare drops the parentheses around an expression.
func (ns nodes) bare() nodes {
	for len(ns) == 1 && ns[0].isParens() && !ns[0].inner.isQuery() && ns[0].inner.find(",") < 0 {
		ns = ns[0].inner
	}
	return ns
}

// site gives the {{name}} that is all of ns, or nil.
func (ns nodes) site() *site {
	if ns = ns.bare(); len(ns) == 1 {
		return ns[0].site
	}
	return nil
}

// path gives the parts of a name such as c.email, if that is all of ns.
func (ns nodes) path() (parts []string) {
	ns = ns.bare()
	for i, n := range ns {
		switch {
		case i%2 == 1 && n.is(".") && i+1 < len(ns):
		case i%2 == 0 && n.isName() && !n.is("null", "true", "false"):
			parts = append(parts, n.text)
		default:
			return nil
		}
	}
	return parts
}

func (ns nodes) isQuery() bool {
	if first := ns.at(0); first.isParens() {
		return (len(ns) == 1 || ns[1].is("union", "intersect", "except", "order", "limit", "offset")) && first.inner.isQuery()
	}
	return ns.at(0).is("select", "with", "from")
}

// has reports whether the test holds of a place in ns, or in a group at any depth.
func (ns nodes) has(test func(ns nodes, i int) bool) bool {
	for i, n := range ns {
		if test(ns, i) || n.inner.has(test) {
			return true
		}
	}
	return false
}
