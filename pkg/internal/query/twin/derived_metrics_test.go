package twin

import (
	"slices"
	"strconv"
	"strings"
)

// definedMetric is declared by each dataset that is served to these calls.
type definedMetric struct {
	name, definition string
	// reads lists the columns that it needs, and at the time columns that it needs where there are times. DATASET:PATH is another's.
	reads, at string
	// needsRange is set if it needs a grain, or since and until.
	needsRange bool
}

var definedMetrics = []definedMetric{
	{name: "total", reads: "n", at: "day"},
	{name: "people", reads: "who", at: "day"},
	{name: "codes", reads: "code", at: "day"},
	{name: "top_price", reads: "price", at: "day"},
	{"joiners", "sql: count(*), time_column: joined", "joined", "joined", false},
	{"by_parent", "sql: sum(n), time_column: parent.day", "n parent.day", "parent.day", false},
	{"closing", `sql: "max($code)", balance: last`, "code day", "day", false},
	{"opening", "sql: sum(id), balance: first, time_column: joined", "joined", "joined", false},
	{"per_person", "formula: total / people", "n who", "day", false},
	{"across", "formula: 2 * codes - a.total / (b.people - 1)", "code a:n b:who", "day a:day b:day", false},
	{"growth", "formula: (closing - opening) / total_before", "code n day joined", "day joined", true},
	{"total_before", "of: total, offset: 1 week", "n", "day", true},
	{"joiners_before", "of: joiners, offset: 1 month", "joined", "joined", true},
	{"closing_before", "of: closing, offset: 1 day", "code day", "day", true},
	{"people_7d", "of: people, window: 7 days", "who", "day", true},
	{"joiners_2h", "of: joiners, window: 2 hours", "joined", "joined", true},
	{"codes_ever", "of: codes, window: all", "code", "day", true},
	{"opening_ever", "of: opening, window: all", "joined", "joined", true},
	{"total_mtd", "of: total, to_date: month", "n", "day", true},
	{"per_person_ytd", "of: per_person, to_date: fiscal_year", "n who", "day", true},
	{"mtd_before", "of: total_mtd, offset: 1 month", "n", "day", true},
	// The role has none of these: a column is hidden, or a dataset is not its own.
	{"secrets", "sql: count(secret)", "secret", "day", false},
	{"secrets_before", "of: secrets, offset: 1 day", "secret", "day", true},
	{"per_org", "formula: total / orgs.org_count", "secret", "day", false},
}

func definedMetricsConfig(e engineSQL) (config string) {
	for _, m := range definedMetrics {
		if m.definition != "" {
			config += ",\n      {name: " + m.name + ", " + strings.ReplaceAll(m.definition, "$code", e.asInteger("code")) + "}"
		}
	}
	return config
}

// metricRequest is a metric query that is being written.
type metricRequest struct {
	*queryWriter
	arguments
	dataset string
	// datasets are those whose rows it reads, each of which must have its dimensions and filters.
	datasets []string
	hasTimes bool
	// readsBlank is set once a metric reads a column that is always NULL. A filter on that metric is refused.
	readsBlank bool
}

func (w *queryWriter) derivedMetrics() question {
	if w.oneIn(10) {
		return w.besideSummary()
	}
	grain := pick(w.generator, "", "", "", "hour", "day", "day", "week", "week", "month", "month", "fiscal_quarter", "fiscal_year")
	request := w.metricRequest(grain, pick(w.generator, 1, 1, 2, 3), pick(w.generator, 0, 0, 0, 1, 1, 2))
	if w.oneIn(5) {
		request["offset"], request["limit"] = w.upTo(3), 1+w.upTo(5)
	}
	return question{Tool: toolCall{metricsCall, "warehouse_query_metrics", request, grain != ""}, Ordered: true}
}

func (w *queryWriter) metricRequest(grain string, metrics, dimensions int) arguments {
	r := &metricRequest{queryWriter: w, dataset: pick(w.generator, datasetNames...)}
	r.arguments = arguments{"dataset": r.dataset, "time_grain": grain,
		"time_zone": pick(w.generator, "", "", "", "UTC", "Asia/Kolkata", "America/Los_Angeles")}
	hasRange := r.drawTimes(grain)
	var names []string
	for len(names) < metrics {
		if name := r.metric(hasRange); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	r.arguments["metrics"] = names
	if w.oneIn(4) {
		r.arguments["order_by"] = pick(w.generator, names...)
	}
	if hasRange && w.oneIn(3) {
		r.arguments["compare"] = pick(w.generator, "previous_period", "previous_period", "previous_year")
	}
	var filters []arguments
	if w.oneIn(8) {
		filters = append(filters, arguments{"column": r.metric(hasRange), "op": pick(w.generator, ">=", "<"), "value": 3})
		w.probing = w.probing || r.readsBlank
	}
	if w.oneIn(3) {
		filters = append(filters, r.rowFilter())
	}
	paths := []string{"org", "who", "mail", "pay", "risky", "tag", "parent.org", "parent.who"}
	w.random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	for _, path := range paths[:dimensions] {
		r.followInEach(path)
	}
	r.arguments["filters"], r.arguments["dimensions"] = filters, paths[:dimensions]
	return r.arguments
}

// drawTimes mostly leaves a bound out, so that the first or last row decides where the periods end.
func (r *metricRequest) drawTimes(grain string) (hasRange bool) {
	since := pick(r.generator, "2025-12-31", "2026-01-01", "2026-02-01", "2026-02-05")
	until := pick(r.generator, "2026-02-12", "2026-02-15", "2026-02-28", "2026-03-01", "2026-04-01")
	switch {
	case grain == "hour":
		since, until = "2025-12-31", pick(r.generator, "2026-01-01T00:30:00", "2026-01-02")
	case grain == "" && !r.oneIn(3):
	case r.oneIn(2):
		since, until = "", ""
	default:
		since, until = pick(r.generator, since, ""), pick(r.generator, until, "")
	}
	r.arguments["since"], r.arguments["until"] = since, until
	r.hasTimes = grain+since+until != ""
	return grain != "" || since != "" && until != ""
}

// metric picks one, and notes if the role may lack it.
func (r *metricRequest) metric(hasRange bool) string {
	m := pick(r.generator, definedMetrics...)
	for m.needsRange && !hasRange {
		m = pick(r.generator, definedMetrics...)
	}
	own := r.dataset
	if r.oneIn(5) {
		own = pick(r.generator, datasetNames...)
	}
	follow := func(path string) column {
		dataset := own
		if other, rest, ok := strings.Cut(path, ":"); ok {
			dataset, path = other, rest
		}
		r.datasets = append(r.datasets, dataset)
		return r.follow(dataset, path)
	}
	for _, path := range strings.Fields(m.reads) {
		r.readsBlank = follow(path).mask == blankMask.config || r.readsBlank
	}
	for _, path := range strings.Fields(m.at) {
		// A masked time column is none.
		if r.hasTimes || slices.Contains(strings.Fields(m.reads), path) || m.needsRange {
			r.probing = follow(path).isMasked() || r.probing
		}
	}
	if own == r.dataset {
		return m.name
	}
	return own + "." + m.name
}

// followInEach notes if the datasets lack a column, or protect it in different ways.
func (r *metricRequest) followInEach(path string) column {
	c := r.follow(r.datasets[0], path)
	for _, dataset := range r.datasets {
		other := r.follow(dataset, path)
		r.probing = r.probing || other.mask != c.mask || other.looksUp != c.looksUp
	}
	return c
}

func (r *metricRequest) rowFilter() arguments {
	filter := pick(r.generator,
		arguments{"column": "id", "op": pick(r.generator, "<", ">"), "value": r.upTo(maxID)},
		arguments{"column": "risky", "op": ">", "value": 2},
		arguments{"column": "parent.org", "op": "in", "values": []string{"a", "z"}},
		arguments{"column": "day", "op": "<=", "value": "2026-02-" + strconv.Itoa(10+r.upTo(18))},
		arguments{"column": "joined", "op": ">=", "value": "2026-01-01"},
		arguments{"column": "mail", "op": "=", "value": pick(r.generator, lookedUp...)},
		arguments{"column": pick(r.generator, "who", "title", "note", "org"), "op": "ilike", "value": pick(r.generator, "a%", "%N%", "%Ë%")},
		arguments{"column": pick(r.generator, "who", "title", "note", "mail"), "op": "ilike", "value": pick(r.generator, "%trap%", "%ANN@%")},
	)
	c := r.followInEach(filter["column"].(string))
	// A mask may be compared only with a value that it could give, and a lookup takes only = and in.
	cannotCompare := c.isMasked() && c.kind == text || c.mask == blankMask.config
	r.probing = r.probing || c.looksUp && filter["op"] != "=" || !c.looksUp && cannotCompare
	return filter
}

// besideSummary pages through a summary, alone or beside another dataset.
func (w *queryWriter) besideSummary() question {
	by, other := w.relation(summaryName).columns[0], pick(w.generator, datasetNames...)
	request := arguments{"dataset": summaryName, "metrics": []string{"people"}, "offset": w.upTo(2)}
	isGrouped := w.oneIn(2)
	if isGrouped {
		request["dimensions"] = by.sql
	}
	if !w.oneIn(3) {
		w.follow(other, "n")
		request["metrics"] = []string{"people", other + ".total"}
		// The pooled row has no match in another dataset.
		w.probing = w.probing || isGrouped
	}
	if w.oneIn(6) {
		request["time_grain"], request["compare"], w.probing = "month", "previous_period", true
	}
	return question{Tool: toolCall{Kind: metricsCall, Name: "warehouse_query_metrics", Arguments: request}, Ordered: true}
}
