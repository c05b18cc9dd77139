package config

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/suggest"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// Mask is what a role gets in place of a column's values.
type Mask struct {
	At   Position
	Kind MaskKind
	// Length is the N of first and last.
	Length int
	// Size is the N of bucket: a positive decimal, in its shortest spelling.
	Size string
}

// MaskKind is a mask's name in the file.
type MaskKind string

// The masks. The last three take a number.
const (
	MaskClear     MaskKind = "clear"
	MaskPseudonym MaskKind = "pseudonym"
	MaskRedact    MaskKind = "redact"
	MaskBlank     MaskKind = "blank"
	MaskDomain    MaskKind = "domain"
	MaskYear      MaskKind = "year"
	MaskMonth     MaskKind = "month"
	MaskFirst     MaskKind = "first"
	MaskLast      MaskKind = "last"
	MaskBucket    MaskKind = "bucket"
)

var (
	plainMasks = []string{"clear", "pseudonym", "redact", "blank", "domain", "year", "month"}
	sizedMasks = []string{"first", "last", "bucket"}
)

const (
	maskChoices   = "clear, pseudonym, redact, blank, domain, year, month, {first: N}, {last: N} or {bucket: N}"
	maxMaskLength = 1000
)

func (l *loader) masks(n *yamldoc.Node) map[string]map[string]Mask {
	masks := map[string]map[string]Mask{}
	for _, pair := range l.Pairs(n, "masks") {
		d, ok := lookup(l, l.datasets, pair.At, "dataset", pair.Key)
		if !ok {
			continue
		}
		masks[pair.Key] = map[string]Mask{}
		for _, column := range l.Pairs(pair.Value, "a dataset's masks") {
			l.hasColumn(d, column.At, "masks", column.Key)
			masks[pair.Key][column.Key] = l.mask(column.Value)
		}
	}
	return masks
}

func (l *loader) mask(n *yamldoc.Node) Mask {
	var name string
	var size *yamldoc.Node
	switch {
	case n.Is(yamldoc.Scalar):
		name = strings.TrimSpace(l.text(n, "a mask"))
	case n.Is(yamldoc.Map) && len(n.Pairs) == 1:
		name, size = n.Pairs[0].Key, n.Pairs[0].Value
	default:
		l.Fail(n.At, "a column takes one mask: %s", maskChoices)
	}
	name = strings.ToLower(name)
	mask := Mask{At: Position(n.At), Kind: MaskKind(name)}
	switch isSized := slices.Contains(sizedMasks, name); {
	case name == "":
	case !isSized && !slices.Contains(plainMasks, name):
		l.Fail(n.At, "unknown mask %.40q%s", name, maskHint(name))
	case isSized && unlessNull(size) == nil:
		l.Fail(n.At, "the mask %s needs a number; write {%[1]s: N}", name)
	case !isSized && size != nil:
		l.Fail(n.At, "the mask %s takes no number; write %[1]s alone", name)
	case mask.Kind == MaskBucket:
		mask.Size = l.positiveDecimal(size, "bucket")
	case isSized:
		mask.Length = l.Count(size, name, maxMaskLength, 1)
	}
	return mask
}

func maskHint(name string) string {
	if meant, ok := suggest.Nearest(name, plainMasks); ok {
		return "; did you mean " + meant + "?"
	}
	return "; write " + maskChoices
}

// A size becomes a literal that every engine must read exactly.
var decimalPattern = regexp.MustCompile(`^(\d{0,15})(?:\.(\d{1,6})0*)?$`)

// positiveDecimal gives the shortest spelling, such as 1000 or 0.5.
func (l *loader) positiveDecimal(n *yamldoc.Node, what string) string {
	text, ok := l.Text(n, what)
	if !ok {
		return "1"
	}
	parts := decimalPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || strings.Trim(parts[0], "0.") == "" {
		l.Fail(n.At, "%s must be a number above 0 such as 1000 or 0.5, with at most 15 digits before the point and 6 after", what)
		return "1"
	}
	whole, fraction := strings.TrimLeft(parts[1], "0"), strings.TrimRight(parts[2], "0")
	switch {
	case fraction == "":
		return whole
	case whole == "":
		return "0." + fraction
	}
	return whole + "." + fraction
}
