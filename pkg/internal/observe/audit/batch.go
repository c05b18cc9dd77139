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
	// text is as encodeLine gives it, but may hold several lines.
	text  []byte
	lines []batchedLine
	// unwritten counts the bytes at the end of text that the output has not taken. The worker sets it.
	unwritten int
	// err is set when done is closed.
	err  error
	done chan struct{}
}

type batchedLine struct {
	end  int
	late func(error)
}

// outcome is that of one line, given the batch's. A write that fails halfway does not fail the lines before.
func (b *batch) outcome(line batchedLine, err error) error {
	if !errors.Is(err, errAbandoned) && b.unwritten > 0 && line.end <= len(b.text)-b.unwritten {
		return nil
	}
	return err
}

// writeLine writes a line as encodeLine gives it. After errAbandoned, late is told how the write ended.
func (s *sink) writeLine(text []byte, late func(error)) error {
	b, line, isFirst := s.join(text, late)
	if isFirst {
		// Calls that are ready to run may get as far as their lines. None is waited for.
		runtime.Gosched()
		s.seal(b)
		b.err = s.writeBatch(b)
		close(b.done)
	}
	<-b.done
	return b.outcome(line, b.err)
}

// join adds a line to the open batch, or starts one.
func (s *sink) join(text []byte, late func(error)) (_ *batch, _ batchedLine, isFirst bool) {
	s.batching.Lock()
	defer s.batching.Unlock()
	b := s.openBatch
	if isFirst = b == nil || len(b.text)+len(text) > maxBatchBytes; isFirst {
		b = &batch{text: text, done: make(chan struct{})}
		s.openBatch = b
	} else {
		b.text = append(b.text, text[1:]...)
	}
	line := batchedLine{len(b.text), late}
	b.lines, b.unwritten = append(b.lines, line), len(b.text)
	return b, line, isFirst
}

func (s *sink) seal(b *batch) {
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
		if err := s.awaitReader(len(b.text)); err != nil {
			return err
		}
		if err := s.syncErr; err != nil {
			s.syncErr = nil
			return err
		}
		b.unwritten, err = s.write(b.text)
		return err
	}, func(err error) {
		for _, line := range b.lines {
			line.late(b.outcome(line, err))
		}
	})
}
