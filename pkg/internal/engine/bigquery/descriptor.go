package bigquery

import (
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	googlesql "warehouse-mcp/pkg/internal/engine/bigquery/dialect"
)

// Descriptor is BigQuery's entry in the list of engines.
var Descriptor = engine.Descriptor{
	Kind:       config.BigQuery,
	System:     "gcp.bigquery",
	Dialect:    googlesql.Dialect{},
	NewBackend: newBackend,
	// Each look is a request for each table.
	WatchInterval: 5 * time.Minute,
}

func newBackend(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return New(Options{
		Project: c.Project, Location: c.Location, Dataset: c.Dataset,
		MaximumBytesBilled: c.MaximumBytesBilled, Endpoint: c.Endpoint, MaxConnections: c.MaxConnections,
	})
}
