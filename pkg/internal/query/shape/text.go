// Package shape owns what the query cache needs beside the compiler: a text's shape, which is the text without the
// literals that it compares; templates of the SQL that was compiled for it; and a store that is bounded in bytes.
package shape

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maxLiterals bounds those that may leave a text's shape.
const maxLiterals = 1000

// Digest stands for a shape.
type Digest [sha256.Size]byte

// Text is SQL that has been split at its plain literals.
type Text struct {
	sql string
	// Literals holds the numbers and strings that have a class, as they are written.
	Literals []string
	offsets  []int
	// Skeleton is equal for texts that differ only in Literals, each within its class.
	Skeleton Digest
}

// Parameters says, for each of a text's Literals, whether it may vary within the shape. With nil none may.
type Parameters []bool

func (p Parameters) has(literal int) bool { return literal < len(p) && p[literal] }

// Lex splits any text. The context is whatever else its shape depends on.
func Lex(syntax sqltext.Syntax, sql string, context ...string) *Text {
	t := &Text{sql: sql}
	var buffer [512]byte
	key, offset, copied := appendTexts(buffer[:0], context...), 0, 0
	for token := range syntax.Tokens(sql) {
		if token.Kind == sqltext.Literal && len(t.Literals) < maxLiterals {
			if c := classOf(token.Text); c.form != noForm {
				t.Literals, t.offsets = append(t.Literals, token.Text), append(t.offsets, offset)
				key = binary.AppendUvarint(append(appendTexts(key, sql[copied:offset]), byte(c.form)), uint64(c.value))
				copied = offset + len(token.Text)
			}
		}
		offset += len(token.Text)
	}
	t.Skeleton = sha256.Sum256(appendTexts(key, sql[copied:]))
	return t
}

// Whole is Lex for a text whose literals all belong to its shape.
func Whole(sql string, context ...string) *Text {
	return &Text{sql: sql, Skeleton: sha256.Sum256(appendTexts(appendTexts(nil, context...), sql))}
}

// appendTexts writes lengths too, so that no text can pass for several.
func appendTexts(key []byte, texts ...string) []byte {
	key = binary.AppendUvarint(key, uint64(len(texts)))
	for _, text := range texts {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	return key
}

// Shape is equal for texts that differ only in the parameters, each within its class.
func (t *Text) Shape(parameters Parameters) Digest {
	var buffer [256]byte
	key := append(buffer[:0], t.Skeleton[:]...)
	for i, literal := range t.Literals {
		if parameters.has(i) {
			literal = ""
		}
		key = appendTexts(key, literal)
	}
	return sha256.Sum256(key)
}

// Parameters picks the literals that the parser has read just as Lex did. compared gives their values by offset.
func (t *Text) Parameters(compared map[int]string) (parameters Parameters) {
	for i, literal := range t.Literals {
		at, value := t.offsets[i], sqltext.LiteralValue(literal)
		if at > 0 && t.sql[at-1] == '-' && literal[0] != '\'' && compared[at-1] != "" {
			at, value = at-1, "-"+value
		}
		if parsed, found := compared[at]; found && parsed == value && standInFormats[classOf(literal)] != "" {
			if parameters == nil {
				parameters = make(Parameters, len(t.Literals))
			}
			parameters[i] = true
		}
	}
	return parameters
}

// Without gives the text with a space for each parameter.
func (t *Text) Without(parameters Parameters) string {
	return t.replace(parameters, func(int) string { return " " })
}

// WithStandIns gives another text of the same shape, in which each parameter has a value of its own that is not the caller's.
func (t *Text) WithStandIns(parameters Parameters) string {
	return t.replace(parameters, func(i int) string { return standIn(t.Literals[i], i) })
}

func (t *Text) replace(parameters Parameters, with func(literal int) string) string {
	var edits []sqltext.Edit
	for i, at := range t.offsets {
		if parameters.has(i) {
			edits = append(edits, sqltext.Edit{Span: sqltext.Span{Start: at, End: at + len(t.Literals[i])}, Text: with(i)})
		}
	}
	return sqltext.Apply(t.sql, sqltext.Span{End: len(t.sql)}, edits)
}

// Template finds where the parameters went, by comparing what was compiled from the text with what was compiled from
// WithStandIns. A constant of the policy's is the same in both, so it never becomes a hole. The template holds no
// parameter's value. It is nil if the two differ in anything else, such as a name that was made of a literal.
func (t *Text) Template(syntax sqltext.Syntax, parameters Parameters, compiled, withStandIns string) *sqltext.Template {
	byStandIn := map[string]int{}
	for i, literal := range t.Literals {
		if parameters.has(i) {
			byStandIn[standIn(literal, i)] = i
		}
	}
	template, offset, copied := &sqltext.Template{}, 0, 0
	for token := range syntax.Tokens(withStandIns) {
		expected := token.Text
		if i, isStandIn := byStandIn[token.Text]; isStandIn && startsWith(syntax, compiled, t.Literals[i]) {
			template.Pieces, template.Holes = append(template.Pieces, withStandIns[copied:offset]), append(template.Holes, i)
			expected, copied = t.Literals[i], offset+len(token.Text)
		}
		var same bool
		if compiled, same = strings.CutPrefix(compiled, expected); !same {
			return nil
		}
		offset += len(token.Text)
	}
	if compiled != "" {
		return nil
	}
	template.Pieces = append(template.Pieces, withStandIns[copied:])
	return template
}

func startsWith(syntax sqltext.Syntax, sql, token string) bool {
	for first := range syntax.Tokens(sql) {
		return first.Text == token
	}
	return false
}
