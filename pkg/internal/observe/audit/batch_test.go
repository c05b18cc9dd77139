package audit

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// writeTogether puts a line for each call in one batch, and gives their outcomes.
func writeTogether(s *sink, calls []Call, late func(error)) (outcomes []error) {
	var b *batch
	for _, call := range calls {
		b, _ = s.join(callLine(call), late)
	}
	s.closeBatch(b)
	err := s.writeBatch(b)
	for place := range b.lines {
		outcomes = append(outcomes, b.outcome(place, err))
	}
	return outcomes
}

func TestABatchThatIsCutShortFailsOnlyTheLinesThatAreNotWhole(t *testing.T) {
	calls := []Call{{RequestID: "a"}, {RequestID: "b"}, {RequestID: "c"}}
	var one disk
	must(t, begun(t, &one).Write(calls[0]))
	size := one.Len()
	for _, room := range []int{0, size - 2, size - 1, size, size + 1, 2 * size, 3*size - 2} {
		out := &disk{}
		log := begun(t, out)
		out.full, out.room = true, room
		for i, err := range writeTogether(log.sink, calls, nil) {
			if isWhole := i < (room+len("\n"))/size; isWhole != (err == nil) {
				t.Errorf("with room for %d bytes, line %d gives %v", room, i, err)
			}
		}
		out.full = false
		must(t, log.Write(Call{RequestID: "later"}))
		if !strings.HasSuffix("\n"+withoutSeals(out.String()), "\n"+string(callLine(Call{RequestID: "later"}))+"...\n") {
			t.Errorf("the next line is not on its own: %s", out)
		}
		if want := 2 + (room+len("\n"))/size; log.Length() != uint64(want) {
			t.Errorf("with room for %d bytes, the chain has %d lines, want %d", room, log.Length(), want)
		}
	}
}

func TestEachLineOfAHungBatchIsRefusedAndToldOfItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &hangingDisk{resumed: make(chan struct{})}
		log, err := Open("", out, Process{})
		must(t, err)
		var late []error
		for _, err := range writeTogether(log.sink, make([]Call, 3), func(err error) { late = append(late, err) }) {
			if !errors.Is(err, errAbandoned) {
				t.Errorf("got %v", err)
			}
		}
		close(out.resumed)
		synctest.Wait()
		must(t, errors.Join(append(late, log.Close())...))
		if len(late) != 3 {
			t.Errorf("%d lines were told", len(late))
		}
	})
}

func TestALineIsInTheFileWhenItsWriteReturns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	log := open(t, path, nil)
	const callers, each = 16, 8
	var calls sync.WaitGroup
	for caller := range callers {
		calls.Go(func() {
			for i := range each {
				call := Call{RequestID: fmt.Sprint(caller, " ", i), SQL: strings.Repeat("x", i*i*100)}
				if err := log.Write(call); err != nil || !strings.Contains(readFile(t, path), "\n"+string(callLine(call))) {
					t.Errorf("%s is not in the file: %v", call.RequestID, err)
				}
			}
		})
	}
	calls.Wait()
	if got := len(records(t, readFile(t, path))); got != callers*each {
		t.Errorf("got %d lines", got)
	}
}
