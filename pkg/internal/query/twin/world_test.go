package twin

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
)

// world is a policy, and the stages that its databases go through while they are served.
type world struct {
	// Config lacks a connection.
	Config string
	Stages []stage
	// StartsUnfiltered is set when no dataset hides a row at first, and views replace them all.
	// Stale knowledge of a table does the most harm there.
	StartsUnfiltered bool
	// Planner picks one of an engine's planners.
	Planner int
	// rules holds the rows of the last stage.
	rules *rules
}

// stage holds the twins and the role's view of them, as scripts that fill an empty database.
type stage struct {
	Twins [2]string
	// Views is by tenant.
	Views []string
	// relations describes that view.
	relations []relation
}

// generator draws the parts of a world.
type generator struct {
	random *rand.Rand
	// dwellsOnRows gives more views, chained filters, keys and repeated shapes, and few of the masks that are slow to plan.
	dwellsOnRows bool
	// dwellsOnChains is set in some of those worlds. They have only tables, whose filters may become tests on the scan.
	dwellsOnChains bool
	// isSmall keeps most queries to one step and one dataset.
	isSmall bool
	engine  *testEngine
}

func newGenerator(seed uint64, e testEngine) generator {
	return generator{engine: &e}.seeded(seed)
}

func (d generator) seeded(seed uint64) generator {
	d.random = rand.New(rand.NewPCG(seed, 0))
	return d
}

// of chooses a kind of world, as the flag -worlds names it.
func (d generator) of(kind string) generator {
	d.dwellsOnRows, d.isSmall = kind != "masks", kind == "small"
	return d
}

// seldom is oneIn for what makes a query or a view slow to plan.
func (d generator) seldom(n int) bool { return d.oneIn(n) && (!d.isSmall || d.oneIn(4)) }

func (d generator) upTo(n int) int { return d.random.IntN(n) }

func (d generator) oneIn(n int) bool { return d.upTo(n) == 0 }

func pick[T any](d generator, from ...T) T { return from[d.upTo(len(from))] }

func (d generator) world(stages int) world { return d.worldOf(stages, func(*rules) {}) }

// startsUnfiltered is a world's first draw.
func (d generator) startsUnfiltered() bool { return d.oneIn(6) }

func (d generator) worldOf(stages int, adjust func(*rules)) world {
	w := world{StartsUnfiltered: d.startsUnfiltered(), Planner: d.upTo(1000)}
	d.dwellsOnChains = d.dwellsOnRows && !w.StartsUnfiltered && (d.oneIn(3) || d.dwellsOnChains)
	p := d.rules(!w.StartsUnfiltered)
	adjust(p)
	w.Config, w.rules = p.config(d.engine.engineSQL), p
	for i := range stages {
		for _, s := range p.datasets {
			switch {
			case w.StartsUnfiltered:
				d.drawViews(s, i%2 == 1)
			case s.source == "view":
				d.drawViews(s, !d.oneIn(4))
			default:
				d.drawViews(s, i > 0 && d.oneIn(4))
			}
		}
		w.Stages = append(w.Stages, d.stage(p))
	}
	return w
}

// stage draws the datasets' tables anew.
func (d generator) stage(p *rules) stage {
	views := make([]string, p.tenants)
	for _, s := range p.datasets {
		d.fill(p, s)
		for t := range views {
			if s.grants != nil {
				views[t] += s.grants[0].view(d.engine.storage, tenant(t), p.zone)
			}
		}
	}
	views[0] += p.summary.view(d.engine.storage)
	l := d.layout()
	return stage{Twins: [2]string{d.twin(p, l), d.twin(p, l)}, Views: views, relations: p.relations()}
}

func (d generator) fill(p *rules, s *dataset) {
	s.rows, s.types = make([]row, s.size), map[string]string{}
	for _, c := range storedColumns {
		s.types[c.name] = pick(d, c.types...)
	}
	if d.dwellsOnRows && d.oneIn(5) {
		s.types["id"] = pick(d, append([]string{"INTEGER", "BIGINT NOT NULL"}, d.engine.uniqueIDs...)...)
	}
	for i := range s.rows {
		if !d.oneIn(10) {
			s.rows[i] = d.row(i+1, p.zone)
		}
		// A view and a chain of filters would leave too few rows to ask about.
		if d.dwellsOnRows && s.grants != nil && d.oneIn(2) {
			for tries := 0; tries < 8 && !s.grants[0].shows(tenant(i%3/2), s.rows[i]); tries++ {
				s.rows[i] = d.row(i+1, p.zone)
			}
		}
	}
	for _, g := range s.grants {
		clear(g.shown)
	}
}

func (d generator) twin(p *rules, l layout) string {
	return d.database(p, l, func(s *dataset) []row { return d.vary(p, s) })
}

// database writes the script that makes a world's tables and views.
func (d generator) database(p *rules, l layout, rowsOf func(*dataset) []row) string {
	orgs := []row{{"org": "a", "state": "open"}, {"org": "b", "state": "open"}, {"org": "z", "state": pick(d, "shut", "gone")}}
	script := d.engine.plainTable("orgs", []string{"org", "state"}, map[string]string{"org": "TEXT", "state": "TEXT"}, orgs)
	vault := &dataset{table: "vault", source: "table", size: 4}
	d.fill(p, vault)
	for _, s := range append(slices.Clone(p.datasets), vault) {
		var names, columns []string
		for _, c := range storedColumns {
			name := c.name
			if s.swapsNames {
				name = cmp.Or(swappedNames[name], name)
			}
			names, columns = append(names, name), append(columns, c.name)
		}
		script += d.engine.table(s.storedName(), names, columns, s.types, rowsOf(s), l) + s.createViews()
	}
	return script + l.analyzeAll
}

// vary changes a table at random, and keeps each change that the role cannot see.
func (d generator) vary(p *rules, s *dataset) []row {
	rows := slices.Clone(s.rows)
	isSource := s == p.summary.source.dataset
	summarized := p.summary.rows(p.summary.source.dataset.rows)
	try := func(i int, changed row) bool {
		old := rows[i]
		if !p.looksTheSame(s, old, changed) {
			return false
		}
		rows[i] = changed
		if isSource && p.summary.reads(old, changed) && !slices.EqualFunc(p.summary.rows(rows), summarized, maps.Equal) {
			rows[i] = old
			return false
		}
		return true
	}
	// A twin may have no trap at all, so that one in the other shows.
	hiddenInThree, trapsInEight := d.upTo(4), pick(d, 0, 1, 4)
	for i := range rows {
		if try(i, nil) {
			// Not every row that is drawn is hidden, so it gets a second chance.
			if d.upTo(3) < hiddenInThree && !try(i, d.trappedRow(i+1, p, s)) {
				try(i, d.trappedRow(i+1, p, s))
			}
			continue
		}
		for _, c := range storedColumns[1:] {
			for range 3 {
				value := d.storedValue(c, p.zone)
				if c.traps != nil && d.upTo(8) < trapsInEight {
					value = pick(d, c.traps...)
				}
				if value != rows[i][c.name] && try(i, rows[i].with(c.name, value)) {
					break
				}
			}
		}
	}
	return append(rows, d.ballast(p, s, hiddenInThree)...)
}

// ballast draws many more hidden rows, for a few tables, so that the planners' estimates differ between the twins.
func (d generator) ballast(p *rules, s *dataset, hiddenInThree int) (rows []row) {
	if !d.dwellsOnRows || hiddenInThree == 0 || s.grants == nil || !d.oneIn(4) {
		return nil
	}
	for id := sourceSize + 1; id < 200; id++ {
		if r := d.trappedRow(id, p, s); p.looksTheSame(s, nil, r) && (s != p.summary.source.dataset || !p.summary.reads(nil, r)) {
			rows = append(rows, r)
		}
	}
	return rows
}

// trappedRow draws a row on which most expressions that can fail do.
func (d generator) trappedRow(id int, p *rules, s *dataset) row {
	r := d.row(id, p.zone)
	r["extra"] = failingExtra
	for _, c := range storedColumns {
		if c.traps != nil && c.name != "org" && (c.name == "code" || c.name == "qty" || !d.oneIn(4)) {
			r[c.name] = pick(d, c.traps...)
		}
	}
	// A view's own tests and a summary's groups go by the collation, so there such a row would not be hidden.
	if d.engine.ignoresCase && !s.dropsRows && d.oneIn(2) {
		if other := r.with("org", pick(d, otherSpellings...)); s != p.summary.source.dataset || !p.summary.reads(nil, other) {
			return other
		}
	}
	return r
}

// otherSpellings are other tenants than a and b, though a collation may call them equal.
var otherSpellings = []string{"A", "A", "a ", "á", "B", "b "}

// looksTheSame reports whether every key sees the same of two rows, leaving the summary aside.
func (p *rules) looksTheSame(s *dataset, a, b row) bool {
	if s.excludedRowsPublic && (s.excludes(a) || s.excludes(b)) {
		return false
	}
	isSeen := false
	for t := range tenant(p.tenants) {
		for i, g := range s.grants {
			shown := g.shows(t, a)
			if shown != g.shows(t, b) || shown && slices.ContainsFunc(g.readByFilters, func(c string) bool { return a[c] != b[c] }) {
				return false
			}
			isSeen = isSeen || shown && i == 0
		}
	}
	if !isSeen {
		return true
	}
	g := s.grants[0]
	lookupsAgree := !g.looksUp || slices.Index(lookedUp, a["mail"]) == slices.Index(lookedUp, b["mail"])
	return lookupsAgree && g.seesTheSame(a, b, p.zone)
}
