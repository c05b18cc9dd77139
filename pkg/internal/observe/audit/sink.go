package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// sink writes whole lines to a stream, or to whichever file is at a path now.
type sink struct {
	stream io.Writer
	sync   func(*os.File) error

	mu     sync.Mutex
	path   string // empty for the stream
	out    io.Writer
	file   *os.File
	opened os.FileInfo
	// torn is set while the output ends in part of a line.
	torn   bool
	closed bool

	// syncable is out, if that is a file on a disk.
	syncable *os.File
	// syncTimer is set while lines wait for a sync.
	syncTimer *time.Timer
	syncErr   error
}

func newSink(stream io.Writer) *sink {
	return &sink{stream: stream, sync: syncFile, out: stream, syncable: regularFile(stream)}
}

func (s *sink) writeJSON(value any) error {
	// The leading newline is written only to end a torn line.
	buffer := bytes.NewBuffer(append(make([]byte, 0, 1024), '\n'))
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	line := buffer.Bytes()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return os.ErrClosed
	}
	if s.path != "" && !s.fileIsAtPath() {
		if err := s.open(s.path); err != nil {
			return err
		}
	}
	if err := s.syncErr; err != nil {
		s.syncErr = nil
		return err
	}
	if !s.torn {
		line = line[1:]
	}
	n, err := s.out.Write(line)
	if n > 0 {
		s.torn = line[n-1] != '\n'
		s.scheduleSync()
	}
	if err != nil {
		// Reopen before the next write: a descriptor can stay broken, as on a network file system.
		s.opened = nil
	}
	return err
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
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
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

func (s *sink) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	err := s.release()
	return errors.Join(s.syncErr, err)
}

func (s *sink) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}
