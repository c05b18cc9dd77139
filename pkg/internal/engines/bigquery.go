package engines

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/backend"
	bigquerybackend "warehouse-mcp/pkg/internal/backend/bigquery"
	bigquerydialect "warehouse-mcp/pkg/internal/dialect/bigquery"
)

var bigQueryEngine = engine{dialect: bigquerydialect.Dialect{}, open: openBigQuery}

func openBigQuery(c config.Connection, _ func(string) string) (backend.Backend, error) {
	return bigquerybackend.New(bigquerybackend.Options{
		Project: c.Project, Location: c.Location, Dataset: c.Dataset,
		MaximumBytesBilled: c.MaximumBytesBilled, Endpoint: c.Endpoint, MaxConnections: c.MaxConnections,
	})
}
