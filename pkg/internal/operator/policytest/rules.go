package policytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/suggest"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// What a case can expect of a column that is not a mask of the configuration.
const hidden, inSomeRows = "hidden", "pii_when"

// rules is what a case states of a role's access to one dataset.
type rules struct {
	// masks gives a column's mask, as a configuration spells it.
	masks map[string]string
	// lookups is nil where the case says nothing of them.
	lookups []string
	// summary holds some of a summary's keys.
	summary map[string]value
}

var summaryShape = yamldoc.Shape{What: "summary", Optional: []string{"of", "by", "person", "min_group", "means"}}

func (r *reader) rules(f yamldoc.Fields) (stated rules) {
	for _, key := range []string{"masks", "summary"} {
		if n := f[key]; n.Is(yamldoc.Map) && len(n.Pairs) == 0 {
			r.Fail(n.At, "%s is empty, so it asserts nothing", key)
		}
	}
	stated.masks, stated.summary = map[string]string{}, map[string]value{}
	for _, pair := range r.Pairs(f["masks"], "masks") {
		stated.masks[pair.Key] = r.mask(pair.Value)
	}
	if f["lookups"] != nil {
		stated.lookups = []string{}
	}
	for _, item := range r.Items(f["lookups"], "lookups") {
		stated.lookups = append(stated.lookups, r.nonBlank(item, "a column's name"))
	}
	for key, n := range r.Fields(f["summary"], summaryShape) {
		stated.summary[key] = r.value(n, r.Text)
	}
	return stated
}

func (r *reader) mask(n *yamldoc.Node) string {
	if word := strings.ToLower(n.Text); n.Is(yamldoc.Scalar) && (word == hidden || word == inSomeRows) {
		return word
	}
	mask := config.ReadMask(&r.Reader, n)
	if mask.Length == 0 && mask.Size == "" {
		return string(mask.Kind)
	}
	return fmt.Sprintf("{%s: %s}", mask.Kind, cmp.Or(mask.Size, strconv.Itoa(mask.Length)))
}

// JudgeRules says how a role's grant of the declared dataset departs from the case. No lines is a pass.
func (c Case) JudgeRules(declared *config.Dataset, grant *policy.Grant) (lines []string) {
	var columns, lookups []string
	for _, column := range declared.Columns {
		if columns = append(columns, column.Name); grant.Protection(column.Name).Lookup {
			lookups = append(lookups, column.Name)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(c.masks)) {
		got := grant.Protection(column).String()
		if grant.Protection(column).IsConditional() {
			got = inSomeRows
		}
		if !slices.Contains(columns, column) { // a misspelled one would pass for hidden
			lines = append(lines, fmt.Sprintf("the dataset declares no column %q%s", column, suggest.Hint(column, columns)))
		} else if got != c.masks[column] {
			lines = append(lines, "the mask of "+column+" differs:", "- "+c.masks[column], "+ "+got)
		}
	}
	if slices.Sort(lookups); c.lookups != nil && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(c.lookups))), lookups) {
		lines = append(lines, "the lookups differ:", fmt.Sprintf("- %q", c.lookups), fmt.Sprintf("+ %q", lookups))
	}
	return append(lines, c.judgeSummary(grant)...)
}

func (c Case) judgeSummary(grant *policy.Grant) (lines []string) {
	s := grant.Summary
	if len(c.summary) == 0 {
		return nil
	} else if s == nil {
		return []string{"the dataset is not a summary"}
	}
	by, means := []value{}, map[string]value{}
	for _, column := range s.By {
		by = append(by, column)
	}
	for _, mean := range s.Means {
		means[mean.Column] = map[string]value{"step": json.Number(mean.Step)}
	}
	got := map[string]value{"of": s.Of, "by": by, "person": s.Person, "min_group": json.Number(strconv.Itoa(s.MinGroup)), "means": means}
	for _, key := range summaryShape.Optional {
		if want, stated := c.summary[key]; stated && !matches(want, got[key]) {
			lines = append(lines, "the summary's "+key+" differs:", "- "+show(want), "+ "+show(got[key]))
		}
	}
	return lines
}
