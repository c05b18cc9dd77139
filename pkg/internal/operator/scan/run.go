package scan

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/operator/personal"
	"warehouse-mcp/pkg/internal/operator/sample"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/redact"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Query runs SQL as one of the plan's roles.
type Query func(ctx context.Context, role, connection, sql string) (*query.Table, error)

// Report is the outcome of a scan.
type Report struct {
	Findings []Finding
	// Gaps is what was not scanned, and Skewed what was but not fairly.
	Gaps, Skewed   []Gap
	Datasets, Rows int
	BytesProcessed int64
}

// Finding is a readable column that should not be.
type Finding struct {
	// Column is written as dataset.column.
	Column           string
	What, Suggestion string
}

// Gap is a dataset or column, and what stood in the way.
type Gap struct{ Name, Why string }

type run struct {
	*Plan
	Report
	runSQL Query
}

// Run takes the samples, one at a time so as to spare the warehouse.
func (p *Plan) Run(ctx context.Context, runSQL Query, progress func(done, all int)) (*Report, error) {
	r := &run{Plan: p, Report: Report{Gaps: p.gaps}, runSQL: runSQL}
	scanned := map[string]bool{}
	for i, pass := range p.passes {
		progress(i, len(p.passes))
		err := r.scan(ctx, pass)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			r.Gaps = append(r.Gaps, Gap{pass.dataset.Name, err.Error()})
		default:
			scanned[pass.dataset.Name] = true
		}
	}
	r.Datasets, r.Gaps, r.Skewed = len(scanned), slices.Compact(r.Gaps), slices.Compact(r.Skewed)
	return &r.Report, nil
}

func (r *run) ask(ctx context.Context, p pass, sql string) (*result.Table, error) {
	reply, err := r.runSQL(ctx, p.role, p.dataset.Connection, sql)
	if err != nil {
		return nil, err
	}
	if reply.Result.BytesProcessed != nil {
		r.BytesProcessed += *reply.Result.BytesProcessed
	}
	return reply.Result, nil
}

// sample reads rows from all over a dataset, or else its first ones.
func (r *run) sample(ctx context.Context, p pass, source sample.Source) (*result.Table, error) {
	t, err := r.spread(ctx, p, source)
	skew := ""
	if err != nil && fault.From(err).Code == fault.Timeout {
		skew = "reading all of it takes longer than timeout_s"
		t, err = r.ask(ctx, p, source.First(r.rows))
	}
	if err != nil {
		return nil, err
	}
	if t.Truncated() {
		skew = "its rows are too large for a sample of this size; lower --rows"
	}
	if skew != "" {
		r.Skewed = append(r.Skewed, Gap{p.dataset.Name, skew})
	}
	return t, nil
}

func (r *run) spread(ctx context.Context, p pass, source sample.Source) (*result.Table, error) {
	count, err := r.ask(ctx, p, source.Count())
	if err != nil {
		return nil, err
	}
	var total [1][1]int64
	if err := json.Unmarshal(count.Rows, &total); err != nil {
		return nil, fmt.Errorf("cannot count the rows: %w", err)
	}
	if total[0][0] <= int64(r.rows) {
		return r.ask(ctx, p, source.First(r.rows))
	}
	return r.ask(ctx, p, source.Spread(r.rows, total[0][0]))
}

func (r *run) scan(ctx context.Context, p pass) error {
	at := slices.IndexFunc(r.Config.Connections, func(c config.Connection) bool { return c.Name == p.dataset.Connection })
	source := sample.Source{Dialect: all.Dialect(r.Config.Connections[at].Kind), Path: []string{p.dataset.Name}}
	for _, c := range slices.Concat(p.readable, p.hidden) {
		source.Columns = append(source.Columns, c.Name)
	}
	t, err := r.sample(ctx, p, source)
	if err != nil {
		return err
	}
	values, err := sample.Columns(t.Rows, len(source.Columns))
	if err != nil {
		return err
	}
	r.Rows += t.RowCount
	readable, hidden := values[:len(p.readable)], values[len(p.readable):]
	secrets := make([][]secret, len(hidden))
	for h := range hidden {
		secrets[h] = secretsOf(hidden[h].Values)
	}
	names := namesOf(p.dataset)
	for i, c := range p.readable {
		add := func(what, suggestion string) {
			r.Findings = append(r.Findings, Finding{p.dataset.Name + "." + c.Name, what, suggestion})
		}
		if policy.DefaultProtection(c).Mask == policy.Redacted {
			redactAll(readable[i].Values)
		}
		if v := classify(names, c, readable[i]); v.Rule != personal.Readable && !p.repeat {
			add(v.Reason, string(v.Rule)+": true")
		}
		texts := phrasesOf(readable[i].Values)
		for h, other := range p.hidden {
			if rows := disclosedRows(secrets[h], texts); rows != nil && r.mayGiveAway(p.dataset, c, other) {
				add(fmt.Sprintf("gives away %s in %s sampled rows", other.Name, personal.Share(len(rows), t.RowCount)),
					suggestRule(p, i, readable, rows))
			}
		}
	}
	return nil
}

// namesOf reads a dataset's names, and those of its table and schema.
func namesOf(d *config.Dataset) personal.Table {
	columns := make([]schema.Column, len(d.Columns))
	for i, c := range d.Columns {
		columns[i].Name = c.Name
	}
	names := personal.NewTable(d.Name, columns)
	for _, part := range d.Table[max(0, len(d.Table)-2):] {
		names = names.Within(part)
	}
	return names
}

// classify leaves out mere precautions, and what free_text already takes care of.
func classify(names personal.Table, c *config.Column, sampled sample.Column) personal.Verdict {
	protection := policy.DefaultProtection(c)
	isRedacted := protection.Mask == policy.Redacted
	column := personal.Column{
		Column: schema.Column{Name: c.Name, Type: schema.Type{Kind: sampled.Kind}}, Values: sampled.Values,
		DeclaredNotPersonal: protection.Stated,
	}
	verdict := names.Classify(column)
	isEmpty := !slices.ContainsFunc(sampled.Values, func(value string) bool { return value != "" })
	if verdict.Precaution || !protection.IsRaw() || isEmpty {
		verdict = names.ClassifyValues(column)
	}
	if isRedacted && verdict.Rule == personal.FreeText {
		return personal.Verdict{}
	}
	return verdict
}

// redactAll leaves what callers see of free text.
func redactAll(values []string) {
	for i, value := range values {
		values[i] = redact.Text(value)
	}
}

func suggestRule(p pass, column int, readable []sample.Column, rows []int) string {
	if policy.DefaultProtection(p.readable[column]).IsConditional() {
		return "a wider pii_when, or pii: true"
	}
	if by := separatingColumn(readable, column, rows); by >= 0 && readable[column].Kind == schema.Text {
		return "pii: true, or a pii_when on " + p.readable[by].Name
	}
	return "pii: true"
}
