package dialect

import (
	_ "embed"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

//go:embed testdata/reads.txt
var ownReads string

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{
		Dialect: Dialect{},
		Reads:   ownReads,
		Spellings: map[string]string{
			"positions/values":   "SELECT * FROM UNNEST([1, ?])",
			"refusals/parameter": "SELECT @a",
		},
		Exceptions: map[string]string{
			"positions/escape":  "LIKE has no ESCAPE",
			"positions/filter":  "an aggregate has no FILTER",
			"templates/barrier": "no barrier keeps partition pruning",
		},
	})
}
