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

// newView builds a role's view of a relation. It gives a whole view or problems, never both.
func (b *binding) newView(r *relation, access *Access) (*View, config.Problems) {
	role, grant := access.role, access.Dataset(r.Name)
	if len(grant.Columns) == 0 {
		return nil, problem(role.At, "role %s can see no column of dataset %s; take the dataset from the role", role.Name, r.Name)
	}
	if !r.hasSource() {
		return nil, r.problems
	}
	v := &View{
		Grant: grant, HidesRows: grant.Filtered || !r.isTable, Tables: slices.Clone(r.tables),
		Exposure: barrier.Dataset{IsPlainTable: r.isTable, Columns: map[string]barrier.Column{}},
		from:     r.from, uniqueKeys: r.keys,
	}
	pseudonymWhen, problems := b.compileConditions(v, r, role)
	if v.HidesRows {
		v.barrier = b.dialect.Barrier()
		if v.barrier == "" && b.dialect.Traits().HazardFinder == nil {
			problems = append(problems, problem(r.At, "dataset %s: %s cannot keep queries from hidden rows", r.Name, b.dialect.Name())...)
		}
	}
	for _, column := range grant.Columns {
		if raw, found := r.fields[column.Name]; found {
			problems = append(problems, grant.Protection(column.Name).checkType(r.Name, column, raw.Type)...)
		}
	}
	problems = append(problems, r.problems...)
	if len(problems) > 0 {
		return nil, problems
	}
	for _, column := range grant.Columns {
		raw := r.fields[column.Name]
		o := b.protect(grant.Protection(column.Name), raw, pseudonymWhen[column.Name])
		o.computed = column.SQL.Text != "" && !justAName.MatchString(column.SQL.Text)
		b.addOutput(v, column.Name, raw, o)
		b.exposeToBarrier(v, column, raw, o.masked)
	}
	b.exposeToHazardFinder(v, r)
	v.DistinctCounts = b.distinctCountView(v, r)
	return v, nil
}

// compileConditions sets the view's row filter, and returns each column's pii_when.
// Those are compiled for a cleared role too, so that their mistakes are always found.
func (b *binding) compileConditions(v *View, r *relation, role *config.Role) (map[string]*predicate, config.Problems) {
	var problems config.Problems
	compile := func(source config.Source, grants grantsAccess) *predicate {
		p, mistakes := b.compile(r, role, source, grants)
		problems = append(problems, mistakes...)
		if p != nil {
			v.attributes = append(v.attributes, p.attributes...)
			v.Tables = append(v.Tables, p.tables...)
			v.conditions = append(v.conditions, source.At)
		}
		return p
	}
	if source, filtered := rowFilter(role, r.Name); filtered {
		v.filter, v.Exposure.FilterHasSubquery = compile(source, whereTrue), r.filterReadsOtherTables(source)
	}
	pseudonymWhen := map[string]*predicate{}
	for _, column := range v.Columns {
		if p := DefaultProtection(column); p.IsConditional() && r.hasField(column.Name) {
			pseudonymWhen[column.Name] = compile(p.PseudonymWhen, whereFalse)
		}
	}
	return pseudonymWhen, problems
}

func (b *binding) addOutput(v *View, name string, raw field, o output) {
	o.name, o.alias = name, b.dialect.Quote(name)
	v.outputs = append(v.outputs, o)
	v.Schema = append(v.Schema, schema.Column{Name: name, Type: o.t, NotNull: raw.NotNull})
}
