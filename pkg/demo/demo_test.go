package demo

import (
	"slices"
	"strings"
	"testing"
)

func sameTable(a, b Table) bool {
	return a.Name == b.Name && slices.Equal(a.Columns, b.Columns) && slices.EqualFunc(a.Rows, b.Rows, slices.Equal)
}

func TestDemosAreRepeatableAndCalledSynthetic(t *testing.T) {
	for _, name := range Names() {
		if text, found := Config(name); !found || !strings.Contains(string(text), "synthetic") {
			t.Errorf("demo %s does not say that it is synthetic", name)
		}
		if testing.Short() && name == "wikipedia" {
			continue // it has 100,000 rows
		}
		if first := Tables(name); len(first) == 0 || !slices.EqualFunc(first, Tables(name), sameTable) {
			t.Errorf("demo %s differs from one run to the next", name)
		}
	}
}
