package twin

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"warehouse-mcp/pkg/internal/dialect"
)

const questionsPerWorld = 100

var queries = flag.Int("queries", 600, "how many generated queries each engine is asked")

type scenario struct {
	world
	questions []question
}

func (s scenario) String() string {
	return strings.Join([]string{"\n# config", s.Config, "-- first twin", s.Twins[0], "-- second twin", s.Twins[1], "-- view", s.View}, "\n")
}

func scenarios(e engine) *rapid.Generator[scenario] {
	return rapid.Custom(func(t *rapid.T) (s scenario) {
		d := dice{t}
		var forbidden []string
		s.world, forbidden = d.world()
		for range questionsPerWorld {
			s.questions = append(s.questions, (&writer{dice: d, idioms: e.idioms, forbidden: forbidden}).question())
		}
		return s
	})
}

// setDefault sets a flag of rapid's that the command line did not.
func setDefault(name, value string) {
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if !given {
		check(flag.Set(name, value))
	}
}

func TestTwinsGiveTheSameReplies(t *testing.T) {
	setDefault("rapid.seed", "1")
	setDefault("rapid.checks", strconv.Itoa((*queries+questionsPerWorld-1)/questionsPerWorld))
	for _, e := range testedEngines {
		t.Run(string(e.kind), func(t *testing.T) {
			b, counts := newBench(t, e), &tally{}
			rapid.Check(t, func(rt *rapid.T) {
				s := scenarios(e).Draw(rt, "scenario")
				// The failure bypasses rapid: each step of its shrinking would build three databases.
				if found := b.differences(t.Context(), s, counts); found != nil {
					t.Errorf("%s\n\nin this world:%s", strings.Join(found, "\n\n"), s)
				}
			})
			t.Logf("%d queries: %d gave rows, %d none, %d a refusal or an error", counts.asked, counts.withRows, counts.empty, counts.refused)
			if counts.withRows < counts.asked/3 {
				t.Error("too few queries give rows to test much")
			}
		})
	}
}

type withoutBarrier struct{ dialect.Dialect }

func (withoutBarrier) Barrier() string { return "" }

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

func TestABrokenGatewayFailsTheTwins(t *testing.T) {
	faults := map[string]func(dialect.Dialect) dialect.Dialect{
		"no barrier": func(d dialect.Dialect) dialect.Dialect { return withoutBarrier{d} },
		"no scopes":  func(d dialect.Dialect) dialect.Dialect { return withoutScopes{d} },
	}
	for _, e := range testedEngines {
		for name, breaks := range faults {
			t.Run(string(e.kind)+"/"+name, func(t *testing.T) {
				b, counts := newBench(t, e), &tally{}
				b.dialect = breaks(b.dialect)
				for seed := range 30 {
					for _, difference := range b.differences(t.Context(), scenarios(e).Example(seed), counts) {
						if strings.HasPrefix(difference, "leak") {
							t.Logf("found within %d queries: %s", counts.asked, difference)
							return
						}
					}
				}
				t.Errorf("%d queries show no leak", counts.asked)
			})
		}
	}
}
