package check

import (
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/condition"
)

// parsedCondition is a row filter or a pii_when, without its spelling. The zero value is true of every row.
type parsedCondition struct {
	// clauses must all hold. Each holds if one of its sorted tests does.
	clauses [][]string
	// datasets are those that its subqueries read.
	datasets []string
	// columns gives the names that it reads, by dataset. Those of its own are under "".
	columns                map[string][]string
	usesAttributes, hasNot bool
}

// conditions parses each text once, since many roles and datasets have the same.
type conditions map[string]*parsedCondition

func (known conditions) parse(text string) *parsedCondition {
	if known[text] != nil {
		return known[text]
	}
	c := &parsedCondition{}
	known[text] = c
	if isEveryRow(text) {
		return c
	}
	expr, _ := condition.Parse(text) // the configuration has loaded, so it parses
	scalars, lists := condition.Attributes(expr)
	c.datasets, c.usesAttributes, c.columns = condition.Datasets(expr), len(scalars)+len(lists) > 0, map[string][]string{}
	c.addColumns("", expr)
	for _, clause := range split(expr, "AND") {
		c.clauses = append(c.clauses, testsOf(clause))
	}
	return c
}

func isEveryRow(filter string) bool { return filter == "" || filter == "true" }

func (c *parsedCondition) addColumns(dataset string, expr condition.Expr) {
	for _, operand := range condition.Operands(expr) {
		if column, ok := operand.(condition.Column); ok {
			c.columns[dataset] = append(c.columns[dataset], column.Name)
		}
	}
	switch e := expr.(type) {
	case condition.Logical:
		c.addColumns(dataset, e.Left)
		c.addColumns(dataset, e.Right)
	case condition.Not:
		c.hasNot = true
		c.addColumns(dataset, e.Expr)
	case condition.InSelect:
		if c.columns[e.Dataset] = append(c.columns[e.Dataset], e.Column.Name); e.Where != nil {
			c.addColumns(e.Dataset, e.Where)
		}
	}
}

func split(expr condition.Expr, op string) []condition.Expr {
	if logical, ok := expr.(condition.Logical); ok && logical.Op == op {
		return append(split(logical.Left, op), split(logical.Right, op)...)
	}
	return []condition.Expr{expr}
}

// testsOf reads x IN (1, 2) as x = 1 OR x = 2.
func testsOf(clause condition.Expr) (tests []string) {
	for _, test := range split(clause, "OR") {
		in, isList := test.(condition.InList)
		for _, item := range in.List {
			tests = append(tests, fmt.Sprintf("%#v", condition.Compare{Op: "=", Left: in.Operand, Right: item}))
		}
		if !isList {
			tests = append(tests, fmt.Sprintf("%#v", test))
		}
	}
	slices.Sort(tests)
	return tests
}

// implies reports whether every row that meets c is sure to meet other. It may miss a case, but is never wrong.
func (c *parsedCondition) implies(other *parsedCondition) bool {
	return !slices.ContainsFunc(other.clauses, func(needed []string) bool {
		isNotNeeded := func(test string) bool { _, found := slices.BinarySearch(needed, test); return !found }
		return !slices.ContainsFunc(c.clauses, func(held []string) bool { return !slices.ContainsFunc(held, isNotNeeded) })
	})
}

// reading is all that decides which rows of a dataset a role gets, and in which of them it gets pseudonyms.
type reading struct {
	// datasets starts with the one that holds the rows. The others are read by subqueries, at any depth.
	datasets []string
	// filters has the role's filter for each of datasets, which may be empty.
	filters []string
	// conditions holds the filters, and each pii_when that applies, with the dataset that it is about.
	conditions []datasetCondition
	// usesAttributes is set if the rows differ from key to key.
	usesAttributes bool
	// isMonotone is set if a wider filter on any of datasets can only show more.
	isMonotone bool
}

type datasetCondition struct {
	dataset string
	*parsedCondition
}

func (c *Check) reading(role *config.Role, grant *policy.Grant) reading {
	own := role.For(grant.Name)
	r := reading{datasets: []string{c.datasets[grant.Name].RowsOf()}, isMonotone: true}
	add := func(dataset, text string) *parsedCondition {
		parsed := c.conditions.parse(text)
		r.conditions = append(r.conditions, datasetCondition{dataset, parsed})
		for _, name := range parsed.datasets {
			if !slices.Contains(r.datasets, name) {
				r.datasets = append(r.datasets, name)
			}
		}
		return parsed
	}
	for _, when := range c.pseudonymConditions(grant) {
		r.isMonotone = len(add(grant.Name, when).datasets) == 0 && r.isMonotone
	}
	for i := 0; i < len(r.datasets); i++ {
		text := own.RowFilters[r.datasets[i]].Text
		filter := add(r.datasets[i], text)
		r.filters, r.usesAttributes = append(r.filters, text), r.usesAttributes || filter.usesAttributes
		r.isMonotone = r.isMonotone && (!filter.hasNot || len(filter.datasets) == 0)
	}
	return r
}

// pseudonymConditions lists each pii_when that applies to a grant.
func (c *Check) pseudonymConditions(grant *policy.Grant) []string {
	texts, known := c.whenByGrant[grant]
	if !known {
		for _, column := range grant.Columns {
			if p := grant.Protection(column.Name); p.IsConditional() {
				texts = append(texts, p.PseudonymWhen.Text)
			}
		}
		c.whenByGrant[grant] = texts
	}
	return texts
}

// String gives the dataset's own filter, and those that its conditions read.
func (r reading) String() string {
	parts := []string{rowsText(r.filters[0])}
	for i, name := range r.datasets[1:] {
		parts = append(parts, "reading "+name+": "+rowsText(r.filters[i+1]))
	}
	return strings.Join(parts, "; ")
}

func rowsText(filter string) string {
	if isEveryRow(filter) {
		return "all"
	}
	return oneLine(filter)
}
