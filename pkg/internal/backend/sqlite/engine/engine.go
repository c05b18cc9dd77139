// Package engine owns one locked-down SQLite connection, inside a child
// process: its limits, functions, catalog, values and errors.
package engine

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mattn/go-sqlite3"

	sqlitedialect "warehouse-mcp/pkg/internal/dialect/sqlite"
)

const (
	// heapMB bounds the engine's memory. The driver may copy as much again for one row.
	heapMB = 96
	// valueMB bounds one string or blob, and one row of a sort.
	valueMB = 16
)

// Engine is a connection to one version of a file. It runs one call at a time.
type Engine struct {
	conn *sqlite3.SQLiteConn
	path string
	// opened is how the file stood just before it was opened.
	opened version
	// inspecting lets the gateway's own SQL read the catalog.
	inspecting bool
	// entries holds the schema by folded name, once it has been read.
	entries map[string]entry
	// sound holds the policy views that have passed checkPolicy.
	sound map[string]bool
	// samples counts the values that the query's percentiles hold.
	samples int
}

// version tells states of a database apart. log is nil unless a write-ahead
// log holds part of it.
type version struct{ file, log os.FileInfo }

func versionOf(path string) (v version, err error) {
	// The log lies beside the file, not beside a link to it.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return v, err
	}
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		v.log = log
	}
	v.file, err = os.Stat(path)
	return v, err
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// Open opens a file for reading. The heap limit is set for the whole process.
func Open(path string) (*Engine, error) {
	opened, err := versionOf(path)
	if err != nil {
		return nil, err
	}
	if !opened.file.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	e := &Engine{path: path, opened: opened, sound: map[string]bool{}}
	err = e.connect("")
	// A file in WAL mode needs two more beside it, which cannot be made in a
	// read-only folder. With no log there is no writer, and Stale notices one.
	if refusal, _ := errors.AsType[sqlite3.Error](err); opened.log == nil && (refusal.Code == sqlite3.ErrCantOpen || refusal.ExtendedCode == readOnlyFolder) {
		err = e.connect("&immutable=1")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// readOnlyFolder is SQLITE_READONLY_DIRECTORY.
var readOnlyFolder = sqlite3.ErrReadonly.Extend(6)

func (e *Engine) connect(options string) error {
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

func (e *Engine) lockDown() error {
	e.conn.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	e.conn.SetLimit(sqlite3.SQLITE_LIMIT_LENGTH, valueMB<<20)
	if err := e.addFunctions(); err != nil {
		return err
	}
	// Listing the tables connects the virtual ones, some of which prepare
	// writes that the authorizer would refuse.
	if _, err := e.conn.Exec("PRAGMA hard_heap_limit = "+strconv.Itoa(heapMB<<20)+"; PRAGMA main.table_list", nil); err != nil {
		return err
	}
	e.conn.RegisterAuthorizer(func(action int, first, second, _ string) int {
		if e.inspecting || permits(action, sqlitedialect.Fold(first), sqlitedialect.Fold(second)) {
			return sqlite3.SQLITE_OK
		}
		return sqlite3.SQLITE_DENY
	})
	return nil
}

// permits is the authorizer's allow-list.
func permits(action int, first, second string) bool {
	const recursive = 33 // SQLITE_RECURSIVE, which the driver does not name
	switch action {
	case sqlite3.SQLITE_SELECT, recursive:
		return true
	case sqlite3.SQLITE_READ:
		return !strings.HasPrefix(first, "sqlite_")
	case sqlite3.SQLITE_FUNCTION:
		return second != "load_extension" && second != "fts3_tokenizer"
	}
	return false
}

// Stale reports whether the file has changed, been replaced or gone.
func (e *Engine) Stale() bool {
	now, err := versionOf(e.path)
	return err != nil || !unchanged(e.opened.file, now.file) || !unchanged(e.opened.log, now.log)
}

// Close closes the file.
func (e *Engine) Close() {
	_ = e.conn.Close() // nothing was written
}
