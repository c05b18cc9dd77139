package sqlite

import (
	"os"
	"sync"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/sqlite/embedded"
	"warehouse-mcp/pkg/internal/fault"
)

// logOwner remembers which file a write-ahead log was last seen beside. A log
// does not name its file, so the engine would mix it into a new one.
type logOwner struct {
	mu   sync.Mutex
	seen embedded.Version
}

// check refuses a file that lies beside the log of the one that it replaced.
func (o *logOwner) check(path string) *engine.Failure {
	o.mu.Lock()
	defer o.mu.Unlock()
	now, err := embedded.VersionOf(path)
	if err != nil {
		return nil // the child reports it
	}
	if now.SameLog(o.seen) && !os.SameFile(now.File, o.seen.File) {
		const summary = "the database file was replaced, but the old one's write-ahead log is still beside it; " +
			"its operator must stop the old file's writers, and delete the -wal and -shm files before any program opens the new one"
		return &engine.Failure{Code: fault.Unavailable, Summary: summary, Engine: summary}
	}
	o.seen = now
	return nil
}
