package policy

import (
	"regexp"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
)

// overKeyword is in every window function. It may be in other SQL too, which
// costs only speed.
var overKeyword = regexp.MustCompile(`(?i)\bover\b`)

// exposeToBarrier describes a visible column to package barrier. when is its pii_when, or nil.
func (b *binding) exposeToBarrier(v *View, r *relation, declared *config.Column, raw field, masked bool, when *predicate) {
	column := barrier.Column{Column: raw.Column, Computed: declared.SQL.Text != "" || raw.Virtual}
	column.Computed = column.Computed || !r.isTable && when != nil && when.mayFail
	if r.hasStoredColumns() && !column.Computed && !masked {
		column.StoredSQL = raw.sql
	}
	v.Exposure.Columns[b.dialect.ColumnKey(declared.Name)] = column
	v.Exposure.HasComputedColumn = v.Exposure.HasComputedColumn || column.Computed
	v.Exposure.HasWindowColumn = v.Exposure.HasWindowColumn || column.Computed && overKeyword.MatchString(declared.SQL.Text)
}
