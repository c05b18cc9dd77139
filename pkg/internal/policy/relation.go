package policy

import (
	"context"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/suggest"
)

// relation is a dataset's raw data, as the engine knows it.
type relation struct {
	*dataset
	// problems says where the dataset does not fit the warehouse. With any, the
	// other fields serve only to find more mistakes, and no view reads them.
	problems config.Problems
	// from is a FROM item. It is empty when the table or query is missing.
	from string
	// isTable is false for a view or a query, which may hide rows of its own.
	isTable bool
	// physical holds all the source's columns, declared or not.
	physical []field
	// tables are those that the source and the computed columns read.
	tables []*schema.Table
	// fields holds the declared columns that were found.
	fields map[string]field
	// inputs holds each dataset.column that a computed column reads.
	inputs map[string][]string
	// keys lists the sets of declared columns that the engine keeps unique.
	keys [][]string
	// summary is set for one, once it is resolved. from is then its SQL with no row filter.
	summary *summarySQL
	// derivation says how the source gets its rows.
	derivation schema.Derivation
	// canFail is keyed by a field's sql. It is for an engine with no barrier.
	canFail map[string]bool
}

// field is a raw value of a row.
type field struct {
	schema.Column
	sql string
	// computed is set unless sql is a column of the source.
	computed bool
	// stored is set where that source is a table.
	stored bool
	// redacted is its SQL under that mask, if it has it. It is long, so all roles share it.
	redacted string
	// timeZone is the declared one.
	timeZone string
}

func (r *relation) hasSource() bool { return r.from != "" }

func (r *relation) hasField(name string) bool {
	_, found := r.fields[name]
	return found
}

func (r *relation) reject(at config.Position, format string, args ...any) {
	r.problems = append(r.problems, problem(at, format, args...)...)
}

// resolve finds a dataset's source and the types of its columns. It fails only if the engine does not answer.
func (b *binding) resolve(ctx context.Context, r *relation) error {
	if r.Summary != nil {
		return b.resolveSummary(ctx, r)
	}
	source, columns, err := b.resolveSource(ctx, r)
	if source == "" {
		return err
	}
	alias := b.dialect.Quote(r.alias())
	r.from, r.fields = source+" AS "+alias, map[string]field{}
	for _, column := range columns {
		r.physical = append(r.physical, field{Column: column, sql: alias + "." + b.dialect.Quote(column.Name), stored: r.isTable})
	}
	if err := b.resolveColumns(ctx, r); err != nil {
		return err
	}
	r.keys = r.uniqueKeys()
	b.findFailingFields(r)
	return nil
}

func (b *binding) resolveColumns(ctx context.Context, r *relation) error {
	for _, declared := range r.Columns {
		f, found, err := b.resolveColumn(ctx, r, declared)
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		protection := DefaultProtection(&declared)
		if protection.Mask == Redacted || b.policy.redactedByRole[columnID{r.Name, declared.Name}] && f.Type.Kind == schema.Text {
			if f.redacted, err = b.dialect.Redact(b.dialect.AsText(f.sql, f.Type), f.Type); err != nil {
				r.reject(declared.At, "dataset %s, column %s: %v", r.Name, declared.Name, err)
			}
		}
		r.problems = append(r.problems, protection.checkType(declared.At, r.Name, declared.Name, f.Type)...)
		r.checkTimeZone(declared, f.Type)
		f.timeZone = declared.TimeZone
		r.fields[declared.Name] = f
		if computed := r.computed[declared.Name]; computed != nil {
			if r.inputs == nil {
				r.inputs = map[string][]string{}
			}
			r.inputs[declared.Name] = b.inputsOf(r, computed)
		}
	}
	return nil
}

func (r *relation) checkTimeZone(declared config.Column, t schema.Type) {
	if declared.TimeZone == "" || t.Kind == schema.Timestamp {
		return
	}
	advice := "take it out, or convert the column with sql"
	if t.Kind.IsCalendar() {
		advice = "take it out; the calendar's time_zone says where periods start"
	}
	r.reject(declared.At, "dataset %s: time_zone is for a timestamp without a zone, and %s is %s; %s", r.Name, declared.Name, t.Name, advice)
}

func (b *binding) resolveSource(ctx context.Context, r *relation) (string, []schema.Column, error) {
	if r.Table != nil {
		table := b.table(r, r.At, r.Table)
		if table == nil {
			return "", nil, nil
		}
		r.isTable, r.derivation = table.Stored, barrier.DerivationOf(table)
		return b.quotePath(table.Path), table.Columns, nil
	}
	sql, ok := b.qualify(r, r.source)
	if !ok {
		return "", nil, nil
	}
	columns, reason, err := b.describe(ctx, sql)
	if reason != "" {
		r.reject(r.SQL.At, "dataset %s: the engine refuses its sql: %s", r.Name, reason)
	}
	if columns == nil {
		return "", nil, err
	}
	b.markZoned(r, columns)
	return Enclose(sql), b.derive(r, columns), nil
}

func (b *binding) resolveColumn(ctx context.Context, r *relation, declared config.Column) (field, bool, error) {
	computed := r.computed[declared.Name]
	if computed == nil {
		f, found := findField(r.physical, declared.Name)
		switch {
		case !found && r.isUnreadable(declared.Name): // the dataset is served without it
		case !found:
			hint := suggest.Hint(declared.Name, fieldNames(r.physical))
			r.reject(declared.At, "dataset %s: its source has no column %q%s", r.Name, declared.Name, hint)
		case f.Problem != "":
			const inDoubt = "dataset %s: column %s has no sure type: %s; mend the file, or give the column an sql, which reads it as text"
			r.reject(declared.At, inDoubt, r.Name, declared.Name, f.Problem)
			return f, false, nil
		}
		return f, found, nil
	}
	sql, ok := b.qualify(r, computed)
	if !ok {
		return field{}, false, nil
	}
	// The stored column beside it makes the engine refuse an aggregate.
	columns, reason, err := b.describe(ctx, sql+" AS "+dialect.ReservedPrefix+", "+r.physical[0].sql+" FROM "+r.from)
	if reason != "" {
		r.reject(declared.SQL.At, "dataset %s: the engine refuses column %s: %s", r.Name, declared.Name, reason)
	}
	if columns == nil {
		return field{}, false, err
	}
	columns[0].Type.Zoned = columns[0].Type.Zoned || b.readsZone(r, computed)
	column := schema.Column{Name: declared.Name, Type: columns[0].Type, Inference: r.inheritedInference(computed, columns[0].Type.Kind)}
	return field{Column: column, sql: strings.TrimPrefix(sql, selectKeyword), computed: true}, true, nil
}

// qualify writes out each table's full name, which no CTE can capture.
func (b *binding) qualify(r *relation, s *snippet) (sql string, ok bool) {
	if len(s.problems) > 0 {
		r.problems = append(r.problems, s.problems...)
		return "", false
	}
	ok = true
	sql = rewrite.Tables(s.sql, s.facts, func(reference dialect.TableRef) string {
		table := b.table(r, s.at, reference.Path)
		if table == nil {
			ok = false
			return ""
		}
		return b.quotePath(table.Path)
	})
	return sql, ok
}

func (b *binding) table(r *relation, at config.Position, name []string) *schema.Table {
	table := b.tables[b.quotePath(name)]
	if table != nil && table.Problem != "" {
		r.reject(at, "dataset %s: %s cannot be read: %s", r.Name, name[len(name)-1], table.Problem)
		return nil
	}
	if table == nil && r.Table == nil && len(name) == 1 && strings.Contains(name[0], "/") {
		r.reject(at, "dataset %s: a path is no table's name; use files, or a function such as read_parquet", r.Name)
		return nil
	}
	if table == nil || len(table.Columns) == 0 {
		const missing = "dataset %s: connection %s has no table or view %s that its login can read"
		r.reject(at, missing, r.Name, r.Connection, strings.Join(name, "."))
		return nil
	}
	r.tables = append(r.tables, table)
	return table
}

// field finds what a condition means by a name: a declared column, or else any
// column of the source.
func (r *relation) field(name string) (field, bool) {
	if f, found := r.fields[name]; found {
		return f, true
	}
	if at := slices.IndexFunc(r.physical, func(f field) bool { return f.Name == name && f.Problem == "" }); at >= 0 {
		return r.physical[at], true
	}
	all := slices.DeleteFunc(slices.Clone(r.physical), func(f field) bool { return f.Problem != "" })
	for computed := range r.computed {
		if f, found := r.fields[computed]; found {
			all = append(all, f)
		}
	}
	return findField(all, name)
}

// findField takes an exact match, or else the only one that differs in case.
func findField(fields []field, name string) (field, bool) {
	var similar []field
	for _, f := range fields {
		if f.Name == name {
			return f, true
		}
		if strings.EqualFold(f.Name, name) {
			similar = append(similar, f)
		}
	}
	if len(similar) != 1 {
		return field{}, false
	}
	return similar[0], true
}

func fieldNames(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
