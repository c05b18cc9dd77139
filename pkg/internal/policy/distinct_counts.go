package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var distinctCount = regexp.MustCompile(`(?i)^\s*count\s*\(\s*distinct\s+(\w+|"[^"]+"|\x60[^\x60]+\x60)\s*\)\s*$`)

// MetricSQL holds, by name, SQL to run in place of a metric's own. It gives the same value, from internal columns.
func (v *View) MetricSQL() map[string]string { return v.metricSQL }

// addDistinctCounts lets a metric count raw values in place of their pseudonyms, which spares a hash of every row.
func (b *binding) addDistinctCounts(v *View, r *relation) {
	bytewise := b.dialect.Traits().Bytewise
	// A metric that reads whole rows would reach the raw values too.
	readsWholeRows := func(m config.Metric) bool { return m.IsSQL() && r.metrics[m.Name].facts.AllColumns }
	// An engine with no barrier would need the raw values guarded in hidden rows, and their sizes withheld.
	if bytewise == nil || b.dialect.Traits().HazardFinder != nil || slices.ContainsFunc(v.Metrics, readsWholeRows) {
		return
	}
	for _, metric := range v.Metrics {
		column, counted := b.countedColumn(v, r, metric)
		if !counted {
			continue
		}
		raw := r.fields[column]
		if v.metricSQL == nil {
			v.metricSQL = map[string]string{}
		}
		name := dialect.ReservedPrefix + "_counted_" + strconv.Itoa(len(v.metricSQL))
		stored, compared := raw.sql, name
		if raw.Type.Kind != schema.Integer {
			stored, compared = b.dialect.AsText(raw.sql, raw.Type), bytewise(name)
		}
		v.internal = append(v.internal, output{name: name, alias: name, sql: fixed(stored), computed: stored != raw.sql, standsFor: column})
		v.metricSQL[metric.Name] = "count(DISTINCT " + compared + ")"
	}
}

// countedColumn finds the stored, pseudonymised column whose distinct values are all
// that a metric reads.
func (b *binding) countedColumn(v *View, r *relation, metric config.Metric) (string, bool) {
	match := distinctCount.FindStringSubmatch(metric.SQL.Text)
	if match == nil {
		return "", false
	}
	declared := v.Column(strings.Trim(match[1], "\"`"))
	if declared == nil || declared.SQL.Text != "" || v.Protection(declared.Name).Mask != Pseudonym {
		return "", false
	}
	return declared.Name, slices.Contains(r.metrics[metric.Name].facts.Columns, b.dialect.ColumnKey(declared.Name))
}
