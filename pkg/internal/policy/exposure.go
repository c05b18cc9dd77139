package policy

import (
	"regexp"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/condition"
)

// overKeyword is in every window function. It may be in other SQL too, which
// costs only speed.
var overKeyword = regexp.MustCompile(`(?i)\bover\b`)

// exposeToBarrier describes a visible column to package barrier.
func (b *binding) exposeToBarrier(v *View, declared *config.Column, raw field, masked bool) {
	column := barrier.Column{Column: raw.Column, Computed: declared.SQL.Text != "" || raw.Virtual}
	if v.Exposure.IsPlainTable && !column.Computed && !masked {
		column.StoredSQL = raw.sql
	}
	v.Exposure.Columns[b.dialect.ColumnKey(declared.Name)] = column
	v.Exposure.HasComputedColumn = v.Exposure.HasComputedColumn || column.Computed
	v.Exposure.HasWindowColumn = v.Exposure.HasWindowColumn || column.Computed && overKeyword.MatchString(declared.SQL.Text)
}

// filterReadsOtherTables reports whether a row filter may read another table, by itself
// or through a computed column.
func (r *relation) filterReadsOtherTables(filter config.Source) bool {
	for _, computed := range r.computed {
		if len(computed.tables()) > 0 {
			return true
		}
	}
	expr, err := condition.Parse(filter.Text)
	return err != nil || len(condition.Datasets(expr)) > 0
}
