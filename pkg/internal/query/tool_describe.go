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
	Columns    []ColumnDescription    `json:"columns"`
	References []ReferenceDescription `json:"references"`
	Paths      []PathDescription      `json:"paths,omitempty"`
	RowPolicy  bool                   `json:"row_policy"`
	SampleRows json.RawMessage        `json:"sample_rows"`
	Notice     string                 `json:"notice,omitempty"`
}

type ColumnDescription struct {
	Name          string `json:"name"`
	Type          string `json:"type"`
	Description   string `json:"description,omitempty"`
	NotNull       bool   `json:"not_null"`
	PrimaryKey    bool   `json:"primary_key"`
	Pseudonymized bool   `json:"pseudonymized"`
	FreeText      bool   `json:"free_text"`
}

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
	return serve(ctx, s, call, func(ctx context.Context, v *visit) (*DatasetDescription, error) {
		session, view, err := v.openDataset(ctx, name)
		if err != nil {
			return nil, err
		}
		return session.describe(ctx, view)
	})
}

func (s *session) describe(ctx context.Context, view *policy.View) (*DatasetDescription, error) {
	d := DatasetDescription{DatasetSummary: s.summarize(view.Grant), References: []ReferenceDescription{}, RowPolicy: view.Filtered, SampleRows: json.RawMessage("[]")}
	for i, column := range view.Columns {
		d.Columns = append(d.Columns, ColumnDescription{
			Name:          column.Name,
			Type:          view.Schema[i].Type.Name,
			Description:   column.Description,
			NotNull:       view.Schema[i].NotNull,
			PrimaryKey:    slices.Contains(view.PrimaryKey, column.Name),
			Pseudonymized: !s.caller.Role.PIIClearance && (column.PII || column.PIIWhen.Text != ""),
			FreeText:      column.FreeText,
		})
	}
	for _, reference := range view.References {
		d.References = append(d.References, ReferenceDescription{reference.Name, reference.Dataset, reference.Columns})
	}
	if s.options.Config.Toolset == config.ToolsetWarehouse {
		if err := s.addPaths(&d, view.Grant); err != nil {
			return nil, err
		}
	}
	withoutSamples, err := result.Marshal(d)
	if err != nil {
		return nil, err
	}
	j := s.newJob(utf8.RuneCount(withoutSamples))
	j.caps.MaxRows = min(sampleRows, j.caps.MaxRows)
	table, err := s.runOwn(ctx, j, "SELECT * FROM "+s.link.Dialect.Quote(view.Name)+" LIMIT "+strconv.Itoa(sampleRows))
	switch {
	case err == nil:
		d.SampleRows = table.Rows
		if table.CutBySize || table.CutCells > 0 {
			d.note("The sample rows were cut to fit the size caps.")
		}
	case isPartial(err):
		d.note("Sample rows are left out: " + fault.From(err).Message + ".")
	default:
		return nil, err
	}
	return &d, nil
}

func (d *DatasetDescription) note(sentence string) {
	d.Notice = strings.TrimSpace(d.Notice + " " + sentence)
}

// addPaths gives the paths at most half of the room that is left, and the
// sample rows the rest.
func (s *session) addPaths(d *DatasetDescription, from *policy.Grant) error {
	soFar, err := result.Marshal(d)
	if err != nil {
		return err
	}
	room := (s.caller.Limits.MaxResultChars - envelopeChars - utf8.RuneCount(soFar)) / 2
	routes, cut := semantic.Routes(s.access, from)
	for _, route := range routes {
		path := PathDescription{Path: route.Path, Dataset: route.End.Name}
		for _, column := range route.End.Columns {
			path.Columns = append(path.Columns, column.Name)
		}
		entry, err := result.Marshal(path)
		if err != nil {
			return err
		}
		if room -= utf8.RuneCount(entry) + 1; room < 0 {
			break
		}
		d.Paths = append(d.Paths, path)
	}
	if cut || len(d.Paths) < len(routes) {
		d.note("More paths exist; describe a referenced dataset to see where it leads.")
	}
	return nil
}

// isPartial reports whether a reply is still useful without the query that failed.
func isPartial(err error) bool {
	code := fault.From(err).Code
	return code == fault.TooExpensive || code == fault.Timeout || code == fault.QueryFailed
}
