package dialect

import (
	"fmt"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// The SQL depends on the digits of the column and of the size, so each form is tried up to its limits.
func TestDecimalBucketsOfEveryWidth(t *testing.T) {
	db := openEngine(t)
	for _, digits := range [][2]int{{2, 2}, {4, 0}, {9, 2}, {12, 2}, {14, 0}, {15, 6}, {16, 0}, {17, 0}, {18, 4}} {
		column := schema.Type{Kind: schema.Decimal, Name: fmt.Sprintf("DECIMAL(%d,%d)", digits[0], digits[1])}
		highest := "0" + strings.Repeat("9", digits[0]-digits[1]) + "." + strings.Repeat("9", digits[1])
		for _, size := range []dialect.BucketSize{"1", "2", "3", "25", "100", "1024", "5000000000", "100000000000000"} {
			query := fmt.Sprintf(`SELECT v, m FROM (SELECT v::DECIMAL(38,6) AS v, (%s)::DECIMAL(38,6) AS m
				FROM (SELECT TRY_CAST(unnest(['%[2]s', '-%[2]s', '0', '-0.01', '%[3]s', '-%[3]s']) AS %[4]s) AS v) s WHERE s.v IS NOT NULL)
				WHERE (m <= v AND v < m + %[3]s AND m %% %[3]s = 0) IS NOT TRUE`, duck.Bucket("s.v", column, size).SQL, highest, size, column.Name)
			if wrong, err := ask(db, query); err != nil || len(wrong.rows) > 0 {
				t.Errorf("%s by %s: %v, %v", column.Name, size, wrong.rows, err)
			}
		}
	}
}
