package query

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/semantic"
)

const sampleRows = 3

// DatasetDescription is a dataset as the caller sees it.
type DatasetDescription struct {
	DatasetSummary
	Summary    *SummaryDescription    `json:"summary,omitempty"`
	Columns    []ColumnDescription    `json:"columns"`
	References []ReferenceDescription `json:"references"`
	Paths      []PathDescription      `json:"paths,omitempty"`
	RowPolicy  bool                   `json:"row_policy"`
	SampleRows json.RawMessage        `json:"sample_rows"`
	Notice     string                 `json:"notice,omitempty"`
}

// ColumnDescription is a column that the caller can see.
type ColumnDescription struct {
	Name          string `json:"name"`
	Type          string `json:"type"`
	Description   string `json:"description,omitempty"`
	NotNull       bool   `json:"not_null"`
	PrimaryKey    bool   `json:"primary_key"`
	Pseudonymized bool   `json:"pseudonymized"`
	FreeText      bool   `json:"free_text"`
	// TimeZone is the zone in which the values are written, for a timestamp without one that is not in UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Mask says in words what the caller gets in place of the raw values, and Lookup how to find one of those.
	Mask   string `json:"mask,omitempty"`
	Lookup string `json:"lookup,omitempty"`
}

// SummaryDescription says how a summary's rows are made. It names only the summary's own columns, since the caller may lack its source.
type SummaryDescription struct {
	By       []string          `json:"by"`
	MinGroup int               `json:"min_group"`
	Means    []MeanDescription `json:"means"`
}

// MeanDescription is a column of means, which are rounded to the nearest Step.
type MeanDescription struct {
	Column string      `json:"column"`
	Step   json.Number `json:"step"`
}

// ReferenceDescription maps columns to those of another dataset.
type ReferenceDescription struct {
	Name    string            `json:"name"`
	Dataset string            `json:"dataset"`
	Columns map[string]string `json:"columns"`
}

// PathDescription offers the columns that a metric request can name as PATH.COLUMN.
type PathDescription struct {
	Path    string   `json:"path"`
	Dataset string   `json:"dataset"`
	Columns []string `json:"columns"`
}

// DescribeDataset gives a dataset's columns and a few of its rows.
func (s *Service) DescribeDataset(ctx context.Context, call Call, name string) (*DatasetDescription, error) {
	return serve(ctx, s, call.ForDataset(name), func(ctx context.Context, c *toolCall, execute executor) (*DatasetDescription, error) {
		views, err := c.openDataset(ctx, name)
		if err != nil {
			return nil, err
		}
		view := views.byDataset[name]
		d := c.describe(view)
		c.describeLookups(ctx, view, d.Columns)
		if len(view.Columns) < len(c.access.Dataset(name).Columns) {
			d.addNotice("Columns that the gateway may not read in the warehouse are left out.")
		}
		if s.options.Config.Toolset == config.ToolsetWarehouse {
			if err := c.addPaths(d, view.Grant); err != nil {
				return nil, err
			}
		}
		return d, c.addSampleRows(ctx, execute, views, d)
	})
}

func (c *toolCall) describe(view *policy.View) *DatasetDescription {
	d := &DatasetDescription{
		DatasetSummary: c.summarize(view.Grant), References: []ReferenceDescription{},
		RowPolicy: view.Filtered, SampleRows: json.RawMessage("[]"),
	}
	for i := range view.Columns {
		d.Columns = append(d.Columns, describeColumn(view, i))
	}
	if view.Summary != nil {
		d.Summary = describeSummary(view.Grant)
		d.addNotice(summaryNotice)
	}
	for _, reference := range view.References {
		d.References = append(d.References, ReferenceDescription{reference.Name, reference.Dataset, reference.Columns})
	}
	return d
}

func describeColumn(view *policy.View, position int) ColumnDescription {
	column := view.Columns[position]
	p := view.Protection(column.Name)
	d := ColumnDescription{
		Name:          column.Name,
		Type:          view.Schema[position].Type.Name,
		Description:   column.Description,
		NotNull:       view.Schema[position].NotNull,
		PrimaryKey:    slices.Contains(view.PrimaryKey, column.Name),
		Pseudonymized: p.HasPseudonyms(),
		// A role that reads it raw is told too, since the text may hold anything.
		FreeText: p.Mask == policy.Redacted || p.IsRaw() && policy.DefaultProtection(column).Mask == policy.Redacted,
		Mask:     p.Words(),
	}
	if p.IsRaw() {
		d.TimeZone = column.TimeZone
	}
	return d
}

// describeSummary leaves out the columns that are hidden from the role.
func describeSummary(grant *policy.Grant) *SummaryDescription {
	d := &SummaryDescription{By: []string{}, MinGroup: grant.Summary.MinGroup, Means: []MeanDescription{}}
	for _, name := range grant.Summary.By {
		if grant.Column(name) != nil {
			d.By = append(d.By, name)
		}
	}
	for _, mean := range grant.Summary.Means {
		if grant.Column(mean.Column) != nil {
			d.Means = append(d.Means, MeanDescription{mean.Column, json.Number(mean.Step)})
		}
	}
	return d
}

func (c *toolCall) addSampleRows(ctx context.Context, execute executor, views *roleViews, d *DatasetDescription) error {
	soFar, err := d.JSON()
	if err != nil {
		return err
	}
	stmt := c.newStatement(views, utf8.RuneCount(soFar))
	stmt.caps.MaxRows = min(sampleRows, stmt.caps.MaxRows)
	sql := "SELECT * FROM " + views.warehouse.Dialect.Quote(d.Name) + " LIMIT " + strconv.Itoa(sampleRows)
	table, err := execute(ctx, stmt.withGatewaySQL(sql))
	switch {
	case err == nil:
		d.SampleRows = table.Rows
		for _, notice := range table.Notices {
			d.addNotice(notice)
		}
		if table.CutBySize || table.CutCells > 0 {
			d.addNotice("The sample rows were cut to fit the size caps.")
		}
	case leavesReplyUseful(err):
		d.addNotice("Sample rows are left out: " + fault.From(err).Message + ".")
	default:
		return err
	}
	return nil
}

// IsCut reports whether the notice tells of something that the description leaves out.
func (d *DatasetDescription) IsCut() bool { return d.Notice != "" && d.Notice != summaryNotice }

func (d *DatasetDescription) addNotice(sentence string) {
	d.Notice = strings.TrimSpace(d.Notice + " " + sentence)
}

// addPaths gives the paths at most half of the room that is left, and the
// sample rows the rest.
func (c *toolCall) addPaths(d *DatasetDescription, from *policy.Grant) error {
	soFar, err := d.JSON()
	if err != nil {
		return err
	}
	room := (c.caller.Limits.MaxResultChars - envelopeChars - utf8.RuneCount(soFar)) / 2
	routes, cut := semantic.Routes(c.access, from)
	for _, route := range routes {
		path := PathDescription{Path: route.Path, Dataset: route.End.Name}
		for _, column := range route.End.Columns {
			path.Columns = append(path.Columns, column.Name)
		}
		entry, err := result.Marshal(path)
		if err != nil {
			return err
		}
		room -= utf8.RuneCount(entry) + 1
		if room < 0 {
			break
		}
		d.Paths = append(d.Paths, path)
	}
	if cut || len(d.Paths) < len(routes) {
		d.addNotice("More paths exist; describe a referenced dataset to see where it leads.")
	}
	return nil
}

// leavesReplyUseful reports whether a reply is still useful without the query that failed.
func leavesReplyUseful(err error) bool {
	code := fault.From(err).Code
	return code == fault.TooExpensive || code == fault.Timeout || code == fault.QueryFailed
}
