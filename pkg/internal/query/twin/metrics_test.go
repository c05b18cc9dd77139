package twin

import (
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/query/semantic"
)

func (w *queryWriter) metricQuestion() question {
	if w.oneIn(3) {
		return w.summaryMetrics()
	}
	return question{Metrics: w.datasetMetrics(), Ordered: true}
}

var metricInputs = map[string]string{"total": "n", "people": "who", "codes": "code", "top_price": "price", "mails": "mail"}

func (w *queryWriter) datasetMetrics() semantic.Request {
	request := semantic.Request{
		Dataset: pick(w.generator, datasetNames...),
		Metrics: strings.Fields(pick(w.generator, "people", "total people", "codes total", "top_price mails")),
		Dimensions: strings.Fields(pick(w.generator,
			"", "org", "who", "parent.who risky", "parent.parent.org", "mail", "pay", "joined", "parent.price tag")),
		TimeGrain: pick(w.generator, "", "", "", "week"),
		Since:     pick(w.generator, "", "", "", "2026-02-10"),
	}
	if w.oneIn(2) {
		request.Filters = append(request.Filters, pick(w.generator,
			semantic.Filter{Column: "id", Op: "=", Values: []string{strconv.Itoa(w.upTo(maxID))}},
			semantic.Filter{Column: "risky", Op: ">", Values: []string{"2"}},
			semantic.Filter{Column: "who", Op: "!=", Values: []string{pseudonym("Ann")}},
			semantic.Filter{Column: "parent.org", Op: "in", Values: []string{"a", "z"}},
			semantic.Filter{Column: "note", Op: "like", Values: []string{"%ann@%"}},
			semantic.Filter{Column: "total", Op: ">=", Values: []string{"5"}},
			semantic.Filter{Column: "mail", Op: "in", Values: []string{"example.com", "ann@example.com"}},
			semantic.Filter{Column: "pay", Op: pick(w.generator, "=", "<", ">"), Values: []string{w.literal(amount)}},
			semantic.Filter{Column: "joined", Op: "=", Values: []string{"2026-01-01"}},
		))
	}
	for _, path := range slices.Concat(request.Metrics, request.Dimensions) {
		w.follow(request.Dataset, path)
	}
	for _, filter := range request.Filters {
		// A mask may be compared only with a value that it could give.
		c := w.follow(request.Dataset, filter.Column)
		w.probing = w.probing || c.isMasked() && c.kind == text || c.mask == blankMask.config
	}
	if request.TimeGrain+request.Since != "" && w.follow(request.Dataset, "day").isMasked() {
		w.probing = true // a masked time_column is none
	}
	return request
}

// follow gives the column that a path or a metric reads, and notes if the role lacks it.
func (w *queryWriter) follow(dataset, path string) column {
	if at := strings.LastIndex(path, "."); at >= 0 {
		dataset, path = "a", path[at+1:]
	}
	columns := w.relation(dataset).columns
	at := slices.IndexFunc(columns, func(c column) bool { return c.sql == path || c.sql == metricInputs[path] })
	if at < 0 {
		w.probing = true
		return column{}
	}
	w.read(columns[at])
	return columns[at]
}

// summaryMetrics writes its own SQL for the role's view, since a mean's weights are no column of the summary.
func (w *queryWriter) summaryMetrics() question {
	columns := w.relation(summaryName).columns
	people := slices.IndexFunc(columns, func(c column) bool { return c.kind == headcount })
	by, m := columns[:people], mean{column: pick(w.generator, columns[people+2:]...).sql}
	request := semantic.Request{Dataset: summaryName, Metrics: []string{"people", "mean_" + m.column}}
	for _, c := range by {
		if !w.oneIn(3) {
			request.Dimensions = append(request.Dimensions, c.sql)
		}
	}
	direct := "sum(people), 1.0 * sum(" + m.column + " * " + m.weight() + ") / sum(" + m.weight() + ") FROM " + weightedName
	if w.oneIn(2) {
		c, op := pick(w.generator, slices.Concat(by, columns[people+2:])...), pick(w.generator, "=", "!=", ">=")
		value := pick(w.generator, "0", "5", "10")
		if c.kind == text || c.kind == code || c.kind == positive {
			value = map[kind]string{text: "'a'", code: "'7'", positive: "7"}[c.kind]
		}
		request.Filters = []semantic.Filter{{Column: c.sql, Op: op, Values: []string{strings.Trim(value, "'")}}}
		direct += " WHERE " + c.sql + " " + op + " " + value
		if slices.ContainsFunc(by, func(group column) bool { return group.sql == c.sql }) {
			direct += " AND NOT pooled"
		}
	} else if w.oneIn(3) {
		request.Filters = []semantic.Filter{{Column: by[0].sql, Op: "is null"}}
		direct += " WHERE " + by[0].sql + " IS NULL AND NOT pooled"
	}
	if request.Dimensions != nil {
		groups := strings.Join(request.Dimensions, ", ") + ", pooled"
		direct = groups + ", " + direct + " GROUP BY " + groups
	}
	return question{Metrics: request, Direct: "SELECT " + direct}
}
