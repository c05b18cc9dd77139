package postgres

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
)

// Descriptor is Postgres's entry in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:       config.Postgres,
	System:     "postgresql",
	Dialect:    postgresdialect.Dialect{},
	NewBackend: newBackend,
}

func newBackend(c config.Connection, getenv func(string) string) (engine.Backend, error) {
	dsn := strings.TrimSpace(getenv(c.DSNEnv))
	if dsn == "" {
		return nil, fmt.Errorf("the variable %s is not set; it must hold a Postgres connection string", c.DSNEnv)
	}
	return New(Options{DSN: dsn, MaxConnections: c.MaxConnections})
}
