package auditreport

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"
)

// call is what a report needs of a line. Its texts point into the line.
type call struct {
	event []byte
	// chain and seq are 0 in a line without a seal.
	chain, seq uint64
	time       time.Time
	// day is in UTC.
	day                                       []byte
	requestID, key, keyID, issuer, role, tool []byte
	isDenied                                  bool
	rows                                      int64
	// datasets includes those that a refused call asked for.
	datasets, columns, maskedColumns, lookups [][]byte
	// hasColumns is false in the log of a release that recorded neither columns nor what a refused call asked for.
	hasColumns bool
}

// parse reports false for a line that is torn or damaged. It is written out, since encoding/json is too slow for a million lines.
func (c *call) parse(line []byte) bool {
	*c = call{datasets: c.datasets[:0], columns: c.columns[:0], maskedColumns: c.maskedColumns[:0], lookups: c.lookups[:0]}
	s := scanner{rest: line}
	s.expect('{')
	for more := true; more && !s.failed; more = s.accept(',') {
		name := s.quoted()
		s.expect(':')
		c.readField(name, &s)
	}
	s.expect('}')
	// A full disk can take all of a line but its newline, and later a line of the server's own log. That call was answered.
	s.require(len(s.rest) == 0 || bytes.HasPrefix(s.rest, []byte("time=")))
	return !s.failed && c.event != nil && !c.time.IsZero()
}

func (c *call) readField(name []byte, s *scanner) {
	switch string(name) {
	case `"event"`:
		c.event = s.text()
	case `"chain"`:
		c.chain = s.number(s.text(), 16, 64)
	case `"seq"`:
		c.seq = s.number(s.word(), 10, 63)
	case `"ts"`:
		ts := s.text()
		s.require(c.time.UnmarshalText(ts) == nil)
		if c.day, _, _ = bytes.Cut(ts, []byte("T")); c.time.Location() != time.UTC {
			c.day = c.time.UTC().AppendFormat(nil, time.DateOnly)
		}
	case `"request_id"`:
		c.requestID = s.text()
	case `"key"`:
		c.key = s.text()
	case `"key_id"`:
		c.keyID = s.text()
	case `"issuer"`:
		c.issuer = s.text()
	case `"role"`:
		c.role = s.text()
	case `"tool"`:
		c.tool = s.text()
	case `"decision"`:
		c.isDenied = string(s.text()) == "denied"
	case `"rows"`:
		c.rows = int64(s.number(s.word(), 10, 63))
	case `"datasets"`, `"requested"`:
		c.datasets = s.appendTexts(c.datasets)
	case `"columns"`:
		c.columns, c.hasColumns = s.appendTexts(c.columns), true
	case `"masked_columns"`:
		c.maskedColumns = s.appendTexts(c.maskedColumns)
	case `"lookups"`:
		c.lookups = s.appendTexts(c.lookups)
	default:
		s.skipValue()
	}
}

// scanner reads a line of JSON. After a failure it reads nothing more.
type scanner struct {
	rest   []byte
	failed bool
}

func (s *scanner) require(ok bool) {
	if !ok {
		s.rest, s.failed = nil, true
	}
}

// next gives the first byte that is no space, or 0 at the end.
func (s *scanner) next() byte {
	for ; len(s.rest) > 0; s.rest = s.rest[1:] {
		if s.rest[0] != ' ' {
			return s.rest[0]
		}
	}
	return 0
}

func (s *scanner) take(n int) (taken []byte) {
	taken, s.rest = s.rest[:n], s.rest[n:]
	return taken
}

func (s *scanner) accept(c byte) bool {
	found := s.next() == c
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *scanner) expect(c byte) { s.require(s.accept(c)) }

// quoted returns a string as it is written, with its quotes.
func (s *scanner) quoted() []byte {
	for end := 1; s.next() == '"'; {
		quote := bytes.IndexByte(s.rest[end:], '"')
		if quote < 0 {
			break
		}
		end += quote + 1
		backslashes := 0
		for s.rest[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return s.take(end)
		}
	}
	s.require(false)
	return []byte(`""`)
}

// text returns a string's content.
func (s *scanner) text() []byte {
	quoted := s.quoted()
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	s.require(json.Unmarshal(quoted, &text) == nil)
	return []byte(text)
}

func (s *scanner) appendTexts(texts [][]byte) [][]byte {
	if s.next() == 'n' {
		s.require(string(s.word()) == "null")
		return texts
	}
	s.expect('[')
	for more := s.next() != ']'; more && !s.failed; more = s.accept(',') {
		texts = append(texts, s.text())
	}
	s.expect(']')
	return texts
}

// word returns a number, true, false or null.
func (s *scanner) word() []byte {
	s.next()
	n := 0
	for n < len(s.rest) && s.rest[n] != ',' && s.rest[n] != '}' && s.rest[n] != ' ' {
		n++
	}
	return s.take(n)
}

func (s *scanner) number(digits []byte, base, bits int) uint64 {
	n, err := strconv.ParseUint(string(digits), base, bits)
	s.require(err == nil)
	return n
}

func (s *scanner) skipValue() {
	if c := s.next(); c != '"' && c != '[' && c != '{' {
		s.word()
		return
	}
	for depth := 0; ; {
		switch s.next() {
		case 0:
			s.require(false)
			return
		case '"':
			s.quoted()
		case '[', '{':
			depth++
			s.take(1)
		case ']', '}':
			depth--
			s.take(1)
		default:
			s.take(1)
		}
		if depth == 0 {
			return
		}
	}
}
