package audit

import (
	"errors"
	"os"
	"runtime"
)

// maxBatchBytes is what a pipe takes in one piece on Linux. A longer line is a batch by itself.
const maxBatchBytes = 4096

// batch is the lines of calls that ended together. They share one look at the path and one write.
type batch struct {
	lines []fields
	// late has an entry for each line.
	late []func(error)
	size int
	// written counts the lines that the output has taken. The worker sets it.
	written int
	// err is set when done is closed.
	err  error
	done chan struct{}
}

// outcome is that of one line, given the batch's. A write that fails halfway does not fail the lines before.
func (b *batch) outcome(place int, err error) error {
	if !errors.Is(err, errAbandoned) && place < b.written {
		return nil
	}
	return err
}

// writeLine returns once the line is written. After errAbandoned, late is told how the write ended.
func (s *sink) writeLine(line fields, late func(error)) error {
	b, place := s.join(line, late)
	if place == 0 {
		// Calls that are ready to run may get as far as their lines. None is waited for.
		runtime.Gosched()
		s.closeBatch(b)
		b.err = s.writeBatch(b)
		close(b.done)
	}
	<-b.done
	return b.outcome(place, b.err)
}

// join adds a line to the open batch, or starts one.
func (s *sink) join(line fields, late func(error)) (_ *batch, place int) {
	s.batching.Lock()
	defer s.batching.Unlock()
	b := s.openBatch
	if b == nil || b.size+sealedSize(line) > maxBatchBytes {
		b = &batch{done: make(chan struct{})}
		s.openBatch = b
	}
	b.lines, b.late, b.size = append(b.lines, line), append(b.late, late), b.size+sealedSize(line)
	return b, len(b.lines) - 1
}

func (s *sink) closeBatch(b *batch) {
	s.batching.Lock()
	defer s.batching.Unlock()
	if s.openBatch == b {
		s.openBatch = nil
	}
}

func (s *sink) writeBatch(b *batch) error {
	return s.do(hangTimeout, func() (err error) {
		if s.closed.Load() {
			return os.ErrClosed
		}
		if s.chain.last.Seq == 0 {
			defer s.goLive()
		}
		if err := s.flushBacklog(); err != nil {
			return err
		}
		if err := s.awaitReader(b.size); err != nil {
			return err
		}
		if err := s.syncErr; err != nil {
			s.syncErr = nil
			return err
		}
		b.written, err = s.write(b.lines...)
		return err
	}, func(err error) {
		for place, late := range b.late {
			late(b.outcome(place, err))
		}
		_ = s.flushIfOpen() // what fails stays in the backlog
	})
}
