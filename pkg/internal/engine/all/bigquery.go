package all

import (
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	bigquerybackend "warehouse-mcp/pkg/internal/engine/bigquery"
	bigquerydialect "warehouse-mcp/pkg/internal/engine/bigquery/dialect"
)

var bigQueryEngine = entry{dialect: bigquerydialect.Dialect{}, open: openBigQuery}

func openBigQuery(c config.Connection, _ func(string) string) (engine.Backend, error) {
	return bigquerybackend.New(bigquerybackend.Options{
		Project: c.Project, Location: c.Location, Dataset: c.Dataset,
		MaximumBytesBilled: c.MaximumBytesBilled, Endpoint: c.Endpoint, MaxConnections: c.MaxConnections,
	})
}
