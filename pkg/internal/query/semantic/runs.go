package semantic

import "slices"

const (
	// maxRuns bounds the integers in a request's SQL, and maxPairs the work of turning them into pairs of a period and a slot.
	maxRuns  = 1000
	maxPairs = 5_000_000
)

// span says which slots a frame reads for a period: width of them, from first on.
type span struct{ frame, period, first, width int64 }

// run is count spans, each of which differs from the one before by steps.
type run struct {
	span
	count int64
	steps span
}

var runColumns = []string{"frame", "repeats", "period", "period_step", "slot", "slot_step", "width", "width_step"}

func (r run) row() []int64 {
	return []int64{r.frame, r.count, r.period, r.steps.period, r.first, r.steps.first, r.width, r.steps.width}
}

// slotMap pairs periods with the slots that they read.
type slotMap struct {
	runs []run
	// step is the slotting's.
	step int64
	// longest and widest are the greatest count of a run, and the greatest width of a span.
	longest, widest int64
}

func newSlotMap(spans []span, step int64) *slotMap {
	m := &slotMap{step: step, longest: 1, widest: 1}
	var runs []run
	for len(spans) > 0 {
		r := leadingRun(spans)
		runs, spans = append(runs, r), spans[r.count:]
		if r.count > 1 {
			m.widest = max(m.widest, r.width, r.width+(r.count-1)*r.steps.width)
		}
	}
	for _, r := range runs {
		for _, piece := range r.noWiderThan(m.widest, step) {
			m.runs, m.longest = append(m.runs, piece), max(m.longest, piece.count)
		}
	}
	if m.runs == nil {
		m.runs = []run{{}} // SQL has no empty list
	}
	return m
}

// noWiderThan divides a lone wide span. Every span costs as much as the widest, so the pieces are as wide as that allows.
func (r run) noWiderThan(width, step int64) []run {
	if r.width <= width {
		return []run{r}
	}
	full := run{span: span{r.frame, r.period, r.first, width}, count: r.width / width, steps: span{first: width * step}}
	if r.width%width == 0 {
		return []run{full}
	}
	return []run{full, {span: span{r.frame, r.period, r.first + full.count*full.steps.first, r.width % width}, count: 1}}
}

func leadingRun(spans []span) run {
	stepsTo := func(i int) span {
		a, b := spans[i-1], spans[i]
		return span{b.frame - a.frame, b.period - a.period, b.first - a.first, b.width - a.width}
	}
	if len(spans) == 1 || stepsTo(1).frame != 0 {
		return run{span: spans[0], count: 1}
	}
	count := 2
	for count < len(spans) && stepsTo(count) == stepsTo(1) {
		count++
	}
	if count == 2 && len(spans) > 3 && stepsTo(2) == stepsTo(3) {
		return run{span: spans[0], count: 1} // the second starts a longer run
	}
	return run{span: spans[0], count: int64(count), steps: stepsTo(1)}
}

// cost counts the pairs that the engine tries.
func (m *slotMap) cost() (pairs int64) {
	for _, r := range m.runs {
		pairs += m.longest + r.count*m.widest
	}
	return pairs
}

func hasWideSpan(spans []span) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.width > 1 })
}

// increments is for spans that grow from one start, as those of a year to date do, and whose slots would so be paired
// with periods quadratically. It gives each period only its new slots, for a running total. The frame then numbers the
// totals, each of which starts afresh. It returns nil where that saves little.
func increments(spans []span, step int64) (added []span) {
	const worthwhile = 400
	var saved, kept, total int64
	for i, s := range spans {
		if before := spans[max(i-1, 0)]; i > 0 && before.first == s.first && before.width <= s.width {
			s.first, s.width, saved = s.first+before.width*step, s.width-before.width, saved+before.width
		} else {
			total++
		}
		s.frame, kept = total, kept+s.width
		added = append(added, s)
	}
	if saved < max(worthwhile, kept) {
		return nil
	}
	return added
}
