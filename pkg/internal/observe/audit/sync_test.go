package audit

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// watchSyncs returns the size that the latest synced file had then.
func watchSyncs(log *Log) *atomic.Int64 {
	var synced atomic.Int64
	log.sink.sync = func(file *os.File) error {
		if info, err := file.Stat(); err == nil && !info.IsDir() {
			synced.Store(info.Size())
		}
		return syncFile(file)
	}
	return &synced
}

func TestLinesAreSynced(t *testing.T) {
	passSecond := func() { time.Sleep(time.Second); synctest.Wait() }
	for name, then := range map[string]func(t *testing.T, log *Log, path string){
		"after a second": func(*testing.T, *Log, string) { passSecond() },
		"at a stop":      func(t *testing.T, log *Log, _ string) { must(t, log.Close()) },
		"on reopening":   func(t *testing.T, log *Log, _ string) { must(t, log.Reopen()) },
		"on moving":      func(t *testing.T, log *Log, _ string) { must(t, move(log, "")) },
		"on rotation": func(t *testing.T, log *Log, path string) {
			must(t, errors.Join(os.Rename(path, path+".1"), log.Write(Call{})))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "audit.jsonl")
			log := open(t, path, &disk{})
			synced := watchSyncs(log)
			must(t, log.Write(Call{}))
			passSecond()
			first := int64(len(readFile(t, path)))
			must(t, errors.Join(log.Write(Call{}), log.Write(Call{})))
			size := int64(len(readFile(t, path)))
			if synced.Load() != first {
				t.Errorf("%s: %d of %d bytes are synced, want those up to the first call", name, synced.Load(), size)
			}
			then(t, log, path)
			if synced.Load() < size {
				t.Errorf("%s: %d of %d bytes are synced", name, synced.Load(), size)
			}
		})
	}
}

func TestStandardErrorIsSyncedIfItIsAFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	must(t, err)
	defer file.Close()
	reader, pipe, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	defer pipe.Close()
	for stream, want := range map[io.Writer]bool{file: true, pipe: false} {
		log, err := Open("", stream, Process{})
		must(t, err)
		synced := watchSyncs(log)
		must(t, errors.Join(log.Write(Call{}), log.Close()))
		if _, err := stream.Write([]byte("still open")); err != nil || (synced.Load() > 0) != want {
			t.Errorf("synced %d bytes, and then got %v", synced.Load(), err)
		}
	}
}

func TestAFailedSyncIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := open(t, filepath.Join(t.TempDir(), "audit.jsonl"), nil)
		log.sink.sync = func(*os.File) error { return syscall.EIO }
		must(t, log.Write(Call{}))
		time.Sleep(2 * time.Second)
		if err := log.Write(Call{}); !errors.Is(err, syscall.EIO) {
			t.Errorf("the next write got %v", err)
		}
		must(t, log.Write(Call{}))
		if err := log.Close(); !errors.Is(err, syscall.EIO) {
			t.Errorf("closing got %v", err)
		}
	})
}
