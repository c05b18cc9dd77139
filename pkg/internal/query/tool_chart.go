package query

import (
	"context"
	"errors"
	"slices"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/chart"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query/semantic"
)

// ChartRequest asks for a picture of a metric query if it has one, and else of its SQL.
type ChartRequest struct {
	Metrics         *semantic.Request
	SQL, Connection string
	Spec            chart.Spec
}

// Chart is a table with its picture. Its JSON is the table's.
type Chart struct {
	*Table
	Picture *chart.Picture
}

// ShowChart runs a query and draws its result, all within the call's slot and timeout.
func (s *Service) ShowChart(ctx context.Context, call Call, request ChartRequest) (*Chart, error) {
	if request.Metrics != nil {
		call = call.forMetrics(request.Metrics)
	} else {
		call = call.ForSQL(request.SQL, request.Connection)
	}
	return serve(ctx, s, call, func(ctx context.Context, c *toolCall, execute executor) (*Chart, error) {
		table, metrics, err := c.queryForChart(ctx, execute, request)
		if err != nil {
			return nil, err
		}
		picture, err := chart.Draw(ctx, request.Spec, chart.Source{Table: table.Result, Notices: table.Notices, Metrics: metrics})
		if err != nil && errors.Is(err, ctx.Err()) {
			return nil, fault.New(fault.Timeout, "the call ended before its chart was drawn; try again, or draw fewer rows")
		} else if err != nil {
			return nil, err
		}
		return &Chart{Table: table.withNotes(picture.Notes, c.caller.Limits.MaxResultChars), Picture: picture}, nil
	})
}

// queryForChart refuses a chart that no result could give before its query is paid for.
func (c *toolCall) queryForChart(ctx context.Context, execute executor, request ChartRequest) (*Table, *chart.Metrics, error) {
	if err := request.Spec.Check(); err != nil {
		return nil, nil, err
	}
	if request.Metrics == nil {
		table, err := c.runSQL(ctx, execute, request.SQL, request.Connection)
		return table, nil, err
	}
	metrics, columns := describeResult(request.Metrics)
	if err := request.Spec.CheckMetrics(metrics, columns); err != nil {
		return nil, nil, err
	}
	table, err := c.queryMetrics(ctx, execute, *request.Metrics)
	return table, &metrics, err
}

// withNotes tells a reader of the text what the picture leaves out, unless that would pass the cap on a reply's size.
func (t *Table) withNotes(notes []string, maxChars int) *Table {
	noted := *t
	for _, note := range notes {
		noted.Notices = append(slices.Clip(noted.Notices), "Chart: "+note)
	}
	if len(notes) == 0 || utf8.RuneCount(noted.Result.JSON(noted.Extras)) > maxChars {
		return t
	}
	return &noted
}

// describeResult returns what a metric query's result will be like, and the columns that it asks for.
func describeResult(request *semantic.Request) (_ chart.Metrics, columns []string) {
	if request.TimeGrain != "" {
		columns = append(columns, "period")
	}
	columns = append(columns, request.Dimensions...)
	metrics := chart.Metrics{Groups: len(columns), Compared: request.Compare != ""}
	for _, name := range request.Metrics {
		if columns = append(columns, name); metrics.Compared {
			columns = append(columns, name+"_previous", name+"_change")
		}
	}
	return metrics, columns
}
