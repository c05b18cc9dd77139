package dialect

import (
	_ "embed"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

//go:embed testdata/reads.txt
var ownReads string

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{Dialect: Dialect{}, Reads: ownReads})
}
