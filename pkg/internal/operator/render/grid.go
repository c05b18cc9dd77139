package render

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// widestPadding keeps one long cell from stretching every other row.
const widestPadding = 60

// Grid is text in columns. Each row has a cell for each name in Header.
type Grid struct {
	Header []string
	Rows   [][]string
	// alignRight, if set, marks the columns that are aligned to the right.
	alignRight []bool
}

func (g Grid) String() string {
	widths := make([]int, len(g.Header))
	lines := make([][]string, 0, len(g.Rows)+1)
	for _, row := range append([][]string{g.Header}, g.Rows...) {
		cells := make([]string, len(row))
		for i, text := range row {
			cells[i] = Printable(text)
			widths[i] = max(widths[i], min(displayWidth(cells[i]), widestPadding))
		}
		lines = append(lines, cells)
	}
	rule := make([]string, len(widths))
	for i, w := range widths {
		rule[i] = strings.Repeat("-", w)
	}
	var out strings.Builder
	for _, cells := range append([][]string{lines[0], rule}, lines[1:]...) {
		for i, cell := range cells {
			padding := strings.Repeat(" ", max(0, widths[i]-displayWidth(cell)))
			if g.alignRight != nil && g.alignRight[i] {
				cells[i] = padding + cell
			} else {
				cells[i] = cell + padding
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return out.String()
}

// Printable writes as an escape each character that could move a terminal's
// cursor, reorder its line or hide in it.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || isJoiner(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// isJoiner matches the invisible characters that Persian and emoji are spelled with.
func isJoiner(r rune) bool { return unicode.Is(unicode.Join_Control, r) }

func displayWidth(text string) (cells int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me) || isJoiner(r):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
	}
	return cells
}
