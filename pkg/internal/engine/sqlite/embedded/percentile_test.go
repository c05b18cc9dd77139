package embedded

import (
	"errors"
	"testing"
)

func TestPercentilesShareOneBound(t *testing.T) {
	held := maxSamples - 1
	first, second := &median{percentile{held: &held, whole: 1}}, &median{percentile{held: &held, whole: 1}}
	if err := errors.Join(first.Step(1.0), second.Step([]byte(nil))); err != nil {
		t.Fatal(err)
	}
	if err := second.Step(2.0); !errors.Is(err, errTooManySamples) {
		t.Errorf("one value too many gives %v", err)
	}
	if got := first.Done(); got != 1.0 || second.Step(2.0) != nil {
		t.Errorf("a finished group gives %v, and keeps its room", got)
	}
}
