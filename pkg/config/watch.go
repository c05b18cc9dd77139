package config

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"os"
	"time"
)

// Half a file can be valid, and lack a role's row filters. So a change counts
// only once the files have rested, and longer if one stops short of a line's end.
const (
	restTime           = 2 * time.Second
	unfinishedRestTime = 5 * time.Second
)

// Watcher loads a configuration again when its files change. It goes by their
// content, so a swapped symbolic link or a kept modification time hides nothing.
// It is not safe for concurrent use.
type Watcher struct {
	path   string
	getenv func(string) string
	// seen is what the files have held since a time, and loaded what the latest
	// result was made from.
	seen, loaded snapshot
	since        time.Time
	// piped is a configuration that came from a pipe, and cannot be read again.
	piped *Config
}

// snapshot goes by path. A file that cannot be read has the zero state.
type snapshot map[string]fileState

type fileState struct {
	digest     [sha256.Size]byte
	unfinished bool
}

func stateOf(data []byte, err error) fileState {
	if err != nil {
		return fileState{}
	}
	return fileState{sha256.Sum256(data), !bytes.HasSuffix(data, []byte("\n")) && !bytes.HasSuffix(data, []byte("}"))}
}

// NewWatcher takes the arguments of Load. Call its Load first.
func NewWatcher(path string, getenv func(string) string) *Watcher {
	return &Watcher{path: path, getenv: getenv}
}

// Load reads the configuration now, changed or not.
func (w *Watcher) Load() (*Config, error) {
	if w.piped != nil {
		return w.piped, nil
	}
	cfg, read, err := loadFiles(w.path, w.getenv)
	w.remember(w.look(), read, err)
	for path := range read {
		if err == nil && isStream(path) {
			w.piped, w.seen, w.loaded = cfg, nil, nil
		}
	}
	return cfg, err
}

// Poll returns what Load would, once for each change. Until then both results are nil.
func (w *Watcher) Poll() (*Config, error) {
	now, rest := w.look(), restTime
	for path, state := range now {
		if state.unfinished && state != w.loaded[path] {
			rest = unfinishedRestTime
		}
	}
	if !maps.Equal(now, w.seen) {
		w.seen, w.since = now, time.Now()
	}
	if maps.Equal(w.seen, w.loaded) || time.Since(w.since) < rest {
		return nil, nil
	}
	cfg, read, err := loadFiles(w.path, w.getenv)
	for path, state := range read {
		// The file is newly named, or has changed just now.
		if rested, known := w.seen[path]; !known || state != rested {
			w.seen, w.since = read, time.Now()
			return nil, nil
		}
	}
	w.remember(now, read, err)
	return cfg, err
}

// remember keeps, after an error, the files that the load may not have reached.
func (w *Watcher) remember(known, read snapshot, err error) {
	if err == nil {
		clear(known)
	}
	maps.Copy(known, read)
	w.seen, w.loaded = known, known
}

func (w *Watcher) look() snapshot {
	now := snapshot{}
	for path := range w.seen {
		if now[path] = (fileState{}); !isStream(path) {
			_, data, err := readFile(path)
			now[path] = stateOf(data, err)
		}
	}
	return now
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
