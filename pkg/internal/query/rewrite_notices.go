package query

import (
	"context"
	"slices"

	"warehouse-mcp/pkg/internal/policy"
)

const (
	// summaryNotice is the same whether or not a group was pooled, since that is hidden.
	summaryNotice = "In a summary, means are rounded, and small groups are pooled or left out."
	howToLookUp   = `give it exactly in a filter "=" or "in" of warehouse_query_metrics`
)

// notices says where the role's views make a statement's result differ from what it seems to ask.
func (p *rewritePlan) notices() (notices []string, comparedLookups string) {
	notices, comparedLookups = p.maskNotices()
	if p.readsAny(func(view *policy.View) bool { return view.Summary != nil }) {
		notices = append(notices, summaryNotice)
	}
	return notices, comparedLookups
}

func (p *rewritePlan) readsAny(is func(*policy.View) bool) bool {
	return slices.ContainsFunc(p.checked.datasets, func(name string) bool { return is(p.role.byDataset[name]) })
}

// maskNotices says where a caller's SQL takes masked values for real ones, as in ORDER BY email.
// A metric query gets that notice from its plan.
func (p *rewritePlan) maskNotices() (notices []string, comparedLookups string) {
	if p.checked.byGateway || !p.readsAny((*policy.View).HasMasks) {
		return nil, ""
	}
	uses := policy.MaskUses(p.role.warehouse.Dialect.Syntax(), p.role.byDataset)
	uses.Facts = p.checked.parsed.Facts()
	uses.Trace(p.checked.traced)
	return []string{uses.Notice()}, uses.ComparedLookups()
}

// lookupAdvice is made for each call, since it depends on which saved queries the warehouse now accepts.
func (c *toolCall) lookupAdvice(ctx context.Context, columns string) string {
	if columns == "" {
		return ""
	}
	ways := c.lookupWays(ctx, columns)
	if ways == "" {
		return "SQL never looks up a real value of " + columns + "; that takes a metric filter, which this server's tools do not offer."
	}
	return "SQL never looks up a real value of " + columns + "; to find one that you already know, " + ways + "."
}
