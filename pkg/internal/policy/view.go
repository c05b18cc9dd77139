package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// View is a dataset as one role's queries read it.
type View struct {
	*Grant
	// Schema has the name and type of each of the grant's columns, in order.
	Schema []schema.Column
	// HidesRows is set when a filter, or the source itself, may leave rows out.
	HidesRows bool
	// Tables are the physical ones that the view reads.
	Tables []*schema.Table
	// Exposure tells package barrier what callers' expressions can reach.
	Exposure barrier.Dataset
	// Counting is nil unless a metric counts a pseudonymised column.
	Counting *Counting

	outputs []output
	from    string
	filter  *predicate
	// barrier is empty where no row is hidden.
	barrier    string
	uniqueKeys [][]string
	// attributes are those that the view's conditions compare.
	attributes []attributeUse
	// conditions holds the places of those conditions.
	conditions []config.Position
}

// output is an item of a view's select list.
type output struct {
	name, alias string
	sql         sqlWriter
	mask        masked.Mask
	// collated is masked.Column.Collated, and zoned is set for a mask that moves with the session's time zone.
	collated, zoned bool
	// hidesLength is set for a mask over values whose lengths a count of bytes would tell.
	hidesLength bool
	computed    bool
}

// sqlWriter writes policy SQL, and binds the values that it needs.
type sqlWriter func(*Binder) string

func fixed(sql string) sqlWriter { return func(*Binder) string { return sql } }

// SQL writes the view's SELECT for the binder's caller.
func (v *View) SQL(b *Binder, decision barrier.Decision) string {
	var out strings.Builder
	out.WriteString(selectKeyword)
	for i, o := range v.outputs {
		if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(o.sql(b) + " AS " + o.alias)
	}
	out.WriteString(" FROM " + v.from)
	if v.filter != nil {
		out.WriteString(" WHERE " + v.filter.sqlOr(b, "1 = 0"))
		for _, test := range decision.Tests {
			out.WriteString(" AND " + test)
		}
	}
	if v.barrier != "" && !decision.Omit {
		out.WriteString(" " + v.barrier)
	}
	return out.String()
}

// CTE writes the view for package rewrite.
func (v *View) CTE(b *Binder, decision barrier.Decision) dialect.View {
	cte := dialect.View{SQL: v.SQL(b, decision), HasBarrier: v.barrier != "" && !decision.Omit}
	for _, o := range v.outputs {
		if o.mask != masked.None || o.computed {
			cte.Computed = append(cte.Computed, o.name)
		}
	}
	return cte
}

// Narrowed returns the view with only the columns that a query may read. An
// engine would not compute the others, but would parse and plan them.
func (v *View) Narrowed(reads func(column string) bool) *View {
	narrow := *v
	narrow.outputs = slices.DeleteFunc(slices.Clone(v.outputs), func(o output) bool { return !reads(o.name) })
	if len(narrow.outputs) == 0 {
		narrow.outputs = []output{{sql: fixed("1"), alias: dialect.ReservedPrefix}}
	}
	return &narrow
}

// Datasets adapts views to what a dialect asks while it parses.
func Datasets(views map[string]*View) func(name string) []schema.Column {
	return func(name string) []schema.Column {
		if view := views[name]; view != nil {
			return view.Schema
		}
		return nil
	}
}

func (b *binding) roleViews(access *Access, connection string) map[string]*View {
	views := map[string]*View{}
	for _, name := range access.On(connection) {
		grant := access.Dataset(name)
		if len(grant.Columns) == 0 {
			b.found.add(access.role.At, "role %s can see no column of dataset %s; take the dataset from the role", access.role.Name, name)
		} else if r := b.relations[name]; r.from != "" {
			views[name] = b.newView(r, grant, access.role)
		}
	}
	return views
}

// openViews are those of a role that sees everything, on which metrics are checked.
func (b *binding) openViews() map[string]*View {
	everything := &Access{role: &config.Role{PIIClearance: true}, words: map[string]bool{}}
	views := map[string]*View{}
	for name, r := range b.relations {
		if r.from != "" {
			views[name] = b.newView(r, everything.grantColumns(r.dataset), everything.role)
		}
	}
	return views
}

func (b *binding) newView(r *relation, grant *Grant, role *config.Role) *View {
	v := &View{Grant: grant, Tables: slices.Clone(r.tables), from: r.from, Exposure: barrier.Dataset{Stored: r.stored, Columns: map[string]barrier.Column{}}}
	v.uniqueKeys = r.keys
	if source, filtered := rowFilter(role, r.Name); filtered {
		v.filter, v.Exposure.JoinsToFilter = b.compile(v, r, role, source), r.joinsToFilter(source)
	}
	if v.HidesRows = grant.Filtered || !r.stored; v.HidesRows {
		v.barrier = b.dialect.Barrier()
	}
	for _, declared := range grant.Columns {
		raw, found := r.fields[declared.Name]
		if !found {
			continue // reported, so the view is never used
		}
		var personal *predicate
		if declared.PIIWhen.Text != "" {
			// It is compiled for a cleared role too, so that its mistakes are always found.
			personal = b.compileNegated(v, r, role, declared.PIIWhen)
		}
		o, t := output{name: declared.Name, sql: fixed(raw.sql), computed: declared.SQL.Text != ""}, raw.Type
		if !role.PIIClearance && (declared.PII || declared.FreeText || personal != nil) {
			o, t = b.maskedOutput(declared, raw, personal)
		}
		b.expose(v, declared, raw, o.mask != masked.None)
		o.alias = b.dialect.Quote(declared.Name)
		v.outputs, v.Schema = append(v.outputs, o), append(v.Schema, schema.Column{Name: declared.Name, Type: t, NotNull: raw.NotNull})
	}
	b.exposeUnfenced(v, r, role)
	if !role.PIIClearance {
		v.Counting = b.counting(v, r)
	}
	return v
}
