package query

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
)

const (
	maxSearchChars = 200
	// tablesPerPage bounds the counts that one call runs.
	tablesPerPage = 100
)

// DatasetPage is one page of datasets.
type DatasetPage struct {
	Datasets   []DatasetSummary `json:"datasets"`
	NextCursor string           `json:"next_cursor,omitempty"`
}

// DatasetSummary is a dataset without its columns.
type DatasetSummary struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Grain       string          `json:"grain,omitempty"`
	TimeColumn  string          `json:"time_column,omitempty"`
	Connection  string          `json:"connection"`
	Dialect     string          `json:"dialect"`
	Metrics     []MetricSummary `json:"metrics"`
	// Offline is set while calls to the dataset are refused.
	Offline bool `json:"offline,omitempty"`
}

// MetricSummary is a metric that the caller can ask for.
type MetricSummary struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Definition is empty for a plain aggregate. It names only metrics that the caller has.
	Definition string `json:"definition,omitempty"`
	// TimeColumn replaces the dataset's.
	TimeColumn string `json:"time_column,omitempty"`
	// Needs names the arguments without which it cannot be asked for.
	Needs string `json:"needs,omitempty"`
}

func (c *toolCall) summarize(grant *policy.Grant) DatasetSummary {
	metrics := make([]MetricSummary, len(grant.Metrics))
	for i, metric := range grant.Metrics {
		metrics[i] = MetricSummary{
			Name: metric.Name, Description: metric.Description, Definition: metric.Definition(grant.Name), TimeColumn: metric.TimeColumn,
		}
		if c.access.NeedsRange(&grant.Metrics[i]) {
			metrics[i].Needs = "time_grain, or since and until"
		}
	}
	return DatasetSummary{
		Name: grant.Name, Description: grant.Description, Grain: grant.Grain, TimeColumn: grant.TimeColumn,
		Connection: grant.Connection, Dialect: c.service.warehouses[grant.Connection].Dialect.Name(), Metrics: metrics,
	}
}

// summarizeAsServed adds what is already known of the warehouse, without waiting for it.
func (c *toolCall) summarizeAsServed(grant *policy.Grant) DatasetSummary {
	catalog := c.service.knownCatalog(c.service.warehouses[grant.Connection])
	if catalog == nil {
		return c.summarize(grant)
	}
	if views := catalog.Views(c.caller.Role); isOnline(catalog, views, grant.Name, c.caller.Name) {
		return c.summarize(views[grant.Name].Grant)
	}
	summary := c.summarize(grant)
	summary.Offline = true
	return summary
}

// ListDatasets gives one page of the datasets that match search.
func (s *Service) ListDatasets(ctx context.Context, call Call, search, cursor string) (*DatasetPage, error) {
	return serve(ctx, s, call, func(_ context.Context, c *toolCall, _ executor) (*DatasetPage, error) {
		grants, err := c.matching(search, cursor)
		if err != nil {
			return nil, err
		}
		page := &DatasetPage{Datasets: []DatasetSummary{}}
		room := c.caller.Limits.MaxResultChars - envelopeChars
		for i, grant := range grants {
			summary := c.summarizeAsServed(grant)
			entry, err := result.Marshal(summary)
			if err != nil {
				return nil, err
			}
			room -= utf8.RuneCount(entry) + 1
			if room < 0 && i > 0 {
				page.NextCursor = grant.Name
				break
			}
			page.Datasets = append(page.Datasets, summary)
		}
		return page, nil
	})
}

// TablePage is one page of datasets, with their row counts.
type TablePage struct {
	Tables     []TableSummary `json:"tables"`
	NextCursor string         `json:"next_cursor,omitempty"`
	Notice     string         `json:"notice,omitempty"`
}

// TableSummary has no RowCount if the count failed.
type TableSummary struct {
	Name     string          `json:"name"`
	RowCount json.RawMessage `json:"row_count,omitempty"`
}

// ListTables is ListDatasets with only each name and the role's count of rows.
func (s *Service) ListTables(ctx context.Context, call Call, search, cursor string) (*TablePage, error) {
	return serve(ctx, s, call, func(ctx context.Context, c *toolCall, _ executor) (*TablePage, error) {
		grants, err := c.matching(search, cursor)
		if err != nil {
			return nil, err
		}
		page := &TablePage{Tables: []TableSummary{}}
		room := c.caller.Limits.MaxResultChars - envelopeChars
		for i, grant := range grants {
			const entryChars = len(`{"name":"","row_count":9007199254740991},`)
			room -= len(grant.Name) + entryChars
			if room < 0 && i > 0 || i == tablesPerPage {
				page.NextCursor = grant.Name
				break
			}
			count, err := c.countRows(ctx, grant)
			if err != nil {
				refusal := fault.From(err)
				if refusal.Code == fault.Internal {
					return nil, err
				}
				page.Notice = "Some row counts are left out: " + refusal.Message + "."
			}
			page.Tables = append(page.Tables, TableSummary{grant.Name, count})
		}
		return page, nil
	})
}

func (c *toolCall) countRows(ctx context.Context, grant *policy.Grant) (json.RawMessage, error) {
	if len(c.access.Connections) == 1 {
		c.record.Connection = grant.Connection
	}
	views, err := c.open(ctx, grant.Connection)
	if err != nil {
		return nil, err
	}
	stmt := c.newStatement(views, 0)
	stmt.caps.MaxChars = envelopeChars
	table, err := c.executeCheck(ctx, stmt.withGatewaySQL("SELECT count(*) AS n FROM "+views.warehouse.Dialect.Quote(grant.Name)))
	if err != nil {
		return nil, err
	}
	c.record.Rows += table.RowCount
	var rows [1][1]json.RawMessage
	err = json.Unmarshal(table.Rows, &rows)
	return rows[0][0], err
}

// matching returns, from the cursor on, the datasets that hold every word of
// search. A cursor is the name of the first dataset that is wanted.
func (c *toolCall) matching(search, cursor string) ([]*policy.Grant, error) {
	if utf8.RuneCountInString(search) > maxSearchChars {
		return nil, fault.New(fault.InvalidArgument, "search has more than %d characters", maxSearchChars)
	}
	start, found := slices.BinarySearch(c.access.Names, cursor)
	if cursor != "" && !found {
		return nil, fault.New(fault.InvalidArgument, "cursor is not a next_cursor of this listing; leave it out to start again")
	}
	words := strings.Fields(strings.ToLower(search))
	var grants []*policy.Grant
	for _, name := range c.access.Names[start:] {
		if grant := c.access.Dataset(name); len(words) == 0 || mentions(grant, words) {
			grants = append(grants, grant)
		}
	}
	return grants, nil
}

func mentions(grant *policy.Grant, words []string) bool {
	parts := []string{grant.Name, grant.Description, grant.Grain}
	for _, column := range grant.Columns {
		parts = append(parts, column.Name, column.Description)
	}
	for _, metric := range grant.Metrics {
		parts = append(parts, metric.Name, metric.Description)
	}
	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
