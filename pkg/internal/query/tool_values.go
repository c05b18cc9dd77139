package query

import (
	"context"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query/semantic"
)

// FindValues gives the most frequent values of a column, as the caller sees them.
func (s *Service) FindValues(ctx context.Context, call Call, request semantic.ValuesRequest) (*Table, error) {
	return serve(ctx, s, call.ForDataset(request.Dataset), func(ctx context.Context, c *toolCall, execute executor) (*Table, error) {
		views, err := c.openDataset(ctx, request.Dataset)
		if err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(request.Search) > maxSearchChars {
			return nil, fault.New(fault.InvalidArgument, "search has more than %d characters", maxSearchChars)
		}
		plan, err := semantic.PlanValues(c.model(views), request)
		if err != nil {
			return nil, err
		}
		advice := "narrow them with search"
		if plan.Limit < c.caller.Limits.MaxRows {
			advice += ", or raise limit"
		}
		reply, err := c.runPlan(ctx, execute, views, plan, advice)
		if err != nil {
			return nil, err
		}
		reply.SQL = ""
		if views.byDataset[request.Dataset].Summary != nil {
			reply.Notices = append(reply.Notices, "Here rows counts groups, not people.")
		}
		return reply, nil
	})
}
