package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
)

// input is a declared column that a computed column or a metric may read.
type input struct {
	dataset string
	column  *config.Column
}

// traceInputs finds what each computed column and metric reads. It goes by
// names alone, so it may find too much but never too little.
func (p *Policy) traceInputs(d *dataset) {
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
	}
}

// checkComputedColumns tells the operator of each computed column that a role
// without clearance would lose, because it reads a protected column and does not state pii.
func (d *dataset) checkComputedColumns() (problems config.Problems) {
	for i := range d.Columns {
		column := &d.Columns[i]
		if in := d.uncoveredInput(&config.Role{}, column); in != nil && !column.ConditionsOnly {
			const unstated = "dataset %s: column %s is computed from the raw values of %s, which is protected; state pii: true or pii: false"
			problems = append(problems, problem(column.At, unstated, d.Name, column.Name, in.Name)...)
		}
	}
	return problems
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
