package mysql

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
)

// Descriptor is the entry of MySQL and MariaDB in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:       config.MySQL,
	System:     "mysql",
	Dialect:    mysqldialect.Dialect{},
	NewBackend: newBackend,

	LoginIsSecondLock: true,
}

func newBackend(c config.Connection, getenv func(string) string) (engine.Backend, error) {
	dsn := strings.TrimSpace(getenv(c.DSNEnv))
	if dsn == "" {
		return nil, fmt.Errorf("the variable %s is not set; it must hold a MySQL connection string", c.DSNEnv)
	}
	return New(Options{DSN: dsn, MaxConnections: c.MaxConnections})
}
