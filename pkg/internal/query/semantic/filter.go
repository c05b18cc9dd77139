package semantic

import (
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/policy/masked"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// maxValues bounds the values of all filters together.
const maxValues = 1000

var operators = []string{"=", "!=", "<", "<=", ">", ">=", "like", "in", "not in", "is null", "is not null"}

// escape matches what SQL's LIKE often takes for one character.
var escape = regexp.MustCompile(`\\[_%\\]`)

// test is a checked filter.
type test struct {
	operand
	op     string
	values []schema.Value
	// byDay compares the start of the operand's day.
	byDay bool
	// or is a test that may hold in this one's place.
	or *test
}

func (p *Plan) addFilters(request Request) error {
	count := 0
	for _, filter := range request.Filters {
		if count += len(filter.Values); count > maxValues {
			return invalid("the filters hold more than %d values", maxValues)
		}
		subject, clause, err := p.subject(filter.Column)
		if err != nil {
			return err
		}
		checked, err := newTest(filter, subject)
		if err != nil {
			return err
		}
		if err := p.checkMask(filter, checked); err != nil {
			return err
		}
		if clause == &p.where && checked.readsValue() {
			p.watch(filter.Column, subject)
		}
		*clause = append(*clause, p.wholeDays(checked, filter.Values)...)
	}
	return nil
}

// subject resolves what a filter names, and the clause that it belongs in. A
// column wins over a metric of the same name.
func (p *Plan) subject(name string) (operand, *[]test, error) {
	metric := p.metric(name)
	if metric == nil || p.base.Column(name) != nil {
		column, err := p.column(name)
		return column, &p.where, err
	}
	subject := operand{t: p.model.MetricType(p.base.Name, name), origin: p.traceMetric(metric)}
	if subject.origin != nil && subject.origin.Mask == masked.Pseudonyms {
		subject.t = schema.Type{Kind: schema.Text} // its declared type is that of the raw values
	}
	if at := slices.Index(p.Columns[p.groups:], name); at >= 0 {
		subject.sql = p.outputs[p.groups+at].alias
	} else {
		subject.sql = p.addOutput(name, p.metricSQL(metric))
	}
	return subject, &p.having, nil
}

func newTest(filter Filter, subject operand) (test, error) {
	op := strings.Join(strings.Fields(strings.ToLower(filter.Op)), " ")
	if op == "<>" {
		op = "!="
	}
	list, bare := op == "in" || op == "not in", strings.HasPrefix(op, "is ")
	switch {
	case !slices.Contains(operators, op):
		return test{}, invalid("filter on %s: op %.40q is not one of: %s", filter.Column, filter.Op, strings.Join(operators, ", "))
	case bare && len(filter.Values) > 0:
		return test{}, invalid("filter on %s: %q takes no value", filter.Column, op)
	case list && len(filter.Values) == 0:
		return test{}, invalid("filter on %s: %q needs a list of values", filter.Column, op)
	case !bare && !list && len(filter.Values) != 1:
		return test{}, invalid(`filter on %s: %q needs one value; use "in" for several, and "is null" for NULL`, filter.Column, op)
	case op == "like" && subject.t.Kind != schema.Text:
		return test{}, invalid(`filter on %s: "like" needs text, not %s`, filter.Column, subject.t.Name)
	case op == "like" && escape.MatchString(filter.Values[0]):
		return test{}, invalid(`filter on %s: "like" has no escape character; write _ for any one character, be it _, %% or a backslash`, filter.Column)
	}
	checked := test{operand: subject, op: op}
	for _, text := range filter.Values {
		value, err := schema.Parse(text, subject.t)
		if err != nil {
			return test{}, invalid("filter on %s: the value is %.40q: %v", filter.Column, text, err)
		}
		checked.values = append(checked.values, value)
	}
	return checked, nil
}

// checkMask refuses a test that could only be wrong on pseudonyms, and notes one that a mask may sway.
func (p *Plan) checkMask(filter Filter, t test) error {
	if t.origin == nil || len(filter.Values) == 0 {
		return nil
	}
	ofPseudonyms := !slices.ContainsFunc(filter.Values, func(text string) bool { return !masked.IsPseudonym(text) })
	if t.origin.Mask == masked.Pseudonyms && !ofPseudonyms {
		return invalid(`filter on %s: this role sees pseudonyms in it, which tell nothing of the real values; `+
			`compare it with a pseudonym from an earlier result, or use "is null"`, filter.Column)
	}
	if !ofPseudonyms || strings.ContainsAny(t.op, "<>") {
		p.Masks.Compute(t.origin)
	}
	return nil
}
