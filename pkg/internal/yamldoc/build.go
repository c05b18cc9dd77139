package yamldoc

import (
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// These bound what aliases can multiply a small file into, in bytes.
const (
	nodeOverhead    = 16
	maxExpandedSize = 128 << 20
)

// innerTab finds a tab that the library would drop from an unquoted value,
// joining the words around it.
var innerTab = regexp.MustCompile(`\S *\t[ \t]*\S`)

// builder turns the library's syntax tree into nodes.
type builder struct {
	*Reader
	file string
	// aborted is set once the tree no longer says what the file meant.
	aborted bool
	// anchorsDigest stands for the text up to anchorsEnd, which holds every anchor so far unless newAnchors is set.
	anchorsDigest [sha256.Size]byte
	anchorsEnd    int
	newAnchors    bool

	text      []byte
	longLists []*longList
	// marker starts each placeholder. It is random, so that no file spells it.
	marker string
	// piece is what the library has parsed, and packs is the cache of the packed list that is being read.
	piece *piece
	packs *packCache
	// miscut is set, with aborted, if the library disagrees with longLists.
	miscut bool
	// keyed is the list under Packing.Key.
	keyed *ast.SequenceNode
}

func (b *builder) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{File: b.file}
	}
	line, column := b.piece.locate(t.Position)
	return Position{b.file, line, column}
}

// root is node for a file's top level, where lists may be packed.
func (b *builder) root(source ast.Node) *Node {
	if b.Packing == nil {
		return b.node(source)
	}
	switch source := source.(type) {
	case *ast.SequenceNode:
		return b.packedList(source, &b.Packing.ofFile)
	case *ast.MappingNode:
		for _, entry := range source.Values {
			if list, ok := entry.Value.(*ast.SequenceNode); ok && entry.Key.GetToken().Value == b.Packing.Key {
				b.keyed = list
			}
		}
	}
	return b.node(source)
}

func (b *builder) packedList(source *ast.SequenceNode, packs *packCache) *Node {
	packs.begin()
	defer packs.end()
	b.packs = packs
	return b.list(source, true)
}

func (b *builder) list(source *ast.SequenceNode, packed bool) *Node {
	n := &Node{At: b.at(source.GetToken()), Kind: List, flow: source.IsFlowStyle, expandedSize: nodeOverhead}
	for _, value := range source.Values {
		if list := b.leftOut(value, n.flow); list != nil {
			b.addBatches(n, list, packed)
			continue
		}
		item := b.node(value)
		n.Items = append(n.Items, item)
		b.addSize(n, item.expandedSize)
	}
	return n
}

func (b *builder) node(source ast.Node) *Node {
	n := &Node{At: b.at(source.GetToken()), expandedSize: nodeOverhead}
	if b.aborted {
		return n
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		b.newAnchors = true
		n = b.node(source.Value)
		b.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if anchored := b.anchors[name]; anchored != nil {
			return anchored
		}
		b.abort(n.At, `this alias has no anchor above it; quote a value that starts with *, as in "*"`)
	case *ast.TagNode:
		n = b.node(source.Value)
		if source.Start.Value != "!!str" || n.Kind != Scalar {
			b.abort(b.at(source.Start), "YAML tags are not supported; quote a value that starts with !")
		}
	case *ast.MappingKeyNode:
		return b.node(source.Value)
	case *ast.MappingNode:
		b.mapping(n, source)
	case *ast.SequenceNode:
		if source == b.keyed {
			return b.packedList(source, &b.Packing.ofKey)
		}
		return b.list(source, false)
	case *ast.LiteralNode:
		n.setText(source.Value.Value)
	case ast.ScalarNode:
		t := source.GetToken()
		if t.Type == token.StringType && strings.Contains(t.Origin, "\t") && innerTab.MatchString(t.Origin) {
			b.abort(n.At, "this unquoted value has a tab inside; use a space, or quote the value")
		}
		n.setText(t.Value)
		n.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	default:
		b.abort(n.At, "this YAML form is not supported")
	}
	return n
}

func (n *Node) setText(text string) {
	n.Kind, n.Text = Scalar, text
	n.expandedSize += len(text)
}

func (b *builder) abort(at Position, message string) {
	if !b.aborted {
		b.Fail(at, "%s", message)
	}
	b.aborted = true
}

func (b *builder) addSize(n *Node, size int) {
	n.expandedSize += size
	if n.expandedSize > maxExpandedSize {
		b.abort(n.At, "with its aliases written out, this value is too large")
	}
}

func (b *builder) mapping(n *Node, source *ast.MappingNode) {
	n.Kind, n.flow = Map, source.IsFlowStyle
	lines := map[string]int{}
	var merged *Node
	for i, entry := range source.Values {
		key, value := b.node(entry.Key), b.node(entry.Value)
		b.addSize(n, key.expandedSize+value.expandedSize)
		if i == 0 && !source.IsFlowStyle {
			n.At = key.At
		}
		switch line, repeated := lines[key.Text]; {
		case b.aborted:
			return
		case key.Kind != Scalar:
			b.Fail(key.At, "a key must be text, not %s; quote it", key.Kind)
			continue
		case key.Text == "":
			b.Fail(key.At, "a key may not be empty")
			continue
		case repeated:
			b.Fail(key.At, "the key %q is repeated; it is also on line %d", key.Text, line)
			continue
		case entry.Key.IsMergeKey():
			merged = value
		default:
			n.Pairs = append(n.Pairs, Pair{key.At, key.Text, value})
		}
		lines[key.Text] = key.At.Line
	}
	if merged != nil {
		b.merge(n, merged, lines)
	}
}

// merge adds the pairs of `<<`. The mapping's own keys win, then earlier sources.
func (b *builder) merge(n, merged *Node, lines map[string]int) {
	sources := []*Node{merged}
	if merged.Kind == List {
		sources = merged.Items
	}
	for _, source := range sources {
		if source.Kind != Map {
			b.Fail(n.At, "<< takes a mapping or a list of mappings, not %s", source.Kind)
		}
		for _, pair := range source.Pairs {
			if _, taken := lines[pair.Key]; !taken {
				lines[pair.Key] = pair.At.Line
				n.Pairs = append(n.Pairs, pair)
			}
		}
	}
}
