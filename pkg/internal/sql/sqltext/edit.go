package sqltext

import (
	"cmp"
	"slices"
	"strings"
)

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// Contains reports whether inner lies wholly within s.
func (s Span) Contains(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// Edit replaces a span with Text. Spans always refer to the original text, so
// edits from several places can be gathered and applied at once, with no second parse.
type Edit struct {
	Span
	Text string
}

// Insert adds text at an offset.
func Insert(offset int, text string) Edit { return Edit{Span{offset, offset}, text} }

// ReplaceName replaces a name in the part of sql that will be kept. A quoted name may touch
// its neighbours, as in FROM"edits"e, so it adds the spaces that keep the new text apart from them.
func ReplaceName(sql string, part, name Span, text string) Edit {
	if name.Start > 0 && sql[name.Start-1] > ' ' {
		text = " " + text
	}
	if name.End < part.End && sql[name.End] > ' ' {
		text += " "
	}
	return Edit{name, text}
}

// Apply returns a part of sql with the edits made. They must lie within that part and not overlap, but may come in
// any order. Insertions at one offset keep their order, and go before a replacement that starts there.
func Apply(sql string, part Span, edits []Edit) string {
	byPosition := func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }
	if !slices.IsSortedFunc(edits, byPosition) {
		edits = slices.Clone(edits)
		slices.SortStableFunc(edits, byPosition)
	}
	size := part.End - part.Start
	for _, edit := range edits {
		size += len(edit.Text)
	}
	var out strings.Builder
	out.Grow(size)
	copied := part.Start
	for _, edit := range edits {
		out.WriteString(sql[copied:edit.Start])
		out.WriteString(edit.Text)
		copied = edit.End
	}
	out.WriteString(sql[copied:part.End])
	return out.String()
}
