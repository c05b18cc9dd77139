package yamldoc

import (
	"bytes"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// The reasons for which an Editor refuses.
var (
	ErrAnchor = errors.New("another entry would change too, through a YAML anchor (&)")
	ErrLayout = errors.New("it is written in a form of YAML that cannot be edited in place")
)

const byteOrderMark = "\uFEFF"

// documentEnd is for an empty document, whose skeleton cannot tell this marker from its start.
var documentEnd = regexp.MustCompile(`(?:^|[\r\n])(\.\.\.)(?:\s|$)`)

// Editor changes a file that is a list of mappings, and keeps every byte that it need not change.
// The library would write the whole file in its own style, so an edit is a splice of the text.
// It is refused unless the result parses as the old list with just that change.
type Editor struct {
	file    string
	packing *Packing
	// text is the file after mark, its byte order mark if it has one.
	mark     string
	text     []byte
	skeleton skeleton
	root     *Node
	anchors  map[string]*Node
}

// splice puts text in the place of a span. Its \n become the file's own line ends.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

// Edit returns an editor of a list or an empty file. For anything else it records a mistake, and returns nil.
func (r *Reader) Edit(file string, data []byte, what string) *Editor {
	mistakes := len(r.Mistakes)
	root := r.Parse(file, data)
	if !root.Is(Null) && !r.expect(root, what, List) || len(r.Mistakes) > mistakes {
		return nil
	}
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	return &Editor{file, r.Packing, string(data[:len(data)-len(text)]), text, skeletonOf(text), root, r.anchors}
}

// Text returns the file with the edits so far.
func (e *Editor) Text() []byte { return append([]byte(e.mark), e.text...) }

// Items returns the list's items with their indexes.
func (e *Editor) Items() iter.Seq2[int, *Node] {
	return func(yield func(int, *Node) bool) {
		i := 0
		for item := range e.root.All() {
			if !yield(i, item) {
				return
			}
			i++
		}
	}
}

// Append adds an item at the end, in the list's style.
func (e *Editor) Append(item *Node) error {
	document := e.skeleton.document()
	list, end := e.skeleton.collection(document), document.end
	var splices []splice
	switch {
	case e.root.Kind == Null && list.start < list.end:
		splices = []splice{{list.span, ""}, e.insertLines(end, BlockItem(item))} // it spells out null
	case list.flow && len(list.entries) == 0:
		splices = []splice{insert(list.end-1, "\n  "+flowText(item)+"\n")}
	case list.flow:
		splices = e.addEntry(list, flowText(item))
	case e.root.Kind == Null:
		if at := documentEnd.FindSubmatchIndex(e.text); at != nil {
			end = at[2]
		}
		splices = []splice{e.insertLines(end, BlockItem(item))}
	default:
		// It follows any comments at the end, which may be the last item's.
		var lines strings.Builder
		for line := range strings.Lines(BlockItem(item)) {
			lines.WriteString(e.indentOf(list.start) + line)
		}
		splices = []splice{e.insertLines(end, lines.String())}
	}
	return e.apply(e.root.Len(), item, splices...)
}

// Remove takes out an item, with the comments on its lines. Each of its anchors moves to its first
// alias. One on the whole item goes there without ownKeys, which no other item would take from it.
func (e *Editor) Remove(index int, ownKeys ...string) error {
	list, err := e.list()
	if err != nil {
		return err
	}
	cut := e.cutEntries(list, index, index+1)
	if len(cut) == 1 && cut[0].span == (span{0, len(e.text)}) {
		cut[0].text = "\n" // a watcher takes an empty file for one that is being written
	}
	return e.apply(index, nil, append(cut, e.handOnAnchors(list, index, ownKeys)...)...)
}

func (e *Editor) handOnAnchors(list collection, index int, ownKeys []string) (splices []splice) {
	entry, leaving := list.entries[index], map[string]*Node{}
	for anchor := range e.skeleton.names('&', entry) {
		name := string(e.text[anchor.start+1 : anchor.end])
		if leaving[name] = e.anchors[name]; anchor.start == e.skeleton.item(list, index).start && leaving[name].Is(Map) {
			leaving[name] = without(leaving[name], ownKeys...)
		}
	}
	for alias := range e.skeleton.names('*', span{entry.end, list.end}) {
		if name := string(e.text[alias.start+1 : alias.end]); leaving[name] != nil {
			splices = append(splices, splice{alias, "&" + name + " " + flowText(leaving[name])})
			delete(leaving, name)
		}
	}
	return splices
}

// Set gives a key of an item a scalar value.
func (e *Editor) Set(index int, key string, value *Node) error {
	f, err := e.field(index, key)
	switch {
	case err != nil:
		return err
	case f.written:
		return e.apply(index, f.with(value), splice{f.value, flowText(value)})
	case f.mapping.flow:
		return e.apply(index, f.with(value), e.addEntry(f.mapping, quote(key)+": "+flowText(value))...)
	}
	return e.apply(index, f.with(value), e.addEntry(f.mapping, key+": "+flowText(value))...)
}

// Extend adds a scalar to the list under a key of an item. A single value there becomes a list of two.
func (e *Editor) Extend(index int, key string, value *Node) error {
	f, err := e.field(index, key)
	if err != nil || !f.written {
		return ErrLayout
	}
	old := f.item.Value(key)
	if old.Kind != List {
		first := string(e.text[f.value.start:f.value.end])
		// Between brackets, ${NAME} needs quotes.
		if strings.ContainsAny(first, "\r\n") || !old.quoted && strings.ContainsAny(first, ",[]{}") {
			first = flowText(old)
		}
		return e.apply(index, f.with(&Node{Kind: List, Items: []*Node{old, value}}), splice{f.value, "[" + first + ", " + flowText(value) + "]"})
	}
	list, text := e.skeleton.collection(f.value), flowText(value)
	if !list.flow {
		text = "- " + text
	}
	if len(list.entries) == 0 {
		return ErrLayout
	}
	return e.apply(index, f.with(&Node{Kind: List, Items: append(slices.Clone(old.Items), value)}), e.addEntry(list, text)...)
}

// Keep leaves only the items from one index up to another in the list under a key of an item.
// A list on one line becomes a single value if that is all that is left.
func (e *Editor) Keep(index int, key string, from, to int) error {
	f, err := e.field(index, key)
	if err != nil || !f.written {
		return ErrLayout
	}
	items, list := f.item.Value(key).Items, e.skeleton.collection(f.value)
	if len(list.entries) != len(items) {
		return ErrLayout
	}
	if list.flow && to == from+1 && e.skeleton.lineStart(list.end) <= list.start {
		kept := list.entries[from]
		return e.apply(index, f.with(items[from]), splice{span{list.start, kept.start}, ""}, splice{span{kept.end, list.end}, ""})
	}
	cuts := slices.Concat(e.cutEntries(list, 0, from), e.cutEntries(list, to, len(items)))
	return e.apply(index, f.with(&Node{Kind: List, Items: items[from:to]}), cuts...)
}

func (e *Editor) list() (collection, error) {
	list := e.skeleton.collection(e.skeleton.document())
	if len(list.entries) != e.root.Len() {
		return list, ErrLayout
	}
	return list, nil
}

// field is a key of an item.
type field struct {
	item    *Node
	key     string
	mapping collection
	// written is set if the item spells the key itself, with the value at that span.
	written bool
	value   span
}

func (e *Editor) field(index int, key string) (field, error) {
	list, err := e.list()
	if err != nil {
		return field{}, err
	}
	f := field{key: key, mapping: e.skeleton.collection(e.skeleton.item(list, index))}
	for i, item := range e.Items() {
		if i == index {
			f.item = item
			break
		}
	}
	for _, pair := range f.mapping.entries {
		colon := pair.start + bytes.IndexByte(e.skeleton[pair.start:pair.end], ':')
		if colon < pair.start {
			return f, ErrLayout
		}
		if strings.Trim(string(e.text[pair.start:colon]), " \t\"'") == key && f.item.Value(key) != nil {
			f.written, f.value = true, e.skeleton.trim(span{colon + 1, pair.end})
		}
	}
	if len(f.mapping.entries) == 0 {
		return f, ErrLayout
	}
	return f, nil
}

// with returns the item as it is with another value for the key.
func (f field) with(value *Node) *Node {
	return &Node{Kind: Map, Pairs: append(without(f.item, f.key).Pairs, Pair{Key: f.key, Value: value})}
}

func without(mapping *Node, keys ...string) *Node {
	isDropped := func(pair Pair) bool { return slices.Contains(keys, pair.Key) }
	return &Node{Kind: Map, Pairs: slices.DeleteFunc(slices.Clone(mapping.Pairs), isDropped)}
}

func (e *Editor) indentOf(offset int) string {
	return strings.Repeat(" ", offset-e.skeleton.lineStart(offset))
}

// insertLines adds whole lines at the start of a line, or after a last one that has no end.
func (e *Editor) insertLines(at int, lines string) splice {
	if at > 0 && e.skeleton[at-1] != '\n' {
		lines = "\n" + lines
	}
	return insert(at, lines)
}

// addEntry adds an entry to a collection that has some. A comment stays with the one that it follows.
func (e *Editor) addEntry(c collection, text string) []splice {
	last := c.entries[len(c.entries)-1]
	nextLine := e.skeleton.nextLine(last.end)
	if c.flow && (nextLine >= c.end || !e.skeleton.startsLine(last.start)) {
		return []splice{insert(last.end, ", "+text)}
	}
	text = e.indentOf(last.start) + text
	switch {
	case !c.flow:
		return []splice{e.insertLines(nextLine, text+"\n")}
	case e.skeleton.isBlank(last.end, c.end-1):
		return []splice{insert(last.end, ","), insert(nextLine, text+"\n")}
	}
	return []splice{insert(e.skeleton.nextLine(e.skeleton.trim(span{last.end, c.end - 1}).start), text+",\n")}
}

// cutEntries removes a list's entries from one index up to another, and as many commas.
func (e *Editor) cutEntries(list collection, from, to int) (cuts []splice) {
	for i := from; i < to; i++ {
		entry := list.entries[i]
		if !list.flow {
			cuts = append(cuts, e.cut(entry))
			continue
		}
		switch after := e.skeleton.trim(span{entry.end, list.end}).start; {
		case e.skeleton[after] == ',':
			cuts = append(cuts, e.cut(span{entry.start, after + 1}))
		case from == 0:
			cuts = append(cuts, e.cut(entry))
		default:
			// The comma after the entry that is now last must go.
			comma := e.skeleton.trim(span{list.entries[from-1].end, list.end}).start
			next := list.entries[from].start
			if e.skeleton.nextLine(comma) <= next {
				next = comma + 1
			}
			cuts = append(slices.Insert(cuts, 0, splice{span{comma, next}, ""}), e.cut(entry))
		}
	}
	return cuts
}

// cut removes a span with the spaces after it, or its whole lines if it has them to itself.
func (e *Editor) cut(s span) splice {
	if end := e.skeleton.nextLine(s.end); e.skeleton.startsLine(s.start) && e.skeleton.isBlank(s.end, end) {
		return splice{span{e.skeleton.lineStart(s.start), end}, ""}
	}
	if e.skeleton[s.end-1] == ',' && !e.skeleton.isBlank(s.end, e.skeleton.nextLine(s.end)) {
		s.end = e.skeleton.trim(span{s.end, len(e.text)}).start
	}
	return splice{s, ""}
}

// lineEnd is that of the first line.
func (e *Editor) lineEnd() string {
	switch i := bytes.IndexAny(e.text, "\r\n"); {
	case i < 0:
		return "\n"
	case bytes.HasPrefix(e.text[i:], []byte("\r\n")):
		return "\r\n"
	default:
		return string(e.text[i])
	}
}

// apply makes splices, which are in order, if that leaves want at an index, or with nil removes the item there.
func (e *Editor) apply(index int, want *Node, splices ...splice) error {
	var text []byte
	done := 0
	for _, s := range splices {
		text = append(append(text, e.text[done:max(done, s.start)]...), strings.ReplaceAll(s.text, "\n", e.lineEnd())...)
		done = s.end
	}
	text = append(text, e.text[done:]...)
	r := Reader{Packing: e.packing}
	root := r.Parse(e.file, text)
	switch {
	case len(r.Mistakes) == 0 && e.differsOnlyAt(root, index, want):
		e.text, e.skeleton, e.root, e.anchors = text, skeletonOf(text), root, r.anchors
		return nil
	case len(text) > MaxBytes:
		return errors.New(r.Mistakes[0].Message)
	case e.hasAnchorIn(index):
		return ErrAnchor
	}
	return ErrLayout
}

func (e *Editor) differsOnlyAt(root *Node, index int, want *Node) bool {
	next, stop := iter.Pull(root.All())
	defer stop()
	nextIs := func(item *Node) bool { got, _ := next(); return sameValue(got, item) }
	for i, item := range e.Items() {
		if i == index {
			item = want
		}
		if item != nil && !nextIs(item) {
			return false
		}
	}
	return (index < e.root.Len() || nextIs(want)) && nextIs(nil) && (root.Is(List) || root.Is(Null))
}

func (e *Editor) hasAnchorIn(index int) bool {
	list, err := e.list()
	return err == nil && index < len(list.entries) && bytes.IndexByte(e.skeleton[list.entries[index].start:list.entries[index].end], '&') >= 0
}
