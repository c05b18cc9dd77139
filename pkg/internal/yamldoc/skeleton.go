package yamldoc

import (
	"bytes"
	"iter"
	"regexp"
)

// skeleton is a valid text's structure, at the text's own offsets. It has the indicators and
// the white space, an x for each other byte, spaces for comments, and dots for document markers.
type skeleton []byte

// span is a stretch of a text, from start up to end.
type span struct{ start, end int }

var documentMarker = regexp.MustCompile(`(?m)^(%.*|---|\.\.\.)(?:\s|$)`)

func skeletonOf(text []byte) skeleton {
	// The outliner knows only \n. These replacements move no byte.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte(" \n")), []byte("\r"), []byte("\n"))
	s := make(skeleton, len(text))
	for i, c := range text {
		if s[i] = c; !isSpace(c) {
			s[i] = 'x'
		}
	}
	(&outliner{text: text, batchBytes: MaxBytes, latest: place{0, 1, 1}, skeleton: s}).lines()
	start := 0
	for line := range bytes.Lines(text) {
		if !isSpace(line[0]) && s[start] == 'x' {
			if marker := documentMarker.FindSubmatch(line); marker != nil {
				copy(s[start:], bytes.Repeat([]byte("."), len(marker[1])))
			}
		}
		start += len(line)
	}
	return s
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func (s skeleton) mark(i int, indicator byte) {
	if s != nil {
		s[i] = indicator
	}
}

func (s skeleton) blank(from, to int) {
	for i := from; s != nil && i < to && s[i] != '\n'; i++ {
		s[i] = ' '
	}
}

// document returns all that lies between the markers, comments too.
func (s skeleton) document() span {
	start := len(s) - len(bytes.TrimLeft(s, ". \t\n"))
	if end := bytes.IndexByte(s[start:], '.'); end >= 0 {
		return span{start, start + end}
	}
	return span{start, len(s)}
}

func (s skeleton) trim(in span) span {
	for in.start < in.end && isSpace(s[in.start]) {
		in.start++
	}
	for in.start < in.end && isSpace(s[in.end-1]) {
		in.end--
	}
	return in
}

func (s skeleton) lineStart(i int) int { return bytes.LastIndexByte(s[:i], '\n') + 1 }

// nextLine returns the start of the line after that of i, or the text's end.
func (s skeleton) nextLine(i int) int {
	if end := bytes.IndexByte(s[i:], '\n'); end >= 0 {
		return i + end + 1
	}
	return len(s)
}

func (s skeleton) isBlank(from, to int) bool { return len(bytes.TrimSpace(s[from:to])) == 0 }

// startsLine reports whether only white space comes before i on its line.
func (s skeleton) startsLine(i int) bool { return s.isBlank(s.lineStart(i), i) }

// collection is where a list or mapping stands, without its anchor.
type collection struct {
	span
	flow bool
	// entries are its items with their dashes, or its pairs.
	entries []span
}

// collection reads the list or mapping that fills a span.
func (s skeleton) collection(in span) collection {
	c := collection{span: s.trim(in)}
	if c.start < c.end && s[c.start] == '&' {
		rest := s.trim(span{c.end - len(bytes.TrimLeft(s[c.start+1:c.end], "x")), c.end})
		// In `&a name: x` the anchor is the key's.
		if rest.start < rest.end && (s[rest.start] != 'x' || s.startsLine(rest.start)) {
			c.span = rest
		}
	}
	switch {
	case c.start == c.end:
	case s[c.start] == '[' || s[c.start] == '{':
		c.flow, c.entries = true, s.flowEntries(c.span)
	default:
		c.entries = s.blockEntries(c.span)
	}
	return c
}

func (s skeleton) flowEntries(in span) (entries []span) {
	depth, start := 0, in.start+1
	for i := in.start; i < in.end; i++ {
		switch s[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 || depth == 1 && s[i] == ',' {
			if entry := s.trim(span{start, i}); entry.start < entry.end {
				entries = append(entries, entry)
			}
			start = i + 1
		}
	}
	return entries
}

func (s skeleton) blockEntries(in span) (entries []span) {
	indent, isList := in.start-s.lineStart(in.start), s[in.start] == '-'
	start, depth := in.start, 0
	for i := in.start; i < in.end; i++ {
		switch s[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '\n':
			// A list under a key may be indented no more than the key.
			first := i + 1 + indent
			if depth == 0 && first < in.end && !isSpace(s[first]) && (s[first] == '-') == isList && len(bytes.Trim(s[i+1:first], " ")) == 0 {
				entries, start = append(entries, s.trim(span{start, i})), first
			}
		}
	}
	return append(entries, span{start, in.end})
}

// names yields each anchor (&) or alias (*) in a span, with its indicator.
func (s skeleton) names(indicator byte, in span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := in.start; i < in.end; i++ {
			if s[i] == indicator && !yield(span{i, in.end - len(bytes.TrimLeft(s[i+1:in.end], "x"))}) {
				return
			}
		}
	}
}

// item returns the value of a list's entry.
func (s skeleton) item(list collection, i int) span {
	if list.flow {
		return list.entries[i]
	}
	return s.trim(span{list.entries[i].start + 1, list.entries[i].end})
}
