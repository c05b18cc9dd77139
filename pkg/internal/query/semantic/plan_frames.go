package semantic

import (
	"slices"
	"strconv"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// framing takes a pass's rows to the periods that read them, in one of two ways.
//
// By slot, the aggregation has a row for each slot, and a period rolls up those of its slots. That costs one plain
// aggregation, however many frames there are. It needs terms that have a rollup, or that read only one slot for each period.
//
// By row, each row is joined with the periods that read it before it is aggregated. That is right for any aggregate.
type framing struct {
	slotting *slotting
	// unit and cuts are the groups from which a slot's number is computed. Either may be nil.
	unit, cuts *group
	// direct pairs the periods with their slots. It is nil if running serves all terms.
	direct *slotMap
	// running has, for some frames, a map of increments that serves their terms instead.
	running map[int]*slotMap

	// rollups is nil for a pass by row. Its partials are replaced by their aliases in the aggregation.
	rollups map[*term]*rollup
	// byRow is nil for a pass by slot.
	byRow *rowJoin
}

// rowJoin holds the aliases by which a pass by row knows the pairs, where a metric's bare names must not find them.
type rowJoin struct {
	table, frame, period, key string
	// frameAlias and measures name the aggregation's outputs.
	frameAlias string
	measures   map[*aggregate]string
	// times is set for a balance. It finds the time of each slot, with no filter. The key is then a time and not a slot.
	times   *pass
	extreme string
}

func (p *Plan) planFramedPasses() error {
	periods, err := p.query.listPeriods()
	if err != nil {
		return err
	}
	for _, rows := range p.query.sources {
		p.planFramedSource(rows, periods)
	}
	var runs, pairs int64
	for _, pass := range p.passes {
		for _, m := range pass.framed.maps() {
			runs, pairs = runs+int64(len(m.runs)+len(pass.framed.slotting.cuts)), pairs+m.cost()
		}
	}
	if runs > maxRuns || pairs > maxPairs {
		return fault.New(fault.TooExpensive,
			"these offsets or windows need too many pieces of time for so many periods; %s", adviceOnPeriods)
	}
	return nil
}

func (f *framing) maps() (maps []*slotMap) {
	if f.direct != nil {
		maps = append(maps, f.direct)
	}
	for _, m := range f.running {
		maps = append(maps, m)
	}
	return maps
}

// planFramedSource makes one pass if it can be by slot. Otherwise the terms that have no rollup get their own.
func (p *Plan) planFramedSource(rows *source, periods []period) {
	slottingFor := func(terms []*term) *slotting { return p.query.newSlotting(rows, framesOf(terms), periods) }
	if rows.balance != "" {
		p.planPassByRow(rows, rows.terms, slottingFor(rows.terms), periods)
		return
	}
	var rolled, others []*term
	for _, t := range rows.terms {
		if rollupOf(p.dialect, t.aggregate) != nil {
			rolled = append(rolled, t)
		} else {
			others = append(others, t)
		}
	}
	fitsOthers := func(s *slotting) bool {
		return !slices.ContainsFunc(framesOf(others), func(f frame) bool { return hasWideSpan(s.spansOf(f, periods)) || s.readsStretch(f) })
	}
	s := slottingFor(rows.terms)
	if fitsOthers(s) {
		p.planPassBySlot(rows, rows.terms, s, periods)
		return
	}
	if rolled != nil {
		p.planPassBySlot(rows, rolled, slottingFor(rolled), periods)
		s = slottingFor(others)
	}
	if fitsOthers(s) {
		p.planPassBySlot(rows, others, s, periods)
	} else {
		p.planPassByRow(rows, others, s, periods)
	}
}

// planSlots starts an aggregation of the rows that a slotting reads.
func (p *Plan) planSlots(rows *source, s *slotting) (*planner, *framing) {
	a, f := p.query.newPlanner(rows), &framing{slotting: s}
	a.time = a.planTime()
	a.where = s.within(a.time, s.read)
	for _, island := range s.islands() {
		a.anyOf = append(a.anyOf, s.within(a.time, island))
	}
	if s.unit != "" {
		kind := schema.Timestamp
		if a.time.valueType.Kind == schema.Date {
			kind = schema.Date
		}
		f.unit = &group{operand: a.time, periods: s.periodsWithin(s.read, a.time, s.unit, kind), alias: p.taken.add("starts")}
	}
	if len(s.cuts) > 0 {
		f.cuts = &group{operand: a.time, alias: p.taken.add("cuts")}
		for _, cut := range s.cuts {
			f.cuts.cuts = append(f.cuts.cuts, s.boundAt(cut, a.time))
		}
	}
	return a, f
}

func (f *framing) groups() (groups []group) {
	for _, g := range []*group{f.unit, f.cuts} {
		if g != nil {
			groups = append(groups, *g)
		}
	}
	return groups
}

func (p *Plan) planPassBySlot(rows *source, terms []*term, s *slotting, periods []period) {
	a, f := p.planSlots(rows, s)
	a.groups, f.rollups, f.running = f.groups(), map[*term]*rollup{}, map[int]*slotMap{}
	a.planDimensions(p.dimensionKeys())
	aliases := map[string]string{}
	for _, t := range terms {
		r := rollupOf(p.dialect, t.aggregate)
		if r == nil {
			r = wholeRollup(t.sql)
		}
		for i, partial := range r.partials {
			if aliases[partial.sql] == "" {
				aliases[partial.sql] = p.taken.add("part")
				a.planMeasure(t.aggregate, partial.sql, aliases[partial.sql])
			}
			r.partials[i].sql = aliases[partial.sql]
		}
		f.rollups[t] = r
	}
	a.planRowFilters()

	// Not every engine can partition a running total by a float.
	hasFloatKey := slices.ContainsFunc(a.groups, func(g group) bool { return g.operand.valueType.Kind == schema.Float })
	var direct []span
	for i, frame := range s.frames {
		spans := s.spansOf(frame, periods)
		if added := increments(spans, s.step()); added != nil && hasWideSpan(spans) && !hasFloatKey {
			f.running[i] = newSlotMap(added, s.step())
		} else {
			direct = append(direct, spans...)
		}
	}
	if len(f.running) < len(s.frames) {
		f.direct = newSlotMap(direct, s.step())
	}
	p.passes = append(p.passes, &pass{aggregation: a.aggregation, terms: terms, framed: f})
}

func (p *Plan) planPassByRow(rows *source, terms []*term, s *slotting, periods []period) {
	a, f := p.planSlots(rows, s)
	j := &rowJoin{frameAlias: p.taken.add("frame"), measures: map[*aggregate]string{}}
	a.planDimensions(p.dimensionKeys())
	for _, t := range terms {
		if j.measures[t.aggregate] == "" {
			j.measures[t.aggregate] = p.taken.add(t.name)
			a.planMeasure(t.aggregate, t.sql, j.measures[t.aggregate])
		}
	}
	a.planRowFilters()
	j.table, j.frame = newAlias("reader", a.isTakenInFrom), newAlias("reader_frame", a.isTakenInFrom)
	j.period, j.key = newAlias("reader_period", a.isTakenInFrom), newAlias("reader_key", a.isTakenInFrom)
	if rows.balance != "" {
		unfiltered, slots := p.planSlots(rows, s)
		unfiltered.groups = slots.groups()
		unfiltered.planBalanceTime(unfiltered.time, p.taken.add("at"))
		j.times, j.extreme = &pass{aggregation: unfiltered.aggregation, framed: slots}, rows.extreme()
	}
	var spans []span
	for _, frame := range s.frames {
		spans = append(spans, s.spansOf(frame, periods)...)
	}
	f.byRow, f.direct = j, newSlotMap(spans, s.step())
	p.passes = append(p.passes, &pass{aggregation: a.aggregation, terms: terms, framed: f})
}

// periodOfOrdinal writes the result's period, which frames have carried as a number.
func (p *Plan) periodOfOrdinal(ordinal string) string {
	q := p.query
	if !q.hasSince() && !q.hasUntil() {
		ordinal = "nullif(" + ordinal + ", " + strconv.Itoa(noTime) + ")"
	}
	return p.dialect.FromOrdinal(ordinal, q.periodKind(), dialect.Grain(q.grain.Base()))
}
