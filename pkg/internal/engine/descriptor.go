package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Descriptor is all that the gateway knows of one kind of warehouse. Each engine
// declares its own in descriptor.go, and package all lists them. A field that is
// left out means that the engine cannot do that job.
type Descriptor struct {
	// Kind is the engine's name in a configuration.
	Kind config.Kind
	// System is its name in traces: OpenTelemetry's db.system.name.
	System  string
	Dialect dialect.Dialect
	// NewBackend makes a backend without connecting. It reads secrets through getenv, and never quotes them in an error.
	NewBackend func(c config.Connection, getenv func(string) string) (Backend, error)
	// WriteDemo writes a built-in demo's tables to a new database file, in a folder that it may use freely. It is optional.
	WriteDemo func(ctx context.Context, tables []demo.Table, path string) error
	// LoginIsSecondLock is set where SQL can undo a read-only session, so that a login which may do more than read is logged at start.
	LoginIsSecondLock bool
	// WatchInterval is the pause between the gateway's own looks at the warehouse, where the default would be too costly.
	WatchInterval time.Duration
	// LockedFiles lists the files that no other program can write while the backend reads. The gateway
	// looks at such a warehouse of its own accord only after they have changed and come to rest.
	LockedFiles func(c config.Connection) []string
}

// Open makes a connection's backend without connecting. A demo's data is
// written to a temporary file, which lasts until the backend is closed.
func (d Descriptor) Open(ctx context.Context, c config.Connection, getenv func(string) string) (Backend, error) {
	if d.NewBackend == nil {
		return nil, fmt.Errorf("there is no engine of the kind %q", c.Kind)
	}
	if c.Demo != "" {
		return d.openDemo(ctx, c, getenv)
	}
	backend, err := d.NewBackend(c, getenv)
	if err != nil {
		return nil, err // backend may hold a nil pointer
	}
	return backend, nil
}

func (d Descriptor) openDemo(ctx context.Context, c config.Connection, getenv func(string) string) (_ Backend, err error) {
	if d.WriteDemo == nil {
		return nil, fmt.Errorf("a %s connection cannot hold a demo's data", c.Kind)
	}
	dir, err := os.MkdirTemp("", "warehouse-mcp-demo-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	c.Path = filepath.Join(dir, c.Demo+".db")
	if err := d.WriteDemo(ctx, demo.Tables(c.Demo), c.Path); err != nil {
		return nil, fmt.Errorf("cannot write the demo's data: %w", err)
	}
	backend, err := d.NewBackend(c, getenv)
	if err != nil {
		return nil, err
	}
	return demoBackend{backend, dir}, nil
}

// demoBackend removes the demo's folder when it is closed.
type demoBackend struct {
	Backend
	dir string
}

func (d demoBackend) Close() {
	d.Backend.Close()
	_ = os.RemoveAll(d.dir)
}
