package query

import (
	"context"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/shape"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
)

// checkedSQL is a text that has passed the guard.
type checkedSQL struct {
	text      string
	byGateway bool
	parsed    dialect.Statement
	// saved is set for a saved query. traced and spelled are text and parsed, but for what saved.Statement says.
	saved   *savedCall
	traced  string
	spelled dialect.Statement
	// datasets are those that it reads, sorted.
	datasets []string
	// compared marks the literals of a caller's text that are only values. names is the text without them, in lower case.
	compared shape.Parameters
	names    string
}

// guard parses a statement and refuses what the role may not run.
func (c *toolCall) guard(ctx context.Context, stmt *statement, text *shape.Text) (*checkedSQL, error) {
	views, checked := stmt.views, &checkedSQL{text: stmt.sql, traced: stmt.sql, byGateway: stmt.byGateway}
	var err error
	switch {
	case stmt.byGateway:
		checked.parsed, err = c.parse(ctx, views, stmt.sql, stmt.tokens)
	case stmt.saved != nil:
		err = c.guardSavedSQL(ctx, stmt, checked)
	default:
		checked.parsed, err = c.guardCallerSQL(ctx, *views, stmt.sql, stmt.tokens)
	}
	if err != nil {
		return nil, err
	}
	if checked.datasets, err = guard.Datasets(checked.parsed.Facts(), views.names()); err != nil {
		return nil, err
	}
	c.recordDatasets(checked.datasets)
	if err := views.checkOnline(checked.datasets...); err != nil {
		return nil, err
	}
	if len(text.Literals) > 0 {
		checked.compared = text.Parameters(barrier.ComparedLiterals(checked.parsed))
	}
	checked.names = strings.ToLower(text.Without(checked.compared))
	return checked, nil
}

// guardCallerSQL takes a copy of the views, since it gives their guard a namespace of this call's.
func (c *toolCall) guardCallerSQL(ctx context.Context, views roleViews, sql string, tokens int) (dialect.Statement, error) {
	var facts *dialect.Facts
	defer func() { c.recordSQL(views.warehouse, sql, facts != nil && !facts.OnlyLexed) }()
	views.guard.Namespace = &policy.Namespace{Dialect: views.warehouse.Dialect, Views: views.byDataset, Grants: views.grants}
	parsed, err := c.parse(ctx, &views, sql, tokens)
	if err == nil {
		facts = parsed.Facts()
		c.request.noteTables(facts)
		err = c.checkCallerSQL(&views, facts)
	}
	if err != nil {
		return nil, views.guard.AdviseOnCatalog(err, sql, facts, c.access.Names, c.catalogAdvice())
	}
	return parsed, nil
}

func (c *toolCall) checkCallerSQL(v *roleViews, facts *dialect.Facts) error {
	connection := v.warehouse.name
	for _, table := range facts.Tables {
		grant := v.access.Dataset(strings.Join(table.Path, "."))
		if !table.CTE && grant != nil && grant.Connection != connection {
			return fault.New(fault.UnknownDataset, "dataset %s is on connection %s, not %s; a query reads one connection",
				grant.Name, grant.Connection, connection)
		}
	}
	refusal := v.guard.CheckForCaller(facts, v.names())
	if refusal == nil || guard.CheckShape(facts) != nil {
		return refusal
	}
	// An offline dataset has no columns, so the guard may have taken their names for calls, or not known their types.
	if datasets, err := guard.Datasets(facts, v.names()); err == nil {
		if err := v.checkOnline(datasets...); err != nil {
			c.recordDatasets(datasets)
			return err
		}
	}
	return refusal
}

// names lists the role's datasets on the connection, sorted.
func (v *roleViews) names() []string { return v.access.On(v.warehouse.name) }

func (v *roleViews) grants() []*policy.Grant {
	grants := make([]*policy.Grant, len(v.names()))
	for i, name := range v.names() {
		grants[i] = v.access.Dataset(name)
	}
	return grants
}

// catalogAdvice names the tools that answer what DESCRIBE or information_schema would.
func (c *toolCall) catalogAdvice() string {
	if c.service.options.Config.Toolset == config.ToolsetTables {
		return "call list_tables to see the tables, and describe_table for the columns of one"
	}
	return "call warehouse_list_datasets to see the datasets, and warehouse_describe_dataset for the columns of one"
}
