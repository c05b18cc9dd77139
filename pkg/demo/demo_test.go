package demo

import (
	"reflect"
	"strings"
	"testing"
)

func TestDemosAreRepeatableAndCalledSynthetic(t *testing.T) {
	for _, name := range Names() {
		if text, found := Config(name); !found || !strings.Contains(string(text), "synthetic") {
			t.Errorf("demo %s does not say that it is synthetic", name)
		}
		if first := Tables(name); len(first) == 0 || !reflect.DeepEqual(first, Tables(name)) {
			t.Errorf("demo %s differs from one run to the next", name)
		}
	}
}
