package yamldoc

import (
	"bytes"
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
const MaxBytes = 16 << 20

const maxDepth = 64

// Parse reads a file of one document. An empty file is a Null node. The result
// is nil when a mistake leaves nothing to check further.
func (r *Reader) Parse(file string, data []byte) (root *Node) {
	b := builder{Reader: r, file: file, anchors: map[string]*Node{}}
	defer func() {
		// The library indexes past its tokens on some broken input.
		if recover() != nil {
			root = nil
			r.Fail(Position{File: file}, "the file is not valid YAML")
		}
	}()
	text, ok := b.decode(data)
	if !ok {
		return nil
	}
	tokens := lexer.Tokenize(text)
	if !b.checkTokens(tokens) {
		return nil
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		b.syntaxError(err)
		return nil
	}
	root = &Node{At: Position{file, 1, 1}}
	for _, document := range parsed.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			root = b.node(document.Body)
		}
	}
	if b.aborted {
		return nil
	}
	return root
}

func (b *builder) decode(data []byte) (string, bool) {
	switch {
	case len(data) > MaxBytes:
		b.Fail(Position{File: b.file}, "the file is larger than %d MiB", MaxBytes>>20)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		b.Fail(Position{File: b.file}, "the file is not UTF-8 text; save it as UTF-8")
	default:
		text := strings.TrimPrefix(string(data), "\uFEFF")
		return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), true
	}
	return "", false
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
