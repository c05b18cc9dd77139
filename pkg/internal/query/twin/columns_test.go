package twin

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/nametree"
)

var auditedCalls = flag.Int("audited", 45, "of how many calls to each engine the audit line's columns are tested")

const auditedPerWorld = 15

// auditLine holds the fields under test.
type auditLine struct {
	Datasets, Columns []string
	Masked            []string `json:"masked_columns"`
}

func (l auditLine) names(dataset, column string) bool {
	return slices.Contains(l.Columns, dataset+"."+column) || slices.Contains(l.Masked, dataset+"."+column)
}

func lastAuditLine(path string) (line auditLine) {
	for text := range bytes.Lines(must(os.ReadFile(path))) {
		if bytes.HasPrefix(text, []byte(`{"event":"tool_call"`)) {
			line = auditLine{}
			check(json.Unmarshal(text, &line))
		}
	}
	return line
}

// auditOutcomes counts the calls that were asked, those with rows, and those whose lists the engine could judge.
type auditOutcomes struct{ asked, withRows, judged int }

// auditedScenario takes the kinds of world in turn.
func auditedScenario(seed uint64, e testEngine) scenario {
	d := newGenerator(seed, e)
	if seed%3 == 0 {
		return d.toolScenario(e, 1, auditedPerWorld, "")
	}
	return d.of([]string{"rows", "masks"}[seed%3-1]).scenario(e, 1, auditedPerWorld)
}

// wrongLists asks a world's questions, and yields each list that is "short" or "padded".
func (b *testDatabases) wrongLists(t *testing.T, seed uint64, counts *auditOutcomes) iter.Seq[string] {
	return func(yield func(string) bool) {
		ctx, s, d := t.Context(), auditedScenario(seed, b.testEngine), newGenerator(seed, b.testEngine)
		script := func(rowsOf func(*dataset) []row) string {
			return d.seeded(seed).database(s.rules, layout{indexed: "id"}, rowsOf)
		}
		path := filepath.Join(t.TempDir(), "audit.jsonl")
		log := must(audit.Open(path, os.Stderr, audit.Process{}))
		defer log.Close()
		cfg, twin := b.open(ctx, b.twins[0], script(func(s *dataset) []row { return s.rows }), s.world)
		defer twin.Close()
		g := b.serve(ctx, cfg, twin, log)
		defer g.Close()
		engine := binder{ctx, b.view(0, s.Stages[0].Views[0]).DB, s.rules}
		defer engine.db.Close()

		replies, lines := []reply{}, []auditLine{}
		for _, q := range s.questions[0] {
			replies, lines = append(replies, g.ask(ctx, q)), append(lines, lastAuditLine(path))
		}
		for i, q := range s.questions[0] {
			got, line, wrong := replies[i], lines[i], ""
			counts.asked++
			counts.withRows += min(1, len(got.rows))
			if want, judged := engine.listsOf(q, got, line); judged {
				if counts.judged++; !slices.Equal(want.Columns, line.Columns) || !slices.Equal(want.Masked, line.Masked) {
					wrong = fmt.Sprintf("padded: the engine needs only %+v", want)
				}
			}
			b.twins[0](script(func(of *dataset) []row { return d.redraw(s.rules, of, line) }))
			if again := g.ask(ctx, q); !reflect.DeepEqual(got, again) {
				wrong = fmt.Sprintf("short: other columns' values change the reply from\n%+v\nto\n%+v", got, again)
			}
			const report = "%s\nthe line is %+v, in the world of -seed %d, for %+v %s"
			if wrong != "" && !yield(fmt.Sprintf(report, wrong, line, seed, q, got.fields["sql"])) {
				return
			}
		}
	}
}

// redraw gives new values to all columns of a table but those that the line names, and those that the policy reads.
func (d generator) redraw(p *rules, s *dataset, line auditLine) []row {
	kept := p.readsOf(s)
	if slices.Contains(line.Masked, s.name+".title") {
		kept = append(kept, "n") // for its pii_when
	}
	rows, ids := slices.Clone(s.rows), d.random.Perm(len(s.rows))
	for i, r := range rows {
		if r == nil {
			continue
		}
		rows[i] = maps.Clone(r)
		for column, value := range d.row(ids[i]+1, p.zone) {
			if !line.names(s.name, column) && !slices.Contains(kept, column) {
				rows[i][column] = value
			}
		}
	}
	return rows
}

var word = regexp.MustCompile(`\w+`)

// readsOf lists the columns of a table that row filters read, and the one by which its view may leave rows out.
func (p *rules) readsOf(s *dataset) (columns []string) {
	if s.dropsRows {
		columns = []string{"org"}
	}
	for _, g := range append(slices.Clone(s.grants), p.summary.source) {
		if g.dataset == s {
			columns = slices.Concat(columns, g.readByFilters, word.FindAllString(g.filter.condition, -1))
		}
	}
	return columns
}

func TestAuditedColumnsAreNeitherShortNorPadded(t *testing.T) {
	if testing.Short() {
		shorten("audited")
	}
	for _, e := range testedEngines {
		if e.asFiles { // which have DuckDB's SQL
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			b, counts := newTestDatabases(t, e), &auditOutcomes{}
			for seed := *firstSeed; counts.asked < *auditedCalls; seed++ {
				for wrong := range b.wrongLists(t, seed, counts) {
					t.Error(wrong)
				}
			}
			if t.Logf("%+v", *counts); counts.withRows < counts.asked/3 || counts.judged < counts.asked*2/3 {
				t.Error("too few calls give an answer to test much")
			}
		})
	}
}

// withNames misdescribes the names of a query.
type withNames struct {
	dialect.Dialect
	edit func(*nametree.Tree) *nametree.Tree
}

type renamedStatement struct {
	dialect.Statement
	edit func(*nametree.Tree) *nametree.Tree
}

func (d withNames) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	statement, err := d.Dialect.Parse(sql, datasets)
	return renamedStatement{statement, d.edit}, err
}

func (s renamedStatement) Names() *nametree.Tree { return s.edit(s.Statement.Names()) }

func TestWrongListsOfColumnsAreFound(t *testing.T) {
	for finding, edit := range map[string]func(*nametree.Tree) *nametree.Tree{
		// WHERE and its like are overlooked.
		"short": func(tree *nametree.Tree) *nametree.Tree { tree.Query.Clauses.Names = nil; return tree },
		// The lists go by names alone.
		"padded": func(*nametree.Tree) *nametree.Tree { return nil },
	} {
		t.Run(finding, func(t *testing.T) {
			t.Parallel()
			b := newTestDatabases(t, testedEngines[len(testedEngines)-1])
			b.dialect = withNames{b.dialect, edit}
			for seed := range uint64(6) {
				for wrong := range b.wrongLists(t, seed+1, &auditOutcomes{}) {
					if strings.HasPrefix(wrong, finding) {
						return
					}
				}
			}
			t.Error("the fault was not found")
		})
	}
}
