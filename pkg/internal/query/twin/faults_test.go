package twin

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// withoutBarrier has a barrier that does nothing. The policy would refuse a dialect that has none.
type withoutBarrier struct{ dialect.Dialect }

func (withoutBarrier) Barrier() string { return "/* no barrier */" }

func removeBarrier(b *testDatabases) { b.dialect = withoutBarrier{b.dialect} }

// withoutScopes takes a name for a CTE's wherever one of that name is declared.
type withoutScopes struct{ dialect.Dialect }

func (d withoutScopes) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	statement, err := d.Dialect.Parse(sql, datasets)
	if err == nil {
		facts := statement.Facts()
		for i, table := range facts.Tables {
			facts.Tables[i].CTE = slices.Contains(facts.CTEs, table.Path[0])
		}
	}
	return statement, err
}

// withoutRecheck runs a query on whatever its tables have become.
type withoutRecheck struct{ engine.Backend }

func (b withoutRecheck) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	query.Tables = nil
	return b.Backend.Run(ctx, query)
}

func removeRecheck(b *testDatabases) {
	b.wrap = func(twin engine.Backend) engine.Backend { return withoutRecheck{twin} }
}

// bound gives what the gateway now serves. It takes reflection, since the product has no way to change that.
func (g gateway) bound() *policy.Catalog {
	warehouse := reflect.ValueOf(g.Service).Elem().FieldByName("warehouses").MapIndex(reflect.ValueOf("default"))
	return (*policy.Catalog)(warehouse.Elem().FieldByName("catalog").FieldByName("v").UnsafePointer())
}

func (g gateway) views() map[string]*policy.View { return g.bound().Views(g.calls[0].Caller.Role) }

// takeForStored lets a caller's predicate on a view's column be copied inside it, where it reads the stored column of that name.
func takeForStored(view *policy.View, name string) {
	if column, shown := view.Exposure.Columns[name]; shown {
		column.StoredSQL, column.Computed = name, false
		view.Exposure.Columns[name] = column
	}
}

func allowPredicatesUnderMasks(g gateway) {
	for _, name := range datasetNames {
		if view := g.views()[name]; view.Exposure.IsPlainTable {
			for _, c := range storedColumns {
				if !view.Protection(c.name).IsRaw() {
					takeForStored(view, c.name)
				}
			}
		}
	}
}

func allowPredicatesUnderGrouping(g gateway) {
	view := g.views()[summaryName]
	view.Exposure.IsPlainTable = true
	for _, c := range storedColumns {
		takeForStored(view, c.name)
	}
}

// injectedFault is a protection taken away.
type injectedFault struct {
	name   string
	breaks func(*testDatabases)
	// finding starts the difference to look for.
	finding string
	// startsUnfiltered says in which worlds to look for it, and inLaterStages to ask nothing in their first stage.
	startsUnfiltered, inLaterStages bool
	// mayShow, if set, picks the generated questions that are worth asking.
	mayShow func(question) bool
	// on names the engines whose planners show it. Without it, all are tried but files.
	on []string
	// through, if set, is the only kind of call to make.
	through string
	// inRowWorlds looks in those, and not in the worlds of masks.
	inRowWorlds bool
	// inParallel has Postgres choose parallel plans.
	inParallel bool
	// skips says, by engine, how many seeds to pass over. That only saves time.
	skips map[string]uint64
}

func readsSummary(q question) bool { return q.readsSummary }

var injectedFaults = []injectedFault{
	{name: "no barrier", finding: "leak", breaks: removeBarrier, on: alsoOnMySQL("postgres", "files"),
		mayShow: func(q question) bool { return q.hasTrap && !q.readsSummary },
		skips:   map[string]uint64{"postgres": 1, "files": 7, "mariadb": 1, "mysql": 1}},
	// These seldom run a test ahead of a row filter, but do ahead of the views that later replace tables.
	{name: "no barrier on a view", finding: "leak", breaks: removeBarrier, inLaterStages: true, on: alsoOnMySQL("duckdb", "sqlite"),
		skips: map[string]uint64{"mariadb": 1, "mysql": 1}},
	{name: "no recheck", finding: "leak", startsUnfiltered: true, inLaterStages: true, breaks: removeRecheck,
		skips: map[string]uint64{"mysql": 19}},
	// Where no bare name resolves to a table, this one gives only wrong refusals.
	{name: "no scopes", breaks: func(b *testDatabases) { b.dialect = withoutScopes{b.dialect} }},
	{name: "predicate under a mask", finding: "leak", breaks: func(b *testDatabases) { b.beforeCall = allowPredicatesUnderMasks },
		mayShow: func(q question) bool { return q.readsMask },
		skips:   map[string]uint64{"postgres": 1, "duckdb": 1, "sqlite": 1, "mariadb": 1, "mysql": 1}},
	{name: "predicate under a grouping", finding: "leak", mayShow: readsSummary,
		breaks: func(b *testDatabases) { b.beforeCall = allowPredicatesUnderGrouping }, skips: map[string]uint64{"postgres": 7, "duckdb": 7}},
	// In the first stage of these worlds, the summary is the only dataset with a barrier.
	// These planners move a test of pooled below the test of a group's size. DuckDB's does not.
	{name: "no barrier on a summary", finding: "leak", startsUnfiltered: true, mayShow: readsSummary,
		on: alsoOnMySQL("postgres", "sqlite"), breaks: removeBarrier,
		skips: map[string]uint64{"postgres": 62, "sqlite": 62, "mariadb": 61, "mysql": 61}},
}

var rowFilterLine = regexp.MustCompile(`(?m)^( +\w+): ".*"$`)

func removeRowFilters(b *testDatabases) {
	b.editPolicy = func(policy string) string { return rowFilterLine.ReplaceAllString(policy, "$1: true") }
}

// faultsThroughTools show that each kind of call can find a leak.
func faultsThroughTools() (faults []injectedFault) {
	for _, kind := range callKinds {
		faults = append(faults,
			injectedFault{name: "no row filter/" + kind, finding: "leak", through: kind, breaks: removeRowFilters, on: []string{"sqlite"}})
	}
	return append(faults, injectedFault{name: "no barrier/" + savedCall, finding: "leak", through: savedCall, breaks: removeBarrier,
		on: []string{"postgres"}, mayShow: func(q question) bool { return q.hasTrap }, skips: map[string]uint64{"postgres": 11}})
}

// narrowed keeps what may show the fault.
func (f injectedFault) narrowed(s scenario) scenario {
	s.skipsCatalog = true
	if f.inParallel {
		s.Planner = len(plannerSettings) - 1
	}
	if f.inLaterStages {
		s.questions[0] = nil
	} else {
		s.Stages = s.Stages[:1]
	}
	if f.mayShow != nil {
		last := &s.questions[len(s.Stages)-1]
		*last = slices.DeleteFunc(*last, func(q question) bool { return q.isRepeat || !f.mayShow(q) })
	}
	return s
}

func TestABrokenGatewayFailsTheTwins(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: finding each fault takes hundreds of queries")
	}
	faults := slices.Concat(injectedFaults, faultsThroughTools())
	for _, fault := range faultsInRowWorlds {
		fault.inRowWorlds = true
		faults = append(faults, fault)
	}
	for _, e := range testedEngines {
		for _, fault := range faults {
			if fault.on == nil && e.asFiles || fault.on != nil && !slices.Contains(fault.on, e.name) {
				continue
			}
			t.Run(e.name+"/"+fault.name, func(t *testing.T) {
				t.Parallel()
				fault.find(t, newTestDatabases(t, e))
			})
		}
	}
}

func (f injectedFault) find(t *testing.T, intact *testDatabases) {
	broken, counts := *intact, &outcomes{}
	f.breaks(&broken)
	questions := 100
	if f.mayShow != nil {
		questions = 200 // most are dropped, and a world costs as much as twenty
	}
	if f.inRowWorlds && f.mayShow != nil {
		questions *= 10
	}
	for seed := *firstSeed + f.skips[intact.name]; counts.asked < 1000 && seed < *firstSeed+200; seed++ {
		d := newGenerator(seed, intact.testEngine)
		d.dwellsOnRows = f.inRowWorlds
		if d.seeded(seed).startsUnfiltered() != f.startsUnfiltered {
			continue
		}
		var s scenario
		if f.through != "" {
			s = d.toolScenario(intact.testEngine, 2, questions, f.through)
		} else {
			s = d.scenario(intact.testEngine, 2, questions)
		}
		if s = f.narrowed(s); len(s.questions[len(s.Stages)-1]) == 0 {
			continue
		}
		var shown *difference
		for found := range broken.differences(t.Context(), s, counts) {
			if strings.HasPrefix(found.text, f.finding) {
				shown = &found
				break
			}
		}
		if shown == nil {
			continue
		}
		t.Logf("found within %d queries, with the seed %d: %s", counts.asked, seed, shown)
		s.questions = make([][]question, len(s.Stages))
		s.questions[shown.stage] = []question{*shown.question}
		if others := slices.Collect(intact.differences(t.Context(), s, counts)); others != nil {
			t.Errorf("the same world fails without the fault: %s", describe(others))
		}
		return
	}
	t.Errorf("%d queries do not show the fault", counts.asked)
}
