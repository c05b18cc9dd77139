package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"warehouse-mcp/pkg/internal/observe/seal"
)

// openCloseTimeout leaves a busy disk time for the first and last sync, which no call waits for.
const openCloseTimeout = 10 * time.Second

// sink writes whole lines to a stream, or to whichever file is at a path now.
type sink struct {
	stream io.Writer
	sync   func(*os.File) error
	worker *worker
	closed atomic.Bool
	// stalled is set while a pipe's reader is gone or makes no room.
	stalled atomic.Bool

	batching sync.Mutex
	// openBatch, if set, can take more lines.
	openBatch *batch
	backlog   backlog

	// mu is held during system calls, so only the worker and timers may take it.
	mu     sync.Mutex
	chain  chain
	path   string // empty for the stream
	out    io.Writer
	file   *os.File
	opened os.FileInfo
	// torn is set while the output ends in part of a line.
	torn bool
	// recoveryTimer is set while stalled is.
	recoveryTimer *time.Timer

	// syncable is out, if that is a file on a disk.
	syncable *os.File
	// syncTimer is set while lines wait for a sync.
	syncTimer *time.Timer
	syncErr   error
}

func newSink(stream io.Writer, key *seal.Key) *sink {
	return &sink{
		stream: stream, sync: syncFile, worker: startWorker(), out: stream, syncable: regularFile(stream),
		chain: chain{key: key, last: seal.NewChain()},
	}
}

// do runs a task under s.mu, in the worker. So does late, if the task is abandoned.
func (s *sink) do(timeout time.Duration, run func() error, late func(error)) error {
	return s.worker.do(timeout, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		return run()
	}, func(err error) {
		if late != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			late(err)
		}
	})
}

// fields is a line before it is sealed: a JSON object that lacks its closing brace.
type fields []byte

// encodeFields takes a struct of text, numbers and lists, which cannot fail to encode.
func encodeFields[Line any](line Line) fields {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(line)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("}\n"))
}

// fileIsAtPath reports whether the open file is still the one at the path. Writes to
// a deleted file succeed, and would be lost.
func (s *sink) fileIsAtPath() bool {
	info, err := os.Stat(s.path)
	return err == nil && os.SameFile(info, s.opened)
}

// open switches to the file at path, or the stream if path is empty.
func (s *sink) open(path string) error {
	if path == "" {
		_ = s.release() // the lines are synced, or syncErr says why not
		s.path, s.out, s.syncable, s.torn = "", s.stream, regularFile(s.stream), false
		return nil
	}
	file, err := openForAppend(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return err
	}
	_ = s.release() // as above
	s.path, s.out, s.file, s.opened = path, file, file, info
	if info.Mode().IsRegular() {
		s.syncable = file
		s.syncFolder(path)
		s.torn = info.Size() > 0 && !endsInNewline(s.path, info.Size())
	}
	return nil
}

// endsInNewline says no when it cannot tell: a blank line does less harm than
// two records on one.
func endsInNewline(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] == '\n'
}

// close ends the chain, if it has begun. A last line that cannot be written is no error: the chain then reads as incomplete.
func (s *sink) close(last fields) error {
	if s.closed.Swap(true) {
		return nil
	}
	defer s.worker.stop()
	return s.do(openCloseTimeout, func() error {
		if s.backlog.isLive() && s.flushBacklog() == nil && s.awaitReader(sealedSize(last)) == nil {
			_, _ = s.write(last)
		}
		err := s.release()
		return errors.Join(s.syncErr, err)
	}, nil)
}
