package semantic

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// maxValues bounds the values of all filters together.
const maxValues = 1000

// operator is a filter's comparison, spelled as in SQL but in lower case.
type operator string

const (
	equal     operator = "="
	notEqual  operator = "!="
	less      operator = "<"
	atMost    operator = "<="
	greater   operator = ">"
	atLeast   operator = ">="
	like      operator = "like"
	in        operator = "in"
	notIn     operator = "not in"
	isNull    operator = "is null"
	isNotNull operator = "is not null"
)

var operators = []operator{equal, notEqual, less, atMost, greater, atLeast, like, in, notIn, isNull, isNotNull}

func (op operator) takesList() bool { return op == in || op == notIn }

func (op operator) testsNull() bool { return op == isNull || op == isNotNull }

func (op operator) comparesOrder() bool {
	return op == less || op == atMost || op == greater || op == atLeast
}

// filter is a resolved Filter. Exactly one of column and metric is set.
type filter struct {
	column *column
	metric *metric
	op     operator
	values []filterValue
}

type filterValue struct {
	schema.Value
	// day is set if the caller wrote a date without a time.
	day *time.Time
}

func parseValue(text string, t schema.Type) (filterValue, error) {
	value, err := schema.Parse(text, t)
	if err != nil || !t.Kind.IsCalendar() {
		return filterValue{Value: value}, err
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return filterValue{value, &day}, nil
	}
	return filterValue{Value: value}, nil
}

func (r *resolver) resolveFilters(request Request) error {
	valueCount := 0
	for _, asked := range request.Filters {
		valueCount += len(asked.Values)
		if valueCount > maxValues {
			return invalid("the filters hold more than %d values", maxValues)
		}
		if err := r.resolveFilter(asked); err != nil {
			return err
		}
	}
	return nil
}

// resolveFilter prefers a column to a metric of the same name.
func (r *resolver) resolveFilter(asked Filter) (err error) {
	var f filter
	var valueType schema.Type
	var origin *masknotice.Column
	if declared := findMetric(r.base, asked.Column); declared != nil && (r.base.Column(asked.Column) == nil || r.showsPeople(declared)) {
		f.metric = r.resolveMetric(declared)
		valueType, origin = f.metric.valueType, f.metric.origin
	} else {
		if f.column, err = r.resolveColumn(asked.Column); err != nil {
			return err
		}
		if r.viewAt(f.column.via).Protection(f.column.name).Lookup {
			return r.resolveLookup(asked, f.column)
		}
		valueType, origin = f.column.valueType, f.column.origin
	}
	if f.op, err = resolveOperator(asked, valueType); err != nil {
		return err
	}
	conversion := dialect.ConversionOf(r.model.Dialect, valueType)
	if conversion != nil && conversion.CheckValue == nil && !f.op.testsNull() {
		return invalid(`filter on %s: values of its type cannot be compared; use "is null" or "is not null", or make it a dimension`,
			asked.Column)
	}
	for _, text := range asked.Values {
		value, err := parseValue(text, valueType)
		if err == nil && conversion != nil {
			err = conversion.CheckValue(text)
		}
		if err != nil {
			return invalid("filter on %s: the value is %.40q: %v", asked.Column, text, err)
		}
		f.values = append(f.values, value)
	}
	r.filters = append(r.filters, f)
	return r.checkMask(asked, f.op, origin)
}

// likeEscape matches \_, \% and \\, which a caller would mean as one character.
var likeEscape = regexp.MustCompile(`\\[_%\\]`)

func spelledOperator(asked Filter) operator {
	op := operator(strings.Join(strings.Fields(strings.ToLower(asked.Op)), " "))
	if op == "<>" {
		return notEqual
	}
	return op
}

// resolveOperator also checks that the operator suits the filter's values, and the type that it compares.
func resolveOperator(asked Filter, t schema.Type) (operator, error) {
	op := spelledOperator(asked)
	switch {
	case !slices.Contains(operators, op):
		return "", invalid("filter on %s: op %.40q is not one of: %s", asked.Column, asked.Op, operatorChoices())
	case op.testsNull() && len(asked.Values) > 0:
		return "", invalid("filter on %s: %q takes no value", asked.Column, op)
	case op.takesList() && len(asked.Values) == 0:
		return "", invalid("filter on %s: %q needs a list of values", asked.Column, op)
	case !op.testsNull() && !op.takesList() && len(asked.Values) != 1:
		return "", invalid(`filter on %s: %q needs one value; use "in" for several, and "is null" for NULL`, asked.Column, op)
	case op == like && t.Kind != schema.Text:
		return "", invalid(`filter on %s: "like" needs text, not %s`, asked.Column, t.Name)
	case op == like && likeEscape.MatchString(asked.Values[0]):
		return "", invalid(`filter on %s: "like" has no escape character; write _ for any one character, be it _, %% or a backslash`,
			asked.Column)
	}
	return op, nil
}

func operatorChoices() string {
	names := make([]string, len(operators))
	for i, op := range operators {
		names[i] = string(op)
	}
	return strings.Join(names, ", ")
}
