package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/mattn/go-sqlite3"

	"warehouse-mcp/pkg/internal/engine/child"
)

// Locking says how a file in WAL mode is read. The last program to close such a
// file moves the log into it, but only if nobody else holds the file's lock, and
// a read-only connection cannot do it later. A log that is left behind is missed
// by a copy of the file, and is applied to any file that takes its name.
type Locking bool

const (
	// Locked reads as any SQLite client does.
	Locked Locking = false
	// Optimistic leaves the file's lock to other programs. What was read counts
	// only if SawConcurrentWrite is false afterwards.
	Optimistic Locking = true
)

const (
	// timestampResolution is the coarsest clock of a file system. Two writes that are
	// closer than this may leave the same time on a file.
	timestampResolution = 2 * time.Second
	watchInterval       = 25 * time.Millisecond
)

// readOnlyFolder is SQLITE_READONLY_DIRECTORY.
var readOnlyFolder = sqlite3.ErrReadonly.Extend(6)

// ErrConcurrentWrite says that another program changed the file while an Optimistic connection read it.
var ErrConcurrentWrite = errors.New("the file changed while it was read")

// Version tells states of a database apart.
type Version struct {
	File os.FileInfo
	// Log is nil unless a write-ahead log holds part of the database.
	Log os.FileInfo
	// logHeader holds random salts, which change whenever the log starts again.
	logHeader [32]byte
}

// VersionOf reads the state of the database at path. It does not open the file itself.
func VersionOf(path string) (v Version, err error) {
	// The file comes first: if there is no log after that, no checkpoint was half done.
	if v.File, err = os.Lstat(path); err != nil {
		return v, err
	}
	// The log lies beside the file, not beside a link to it.
	if v.File.Mode()&os.ModeSymlink != 0 {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return Version{}, err
		}
		return VersionOf(path)
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		v.Log = log
		readAt(path+"-wal", v.logHeader[:], 0)
	}
	return v, nil
}

// SameLog reports whether both have one log, which may have grown between them.
func (v Version) SameLog(other Version) bool {
	return os.SameFile(v.Log, other.Log) && v.logHeader == other.logHeader
}

// writesAreDetectable reports whether the files are old enough that any further write must change their times.
func (v Version) writesAreDetectable() bool {
	return time.Since(v.File.ModTime()) > timestampResolution && (v.Log == nil || time.Since(v.Log.ModTime()) > timestampResolution)
}

// readAt ignores errors: the engine meets them too when it opens the file, and reports them.
func readAt(path string, into []byte, offset int64) {
	if file, err := os.Open(path); err == nil {
		_, _ = file.ReadAt(into, offset)
		_ = file.Close()
	}
}

func inWALMode(path string) bool {
	const readVersionOffset, wal = 19, 2
	var readVersion [1]byte
	readAt(path, readVersion[:], readVersionOffset)
	return readVersion[0] == wal
}

// Open opens a file for reading. A process may have one Engine open at a time,
// since both the heap limit and a file's locks belong to the process.
func Open(path string, locking Locking) (*Engine, error) {
	opened, err := VersionOf(path)
	if err != nil {
		return nil, err
	}
	if !opened.File.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	e := &Engine{path: path, opened: opened, checkedViews: map[string]bool{}}
	wal, detectable := opened.Log != nil || inWALMode(path), opened.writesAreDetectable()
	if wal && locking == Optimistic {
		err = e.connectUnlocked()
	} else {
		err = e.connect("")
		// WAL mode needs two more files, which cannot be made in a read-only folder.
		sqliteErr, _ := errors.AsType[sqlite3.Error](err)
		if wal && (sqliteErr.Code == sqlite3.ErrCantOpen || sqliteErr.ExtendedCode == readOnlyFolder) {
			err = e.connectUnlocked()
		}
	}
	if err != nil && e.SawConcurrentWrite() {
		return nil, ErrConcurrentWrite
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	e.mayIdle = !wal || e.unlocked && detectable
	return e, nil
}

// connectUnlocked takes no lock and makes no file.
func (e *Engine) connectUnlocked() error {
	e.unlocked = true
	if e.opened.Log == nil {
		return e.connect("&immutable=1")
	}
	return e.connect(observerOptions())
}

func (e *Engine) connect(options string) error {
	registerNativeMasks()
	registerTimeFunctions()
	address := url.URL{Scheme: "file", Path: e.path, RawQuery: "mode=ro&_query_only=1" + options}
	conn, err := (&sqlite3.SQLiteDriver{}).Open(address.String())
	if err != nil {
		return err
	}
	e.conn = conn.(*sqlite3.SQLiteConn)
	if err := e.lockDown(); err != nil {
		e.Close()
		return err
	}
	return nil
}

// MayIdle reports whether the connection may stay open between calls. It then
// holds no lock, and Stale is sure to notice a change.
func (e *Engine) MayIdle() bool { return e.mayIdle }

// Stale reports whether the file has changed, been replaced or gone.
func (e *Engine) Stale() bool {
	now, err := VersionOf(e.path)
	return err != nil || !child.FileUnchanged(e.opened.File, now.File) || !child.FileUnchanged(e.opened.Log, now.Log)
}

// SawConcurrentWrite reports whether a read may have mixed two states of the file. A
// commit that only adds to the log does no harm.
func (e *Engine) SawConcurrentWrite() bool {
	if !e.unlocked {
		return false
	}
	now, err := VersionOf(e.path)
	if err != nil || !child.FileUnchanged(e.opened.File, now.File) || e.opened.Log != nil && !e.opened.SameLog(now) {
		e.sawConcurrentWrite.Store(true)
	}
	return e.sawConcurrentWrite.Load()
}

// cancelOnConcurrentWrite ends a query as soon as its result is sure to be thrown away.
func (e *Engine) cancelOnConcurrentWrite() (ctx context.Context, stop func()) {
	if !e.unlocked {
		return context.Background(), func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		for ticks := time.Tick(watchInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if e.SawConcurrentWrite() {
					return
				}
			}
		}
	}()
	return ctx, cancel
}

// Close closes the file.
func (e *Engine) Close() {
	_ = e.conn.Close() // nothing was written
}
