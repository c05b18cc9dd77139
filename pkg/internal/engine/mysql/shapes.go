package mysql

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	"warehouse-mcp/pkg/internal/engine"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// textShapes holds the shapes of query whose results lose nothing in the text protocol.
// That takes one round trip where preparing takes two, which is most of a key lookup's time.
type textShapes struct {
	mu sync.RWMutex
	// known gives the fields that the server declared on preparing each, which the text protocol lacks.
	known map[weak.Pointer[sqltext.Template]][]field
}

const maxTextShapes = 2000

func (s *textShapes) find(shape *engine.Shape) (declared []field, found bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	declared, found = s.known[weak.Make(shape.Template)]
	return declared, found
}

// consider adds a shape if the fields of its result allow.
func (s *textShapes) consider(shape *engine.Shape, fields resultFields) {
	if slices.ContainsFunc(fields.sent, field.needsBinaryProtocol) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil || len(s.known) == maxTextShapes {
		s.known = map[weak.Pointer[sqltext.Template]][]field{}
	}
	s.known[weak.Make(shape.Template)] = fields.declared
}

func (f field) needsBinaryProtocol() bool {
	// As text, a FLOAT has six digits, and a DOUBLE is rounded to its decimals if it has fewer than this.
	const anyDecimals = 31
	isRounded := f.code == codeFloat || f.code == codeDouble && f.decimals < anyDecimals
	// A column is named after its expression, and so would be after a value in it.
	return isRounded || f.code == codeBit || strings.Contains(f.name, "?")
}

// mayGoAsText reports whether a query repeats, and its values can stand in its SQL and mean the same.
func mayGoAsText(query *engine.Query) bool {
	staysBound := func(value schema.Value) bool {
		// Text that has no column's type may be the pseudonym key, which must not show in the list of processes.
		return value.Type.Kind != schema.Integer && (value.Type.Name == "" || value.Type.Kind != schema.Text && value.Type.Kind != schema.UUID)
	}
	return query.Shape != nil && query.Shape.OnlyCompared && !slices.ContainsFunc(query.Values, staysBound)
}

// withLiterals writes the arguments, which are integers and text, in place of the placeholders.
func (s statement) withLiterals() string {
	if len(s.args) == 0 {
		return s.sql
	}
	d, args := mysqldialect.Dialect{}, s.args
	var sql strings.Builder
	sql.Grow(len(s.sql) + 16*len(args))
	for token := range d.Syntax().Tokens(s.sql) {
		if token.Kind == sqltext.Symbol && token.Text == "?" {
			if whole, ok := args[0].(int64); ok {
				token.Text = d.Literal(schema.Value{Type: schema.Type{Kind: schema.Integer}, Text: strconv.FormatInt(whole, 10)})
			} else {
				token.Text = quoteText(args[0].(string))
			}
			sql.WriteByte(' ')
			args = args[1:]
		}
		sql.WriteString(token.Text)
	}
	return sql.String()
}
