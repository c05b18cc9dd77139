package shape

import (
	"strconv"
	"testing"
)

func TestAFloodStaysWithinTheBoundsAndEvictsOnlyItsOwn(t *testing.T) {
	const each = 1000 + entryBytes + len("flood")
	s := NewStore[int, bool](100*each, 25*each)
	s.Put(-1, true, "quiet", 1000)
	s.Put(-2, true, "flood", 1000)
	for i := range 10_000 {
		s.Put(i, true, "flood", 1000)
		s.Get(-2)
	}
	if kept, _ := s.Get(-1); !kept || s.entries[-2] == nil || len(s.entries) != 26 {
		t.Errorf("%d entries are left; the other owner's: %v", len(s.entries), kept)
	}
	for i := range 10_000 {
		s.Put(i, true, strconv.Itoa(10_000+i), 1000)
		s.Get(-1)
	}
	if s.entries[-1] == nil || len(s.entries) != 100 || len(s.owners) != 100 || s.all.bytes != 100*each {
		t.Errorf("%d entries of %d owners take %d bytes", len(s.entries), len(s.owners), s.all.bytes)
	}
	s.Put(-3, true, "large", 25*each)
	s.DeleteFunc(func(key int) bool { return key >= -1 })
	if len(s.entries)+len(s.owners)+s.all.bytes != 0 {
		t.Errorf("%d entries of %d owners take %d bytes", len(s.entries), len(s.owners), s.all.bytes)
	}
}
