package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"time"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// Half a file can be valid, and lack a role's row filters. So a change counts
// only once its file has stayed the same for a while, and for longer if it ends in mid-line.
const (
	settleTime           = 2 * time.Second
	unfinishedSettleTime = 5 * time.Second
	// maxKeysFileDelay is how long a keys file that is rewritten again and again can hold up a reload.
	maxKeysFileDelay = settleTime
)

// SettleTime says how long a file must keep a change for that to count.
func SettleTime(unfinished bool) time.Duration {
	if unfinished {
		return unfinishedSettleTime
	}
	return settleTime
}

// Watcher loads a configuration again when its files change. It goes by their
// content, so a swapped symbolic link or a kept modification time hides nothing.
// It is not safe for concurrent use.
type Watcher struct {
	path    string
	getenv  func(string) string
	packing *yamldoc.Packing
	// files holds each file as it was last seen.
	files map[string]*watchedFile
	// loaded is what the latest result was made from.
	loaded snapshot
	// changedSince is when the files began to differ from loaded, or zero.
	changedSince time.Time
	// inForce is what a file is compared with to detect truncation. offered holds the last
	// two valid results, since one may come into force while the next is read.
	inForce version
	offered [2]version
	// piped is a configuration that came from a pipe, and cannot be read again.
	piped *Config
	// keysFile is the latest that was named. heldKeys keeps its last seen version open, so that no later one gets the same inode.
	keysFile string
	heldKeys *os.File
}

type version struct {
	config *Config
	texts  map[string][]byte
}

type watchedFile struct {
	state fileState
	since time.Time
	info  os.FileInfo
	// inPlace says that the latest change was written into the file, and not renamed over it.
	inPlace bool
	// growing says that the latest change was written into the file, and only added to its end.
	growing bool
}

// NewWatcher takes the arguments of Load. Call its Load first.
func NewWatcher(path string, getenv func(string) string) *Watcher {
	return &Watcher{path: path, getenv: getenv, packing: newPacking(), files: map[string]*watchedFile{}}
}

func (w *Watcher) load() (*loader, *Config, error) {
	l := newLoader(w.getenv, w.packing)
	if cfg := w.inForce.config; cfg != nil {
		l.earlierKeys = cfg.KeysByName()
	}
	cfg, err := l.load(w.path)
	w.keysFile = cmp.Or(l.config.keysFile, w.keysFile)
	return l, cfg, err
}

// Load reads the configuration now, changed or not.
func (w *Watcher) Load() (*Config, error) {
	if w.piped != nil {
		return w.piped, nil
	}
	l, cfg, err := w.load()
	for path := range l.read {
		if err == nil && isStream(path) {
			w.piped = cfg
			return cfg, nil
		}
	}
	w.rescan(l.read)
	return w.finishLoad(l, cfg, err, false)
}

// Poll returns what Load would, once for each change. Until then both results are nil.
func (w *Watcher) Poll() (*Config, error) {
	if w.piped != nil || !w.hasSettledChange(w.rescan(nil)) {
		return nil, nil
	}
	l, cfg, err := w.load()
	for path, state := range l.read {
		// The file is newly named, or has changed just now.
		if file := w.files[path]; file == nil || file.state != state {
			w.rescan(l.read)
			return nil, nil
		}
	}
	return w.finishLoad(l, cfg, err, true)
}

// SetInForce says which of the watcher's results is being served. At first that is the first.
func (w *Watcher) SetInForce(cfg *Config) {
	for _, offered := range w.offered {
		if offered.config == cfg {
			w.inForce = offered
		}
	}
	if w.offered[0].config == cfg {
		w.offered[1] = version{}
	}
}

func (w *Watcher) isKeysFile(path string) bool {
	return w.inForce.config != nil && w.inForce.config.keysFile == path
}

// rescan reads the files again, with any that are newly named.
func (w *Watcher) rescan(named snapshot) snapshot {
	for path := range named {
		if w.files[path] == nil {
			w.files[path] = &watchedFile{since: time.Now()}
		}
	}
	now := snapshot{}
	for path, file := range w.files {
		// In this order, a rename between the two is put right by the next scan.
		info := w.identify(path)
		state, start := scanFile(path, file.state.size)
		now[path] = state
		if state != file.state {
			file.inPlace = os.SameFile(info, file.info)
			file.growing = file.inPlace && state.size > file.state.size && start == file.state.digest
			file.state, file.since = state, time.Now()
		} else if file.inPlace && !os.SameFile(info, file.info) {
			// Renaming a copy over a refused file confirms that it is complete.
			file.inPlace = false
			if state != stateOf(w.inForce.texts[path], nil) {
				delete(w.loaded, path)
			}
		}
		file.info = info
	}
	return now
}

// identify returns nil if it cannot, and the file then counts as replaced.
func (w *Watcher) identify(path string) (info os.FileInfo) {
	if path != w.keysFile || isStream(path) {
		info, _ = os.Stat(path)
		return info
	}
	// The keys commands may rename twice between two scans, which must not look like a write in place.
	defer w.heldKeys.Close()
	w.heldKeys, _ = os.Open(path)
	info, _ = w.heldKeys.Stat() // like Close, it is safe on nil
	return info
}

// hasSettledChange reports whether there is a change, and it is time to load it.
func (w *Watcher) hasSettledChange(now snapshot) bool {
	if maps.Equal(now, w.loaded) {
		w.changedSince = time.Time{}
		return false
	}
	if w.changedSince.IsZero() {
		w.changedSince = time.Now()
	}
	for path, file := range w.files {
		churning := w.isKeysFile(path) && time.Since(w.changedSince) >= maxKeysFileDelay && !file.growing && !file.state.unfinished
		if !churning && time.Since(file.since) < SettleTime(file.state.unfinished && file.state != w.loaded[path]) {
			return false
		}
	}
	return true
}

// finishLoad refuses a configuration that seems truncated, and remembers what was read.
func (w *Watcher) finishLoad(l *loader, cfg *Config, err error, polled bool) (*Config, error) {
	if err == nil {
		err = w.checkNotTruncated(l, polled)
	}
	// After an error the files that the load may not have reached are kept.
	if err == nil {
		maps.DeleteFunc(w.files, func(path string, _ *watchedFile) bool { _, read := l.read[path]; return !read })
		w.offered = [2]version{{cfg, l.texts}, w.offered[0]}
		if w.inForce.config == nil {
			w.inForce = w.offered[0]
		}
	}
	w.loaded, w.changedSince = snapshot{}, time.Time{}
	for path, file := range w.files {
		w.loaded[path] = file.state
	}
	maps.Copy(w.loaded, l.read)
	if err != nil {
		return nil, err
	}
	return cfg, nil
}

// checkNotTruncated refuses a file whose writer stalled or died. An edit can look the
// same, so a file that ends its last line is accepted on SIGHUP, or if it was renamed into place.
func (w *Watcher) checkNotTruncated(l *loader, polled bool) error {
	for path, state := range l.read {
		before, known := w.inForce.texts[path]
		midLine := state.unfinished && !stateOf(before, nil).unfinished
		if !known || !midLine && (!polled || !w.files[path].inPlace) {
			continue
		}
		if key, lost := lostProtection(before, l.texts[path], w.packing); lost {
			advice := "send SIGHUP, or write it elsewhere and rename it"
			if midLine {
				advice = "end its last line, and " + advice
			}
			message := fmt.Sprintf("the file may be half written: it lost all or part of %s at its end; if that is meant, %s", key, advice)
			return Problems{{At: Position{File: path}, Message: message}}
		}
	}
	return nil
}
