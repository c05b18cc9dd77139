package all

import (
	"fmt"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	postgresbackend "warehouse-mcp/pkg/internal/engine/postgres"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
)

var postgresEngine = entry{dialect: postgresdialect.Dialect{}, open: openPostgres}

func openPostgres(c config.Connection, getenv func(string) string) (engine.Backend, error) {
	dsn := strings.TrimSpace(getenv(c.DSNEnv))
	if dsn == "" {
		return nil, fmt.Errorf("the variable %s is not set; it must hold a Postgres connection string", c.DSNEnv)
	}
	return postgresbackend.New(postgresbackend.Options{DSN: dsn, MaxConnections: c.MaxConnections})
}
