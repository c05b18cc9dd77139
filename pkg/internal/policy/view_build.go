package policy

import (
	"regexp"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// justAName matches a computed column that only renames another, such as orders."Total".
var justAName = regexp.MustCompile(`^[\s(]*(([\pL_][\pL\w]*|"[^"]+"|\[[^\]]+\]|` + "`[^`]+`" + `)\.?)+[\s)]*$`)

// newView builds a grant's view of a relation that has no problems. It lacks the row filter, which withFilter adds.
// pseudonymWhen is keyed by column.
func (b *binding) newView(r *relation, grant *Grant, pseudonymWhen map[string]*predicate) *View {
	v := &View{
		Grant: grant, HidesRows: r.hidesRowsFrom(grant), Tables: slices.Clip(r.tables),
		Exposure: barrier.Dataset{Columns: map[string]barrier.Column{}},
		from:     r.from, uniqueKeys: r.keys, inputs: r.inputs,
	}
	if grant.Table != nil {
		v.TablePath = b.tables[b.quotePath(grant.Table)].Path
	}
	if v.HidesRows {
		v.barrier = b.dialect.Barrier()
	}
	for _, column := range grant.Columns {
		raw, when := r.fields[column.Name], pseudonymWhen[column.Name]
		if when != nil {
			v.Tables, v.conditions = append(v.Tables, when.tables...), append(v.conditions, when.at)
		}
		p := grant.Protection(column.Name)
		o := b.protect(p, raw, when)
		raw.NotNull = raw.NotNull && slices.Contains([]Mask{Clear, Pseudonym, Redacted}, p.Mask)
		o.computed = column.SQL.Text != "" && !justAName.MatchString(column.SQL.Text)
		b.addOutput(v, column.Name, raw, o)
		b.exposeToBarrier(v, r, column, raw, o.masked, when)
	}
	if r.summary != nil {
		v.summarize(r)
	}
	v.markPrimaryKey(r)
	b.exposeToHazardFinder(v, r)
	b.addDistinctCounts(v, r)
	b.addLookups(v, r)
	v.limitPushdown(r)
	return v
}

// withFilter returns a view that shares the columns of one from newView.
func (b *binding) withFilter(unfiltered *View, r *relation, filter *predicate) *View {
	v := *unfiltered
	v.filter, v.Tables = filter, append(slices.Clip(v.Tables), filter.tables...)
	v.Exposure.FilterHasSubquery = filter.readsDataset || r.computesFromOtherTables()
	v.Exposure.CanFilterOnScan = filter.readsDataset && !filter.needsJoin && !r.computesFromOtherTables()
	if v.Exposure.CanFilterOnScan {
		v.Exposure.KeyColumns = slices.Concat(filter.members, r.soleKeyColumns())
	}
	v.limitPushdown(r)
	b.exposeFilterToHazardFinder(&v, r)
	return &v
}

// computesFromOtherTables reports whether a row filter could read another table through a computed column.
func (r *relation) computesFromOtherTables() bool {
	for _, computed := range r.computed {
		if len(computed.tables()) > 0 {
			return true
		}
	}
	return false
}

func (r *relation) hidesRowsFrom(grant *Grant) bool { return grant.Filtered || r.hidesOwnRows() }

// checkGrant finds what keeps the engine from serving a grant, apart from its conditions.
func (b *binding) checkGrant(r *relation, grant *Grant, role *config.Role) (problems config.Problems) {
	if len(grant.Columns) == 0 {
		return problem(role.At, "role %s can see no column of dataset %s; take the dataset from the role", role.Name, r.Name)
	}
	if r.hidesRowsFrom(grant) && b.dialect.Barrier() == "" && b.dialect.Traits().HazardFinder == nil {
		problems = problem(r.At, "dataset %s: %s cannot keep queries from hidden rows", r.Name, b.dialect.Name())
	}
	for _, column := range grant.Columns {
		if raw, found := r.fields[column.Name]; found {
			p, at := grant.Protection(column.Name), column.At
			if p.ByRole {
				at = role.Masks[r.Name][column.Name].At
			}
			problems = append(problems, p.checkType(at, r.Name, column.Name, raw.Type)...)
		}
	}
	return problems
}

func (b *binding) addOutput(v *View, name string, raw field, o output) {
	o.name, o.alias, o.collation = name, b.dialect.Quote(name), raw.Collation+raw.Type.Collation
	v.outputs = append(v.outputs, o)
	v.Schema = append(v.Schema, schema.Column{Name: name, Type: o.t, NotNull: raw.NotNull})
}
