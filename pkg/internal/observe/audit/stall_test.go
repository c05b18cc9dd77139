package audit

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// hangingDisk takes a chain's start, and other lines only once resumed is closed.
type hangingDisk struct {
	bytes.Buffer
	resumed chan struct{}
}

func (d *hangingDisk) Write(data []byte) (int, error) {
	if d.Len() > 0 {
		<-d.resumed
	}
	return d.Buffer.Write(data)
}

func TestAHungWriteIsRefusedAndThenRetracted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &hangingDisk{resumed: make(chan struct{})}
		log, err := Open("", out, Process{})
		must(t, err)
		began := time.Now()
		var calls sync.WaitGroup
		for _, id := range []string{"first", "second", "third"} {
			calls.Go(func() {
				if log.Write(Call{RequestID: id}) == nil {
					t.Error("a line that hangs was reported as written")
				}
			})
			synctest.Wait()
		}
		calls.Wait()
		must(t, errors.Join(move(log, ""), log.Reopen()))
		if log.Write(Call{}) == nil || !log.Stalled() || time.Since(began) != hangTimeout {
			t.Errorf("after %v, stalled is %v", time.Since(began), log.Stalled())
		}
		close(out.resumed)
		synctest.Wait()
		if log.Stalled() {
			t.Error("it stays stalled")
		}
		must(t, errors.Join(log.Write(Call{RequestID: "later"}), log.Close()))
		var got []any
		for _, record := range records(t, out.String()) {
			got = append(got, record["event"], record["request_id"])
		}
		if !slices.Equal(got, []any{"tool_call", "first", "reload", nil, "withheld", "first", "tool_call", "later"}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestCloseGivesUpOnAHungDiskAndCountsAreNotDoubled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &hangingDisk{resumed: make(chan struct{})}
		log, err := Open("", out, Process{})
		must(t, err)
		log.Throttled("globex", "", "partner")
		time.Sleep(3 * countInterval)
		if log.Close() == nil || len(log.counts.pending) > 0 {
			t.Error("it closed cleanly, or would write the count again")
		}
		close(out.resumed)
		synctest.Wait()
		if got := records(t, out.String()); len(got) != 1 {
			t.Errorf("got %v", got)
		}
	})
}

func TestAFullPipeHoldsOnlyTheWholeLinesOfAnsweredCalls(t *testing.T) {
	for _, size := range []int{0, 2100, 9000} {
		synctest.Test(t, func(t *testing.T) {
			reader, pipe, err := os.Pipe()
			must(t, err)
			defer reader.Close()
			log, err := Open("", pipe, Process{})
			must(t, err)
			call, written := Call{SQL: strings.Repeat("x", size)}, 0
			for log.Write(call) == nil {
				written++
			}
			began := time.Now()
			if log.Write(call) == nil || !log.Stalled() || time.Since(began) > 0 {
				t.Errorf("the next call took %v, and stalled is %v", time.Since(began), log.Stalled())
			}
			text := make([]byte, 1<<20)
			n, err := reader.Read(text)
			must(t, err)
			if got := len(records(t, string(text[:n]))); got != written || got == 0 {
				t.Errorf("%d lines for %d calls", got, written)
			}
			time.Sleep(time.Second)
			if log.Stalled() {
				t.Error("it needs a call to recover")
			}
			must(t, errors.Join(log.Write(call), log.Close(), pipe.Close()))
		})
	}
}

func TestAFIFOsReaderMayComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "audit")
		must(t, syscall.Mkfifo(path, 0o600))
		log := open(t, path, nil)
		for range 2 {
			if log.Write(Call{}) == nil || !log.Stalled() {
				t.Fatal("a FIFO with no reader took a line")
			}
			reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			must(t, err)
			time.Sleep(time.Second)
			if log.Stalled() {
				t.Fatal("it stays stalled")
			}
			must(t, log.Write(Call{}))
			_, err = io.ReadFull(reader, make([]byte, 10))
			must(t, errors.Join(err, reader.Close()))
		}
		if log.Write(Call{}) == nil {
			t.Fatal("a FIFO with no reader took a line")
		}
		must(t, errors.Join(move(log, path+".jsonl"), log.Write(Call{})))
	})
}

func BenchmarkWrite(b *testing.B) {
	log, err := Open(filepath.Join(b.TempDir(), "audit.jsonl"), nil, Process{})
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	for b.Loop() {
		if err := log.Write(Call{Key: "globex", Tool: "run_sql", SQL: "SELECT * FROM orders WHERE id = ?"}); err != nil {
			b.Fatal(err)
		}
	}
}
