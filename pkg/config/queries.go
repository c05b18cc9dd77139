package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/suggest"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// MaxListValues bounds the argument of a list parameter.
const MaxListValues = 1000

// Query is a saved query: SQL over datasets that callers run as a tool of its name.
type Query struct {
	At                            Position
	Name, Description, Connection string
	Parameters                    []Parameter
	// SQL holds a {{name}} wherever an argument goes.
	SQL Source
	// Overridden is set for a base file's query, if a file that extends it replaces the datasets or the connection.
	// The query may then no longer fit, and Connection may be empty.
	Overridden bool
}

// Parameter is an argument of a saved query.
type Parameter struct {
	At                Position
	Name, Description string
	Type              ParameterType
	List              bool
	// Default is nil for a required parameter. Values, if not nil, lists the allowed ones. Both are as Read gives them.
	Default, Values []string
}

// ParameterType is the type of a parameter's value, or of each of a list's.
type ParameterType string

// The types.
const (
	TextParameter      ParameterType = "text"
	IntegerParameter   ParameterType = "integer"
	NumberParameter    ParameterType = "number"
	BooleanParameter   ParameterType = "boolean"
	DateParameter      ParameterType = "date"
	TimestampParameter ParameterType = "timestamp"
)

var (
	parameterTypes = []string{"text", "integer", "number", "boolean", "date", "timestamp"}
	// builtInTools holds those of both toolsets, and the other names that the audit log gives as a tool.
	builtInTools = []string{
		"warehouse_list_datasets", "warehouse_describe_dataset", "warehouse_query_metrics", "warehouse_run_sql", "warehouse_find_values",
		"warehouse_show_chart", "list_tables", "describe_table", "run_query", "explain", "export", "export_start", "unknown",
	}
	// These are what the strictest clients take for the name of a tool, and of its argument.
	toolNames      = nameRule{regexp.MustCompile(`^[A-Za-z][\w-]{0,63}$`), "at most 64 ASCII letters, digits, _ and -, starting with a letter"}
	parameterNames = nameRule{regexp.MustCompile(`^[A-Za-z]\w{0,63}$`), "at most 64 ASCII letters, digits and _, starting with a letter"}

	queryShape = yamldoc.Shape{
		What: "a query", Required: []string{"name", "sql"}, Optional: []string{"description", "connection", "parameters"},
	}
	parameterShape = yamldoc.Shape{
		What: "a parameter", Required: []string{"name", "type"}, Optional: []string{"description", "list", "default", "values"},
	}
)

// Read gives one value in its one spelling. A timestamp is an Instant if it has an offset.
// The error says what was expected, and does not repeat text.
func (p *Parameter) Read(text string) (schema.Value, error) {
	value, err := p.Type.read(text)
	isAllowed := func(allowed string) bool {
		return strings.TrimSuffix(allowed, "+00:00") == strings.TrimSuffix(value.Text, "+00:00")
	}
	if err == nil && p.Values != nil && !slices.ContainsFunc(p.Values, isAllowed) {
		const mostNamed = 20
		if len(p.Values) > mostNamed {
			return value, fmt.Errorf("expected one of its %d listed values%s", len(p.Values), suggest.Hint(text, p.Values))
		}
		return value, errors.New("expected one of: " + strings.Join(p.Values, ", "))
	}
	return value, err
}

func (t ParameterType) read(text string) (schema.Value, error) {
	parse := func(kind schema.Kind) (schema.Value, error) {
		return schema.Parse(strings.TrimSpace(text), schema.Type{Kind: kind})
	}
	switch t {
	case IntegerParameter:
		value, err := parse(schema.Integer)
		if err != nil || value.Type.Kind != schema.Integer {
			return value, errors.New("expected a whole number of at most 64 bits")
		}
		return value, nil
	case NumberParameter:
		return parse(schema.Decimal)
	case BooleanParameter:
		if text = strings.ToLower(strings.TrimSpace(text)); text != "true" && text != "false" {
			return schema.Value{}, errors.New("expected true or false")
		}
		return parse(schema.Bool)
	case DateParameter:
		value, err := parse(schema.Date)
		if err != nil || value.Type.Kind != schema.Date || !strings.HasPrefix(strings.TrimSpace(text), value.Text) {
			return value, errors.New("expected a date with no time of day, such as 2025-03-01")
		}
		return value, nil
	case TimestampParameter:
		if schema.HasOffset(text) {
			return parse(schema.Instant)
		}
		return parse(schema.Timestamp)
	}
	return schema.Parse(text, schema.Type{Kind: schema.Text})
}

func (l *loader) readQueries(top yamldoc.Fields) {
	n := top["queries"]
	l.queries = map[string]yamldoc.Position{}
	isReplaced := func(key string) bool {
		return top[key] != nil && slices.Index(l.sources, top[key].At.File) < slices.Index(l.sources, n.At.File)
	}
	for _, item := range l.Items(unlessNull(n), "queries") {
		f := l.Fields(item, queryShape)
		if f == nil {
			continue
		}
		q := Query{
			At:          Position(item.At),
			Name:        l.name(f["name"], "a query's name", toolNames),
			Description: l.optionalText(f["description"], "description"),
			Parameters:  l.parameters(f["parameters"]),
			SQL:         l.source(f["sql"], "sql"),
			Overridden:  slices.ContainsFunc([]string{"datasets", "connection", "connections"}, isReplaced),
		}
		if f["connection"] != nil || len(l.config.Connections) < 2 {
			q.Connection = l.datasetConnection(item.At, f["connection"])
		} else if !q.Overridden {
			l.Fail(item.At, "there are several connections, so each query needs the key \"connection\"")
		}
		if slices.Contains(builtInTools, strings.ToLower(q.Name)) {
			l.Fail(f["name"].At, "a query is a tool of its name, and %q is the name of a built-in tool; choose another", q.Name)
		}
		if l.declare(l.queries, f["name"], "the query", q.Name) {
			l.config.Queries = append(l.config.Queries, q)
		}
	}
}

func (l *loader) parameters(n *yamldoc.Node) (parameters []Parameter) {
	taken := map[string]yamldoc.Position{}
	for _, item := range l.Items(unlessNull(n), "parameters") {
		f := l.Fields(item, parameterShape)
		if f == nil {
			continue
		}
		p := Parameter{
			At:          Position(item.At),
			Name:        l.name(f["name"], "a parameter's name", parameterNames),
			Description: l.optionalText(f["description"], "description"),
			Type:        ParameterType(l.text(f["type"], "type")),
			List:        l.Bool(f["list"], "list", false),
		}
		if slices.Contains(parameterTypes, string(p.Type)) {
			p.Values = l.parameterValues(&p, l.nonEmptyItems(f["values"], "values"), "values")
			p.Default = l.parameterValues(&p, l.defaultItems(&p, f["default"]), "default")
		} else if p.Type != "" {
			l.Fail(f["type"].At, "type must be one of %s%s", strings.Join(parameterTypes, ", "), suggest.Hint(string(p.Type), parameterTypes))
		}
		if l.declare(taken, f["name"], "the parameter", p.Name) {
			parameters = append(parameters, p)
		}
	}
	return parameters
}

// defaultItems takes a single value as a list of one.
func (l *loader) defaultItems(p *Parameter, n *yamldoc.Node) []*yamldoc.Node {
	switch {
	case n == nil:
		return nil
	case n.Is(yamldoc.Null):
		l.Fail(n.At, "default is empty, and an argument is never NULL; give a value, or leave default out to require one")
		return nil
	case !n.Is(yamldoc.List):
		return []*yamldoc.Node{n}
	case !p.List:
		l.Fail(n.At, "the default of %q is a list; give one value, or write list: true", p.Name)
		return nil
	case n.Len() > MaxListValues:
		l.Fail(n.At, "the default of %q has more than %d values", p.Name, MaxListValues)
	}
	return l.nonEmptyItems(n, "default")
}

func (l *loader) parameterValues(p *Parameter, items []*yamldoc.Node, key string) (values []string) {
	for _, item := range items {
		text, ok := l.Exact(item, "a value of "+key)
		if !ok {
			continue
		}
		switch value, err := p.Read(text); {
		case err != nil:
			l.Fail(item.At, "%s of the %s parameter %s: %v", key, p.Type, strconv.Quote(p.Name), err)
		case key == "values" && slices.Contains(values, value.Text):
			l.Fail(item.At, "values lists %q twice", text)
		default:
			values = append(values, value.Text)
		}
	}
	return values
}

// readRoleQueries takes nothing from the roles that a role includes.
func (l *loader) readRoleQueries(role *declaredRole) {
	n := unlessNull(role.fields["queries"])
	if n.Is(yamldoc.Scalar) {
		text := l.text(n, "queries")
		if role.AllQueries = text == "*"; text != "*" && text != "" {
			l.Fail(n.At, `a role's queries must be a list, or "*" for all that it can run`)
		}
		return
	}
	for _, item := range l.Items(n, "a role's queries") {
		switch name := l.text(item, "a query's name"); {
		case name == "*":
			l.Fail(item.At, `for all queries write queries: "*", without a list`)
		case slices.Contains(role.Queries, name):
			l.Fail(item.At, "queries lists %q twice", name)
		case name != "" && len(l.queries) == 0:
			l.Fail(item.At, "unknown query %q; declare it in the top-level list queries", name)
		default:
			if _, ok := lookup(l, l.queries, item.At, "query", name); ok {
				role.Queries = append(role.Queries, name)
			}
		}
	}
}
