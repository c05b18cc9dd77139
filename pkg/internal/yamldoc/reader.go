package yamldoc

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/suggest"
)

// Mistake is something wrong at a place.
type Mistake struct {
	At      Position
	Message string
}

// Reader reads typed values from nodes and collects what is wrong with them.
// A nil node is an absent value: its methods return nothing and record nothing.
// Their argument `what` names the value in messages, which never quote it.
type Reader struct {
	// Getenv expands variables in values. When nil, ${…} is ordinary text.
	Getenv func(string) string
	// StandIn, if set, gives the text for a variable that is unset and has no default.
	StandIn func(at Position, what, name string) string
	// Packing is optional.
	Packing  *Packing
	Mistakes []Mistake
	// anchors holds those of the latest file.
	anchors map[string]*Node
}

// Fail records a mistake.
func (r *Reader) Fail(at Position, format string, args ...any) {
	r.Mistakes = append(r.Mistakes, Mistake{at, fmt.Sprintf(format, args...)})
}

func (r *Reader) expect(n *Node, what string, kind Kind) bool {
	if n != nil && n.Kind != kind {
		r.Fail(n.At, "%s must be %s, not %s", what, kind, n.Kind)
	}
	return n.Is(kind)
}

// Items returns the items of a list.
func (r *Reader) Items(n *Node, what string) []*Node {
	if !r.expect(n, what, List) {
		return nil
	}
	if n.packs != nil {
		return slices.Collect(n.All())
	}
	return n.Items
}

// Each is Items for a list that may be too long to hold at once.
func (r *Reader) Each(n *Node, what string) iter.Seq[*Node] {
	r.expect(n, what, List)
	return n.All()
}

// Pairs returns the entries of a mapping whose keys are free.
func (r *Reader) Pairs(n *Node, what string) []Pair {
	if !r.expect(n, what, Map) {
		return nil
	}
	return n.Pairs
}

// Shape lists the keys of a kind of mapping.
type Shape struct {
	// What names such a mapping in messages, as in "a dataset".
	What               string
	Required, Optional []string
}

// Fields holds a mapping's values by key.
type Fields map[string]*Node

// Fields returns the known entries of a mapping, or nil if n is not a mapping.
func (r *Reader) Fields(n *Node, shape Shape) Fields {
	if !r.expect(n, shape.What, Map) {
		return nil
	}
	fields := make(Fields, len(n.Pairs))
	for _, pair := range n.Pairs {
		if slices.Contains(shape.Required, pair.Key) || slices.Contains(shape.Optional, pair.Key) {
			fields[pair.Key] = pair.Value
			continue
		}
		known := slices.Concat(shape.Required, shape.Optional)
		if meant, ok := suggest.Nearest(pair.Key, known); ok {
			r.Fail(pair.At, "unknown key %q in %s; did you mean %q?", pair.Key, shape.What, meant)
		} else {
			r.Fail(pair.At, "unknown key %s in %s, which takes %s", quoteKey(pair.Key), shape.What, strings.Join(known, ", "))
		}
	}
	for _, key := range shape.Required {
		if fields[key] == nil {
			r.Require(n, shape, key)
		}
	}
	return fields
}

// Require reports a key that the mapping n lacks, unless it is there in a misspelling, which Fields reports.
func (r *Reader) Require(n *Node, shape Shape, key string) {
	known := slices.Concat(shape.Required, shape.Optional)
	for _, pair := range n.Pairs {
		meant := pair.Key
		if !slices.Contains(known, meant) {
			meant, _ = suggest.Nearest(pair.Key, known)
		}
		if meant == key {
			return
		}
	}
	r.Fail(n.At, "%s needs the key %q", shape.What, key)
}

// quoteKey shows only the start of a key that swallowed its value, as
// {sha256:abc} does for want of a space.
func quoteKey(key string) string {
	if end := strings.IndexAny(key, ":="); end >= 0 {
		return strconv.Quote(key[:end+1]+"…") + " (write key: value, with a space)"
	}
	return strconv.Quote(key)
}

// Text returns a scalar as it was spelled, with variables expanded.
func (r *Reader) Text(n *Node, what string) (string, bool) {
	if !r.expect(n, what, Scalar) {
		return "", false
	}
	if r.Getenv == nil {
		return n.Text, true
	}
	text, errs := r.expand(n, what)
	for _, err := range errs {
		r.Fail(n.At, "%s: %v", what, err)
	}
	return text, len(errs) == 0
}

// Bool returns true or false, or fallback for anything else.
func (r *Reader) Bool(n *Node, what string, fallback bool) bool {
	text, ok := r.Text(n, what)
	if !ok {
		return fallback
	}
	switch strings.ToLower(text) {
	case "true":
		return true
	case "false":
		return false
	}
	r.Fail(n.At, "%s must be true or false", what)
	return fallback
}

// Count returns a decimal number from 1 to most, or fallback for anything else.
func (r *Reader) Count(n *Node, what string, most, fallback int) int {
	text, ok := r.Text(n, what)
	if !ok {
		return fallback
	}
	// Programs that write JSON may spell 100 as 100.0.
	count, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(text), ".0"))
	if err != nil || count < 1 || count > most {
		r.Fail(n.At, "%s must be a whole number from 1 to %d, in digits only", what, most)
		return fallback
	}
	return count
}
