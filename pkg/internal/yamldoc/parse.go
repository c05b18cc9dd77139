package yamldoc

import (
	"bytes"
	"crypto/rand"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// MaxBytes is the size of the largest file that Parse reads.
const MaxBytes = 32 << 20

const maxDepth = 64

// Parse reads a file of one document. An empty file is a Null node. The result
// is nil when a mistake leaves nothing to check further.
func (r *Reader) Parse(file string, data []byte) *Node {
	text, ok := r.decode(file, data)
	if !ok {
		return nil
	}
	var lists []*longList
	if len(text) > maxWholeBytes {
		lists = outline(text, batchBytes)
	}
	return r.parse(file, text, lists)
}

// parse reads the items of lists in batches. If the library sees one of them as no list, it gets the whole text instead.
func (r *Reader) parse(file string, text []byte, lists []*longList) (root *Node) {
	r.anchors = map[string]*Node{}
	b := builder{Reader: r, file: file, text: text, longLists: lists, marker: "list" + rand.Text()}
	defer func() {
		// The library indexes past its tokens on some broken input.
		if recover() != nil {
			root = nil
			r.Fail(Position{File: file}, "the file is not valid YAML")
		}
	}()
	mistakes, whole := len(r.Mistakes), &piece{lists: map[string]*longList{}}
	b.fill(whole, place{0, 1, 1}, len(text), nil)
	root = b.parsePiece(whole, b.root)
	switch {
	case b.miscut:
		r.Mistakes = r.Mistakes[:mistakes]
		return r.parse(file, text, nil)
	case b.aborted:
		return nil
	}
	return root
}

// parsePiece returns nothing of use if it sets b.aborted.
func (b *builder) parsePiece(p *piece, build func(ast.Node) *Node) *Node {
	outer := b.piece
	b.piece = p
	defer func() { b.piece = outer }()
	tokens := lexer.Tokenize(string(p.text))
	if !b.checkTokens(tokens) {
		b.aborted = true
		return nil
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		b.syntaxError(err)
		b.aborted = true
		return nil
	}
	root := &Node{At: Position{b.file, 1, 1}}
	for _, document := range parsed.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			root = build(document.Body)
		}
	}
	if len(p.lists) > 0 && !b.aborted {
		b.aborted, b.miscut = true, true
	}
	return root
}

func (r *Reader) decode(file string, data []byte) ([]byte, bool) {
	switch {
	case len(data) > MaxBytes:
		r.Fail(Position{File: file}, "the file is larger than %d MiB", MaxBytes>>20)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		r.Fail(Position{File: file}, "the file is not UTF-8 text; save it as UTF-8")
	default:
		text := bytes.TrimPrefix(data, []byte(byteOrderMark))
		for _, lineEnd := range [][]byte{[]byte("\r\n"), []byte("\r")} {
			if bytes.Contains(text, lineEnd) {
				text = bytes.ReplaceAll(text, lineEnd, []byte("\n"))
			}
		}
		return text, true
	}
	return nil, false
}

// checkTokens refuses what the parser would be slow on, drop or explain badly.
func (b *builder) checkTokens(tokens token.Tokens) bool {
	var flowDepth, dashes int
	var started, ended bool
	for _, t := range tokens {
		switch t.Type {
		case token.CommentType:
			continue
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = started
			continue
		case token.MappingStartType, token.SequenceStartType:
			flowDepth++
		case token.MappingEndType, token.SequenceEndType:
			flowDepth--
		}
		dashes++
		if t.Type != token.SequenceEntryType {
			dashes = 0
		}
		switch {
		case ended:
			b.Fail(b.at(t), "a second YAML document starts here; a file holds only one")
		case flowDepth > maxDepth || dashes > maxDepth:
			b.Fail(b.at(t), "values are nested more than %d deep", maxDepth)
		case t.Type == token.AliasType && (t.Next == nil || t.Next.Indicator == token.FlowCollectionIndicator ||
			t.Next.Position.Line != t.Position.Line):
			b.Fail(b.at(t), `a bare * starts a YAML alias; write "*" in quotes`)
		case flowDepth > 0 && opensVariable(t):
			b.Fail(b.at(t), `inside {…} or […], a value with a variable needs quotes: "${NAME}"`)
		default:
			started = started || !onDirectiveLine(t)
			continue
		}
		return false
	}
	return true
}

func onDirectiveLine(t *token.Token) bool {
	for line := t.Position.Line; t != nil && t.Position.Line == line; t = t.Prev {
		if t.Type == token.DirectiveType {
			return true
		}
	}
	return false
}

// opensVariable reports whether the lexer cut an unquoted value at its ${.
func opensVariable(t *token.Token) bool {
	return t.Type == token.StringType && (strings.Count(t.Value, "${") > strings.Count(t.Value, "}") ||
		strings.HasSuffix(t.Value, "$") && t.NextType() == token.MappingStartType)
}

func (b *builder) syntaxError(err error) {
	// The library's own text shows the lines around, which may hold a secret.
	var syntax yaml.Error
	if !errors.As(err, &syntax) {
		b.Fail(Position{File: b.file}, "the file is not valid YAML")
		return
	}
	message := syntax.GetMessage()
	switch t := syntax.GetToken(); {
	case strings.Contains(message, "\t"):
		message = "indent with spaces, not tabs"
	case strings.Contains(message, "'`'"):
		message += "; take out any ``` lines of Markdown, and put a value that starts with ` in quotes"
	case t != nil && strings.Contains(t.Origin, "\u00a0"):
		message += "; there is a no-break space here, where YAML needs an ordinary one"
	}
	b.Fail(b.at(syntax.GetToken()), "invalid YAML: %s", message)
}
