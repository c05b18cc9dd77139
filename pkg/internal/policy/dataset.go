package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// dataset is a declared dataset with its SQL parsed.
type dataset struct {
	*config.Dataset
	dialect dialect.Dialect
	// source is nil for a table.
	source   *snippet
	computed map[string]*snippet
	metrics  map[string]*snippet
}

// snippet is an operator's SQL, as a whole query.
type snippet struct {
	at    config.Position
	sql   string
	facts *dialect.Facts
	// inputs are the declared columns that it may read, in any dataset.
	inputs []input
}

type input struct {
	dataset string
	column  *config.Column
}

// selectKeyword turns an expression into a query.
const selectKeyword = "SELECT "

// Enclose puts an operator's SQL in parentheses, clear of a final comment.
func Enclose(sql string) string {
	if strings.Contains(sql, "--") || strings.Contains(sql, "#") {
		sql += "\n"
	}
	return "(" + sql + ")"
}

func readDataset(declared *config.Dataset, g guard.Guard, found *problems) *dataset {
	d := &dataset{Dataset: declared, dialect: g.Dialect, computed: map[string]*snippet{}, metrics: map[string]*snippet{}}
	read := func(source config.Source, sql, what string) *snippet {
		statement, err := g.Parse(sql, func(string) []schema.Column { return nil })
		if err == nil {
			err = guard.CheckShape(statement.Facts())
		}
		if err != nil {
			found.add(source.At, "dataset %s: %s: %s", d.Name, what, fault.From(err).Message)
			return &snippet{facts: &dialect.Facts{}}
		}
		return &snippet{at: source.At, sql: sql, facts: statement.Facts()}
	}
	// An expression is parsed over a stand-in for its row, which is then dropped.
	readExpression := func(source config.Source, row, what string) *snippet {
		const standIn = dialect.ReservedPrefix + "_row"
		query := selectKeyword + Enclose(source.Text)
		s := read(source, query+" FROM "+standIn+" AS "+d.dialect.Quote(row), what)
		s.facts.Tables = slices.DeleteFunc(s.facts.Tables, func(table dialect.TableRef) bool { return table.Span.Start > len(query) })
		s.facts.Body.End = min(s.facts.Body.End, len(query))
		return s
	}
	if d.Table == nil {
		d.source = read(d.SQL, d.SQL.Text, "sql")
	}
	seen := map[string]string{}
	for _, column := range d.Columns {
		key := d.dialect.ColumnKey(column.Name)
		if other, taken := seen[key]; taken {
			found.add(column.At, "dataset %s: %s takes %q and %q for the same column", d.Name, d.dialect.Name(), other, column.Name)
		}
		seen[key] = column.Name
		if column.SQL.Text != "" {
			d.computed[column.Name] = readExpression(column.SQL, d.alias(), "column "+column.Name)
		}
	}
	for _, metric := range d.Metrics {
		d.metrics[metric.Name] = readExpression(metric.SQL, d.Name, "metric "+metric.Name)
	}
	return d
}

// alias is the name by which a computed column's subquery can reach its row.
func (d *dataset) alias() string {
	if d.Table == nil {
		return d.Name
	}
	return d.Table[len(d.Table)-1]
}

// traceInputs finds what each computed column and metric reads. It goes by
// names alone, so it may find too much but never too little.
func (p *Policy) traceInputs(d *dataset, found *problems) {
	for _, metric := range d.metrics {
		metric.addInputs(d)
		for _, name := range metric.tables() {
			if other := p.datasets[strings.Join(name, ".")]; other != nil {
				metric.addInputs(other)
			}
		}
	}
	for _, column := range d.Columns {
		computed := d.computed[column.Name]
		if computed == nil {
			continue
		}
		computed.addInputs(d)
		for _, name := range computed.tables() {
			for i := range p.config.Datasets {
				other := p.datasets[p.config.Datasets[i].Name]
				if other.Connection == d.Connection && strings.EqualFold(other.alias(), name[len(name)-1]) {
					computed.addInputs(other)
				}
			}
		}
		if in := unstatedInput(column, computed.inputs); in != nil {
			found.add(column.At, "dataset %s: column %s is computed from the raw values of %s, which is protected; state pii: true or pii: false",
				d.Name, column.Name, in.Name)
		}
	}
}

// unstatedInput returns a protected input that a computed column is silent on.
func unstatedInput(column config.Column, inputs []input) *config.Column {
	if column.PIIStated || column.PIIWhen.Text != "" || column.ConditionsOnly {
		return nil
	}
	for _, in := range inputs {
		if in.column.PII || in.column.PIIWhen.Text != "" || in.column.FreeText && !column.FreeText {
			return in.column
		}
	}
	return nil
}

func (s *snippet) addInputs(d *dataset) {
	for i := range d.Columns {
		column := &d.Columns[i]
		named := func(key string) bool { return strings.EqualFold(key, d.dialect.ColumnKey(column.Name)) }
		if s.facts.AllColumns || slices.ContainsFunc(s.facts.Columns, named) {
			s.inputs = append(s.inputs, input{d.Name, column})
		}
	}
}

func (d *dataset) declares(name string) bool {
	return slices.ContainsFunc(d.Columns, func(column config.Column) bool { return column.Name == name })
}

// tables lists the tables that the snippet names.
func (s *snippet) tables() [][]string {
	var names [][]string
	for _, table := range s.facts.Tables {
		if !table.CTE {
			names = append(names, table.Path)
		}
	}
	return names
}

// readsHidden reports whether one of the snippet's inputs is hidden from role.
func (s *snippet) readsHidden(hidden func(input) bool) bool {
	return s != nil && slices.ContainsFunc(s.inputs, hidden)
}
