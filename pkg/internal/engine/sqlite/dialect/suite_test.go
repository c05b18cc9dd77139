package dialect_test

import (
	_ "embed"
	"testing"

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

//go:embed testdata/reads.txt
var ownReads string

func TestSuite(t *testing.T) {
	dialecttest.Run(t, dialecttest.Engine{
		Dialect: sqlitedialect.Dialect{},
		Reads:   ownReads,
		Exceptions: map[string]string{
			"scopes/itself":               "every CTE sees its own name",
			"scopes/later":                "every CTE sees the later ones",
			"refusals/open comment":       "the text's end closes a comment",
			"refusals/qualified function": "a function's name takes no qualifier",
			"refusals/type":               "any name of a type stands for an affinity",
			"columns/whole row":           "a table's name is no value",
		},
	})
}
