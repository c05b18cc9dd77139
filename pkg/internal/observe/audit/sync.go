package audit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// syncInterval bounds the lines that a power failure can lose.
const syncInterval = time.Second

// regularFile returns out if it is a file on a disk. A pipe or terminal cannot be synced.
func regularFile(out io.Writer) *os.File {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	return nil
}

// syncFile does not count a file system that has no syncing as a failure.
func syncFile(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// scheduleSync has the line that was just written synced soon. It needs s.mu.
func (s *sink) scheduleSync() {
	if s.syncable != nil && s.syncTimer == nil {
		s.syncTimer = time.AfterFunc(syncInterval, s.syncInBackground)
	}
}

// syncInBackground does not hold s.mu while it waits, so a slow disk holds up no call.
func (s *sink) syncInBackground() {
	s.mu.Lock()
	file := s.syncable
	s.syncTimer = nil
	s.mu.Unlock()
	if file == nil {
		return
	}
	// Whoever closed the file has synced it.
	if err := s.sync(file); err != nil && !errors.Is(err, os.ErrClosed) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.syncFailed(err)
	}
}

// syncFailed keeps the error for the next write, or for close. It needs s.mu.
func (s *sink) syncFailed(err error) {
	s.syncErr = fmt.Errorf("earlier lines may not have reached the disk: %w", err)
	s.opened = nil
}

// release syncs the output and closes it, unless it is the stream. It needs s.mu.
func (s *sink) release() error {
	if s.syncTimer != nil {
		s.syncTimer.Stop()
	}
	if s.syncable != nil {
		if err := s.sync(s.syncable); err != nil {
			s.syncFailed(err)
		}
	}
	file := s.file
	s.file, s.syncable, s.syncTimer = nil, nil, nil
	if file == nil {
		return nil
	}
	return file.Close()
}

// syncFolder makes a new file's name durable. It skips a folder that may be written but not read.
func (s *sink) syncFolder(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = s.sync(folder) // some file systems sync only files
		folder.Close()
	}
}
