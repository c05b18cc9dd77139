package duckdb

import (
	"testing"

	"warehouse-mcp/pkg/internal/dialect/dialecttest"
)

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{Dialect: Dialect{}})
}
