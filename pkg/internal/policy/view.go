package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// View is a dataset as one role's queries read it:
//
//	SELECT id, <pseudonym of email> AS email FROM crm.users WHERE <row filter> <barrier>
type View struct {
	*Grant
	// Schema has the name and type of each of the grant's columns, in order.
	Schema []schema.Column
	// HidesRows is set when a filter, or the source itself, may leave rows out.
	HidesRows bool
	// TablePath is the full name of the dataset's own table. It is nil for sql, files and a summary.
	TablePath []string
	// Tables are the physical ones that the view reads.
	Tables []*schema.Table
	// Exposure tells package barrier what callers' expressions can reach.
	Exposure barrier.Dataset
	sourceExposure

	outputs []output
	from    string
	filter  *predicate
	// summary, if set, takes the place of from, and the filter is on its source.
	summary *summarySQL
	// needsUTC is set when the rows themselves would move with the session's time zone.
	needsUTC bool
	// barrier is empty where no row is hidden.
	barrier    string
	uniqueKeys [][]string
	// inputs is described at relation.
	inputs map[string][]string
	// internal is described in internal_columns.go. metricSQL is behind MetricSQL.
	internal  []output
	metricSQL map[string]string
	lookups   map[string]Lookup
	// conditions holds the places of the view's pii_when conditions in the configuration.
	conditions []config.Position
}

// output is an item of a view's select list.
type output struct {
	name, alias string
	sql         sqlWriter
	t           schema.Type
	// asText is optional. It is a shorter way than Templates.AsText to write sql as plain text.
	asText sqlWriter
	// masked is set unless callers see the raw value in every row.
	masked     bool
	distortion masknotice.Distortion
	// computed is set when even the raw value is an expression, and not just a column.
	computed bool
	// collated is described at masknotice.Column.
	collated bool
	// collation is the raw column's own, if the engine tells of one.
	collation string
	// zoned is set for a mask whose values depend on the session's time zone.
	zoned bool
	// hidesLength is set for a mask over values whose lengths a count of bytes would tell, or whose range the planner would.
	hidesLength bool
	// standsFor is the column that an internal one is made of. isLookup is set if a query compares its raw values.
	standsFor string
	isLookup  bool
}

// Collation names the rule by which a column of Schema may compare text. It is empty for the engine's default.
func (v *View) Collation(position int) string { return v.outputs[position].collation }

// CTE writes the view for one reference to its dataset, and declares its parameters in params.
func (v *View) CTE(params *Parameters, decision barrier.Decision) dialect.View {
	var cte dialect.View
	var sql strings.Builder
	sql.WriteString(selectKeyword)
	for i, o := range v.outputs {
		if i > 0 {
			sql.WriteString(", ")
		}
		sql.WriteString(o.sql(params) + " AS " + o.alias)
		if o.masked || o.computed {
			cte.Computed = append(cte.Computed, o.name)
		}
	}
	conjuncts := decision.Predicates
	if v.filter != nil {
		params.filterOnScan = decision.FilterOnScan
		conjuncts = append([]string{v.filter.sql(params)}, conjuncts...)
		params.filterOnScan = false
	}
	filter := strings.Join(conjuncts, " AND ")
	if v.summary != nil {
		sql.WriteString(" FROM " + v.summary.write(filter) + v.summary.orderBy(len(v.outputs)))
	} else {
		sql.WriteString(" FROM " + v.from + whereClause(filter))
	}
	cte.HasBarrier = v.barrier != "" && !decision.OmitBarrier
	if params.describeOnly && params.dialect.Traits().DescribeReadsRows {
		// Or else a hidden row could make the check fail, and so take a metric or a saved query away.
		sql.WriteString(" LIMIT 0")
	} else if cte.HasBarrier {
		sql.WriteString(" " + v.barrier)
	}
	cte.SQL = sql.String()
	return cte
}

func whereClause(condition string) string {
	if condition == "" {
		return ""
	}
	return " WHERE " + condition
}

// Size is what one reference to a view adds to a statement.
type Size struct {
	// Bytes is about the length of the SQL, without predicates that are copied into it.
	Bytes int
	// PackedValues counts the values that the engine unpacks.
	PackedValues int
}

// Size measures what CTE would write, a column at a time. Like CTE, it declares parameters in params.
func (v *View) Size(params *Parameters) Size {
	const keywordBytes, punctuationBytes = 64, len(" AS , ")
	bytes, before := keywordBytes+len(v.from)+len(v.barrier), params.packedValues
	for _, o := range v.outputs {
		bytes += len(o.sql(params)) + len(o.alias) + punctuationBytes
	}
	if v.filter != nil {
		bytes += len(v.filter.sql(params))
	}
	return Size{Bytes: bytes, PackedValues: params.packedValues - before}
}

// Narrowed returns the view with only the columns that a query may read. An
// engine would not compute the others, but would parse and plan them.
func (v *View) Narrowed(reads func(column string) bool) *View {
	narrow := *v
	narrow.outputs = slices.DeleteFunc(slices.Clone(v.outputs), func(o output) bool { return !reads(o.name) })
	if len(narrow.outputs) == 0 {
		narrow.outputs = []output{{sql: fixed("1"), alias: dialect.ReservedPrefix}}
	}
	narrow.exposeNarrowed()
	return &narrow
}

// Datasets adapts views to what a dialect asks while it parses.
func Datasets(views map[string]*View) dialect.Datasets {
	return func(name string) []schema.Column {
		if view := views[name]; view != nil {
			return view.Schema
		}
		return nil
	}
}
