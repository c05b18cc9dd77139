package twin

import (
	"cmp"
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"
)

var (
	calls    = flag.Int("calls", 100, "how many derived metrics, searches for values, saved queries and charts each engine is asked for")
	onlyKind = flag.String("kind", "", "makes only the calls of one kind: "+strings.Join(callKinds, ", "))
)

// toolCall is a call as a client sends it.
type toolCall struct {
	// Kind is one of callKinds.
	Kind, Name string
	Arguments  arguments
	// hasPeriods is set when the first column is a period. The gateway writes those itself, so they are not what its SQL gives.
	hasPeriods bool
}

type arguments map[string]any

func (a arguments) String() string { return string(must(json.Marshal(a))) }

const (
	metricsCall = "metrics"
	valuesCall  = "values"
	savedCall   = "saved"
	lookupCall  = "lookup"
	chartCall   = "chart"
)

var callKinds = []string{metricsCall, valuesCall, savedCall, lookupCall, chartCall}

// callOutcomes counts how the calls of one kind ended.
type callOutcomes struct{ withRows, empty, refused int }

func (o callOutcomes) plus(got reply) callOutcomes {
	switch {
	case got.refusal != "":
		o.refused++
	case len(got.rows) > 0:
		o.withRows++
	default:
		o.empty++
	}
	return o
}

// addToolRules gives a policy what only these calls need. That is kept from the other worlds, since it takes time to bind.
func (d generator) addToolRules(p *rules) {
	p.hasTools = true
	p.weekStart, p.fiscalYearStart = pick(d, "monday", "sunday", "friday"), pick(d, 1, 2, 11)
	for _, s := range p.datasets[:len(datasetNames)] {
		g := s.grants[0]
		g.looksUp = g.has("mail") && d.oneIn(3)
		if !d.oneIn(4) {
			g.masks["joined"] = clearMask
			g.hidden = slices.DeleteFunc(g.hidden, func(name string) bool { return name == "joined" })
		}
	}
}

func (d generator) toolScenario(e testEngine, stages, questions int, kind string) scenario {
	w := d.worldOf(stages, d.addToolRules)
	writer := func(stage int) *queryWriter {
		writer := d.writer(e, w.Stages[stage])
		writer.plain = d.oneIn(3)
		return writer
	}
	saved := savedQueries(func() *queryWriter { return writer(0) })
	w.Config += savedConfig(saved)
	s := scenario{world: w, questions: make([][]question, stages)}
	for i := range questions {
		at := i * stages / questions
		own := cmp.Or(kind, pick(d, append(slices.Clone(callKinds), metricsCall, metricsCall, metricsCall, valuesCall, savedCall)...))
		q := writer(at).toolQuestion(own, saved)
		// Masks and hidden columns would have too many calls refused.
		for q.Probing && !d.oneIn(8) {
			q = writer(at).toolQuestion(own, saved)
		}
		s.questions[at] = append(s.questions[at], q)
	}
	return s
}

func (w *queryWriter) toolQuestion(kind string, saved []savedQuery) question {
	write := map[string]func() question{
		metricsCall: w.derivedMetrics, valuesCall: w.findValues, lookupCall: w.lookUp, chartCall: w.chart,
		savedCall: func() question { return w.callSaved(saved) },
	}
	return w.finish(write[kind]())
}

func TestTwinsGiveTheSameRepliesThroughOtherTools(t *testing.T) {
	if testing.Short() {
		shorten("calls")
		shorten("per-world")
	}
	if *onlyKind != "" && !slices.Contains(callKinds, *onlyKind) {
		t.Fatalf("-kind is one of %v", callKinds)
	}
	for _, e := range testedEngines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			b, counts := newTestDatabases(t, e), &outcomes{}
			for seed := *firstSeed; counts.asked < *calls; seed++ {
				s, before := newGenerator(seed, e).toolScenario(e, max(2, *perWorld / *perStage), *perWorld, *onlyKind), counts.asked
				b.report(t, seed, s, counts)
				if counts.asked/2000 > before/2000 || counts.asked >= *calls {
					t.Log(counts)
				}
			}
			if counts.withRows < counts.asked/3 || counts.refused > counts.asked/4 || counts.engineFaults > counts.asked/100 {
				t.Error("too few calls give an answer to test much")
			}
			for _, kind := range callKinds {
				if *onlyKind == "" && counts.asked >= 100 && counts.byKind[kind].withRows == 0 {
					t.Errorf("no call of the kind %s gives rows", kind)
				}
			}
		})
	}
}
