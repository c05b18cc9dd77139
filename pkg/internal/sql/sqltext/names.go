package sqltext

import (
	"maps"
	"slices"
	"strings"
)

// Fold lowers the ASCII letters of a name and no others, as engines that ignore case do.
// strings.ToLower would also make one name of two that the engine tells apart, such as É and é.
func Fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// Set is a set of names, such as an allow-list.
type Set map[string]bool

// Words makes a set of the words in lists, which white space separates.
func Words(lists ...string) Set {
	set := Set{}
	for _, list := range lists {
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
	}
	return set
}

// AddFolded adds each name as Fold gives it.
func (s Set) AddFolded(names ...string) {
	for _, name := range names {
		s[Fold(name)] = true
	}
}

// Sorted lists the names.
func (s Set) Sorted() []string { return slices.Sorted(maps.Keys(s)) }
