package dialect

import (
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{Dialect: Dialect{}})
}
