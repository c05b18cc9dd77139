package metrictest

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// computation works out the answer to one request.
type computation struct {
	request
	calendar     calendar
	since, until time.Time
	// facts holds the rows of each aggregate that the role sees.
	facts map[*metric][]fact
	// met names the cases that the answer depends on.
	met map[string]bool
	// reads says which times each aggregate read for the period in hand.
	reads []read
	// isOpen is set if rounding may decide whether a divisor is zero, or a number passes a filter.
	isOpen bool
}

// fact is a row as one aggregate reads it.
type fact struct {
	row row
	// time is zero for NULL.
	time   time.Time
	group  []any
	key    string
	passes bool
}

type read struct {
	metric *metric
	times  timeRange
	groups int
}

// resultRow is a row of the answer. Its period is an instant.
type resultRow struct {
	cells []any
	times timeRange
	reads []read
}

func (w *world) compute(q request) *computation {
	c := &computation{request: q, calendar: w.calendarOf(q), facts: map[*metric][]fact{}, met: map[string]bool{}}
	c.since, c.until = c.readTime(q.since), c.readTime(q.until)
	for _, m := range q.parts() {
		if m.aggregate == nil || c.facts[m] != nil {
			continue
		}
		for _, r := range m.dataset.rows {
			if !m.dataset.shows(r) {
				continue
			}
			f := fact{row: r, passes: true}
			f.time, _ = c.value(m.dataset, r, m.timePath()).(time.Time)
			for _, path := range q.dimensions {
				f.group = append(f.group, c.value(m.dataset, r, path))
			}
			f.key = keyOf(f.group)
			for _, each := range q.filters {
				f.passes = f.passes && (each.metric != nil || c.passes(each, c.value(m.dataset, r, each.column)))
			}
			c.facts[m] = append(c.facts[m], f)
		}
	}
	return c
}

func keyOf(values []any) string { return fmt.Sprintf("%q", values) }

func (s *dataset) shows(r row) bool { return !s.hasFilter || r["tenant"] == "a" }

func (m *metric) timePath() string { return cmp.Or(m.timeColumn, m.dataset.timePath) }

func (s *dataset) timeColumnAt(path string) timeColumn {
	if name, ok := strings.CutPrefix(path, "parent."); ok {
		return s.parent.timeColumns[name]
	}
	return s.timeColumns[path]
}

// value reads a column or a path, with a time as its instant.
func (c *computation) value(s *dataset, r row, path string) any {
	if name, ok := strings.CutPrefix(path, "parent."); ok {
		for _, parent := range s.parent.rows {
			if r["ref"] != nil && compareValues(r["ref"], parent["id"]) == 0 && s.parent.shows(parent) {
				return c.value(s.parent, parent, name)
			}
		}
		return nil
	}
	t, isTime := r[path].(time.Time)
	switch column := s.timeColumns[path]; {
	case isTime && column.sqlType == "DATE":
		return c.calendar.bound(t)
	case isTime && column.zone != nil:
		instants := instantsAt(column.zone, t)
		return instants[len(instants)-1]
	}
	return r[path]
}

// readTime gives zero for no text.
func (c *computation) readTime(text string) time.Time {
	for _, layout := range []string{time.DateOnly, wallLayout} {
		if wall, err := time.Parse(layout, text); err == nil {
			return c.calendar.bound(wall)
		}
	}
	t, _ := time.Parse(time.RFC3339, text)
	return t.UTC()
}

// compareValues orders two values of one type.
func compareValues(a, b any) int {
	switch a := a.(type) {
	case number:
		return a.Cmp(b.(number).Rat)
	case time.Time:
		return a.Compare(b.(time.Time))
	}
	return strings.Compare(a.(string), b.(string))
}

func (c *computation) passes(f filter, value any) bool {
	switch {
	case f.op == "is null" || value == nil:
		return f.op == "is null" && value == nil
	case f.op == "is not null":
		return true
	case f.op == "like" || f.op == "ilike":
		pattern := strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(f.values[0]))
		return regexp.MustCompile(map[string]string{"ilike": "(?i)"}[f.op] + "^" + pattern + "$").MatchString(value.(string))
	case f.op == "in" || f.op == "not in":
		return slices.ContainsFunc(f.values, func(text string) bool { return c.compareTo(value, text) == 0 }) == (f.op == "in")
	}
	order := c.compareTo(value, f.values[0])
	return map[string]bool{"=": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[f.op]
}

// compareTo orders a value and a filter's text, in which a date stands for its whole day.
func (c *computation) compareTo(value any, text string) int {
	switch v := value.(type) {
	case number:
		order := v.Cmp(rational(text))
		c.isOpen = c.isOpen || order == 0 && v.isRounded
		return order
	case time.Time:
		if len(text) == len(time.DateOnly) {
			v = c.calendar.startOf(v, "day")
		}
		return v.Compare(c.readTime(text))
	}
	return compareValues(value, text)
}

func rational(decimal string) *big.Rat {
	var r big.Rat
	check(r.UnmarshalText([]byte(decimal)))
	return &r
}

// periods gives the range of each period.
func (c *computation) periods() (periods []timeRange) {
	if c.grain == "" {
		return []timeRange{{from: c.since, to: c.until, period: c.since}}
	}
	var times []time.Time
	for _, facts := range c.facts {
		for _, f := range facts {
			if f.passes && !f.time.IsZero() {
				times = append(times, f.time)
			}
		}
	}
	if c.since.IsZero() && c.until.IsZero() {
		periods = append(periods, timeRange{ofNulls: true})
	}
	if times == nil {
		return periods
	}
	first, last := c.since, c.until.Add(-1)
	if c.since.IsZero() {
		first = slices.MinFunc(times, time.Time.Compare)
	}
	if c.until.IsZero() {
		last = slices.MaxFunc(times, time.Time.Compare)
	}
	if last.Before(first) { // even a period that holds the last row is cut to begin after it
		return periods
	}
	for start := c.calendar.startOf(first, c.grain); !start.After(last); start = c.calendar.endOf(start, c.grain) {
		r := timeRange{from: start, to: c.calendar.endOf(start, c.grain), period: start, grain: c.grain}
		if c.since.After(r.from) {
			r.from = c.since
		}
		if !c.until.IsZero() && c.until.Before(r.to) {
			r.to = c.until
		}
		periods = append(periods, r)
	}
	return periods
}

// byGroup gives the value of a metric, over some range, for the key of a group.
type byGroup func(key string) any

// evaluate also adds to groups each one for which an aggregate has a row.
func (c *computation) evaluate(m *metric, r timeRange, groups map[string][]any) byGroup {
	switch {
	case m.constant != "":
		_, isExact := rational(m.constant).Float64()
		c.met["a number with a fraction"] = c.met["a number with a fraction"] || !isExact
		return func(string) any { return number{rational(m.constant), !isExact} }
	case m.operator != "":
		left, right := c.evaluate(m.left, r, groups), c.evaluate(m.right, r, groups)
		return func(key string) any { return c.arithmetic(left(key), m.operator, right(key)) }
	case m.of != nil:
		return c.evaluate(m.of, c.derive(m, r), groups)
	}
	rows := map[string][]row{}
	for _, f := range c.read(m, r) {
		if f.passes {
			rows[f.key], groups[f.key] = append(rows[f.key], f.row), f.group
		}
	}
	c.reads = append(c.reads, read{m, r, len(rows)})
	return func(key string) any {
		switch {
		case rows[key] != nil:
			return m.aggregate.compute(rows[key])
		case m.balance != "":
			return nil
		}
		return m.aggregate.empty
	}
}

func (c *computation) derive(m *metric, r timeRange) timeRange {
	switch m.derivation {
	case "offset":
		return c.calendar.shifted(r, m.span)
	case "window":
		return c.calendar.window(r, m.span)
	}
	return c.calendar.toDate(r, m.span.unit)
}

// read gives an aggregate's rows in a range, before the request's filters.
func (c *computation) read(m *metric, r timeRange) (facts []fact) {
	for _, f := range c.facts[m] {
		if r.holds(f.time) && (m.balance == "" || !f.time.IsZero()) {
			facts = append(facts, f)
		}
	}
	if m.balance == "" || facts == nil {
		return facts
	}
	slices.SortFunc(facts, func(a, b fact) int { return a.time.Compare(b.time) })
	chosen := facts[0].time
	if m.balance == "last" {
		chosen = facts[len(facts)-1].time
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return !f.time.Equal(chosen) })
}

func (c *computation) arithmetic(left any, operator string, right any) any {
	if left == nil || right == nil {
		return nil
	}
	a, b := left.(number), right.(number)
	result := number{new(big.Rat), a.isRounded || b.isRounded || operator == "/"}
	switch operator {
	case "+":
		result.Add(a.Rat, b.Rat)
	case "-":
		result.Sub(a.Rat, b.Rat)
	case "*":
		result.Mul(a.Rat, b.Rat)
	default:
		if b.Sign() == 0 {
			c.met["a zero divisor"], c.isOpen = true, c.isOpen || b.isRounded
			return nil
		}
		if result.Quo(a.Rat, b.Rat); a.IsInt() && b.IsInt() && !result.IsInt() {
			c.met["a fraction of two integers"] = true
		}
	}
	return result
}

// change is the cell of METRIC_change.
func (c *computation) change(now, previous any) any {
	before, ok := previous.(number)
	if !ok {
		return nil
	}
	return c.arithmetic(c.arithmetic(now, "-", before), "/", number{new(big.Rat).Abs(before.Rat), before.isRounded})
}

// rows gives the answer in order, before limit and offset.
func (c *computation) rows() (rows []resultRow) {
	for _, r := range c.periods() {
		rows = append(rows, c.rowsOf(r)...)
	}
	by, descending := c.sortColumn()
	slices.SortFunc(rows, func(a, b resultRow) int {
		order := nullsLast(a.cells[by], b.cells[by], descending)
		for i := range c.groupColumns() {
			order = cmp.Or(order, nullsLast(a.cells[i], b.cells[i], false))
		}
		return order
	})
	return rows
}

func (c *computation) rowsOf(r timeRange) (rows []resultRow) {
	groups := map[string][]any{}
	c.reads = nil
	if c.groupColumns() == 0 {
		groups[keyOf(nil)] = nil
	}
	var columns []byGroup
	for _, m := range c.metrics {
		now := c.evaluate(m, r, groups)
		columns = append(columns, now)
		if c.compare != "" {
			previous := c.evaluate(m, c.calendar.previous(r, c.compare), groups)
			columns = append(columns, previous, func(key string) any { return c.change(now(key), previous(key)) })
		}
	}
	var tests []func(key string) bool
	for _, f := range c.filters {
		if f.metric != nil {
			value := c.evaluate(f.metric, r, groups)
			tests = append(tests, func(key string) bool { return c.passes(f, value(key)) })
		}
	}
	for key, group := range groups {
		var cells []any
		if r.ofNulls {
			cells = append(cells, nil)
		} else if c.grain != "" {
			cells = append(cells, r.period)
		}
		cells = append(cells, group...)
		for _, column := range columns {
			cells = append(cells, column(key))
		}
		if !slices.ContainsFunc(tests, func(passes func(string) bool) bool { return !passes(key) }) {
			rows = append(rows, resultRow{cells, r, c.reads})
		}
	}
	return rows
}

// groupColumns counts the period and the dimensions.
func (q request) groupColumns() int { return min(len(q.grain), 1) + len(q.dimensions) }

func (q request) sortColumn() (position int, descending bool) {
	switch {
	case q.orderBy != "":
		return slices.Index(q.columns(), q.orderBy), !q.ascending
	case q.grain != "":
		return 0, false
	}
	return len(q.dimensions), !q.ascending
}

func nullsLast(a, b any, descending bool) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return 1
	case b == nil:
		return -1
	case descending:
		return compareValues(b, a)
	}
	return compareValues(a, b)
}
