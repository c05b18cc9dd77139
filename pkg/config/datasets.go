package config

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// declaredDataset is a dataset with what later checks need of it.
type declaredDataset struct {
	Dataset
	fields  yamldoc.Fields
	columns map[string]Column
	// metricFields holds the keys of each metric that the file declares.
	metricFields []yamldoc.Fields
	// piiWhen holds what each pii_when depends on.
	piiWhen []dependencies
}

func (l *loader) readDatasets(n *yamldoc.Node) {
	var all []*declaredDataset
	taken := map[string]yamldoc.Position{}
	for _, item := range l.nonEmptyItems(n, "datasets") {
		if f := l.Fields(item, datasetShape); f != nil {
			if f["summary"] == nil {
				l.Require(item, datasetShape, "columns")
			}
			d := l.dataset(item.At, f)
			all = append(all, d)
			if l.declare(taken, f["name"], "the dataset", d.Name) {
				l.datasets[d.Name] = d
			}
		}
	}
	// These may name a dataset that is declared further down.
	for _, d := range all {
		if d.fields["summary"] != nil {
			l.readSummary(d)
		}
	}
	for _, d := range all {
		l.readReferences(d)
		for _, column := range d.Columns {
			if column.PIIWhen.Text != "" {
				d.piiWhen = append(d.piiWhen, l.checkCondition(column.PIIWhen, "pii_when", d))
			}
		}
	}
	l.checkMetrics(all)
	for _, d := range all {
		if d.TimeColumn != "" {
			l.checkTimeColumn(d, d.fields["time_column"].At, d.TimeColumn)
		}
		l.config.Datasets = append(l.config.Datasets, d.Dataset)
	}
}

func (l *loader) dataset(at yamldoc.Position, f yamldoc.Fields) *declaredDataset {
	d := &declaredDataset{fields: f, Dataset: Dataset{
		At:          Position(at),
		Name:        l.name(f["name"], "a dataset's name", datasetNames),
		Table:       l.tableName(f["table"]),
		SQL:         l.source(f["sql"], "sql"),
		Description: l.optionalText(f["description"], "description"),
		Grain:       l.optionalText(f["grain"], "grain"),
		TimeColumn:  l.optionalText(f["time_column"], "time_column"),
	}}
	l.readMetrics(d)
	if f["summary"] == nil || f["connection"] != nil {
		d.Connection = l.datasetConnection(at, f["connection"])
	}
	d.Files = l.dataFiles(f["files"], d.Connection)
	if len(keysAmong(f, "table", "sql", "files", "summary")) != 1 {
		l.Fail(at, "the dataset %q needs exactly one of table, sql, files and summary", d.Name)
	}
	l.readExcludedRowsPublic(d)
	if f["summary"] != nil {
		return d
	}
	l.readColumns(d)
	d.PrimaryKey = l.columnList(d, unlessNull(f["primary_key"]), "primary_key")
	return d
}

func (l *loader) readExcludedRowsPublic(d *declaredDataset) {
	n := d.fields["excluded_rows_public"]
	d.ExcludedRowsPublic = l.Bool(n, "excluded_rows_public", false)
	switch {
	case !d.ExcludedRowsPublic:
	case d.fields["summary"] != nil:
		l.Fail(n.At, "excluded_rows_public is for a view or sql, and the summary %q always hides its small groups; take it out", d.Name)
	case d.fields["files"] != nil:
		l.Fail(n.At, "excluded_rows_public is for a view or sql, and the files of %q leave out no row; take it out", d.Name)
	}
}

func (l *loader) datasetConnection(at yamldoc.Position, n *yamldoc.Node) string {
	switch {
	case n != nil:
		name := l.text(n, "connection")
		if _, ok := lookup(l, l.connections, n.At, "connection", name); ok {
			return name
		}
	case len(l.config.Connections) == 1:
		return l.config.Connections[0].Name
	case len(l.config.Connections) > 1:
		l.Fail(at, "there are several connections, so each dataset needs the key \"connection\"")
	}
	return ""
}

// onOtherConnection reports whether two datasets are known to be on different connections.
func (d *declaredDataset) onOtherConnection(other *declaredDataset) bool {
	return d.Connection != "" && other.Connection != "" && d.Connection != other.Connection
}

const tablePart = `"(?:[^"\pC]|"")+"|[^."\x60\pC]+`

var (
	tablePartPattern = regexp.MustCompile(tablePart)
	tablePattern     = regexp.MustCompile(`^(?:` + tablePart + `)(?:\.(?:` + tablePart + `)){0,2}$`)
)

func (l *loader) tableName(n *yamldoc.Node) []string {
	text := strings.TrimSpace(l.text(n, "table"))
	if text == "" {
		return nil
	}
	if !tablePattern.MatchString(text) {
		l.Fail(n.At, `table must be name, schema.name or database.schema.name; a part with a dot goes in double quotes`)
		return nil
	}
	parts := tablePartPattern.FindAllString(text, -1)
	for i, part := range parts {
		if part[0] == '"' {
			parts[i] = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
		}
	}
	return parts
}

func (l *loader) readColumns(d *declaredDataset) {
	items := l.nonEmptyItems(d.fields["columns"], "columns")
	d.columns = make(map[string]Column, len(items))
	taken := make(map[string]yamldoc.Position, len(items))
	for _, item := range items {
		if column := l.column(item); l.declare(taken, item, "the column", column.Name) {
			d.columns[column.Name] = column
			d.Columns = append(d.Columns, column)
		}
	}
	if len(d.Columns) > 0 && !slices.ContainsFunc(d.Columns, func(c Column) bool { return !c.ConditionsOnly }) {
		l.Fail(d.fields["columns"].At, "the dataset %q needs a column that is not conditions_only", d.Name)
	}
}

func (l *loader) column(n *yamldoc.Node) Column {
	if n.Kind != yamldoc.Map {
		return Column{At: Position(n.At), Name: l.name(n, "a column's name", freeNames)}
	}
	f := l.Fields(n, columnShape)
	c := Column{
		At:             Position(n.At),
		Name:           l.name(f["name"], "a column's name", freeNames),
		Description:    l.optionalText(f["description"], "description"),
		SQL:            l.source(f["sql"], "sql"),
		PII:            l.Bool(f["pii"], "pii", false),
		PIIStated:      f["pii"] != nil,
		PIIWhen:        l.source(f["pii_when"], "pii_when"),
		FreeText:       l.Bool(f["free_text"], "free_text", false),
		ConditionsOnly: l.Bool(f["conditions_only"], "conditions_only", false),
		TimeZone:       l.timeZone(f["time_zone"]),
	}
	switch {
	case c.PII && f["pii_when"] != nil:
		l.Fail(n.At, "the column %q has pii, which means always, and pii_when; keep one", c.Name)
	case c.PII && c.FreeText:
		l.Fail(n.At, "the column %q has pii, which replaces the whole value, and free_text; keep one", c.Name)
	case c.ConditionsOnly && (c.FreeText || f["pii_when"] != nil):
		l.Fail(n.At, "the column %q is conditions_only, so pii_when and free_text would do nothing", c.Name)
	}
	return c
}

// hasColumn reports whether callers can have a column of that name, and says why not.
func (l *loader) hasColumn(d *declaredDataset, at yamldoc.Position, what, name string) bool {
	if d.columns[name].ConditionsOnly {
		l.Fail(at, "%s: the column %q is conditions_only", what, name)
	}
	return l.declaresColumn(d, at, what, name)
}

// declaresColumn is hasColumn for the policy's own use, which may read a conditions_only column.
func (l *loader) declaresColumn(d *declaredDataset, at yamldoc.Position, what, name string) bool {
	_, ok := d.columns[name]
	if !ok && name != "" && len(d.columns) > 0 {
		l.Fail(at, "%s: the dataset %q declares no column %q%s", what, d.Name, name, hint(l, name, d.columns))
	}
	return ok
}

func (l *loader) columnList(d *declaredDataset, n *yamldoc.Node, what string) []string {
	var names []string
	listed := map[string]bool{}
	for _, item := range l.Items(n, what) {
		name := l.text(item, "a column's name")
		if l.hasColumn(d, item.At, what, name) && listed[name] {
			l.Fail(item.At, "%s lists %q twice", what, name)
		}
		listed[name] = true
		names = append(names, name)
	}
	return names
}
