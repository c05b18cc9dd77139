package check

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
)

// columnName is a declared column.
type columnName struct{ dataset, column string }

func (n columnName) String() string { return n.dataset + "." + n.column }

// summarized is a mean of a summary, with all else that shows something of the same stored values.
type summarized struct {
	summary *config.Dataset
	config.Mean
	// columns read those values, in any dataset. means are of them, and include this one.
	columns []columnName
	means   []*summarized
}

func (s *summarized) source() columnName { return columnName{s.summary.Summary.Of, s.Column} }

// blur is about how closely a difference of two groups gives one person's value, at worst.
func (s *summarized) blur() *big.Rat {
	step := decimal(s.Step)
	return step.Mul(step, big.NewRat(int64(s.summary.Summary.MinGroup), 1))
}

func (s *summarized) blurText() string {
	const decimals = 6 // as many as a step can have
	blur := strings.TrimSuffix(strings.TrimRight(s.blur().FloatString(decimals), "0"), ".")
	return fmt.Sprintf("rounding blurs one person's value to about %s in the smallest group (step %s times %d people)",
		blur, s.Step, s.summary.Summary.MinGroup)
}

func (c *Check) summarizedColumns() (all []*summarized) {
	for i := range c.config.Datasets {
		if d := &c.config.Datasets[i]; d.Summary != nil {
			for _, mean := range d.Summary.Means {
				all = append(all, &summarized{summary: d, Mean: mean})
			}
		}
	}
	if all == nil {
		return nil
	}
	readers, means := map[policy.StoredColumn][]columnName{}, map[columnName][]*summarized{}
	for _, d := range c.config.Datasets {
		for _, column := range d.Columns {
			if d.Summary != nil {
				break
			}
			for _, stored := range c.policy.StoredColumns(d.Name, column.Name) {
				readers[stored] = append(readers[stored], columnName{d.Name, column.Name})
			}
		}
	}
	for _, s := range all {
		means[s.source()] = append(means[s.source()], s)
	}
	for _, s := range all {
		candidates := []columnName{s.source()}
		for _, stored := range c.policy.StoredColumns(s.summary.Summary.Of, s.Column) {
			candidates = append(candidates, readers[stored]...)
		}
		for _, name := range candidates {
			if !slices.Contains(s.columns, name) && !c.areOtherTables(name.dataset, s.summary.Summary.Of) {
				s.columns, s.means = append(s.columns, name), append(s.means, means[name]...)
			}
		}
	}
	return all
}

// areOtherTables is true of datasets whose tables have one name, in two schemas.
func (c *Check) areOtherTables(a, b string) bool {
	x, y := c.datasets[a].Table, c.datasets[b].Table
	n := min(len(x), len(y))
	return n > 1 && strings.EqualFold(x[len(x)-1], y[len(y)-1]) && !slices.EqualFunc(x[len(x)-n:], y[len(y)-n:], strings.EqualFold)
}

// overlap is a way in which a role can subtract one group from another.
type overlap struct {
	// mean is the one with the least blur.
	mean *summarized
	how  string
}

// overlaps gives the roles that each overlap is open to.
func (c *Check) overlaps() (found tally[overlap]) {
	for _, s := range c.summarizedColumns() {
		for i := range c.config.Roles {
			role := &c.config.Roles[i]
			for _, how := range c.overlapsOf(role, s) {
				found.add(overlap{s, how}, role.Name)
			}
		}
	}
	return found
}

func (c *Check) overlapsOf(role *config.Role, s *summarized) (ways []string) {
	access := c.policy.Access(role)
	has := func(s *summarized) bool {
		grant := access.Dataset(s.summary.Name)
		return grant != nil && showsValues(grant.Protection(s.Column))
	}
	if !has(s) {
		return nil
	}
	var others []string
	isToldElsewhere := false
	for _, other := range s.means {
		if other.summary != s.summary && has(other) {
			others = append(others, other.summary.Name)
			order := other.blur().Cmp(s.blur())
			isToldElsewhere = isToldElsewhere || order < 0 || order == 0 && other.summary.Name < s.summary.Name
		}
	}
	if others != nil && !isToldElsewhere {
		ways = append(ways, "can be subtracted from those of "+strings.Join(slices.Compact(others), ", "))
	}
	rows := c.reading(role, access.Dataset(s.summary.Name))
	if rows.usesAttributes {
		ways = append(ways, "differ from key to key, since the filter on "+s.summary.Summary.Of+" uses attributes, and so can be subtracted")
	}
	if shown := c.otherViews(role, s, rows); shown != nil {
		ways = append(ways, "can be combined with "+strings.Join(shown, ", "))
	}
	return ways
}

// otherViews lists the columns through which a role sees a part of the values behind a mean.
func (c *Check) otherViews(role *config.Role, s *summarized, rows reading) (shown []string) {
	for _, name := range s.columns {
		grant := c.policy.Access(role).Dataset(name.dataset)
		if grant == nil || !showsValues(grant.Protection(name.column)) {
			continue
		}
		switch p := grant.Protection(name.column); {
		case !p.IsRaw():
			shown = append(shown, fmt.Sprintf("%s under the mask %s", name, maskText(p)))
		case grant.Filtered && c.reading(role, grant).String() != rows.String():
			shown = append(shown, fmt.Sprintf("the raw %s of some rows", name))
		case name == s.source():
			return nil // the role can read every value as it is
		case grant.Column(name.column).SQL.Text != "":
			shown = append(shown, "the computed column "+name.String())
		default:
			shown = append(shown, "the raw "+name.String())
		}
	}
	return shown
}

// showsValues counts a blank that has lookups, which tell who has a value.
func showsValues(p policy.Protection) bool {
	return p.Mask != policy.Hidden && (p.Mask != policy.Blank || p.Lookup)
}

func (o overlap) warning(roles string) string {
	return fmt.Sprintf("%s: summary %s overlaps for role %s: its means of %s %s; %s",
		o.mean.At, o.mean.summary.Name, roles, o.mean.source(), o.how, o.mean.blurText())
}
