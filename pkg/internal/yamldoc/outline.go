package yamldoc

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"slices"
	"unicode/utf8"
)

// place is an offset in a text, with its line and column.
type place struct{ offset, line, column int }

// advance returns the place of a later offset.
func (p place) advance(text []byte, offset int) place {
	passed := text[p.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		p.line, p.column, passed = p.line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
	}
	return place{offset, p.line, p.column + utf8.RuneCount(passed)}
}

// longList says where a list can be cut. Whole items lie between one cut and
// the next, and the list's last item comes after them all.
type longList struct {
	flow bool
	// indent is that of a block list's dashes.
	indent int
	cuts   []place
}

func (l *longList) start() place { return l.cuts[0] }
func (l *longList) end() place   { return l.cuts[len(l.cuts)-1] }

// openCollection is a list, or a mapping in braces, that the outliner is inside.
type openCollection struct {
	longList
	mapping   bool
	itemStart int
}

// outliner follows just enough of YAML to see where items begin. It reads no
// value and finds no mistake: the library does both, for every part.
type outliner struct {
	text       []byte
	batchBytes int
	latest     place
	open       []openCollection
	found      []*longList
	// skeleton, if set, is told of each indicator and comment.
	skeleton skeleton

	// quote opened the scalar that goes on, and plain is set inside one without quotes.
	quote byte
	plain bool
	// While inBlockText is set, lines indented past parent, the last key or dash, are text.
	inBlockText bool
	parent      int
}

// outline returns the lists that are longer than about batchBytes, in the order of their starts.
func outline(text []byte, batchBytes int) []*longList {
	o := outliner{text: text, batchBytes: batchBytes, latest: place{0, 1, 1}}
	if !o.lines() {
		return nil
	}
	for len(o.open) > 0 {
		o.pop()
	}
	slices.SortFunc(o.found, func(a, b *longList) int { return cmp.Compare(a.start().offset, b.start().offset) })
	return o.found
}

// lines reads the whole text, and reports whether it is within maxDepth.
func (o *outliner) lines() bool {
	start := 0
	for line := range bytes.Lines(o.text) {
		if o.line(start, start+len(line)); len(o.open) > maxDepth {
			return false
		}
		start += len(line)
	}
	return true
}

func (o *outliner) line(start, end int) {
	rest := bytes.TrimLeft(o.text[start:end], " ")
	if len(bytes.TrimLeft(rest, " \t\n")) == 0 {
		return
	}
	first := end - len(rest)
	indent, dash := first-start, rest[0] == '-' && o.blankAt(first+1)
	switch {
	case o.quote != 0 || o.inFlow():
		// The next item of an outer list ends a quote or bracket that a typo left open.
		if !dash || !slices.ContainsFunc(o.open, func(c openCollection) bool { return !c.flow && c.indent == indent }) {
			o.tokens(start, first, end)
			return
		}
	case rest[0] == '#':
		o.skeleton.blank(first, end)
		return
	case o.inBlockText && indent > o.parent:
		return
	}
	o.quote, o.plain, o.inBlockText = 0, false, false
	for top := o.top(); top != nil && (top.flow || top.indent > indent || top.indent == indent && !dash); top = o.top() {
		o.pop()
	}
	switch top := o.top(); {
	case dash && top != nil && top.indent == indent:
		o.nextItem(start)
	case dash:
		o.push(openCollection{longList: longList{indent: indent}}, start)
	case indent == 0 && rest[0] == '%':
		return
	case indent == 0 && bytes.HasPrefix(rest, []byte("---")) && o.blankAt(first+3):
		first += 3
	}
	o.tokens(start, first, end)
}

// tokens reads a line from i on.
func (o *outliner) tokens(lineStart, i, end int) {
	keyStart := i
	for ; i < end && len(o.open) <= maxDepth; i++ {
		c, flow := o.text[i], o.inFlow()
		switch {
		case o.quote == '"' && c == '\\':
			i++
		case o.quote != 0:
			if c == o.quote {
				o.quote = 0 // a doubled ' opens again at once
			}
		case o.blankAt(i):
			if i == keyStart {
				keyStart++
			}
		case c == '#' && (i == lineStart || o.blankAt(i-1)):
			o.skeleton.blank(i, end)
			i = end
		case c == ':' && (o.blankAt(i+1) || flow && !o.plain):
			o.skeleton.mark(i, c)
			if o.plain = false; !flow {
				o.parent = keyStart - lineStart
			}
		case (c == '[' || c == '{') && (flow || !o.plain):
			o.skeleton.mark(i, c)
			o.push(openCollection{longList: longList{flow: true}, mapping: c == '{'}, i+1)
			o.plain = false
		case flow && (c == ']' || c == '}'):
			o.skeleton.mark(i, c)
			o.pop()
			o.plain = false
		case flow && c == ',':
			o.skeleton.mark(i, c)
			o.nextItem(i + 1)
			o.plain = false
		case o.plain:
		case c == '"' || c == '\'':
			o.quote = c
		case !flow && (c == '-' || c == '?') && o.blankAt(i+1):
			o.skeleton.mark(i, c)
			o.parent, keyStart = i-lineStart, i+1
		case !flow && (c == '|' || c == '>'):
			o.plain, i = true, end
		case c == '&' || c == '!':
			o.skeleton.mark(i, c)
			for !o.blankAt(i+1) && (!flow || bytes.IndexByte([]byte(",[]{}"), o.text[i+1]) < 0) {
				i++
			}
		case c == '*':
			o.skeleton.mark(i, c)
			o.plain = true
		default:
			o.plain = true
		}
	}
	o.inBlockText = o.plain && !o.inFlow()
}

func (o *outliner) blankAt(i int) bool {
	return i >= len(o.text) || o.text[i] == ' ' || o.text[i] == '\n' || o.text[i] == '\t'
}

func (o *outliner) top() *openCollection {
	if len(o.open) == 0 {
		return nil
	}
	return &o.open[len(o.open)-1]
}

func (o *outliner) inFlow() bool { return len(o.open) > 0 && o.top().flow }

func (o *outliner) push(c openCollection, offset int) {
	if !c.mapping {
		o.latest = o.latest.advance(o.text, offset)
		c.cuts, c.itemStart = []place{o.latest}, offset
	}
	o.open = append(o.open, c)
}

func (o *outliner) pop() {
	if len(o.top().cuts) > 1 {
		list := o.top().longList
		o.found = append(o.found, &list)
	}
	o.open = o.open[:len(o.open)-1]
}

// nextItem may cut the innermost list. The last item's text decides, so that
// an edit leaves the batches further on as they were.
func (o *outliner) nextItem(offset int) {
	top := o.top()
	if top.mapping {
		return
	}
	size, item := offset-top.end().offset, o.text[top.itemStart:offset]
	if size >= 4*o.batchBytes || size >= o.batchBytes/2 && crc32.ChecksumIEEE(item)%64 == 0 {
		o.latest = o.latest.advance(o.text, offset)
		top.cuts = append(top.cuts, o.latest)
	}
	top.itemStart = offset
}
