package postgres

import (
	"slices"
	"strconv"
	"time"
)

// These bound a connection's named statements. The server needs about a hundred times a statement's text.
const maxStatements, maxStatementBytes = 64, 128 << 10

// statement is a named statement of a direct connection: a shape's query, or the witness of a tableCheck.
type statement struct {
	// key is a *sqltext.Template for a query, and a string for a witness.
	key     any
	name    string
	bytes   int
	created time.Time
	// refused is set for one that is not to be used. It is kept so that it is not tried again.
	refused bool
	// prepared is set once the server has it.
	prepared bool
	// used is when a witness was last asked for.
	used time.Time
	shapeState
}

// statements is an LRU list of them, with the most recently used one last.
type statements struct {
	list  []*statement
	bytes int
	named int
	// unused holds the names for the next transaction to close.
	unused []string
}

// find gives nil unless there is a statement that was made after that time.
func (s *statements) find(key any, after time.Time) *statement {
	for i, found := range slices.Backward(s.list) {
		if found.key != key {
			continue
		}
		if !found.created.After(after) {
			s.discard(found)
			return nil
		}
		s.list = append(slices.Delete(s.list, i, i+1), found)
		return found
	}
	return nil
}

// add makes room for a statement, which is yet to be prepared. No name is used twice.
func (s *statements) add(key any, bytes int) *statement {
	for len(s.list) > 0 && (len(s.list) >= maxStatements || s.bytes+bytes > maxStatementBytes) {
		s.discard(s.list[0])
	}
	s.named++
	added := &statement{key: key, name: "warehouse_mcp_" + strconv.Itoa(s.named), bytes: bytes, created: time.Now()}
	s.list, s.bytes = append(s.list, added), s.bytes+bytes
	return added
}

func (s *statements) discard(old *statement) {
	if at := slices.Index(s.list, old); at >= 0 {
		s.list, s.bytes, s.unused = slices.Delete(s.list, at, at+1), s.bytes-old.bytes, append(s.unused, old.name)
	}
}
