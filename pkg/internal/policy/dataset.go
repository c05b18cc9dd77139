package policy

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// dataset is a declared dataset with its SQL parsed.
type dataset struct {
	*config.Dataset
	dialect dialect.Dialect
	// Table is the declared one, or the name by which the engine knows the dataset's files.
	Table []string
	// source is nil unless the dataset has sql.
	source   *snippet
	computed map[string]*snippet
	// metrics holds those with sql, and needs the others.
	metrics map[string]*snippet
	needs   map[string][]metricNeed
}

// snippet is an operator's SQL, as a whole query.
type snippet struct {
	at    config.Position
	sql   string
	facts *dialect.Facts
	// inputs are the declared columns that it may read, in any dataset.
	inputs []input
	// isWeighted marks a summary's mean, which tells how many people a group has.
	isWeighted bool
	// problems is set when it does not parse.
	problems config.Problems
}

// rowStandIn is the table that an expression is parsed over.
const rowStandIn = dialect.ReservedPrefix + "_row"

// selectKeyword turns an expression into a query.
const selectKeyword = "SELECT "

// Enclose puts an operator's SQL in parentheses, with a line break if it may end in a comment.
func Enclose(sql string) string {
	if strings.Contains(sql, "--") || strings.Contains(sql, "#") {
		sql += "\n"
	}
	return "(" + sql + ")"
}

// metricText is a metric's SQL on one connection.
type metricText struct{ connection, sql string }

// parseDataset reads and adds to parsedMetrics, since thousands of tables have the same few metrics.
func parseDataset(declared *config.Dataset, g guard.Guard, parsedMetrics map[metricText]snippet) (_ *dataset, problems config.Problems) {
	d := &dataset{Dataset: declared, dialect: g.Dialect, computed: map[string]*snippet{}, metrics: map[string]*snippet{}}
	if d.Table = declared.Table; d.Files != "" {
		d.Table = schema.FilesPath(d.Files)
	}
	parse := func(source config.Source, sql, what string) *snippet {
		statement, err := g.Parse(sql, func(string) []schema.Column { return nil })
		if err == nil {
			err = guard.CheckShape(statement.Facts())
		}
		if err != nil {
			mistake := problem(source.At, "dataset %s: %s: %s", d.Name, what, fault.From(err).Message)
			problems = append(problems, mistake...)
			return &snippet{facts: &dialect.Facts{}, problems: mistake}
		}
		return &snippet{at: source.At, sql: sql, facts: statement.Facts()}
	}
	// An expression is parsed over a stand-in for its row, which is then dropped.
	parseExpression := func(source config.Source, row, what string) *snippet {
		query := selectKeyword + Enclose(source.Text)
		s := parse(source, query+" FROM "+rowStandIn+" AS "+d.dialect.Quote(row), what)
		s.facts.Tables = slices.DeleteFunc(s.facts.Tables, func(table dialect.TableRef) bool { return table.Span.Start > len(query) })
		s.facts.Body.End = min(s.facts.Body.End, len(query))
		return s
	}
	if d.Summary != nil {
		d.addSummaryMetrics()
	} else if d.Table == nil {
		d.source = parse(d.SQL, d.SQL.Text, "sql")
	}
	seen := map[string]string{}
	for _, column := range d.Columns {
		key := d.dialect.ColumnKey(column.Name)
		if other, taken := seen[key]; taken {
			const clash = "dataset %s: %s takes %q and %q for the same column"
			problems = append(problems, problem(column.At, clash, d.Name, d.dialect.Name(), other, column.Name)...)
		}
		seen[key] = column.Name
		if column.SQL.Text != "" {
			d.computed[column.Name] = parseExpression(column.SQL, d.alias(), "column "+column.Name)
		}
	}
	for _, metric := range d.declaredSQLMetrics() {
		key, mayNameRow := metricText{d.Connection, metric.SQL.Text}, d.isNamedIn(metric.SQL.Text)
		s, isParsed := parsedMetrics[key]
		if !isParsed || mayNameRow {
			s = *parseExpression(metric.SQL, d.Name, "metric "+metric.Name)
		}
		if !mayNameRow && s.problems == nil {
			parsedMetrics[key] = s
		}
		s.at, d.metrics[metric.Name] = metric.SQL.At, &s
	}
	return d, problems
}

// declaredSQLMetrics returns a new list of the metrics whose sql the operator wrote.
func (d *dataset) declaredSQLMetrics() []config.Metric {
	return slices.DeleteFunc(slices.Clone(d.Metrics[len(d.summaryMetrics()):]), func(m config.Metric) bool { return !m.IsSQL() })
}

// alias is the name by which a computed column's subquery can reach its row.
func (d *dataset) alias() string {
	if d.Dataset.Table == nil {
		return d.Name
	}
	return d.Table[len(d.Table)-1]
}

// DatasetsNamed lists the configured datasets that a name in FROM may stand for, whichever role has them: the one of
// that name, else those whose table has it, else the one named by its last part. The connection may be empty, for any.
func (p *Policy) DatasetsNamed(connection string, path []string) (names []string) {
	if d := p.datasets[sqltext.Fold(strings.Join(path, "."))]; d != nil {
		return []string{d.Name}
	}
	for _, d := range p.byTableName[strings.ToLower(lastPart(path))] {
		if (connection == "" || d.Connection == connection) && endAlike(d.Table, path) {
			names = append(names, d.Name)
		}
	}
	if d := p.datasets[sqltext.Fold(lastPart(path))]; d != nil && len(names) == 0 {
		return []string{d.Name}
	}
	return names
}

// isNamedIn reports whether an expression may name the dataset or its row.
func (d *dataset) isNamedIn(sql string) bool { return strings.Contains(strings.ToLower(sql), d.Name) }

func (d *dataset) declares(name string) bool {
	return slices.ContainsFunc(d.Columns, func(column config.Column) bool { return column.Name == name })
}

// tables lists the tables that the snippet names.
func (s *snippet) tables() [][]string {
	var names [][]string
	for _, table := range s.facts.Tables {
		if !table.CTE {
			names = append(names, table.Path)
		}
	}
	return names
}
