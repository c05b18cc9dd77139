// Package scan owns the search for personal data that a configuration leaves
// readable. It reads as a cleared role, through the gateway, and reports
// columns and shares but never a value.
package scan

import (
	"fmt"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/operator/sample"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/condition"
)

// roleName is one that no configuration can have.
const roleName = "(scan)"

// Plan is the reading that a configuration needs.
type Plan struct {
	// Config is the configuration with the scan's own roles added. Serve it to
	// nobody else.
	Config *config.Config
	// roles are the configuration's own.
	roles []config.Role
	// summaries is keyed by their source.
	summaries map[string][]*config.Dataset
	ignored   []string
	rows      int
	passes    []pass
	// gaps is what cannot be scanned at all.
	gaps []Gap
}

// pass is one sample of a dataset, in all of whose rows the same columns are
// readable and the same ones hidden.
type pass struct {
	dataset *config.Dataset
	role    string
	// readable is searched for personal data, and for the values of hidden.
	readable, hidden []*config.Column
	// repeat is set where an earlier pass looks for all but those values.
	repeat bool
}

// NewPlan plans samples of about that many rows. ignored names datasets, and
// columns as dataset.column, whose values are not to be searched.
func NewPlan(cfg *config.Config, rows int, ignored []string) *Plan {
	derived := *cfg
	derived.Roles, derived.Toolset = slices.Clone(cfg.Roles), config.ToolsetWarehouse
	p := &Plan{Config: &derived, roles: cfg.Roles, ignored: ignored, rows: rows}
	p.summaries = map[string][]*config.Dataset{}
	for i := range cfg.Datasets {
		if d := &cfg.Datasets[i]; d.Summary != nil {
			p.summaries[d.Summary.Of] = append(p.summaries[d.Summary.Of], d)
		}
	}
	var all []string
	for i := range cfg.Datasets {
		// A summary's groups are searched in its source.
		if d := &cfg.Datasets[i]; d.Summary == nil {
			all = append(all, d.Name)
			p.addDataset(d)
		}
	}
	p.addRole(roleName, all, nil)
	return p
}

func (p *Plan) addRole(name string, datasets []string, filters map[string]config.Source) {
	limits := p.Config.Limits
	// A spread sample comes out a little over or under its size.
	limits.MaxRows, limits.MaxResultChars, limits.MaxCellChars = 2*p.rows, sample.MaxChars, sample.MaxCellChars
	limits.MaxSQLChars, limits.RowsPerDay = 1<<20, 0
	p.Config.Roles = append(p.Config.Roles, config.Role{
		Name: name, Datasets: datasets, RowFilters: filters, PIIClearance: true, RunSQL: true, Limits: limits,
	})
}

func (p *Plan) addDataset(d *config.Dataset) {
	if slices.Contains(p.ignored, d.Name) {
		return
	}
	var readable, hidden, conditional []*config.Column
	for i := range d.Columns {
		c := &d.Columns[i]
		switch protection := policy.DefaultProtection(c); {
		case c.ConditionsOnly:
		case protection.Mask == policy.Pseudonym:
			hidden = append(hidden, c)
		case protection.IsConditional():
			conditional = append(conditional, c)
		default:
			if p.searches(d, c) {
				readable = append(readable, c)
			}
			if slices.ContainsFunc(p.roles, func(role config.Role) bool { return masks(&role, d, c) }) {
				hidden = append(hidden, c)
			}
		}
	}
	if len(readable) > 0 {
		p.passes = append(p.passes, pass{dataset: d, role: roleName, readable: readable, hidden: hidden})
	}
	// A cleared role sees no sign of which values pii_when hides, so the
	// condition picks the rows of two more passes.
	for _, c := range conditional {
		when := policy.DefaultProtection(c).PseudonymWhen
		if !canFilter(d, when.Text) {
			if p.searches(d, c) {
				p.gaps = append(p.gaps, Gap{d.Name + "." + c.Name, "its pii_when reads an attribute or its own dataset"})
			}
			continue
		}
		own := []*config.Column{c}
		if p.searches(d, c) {
			p.addFiltered(pass{dataset: d, readable: own, hidden: hidden}, config.Source{At: when.At, Text: "NOT (" + when.Text + "\n)"})
		}
		if len(readable) > 0 {
			p.addFiltered(pass{dataset: d, readable: readable, hidden: own, repeat: true}, when)
		}
	}
}

func (p *Plan) addFiltered(filtered pass, filter config.Source) {
	filtered.role = fmt.Sprintf("(scan %d)", len(p.passes)+1)
	p.addRole(filtered.role, []string{filtered.dataset.Name}, map[string]config.Source{filtered.dataset.Name: filter})
	p.passes = append(p.passes, filtered)
}

func canFilter(d *config.Dataset, text string) bool {
	expr, err := condition.Parse(text)
	scalars, lists := condition.Attributes(expr)
	return err == nil && len(scalars)+len(lists) == 0 && !slices.Contains(condition.Datasets(expr), d.Name)
}

// searches reports whether a column that is not ignored reaches some role as it is declared.
func (p *Plan) searches(d *config.Dataset, c *config.Column) bool {
	return !slices.Contains(p.ignored, d.Name+"."+c.Name) && slices.ContainsFunc(p.roles, func(role config.Role) bool {
		return hasAsDeclared(&role, d, c) || slices.ContainsFunc(p.summaries[d.Name], func(summary *config.Dataset) bool {
			return slices.Contains(summary.Summary.By, c.Name) && hasAsDeclared(&role, summary, c)
		})
	})
}

// hasAsDeclared is false where the operator has chosen what the role sees: by clearance, or by a mask, even clear.
func hasAsDeclared(role *config.Role, d *config.Dataset, c *config.Column) bool {
	protection := policy.RoleProtection(role, d.Name, c)
	return protection.Mask != policy.Hidden && !protection.ByClearance && !protection.ByRole && slices.Contains(role.Datasets, d.Name)
}

// masks reports whether one of the role's own masks keeps a column's raw values from it.
func masks(role *config.Role, d *config.Dataset, c *config.Column) bool {
	protection := policy.RoleProtection(role, d.Name, c)
	return protection.ByRole && !protection.IsRaw()
}

// mayGiveAway reports whether some role reads one column of a dataset, and is not meant to know another.
func (p *Plan) mayGiveAway(d *config.Dataset, readable, secret *config.Column) bool {
	return readable != secret && slices.ContainsFunc(p.roles, func(role config.Role) bool {
		return hasAsDeclared(&role, d, readable) && !policy.RoleProtection(&role, d.Name, secret).IsRaw()
	})
}
