package yamldoc

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/jsonquote"
)

// Literal returns a scalar that a Reader with variables reads back as text, whatever that holds.
func Literal(text string) *Node {
	return &Node{Kind: Scalar, Text: strings.ReplaceAll(text, "${", "$${")}
}

// BlockItem writes a mapping as an item of a list with dashes. Its own keys must need no quotes.
func BlockItem(item *Node) string {
	var text strings.Builder
	lead := "- "
	for _, pair := range item.Pairs {
		if text.WriteString(lead + pair.Key + ":"); pair.Value.Kind != Map {
			text.WriteString(" " + flowText(pair.Value))
		}
		for _, inner := range pair.Value.Pairs {
			text.WriteString("\n    " + quote(inner.Key) + ": " + flowText(inner.Value))
		}
		text.WriteString("\n")
		lead = "  "
	}
	return text.String()
}

// flowText writes a value on one line, as JSON, so that a file of JSON stays that.
func flowText(n *Node) string {
	var parts []string
	switch n.Kind {
	case Null:
		return "null"
	case List:
		for _, item := range n.Items {
			parts = append(parts, flowText(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, pair := range n.Pairs {
			parts = append(parts, quote(pair.Key)+": "+flowText(pair.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return quote(n.Text)
}

func quote(text string) string { return string(jsonquote.Append(nil, text)) }

// sameValue ignores how and where the two are written.
func sameValue(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	differs := func(pair Pair) bool { return !sameValue(pair.Value, b.Value(pair.Key)) }
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameValue) &&
		len(a.Pairs) == len(b.Pairs) && !slices.ContainsFunc(a.Pairs, differs)
}
