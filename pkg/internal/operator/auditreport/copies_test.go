package auditreport

import (
	"testing"

	"pgregory.net/rapid"
)

func TestALineSetIsASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, plain := lineSet{}, map[uint64]bool{}
		for range 4 {
			first := rapid.Uint64Range(0, 5000).Draw(t, "first")
			for i := range rapid.Uint64Range(0, 5000).Draw(t, "length") {
				if set.add(0, first+i) == plain[first+i] {
					t.Fatalf("wrong about %d", first+i)
				}
				plain[first+i] = true
			}
		}
	})
}

func TestARunOfLinesTakesAFewWords(t *testing.T) {
	set := lineSet{}
	for seq := range uint64(300_000) {
		set.add(0, seq+1)
	}
	if len(set) > 8 || set.add(0, 150_000) || !set.add(1, 150_000) {
		t.Errorf("got %v", set)
	}
}
