package twin

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	queries   = flag.Int("queries", 300, "how many generated queries each engine is asked")
	perWorld  = flag.Int("per-world", 50, "how many of them go to one policy and its twins")
	perStage  = flag.Int("per-stage", 50, "how many are asked, at most, before the tables change")
	firstSeed = flag.Uint64("seed", 1, "the first world's seed; each further world takes the next")
	worlds    = flag.String("worlds", "both", "what the worlds dwell on: masks, rows, both in turn, or small, which is rows made cheaper")
)

type scenario struct {
	world
	// questions are by stage.
	questions [][]question
	// skipsCatalog leaves out the tools that list and describe, which otherwise end each stage.
	skipsCatalog bool
}

func (s scenario) String() string {
	parts := []string{"\n# config", s.Config}
	for i, each := range s.Stages {
		parts = append(parts, "-- stage "+strconv.Itoa(i)+": first twin", each.Twins[0],
			"-- second twin", each.Twins[1], "-- views", strings.Join(each.Views, "-- the next tenant's\n"))
	}
	return strings.Join(parts, "\n")
}

func (d generator) scenario(e testEngine, stages, questions int) scenario {
	s := scenario{world: d.world(stages)}
	s.questions = make([][]question, len(s.Stages))
	var shapes []uint64
	for i := range questions {
		at := i * stages / questions
		shape, isRepeat := d.shape(shapes, questions)
		shapes = append(shapes, shape)
		w := d.seeded(shape).writer(e, s.Stages[at])
		w.literals, w.isRepeat = d, isRepeat
		q := w.question()
		if key := pick(d, d.upTo(len(apiKeys)), 2, 2, 2, 3, 3, 3); d.dwellsOnRows && !q.readsSummary {
			q.Key = key
		}
		s.questions[at] = append(s.questions[at], q)
	}
	return s
}

// shape gives the seed of a question's form: a new one, or one of those asked so far, in any stage. That favours those
// which have been repeated already, so some come often enough for an engine to keep their plans.
func (d generator) shape(asked []uint64, questions int) (seed uint64, isRepeat bool) {
	repeatsInTen := 1
	if d.dwellsOnRows && questions >= 100 {
		repeatsInTen = 7
	} else if d.dwellsOnRows {
		repeatsInTen = 3 // or else a small world would have few shapes
	}
	if len(asked) == 0 || d.upTo(10) >= repeatsInTen {
		return d.random.Uint64(), false
	}
	return pick(d, asked[max(0, len(asked)-pick(d, 1, 1, 8, 8, len(asked))):]...), true
}

// shorten lowers a count to 20, unless the command line gives it.
func shorten(name string) {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		check(flag.Set(name, "20"))
	}
}

// report fails the test if a reply is wrong.
func (b *testDatabases) report(t *testing.T, seed uint64, s scenario, counts *outcomes) {
	t.Helper()
	if found := slices.Collect(b.differences(t.Context(), s, counts)); found != nil {
		t.Errorf("%s\n\nin the world of -worlds %s -seed %d -per-world %d -per-stage %d %s:%s",
			describe(found), *worlds, seed, *perWorld, *perStage, b.plannerOf(s.world), s)
	}
}

func TestTwinsGiveTheSameReplies(t *testing.T) {
	if testing.Short() {
		shorten("queries")
		shorten("per-world")
	}
	if !slices.Contains([]string{"rows", "masks", "both", "small"}, *worlds) {
		t.Fatal("-worlds is masks, rows, both or small")
	}
	for _, e := range testedEngines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			b, counts := newTestDatabases(t, e), &outcomes{}
			for seed := *firstSeed; counts.asked < *queries; seed++ {
				d := newGenerator(seed, e).of(*worlds)
				if *worlds == "both" {
					d = d.of([]string{"rows", "masks"}[seed%2])
					d.dwellsOnChains = seed%6 == 2 // so that a short run has such a world
				}
				s, before := d.scenario(e, max(2, *perWorld / *perStage), *perWorld), counts.asked
				b.report(t, seed, s, counts)
				if counts.asked/5000 > before/5000 || counts.asked >= *queries {
					t.Log(counts)
				}
			}
			if counts.withRows < counts.asked/3 || counts.engineFaults+counts.missedExemptions+counts.openSpellings > counts.asked/100 {
				t.Error("too few queries give an answer to test much")
			}
			// A few worlds may have no masks, or an empty summary.
			hasMasks := *worlds == "masks" || *worlds == "both"
			if counts.asked >= 300 && hasMasks && (counts.rowsFromMasks < counts.asked/20 || counts.rowsFromSummary < counts.asked/40) {
				t.Error("too few queries get rows from a mask or from a summary")
			}
			if counts.asked >= 300 && *worlds != "masks" {
				counts.checkShortCuts(t, b.dialect.Traits().Optimizer)
			}
		})
	}
}
