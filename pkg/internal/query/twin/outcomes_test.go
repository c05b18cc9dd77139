package twin

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

const barrierMark = "/* barrier */ "

// withMarkedBarrier tells the gateway's barriers from a caller's own.
type withMarkedBarrier struct{ dialect.Dialect }

func (d withMarkedBarrier) Barrier() string { return barrierMark + d.Dialect.Barrier() }

// recorder keeps the last query that a key ran.
type recorder struct {
	engine.Backend
	last *engine.Query
}

func (r recorder) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	if query.Key != "" {
		*r.last = query
	}
	return r.Backend.Run(ctx, query)
}

var cacheHitsLine = regexp.MustCompile(`(?m)^warehouse_mcp_query_cache_hits_total (.+)$`)

func (g gateway) cacheHits() int {
	page := httptest.NewRecorder()
	g.metrics.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return int(must(strconv.ParseFloat(cacheHitsLine.FindStringSubmatch(page.Body.String())[1], 64)))
}

// outcomes counts how the questions ended, to show that they test something.
type outcomes struct {
	asked, withRows, empty, refused, engineFaults int
	// probes and failures count the refusals of questions that name what the role lacks, and of those that fail on a visible row.
	probes, failures                          int
	missedExemptions, leftOpen, openSpellings int
	readMasks, rowsFromMasks                  int
	readSummary, rowsFromSummary              int
	byKind                                    map[string]callOutcomes
	repeats, cacheHits                        int
	// contradicted holds the queries to which the bare server gives the gateway's answer, but only if they are asked in another way.
	contradicted []string
	// hidRows counts the queries that reached a dataset with hidden rows, and noBarrier those of them that had no barrier at all.
	hidRows, noBarrier int
	// These count, of noBarrier, each reason that a query may owe it to.
	throughView, throughStep, testOnScan, failingUnderChain int
}

func (o *outcomes) add(q question, got reply, ran *engine.Query) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	hasRows := len(got.rows) > 0
	o.asked++
	count(&o.withRows, hasRows)
	count(&o.empty, !hasRows && got.refusal == "")
	count(&o.refused, got.refusal != "")
	count(&o.probes, got.refusal != "" && (q.Probing || q.Unspecified))
	count(&o.failures, failsOnAValue.MatchString(got.refusal) && !q.Probing && !q.Unspecified)
	count(&o.readMasks, q.readsMask)
	count(&o.rowsFromMasks, q.readsMask && hasRows)
	count(&o.readSummary, q.readsSummary)
	count(&o.rowsFromSummary, q.readsSummary && hasRows)
	count(&o.repeats, q.isRepeat)
	count(&o.hidRows, ran.HidesRows)
	if ran.HidesRows && !strings.Contains(ran.SQL, barrierMark) {
		o.noBarrier++
		count(&o.throughView, q.readsDerived)
		count(&o.throughStep, q.readsStep)
		count(&o.testOnScan, testOnScan.MatchString(ran.SQL))
		count(&o.failingUnderChain, q.readsChain && q.hasTrap)
	}
	if kind := q.Tool.Kind; kind != "" {
		if o.byKind == nil {
			o.byKind = map[string]callOutcomes{}
		}
		o.byKind[kind] = o.byKind[kind].plus(got)
	}
}

var failsOnAValue = regexp.MustCompile(`^query_failed: .*(does not convert|overflow)`)

// testOnScan matches the two forms of a filter's subquery that no planner makes a join of.
var testOnScan = regexp.MustCompile(dialect.ReservedPrefix + `_parent|\)\) IS (TRUE|1)\)`)

// checkShortCuts fails the test unless some query took each short cut that the engine has.
func (o *outcomes) checkShortCuts(t *testing.T, optimizer *dialect.Optimizer) {
	outputsKeepBarrier := !optimizer.FiltersOnScan && !optimizer.OutputsAfterJoins
	for name, taken := range map[string]bool{
		"comes from the cache":                                 o.cacheHits > 0,
		"has no barrier on a view":                             o.throughView > 0,
		"has no barrier through a CTE or subquery":             o.throughStep > 0,
		"has a chained filter as a test on the scan":           o.testOnScan > 0 || !optimizer.FiltersOnScan,
		"has a chained filter, failing outputs and no barrier": o.failingUnderChain > 0 || outputsKeepBarrier,
	} {
		if !taken {
			t.Error("no query " + name)
		}
	}
}

func (o *outcomes) String() string {
	share := func(part, whole int) string { return fmt.Sprintf("%d (%d%%)", part, 100*part/max(whole, 1)) }
	text := fmt.Sprintf("asked %d: rows %s, empty %d, refused %d (%d probes, %d for a value, %d others)\n",
		o.asked, share(o.withRows, o.asked), o.empty, o.refused, o.probes, o.failures, o.refused-o.probes-o.failures)
	text += fmt.Sprintf("engine faults %d, missed exemptions %d, errors left open %d, spellings left open %d\n",
		o.engineFaults, o.missedExemptions, o.leftOpen, o.openSpellings)
	text += fmt.Sprintf("read a mask %s, a summary %s; repeated a shape %s, cache hits %s\n",
		share(o.readMasks, o.asked), share(o.readSummary, o.asked), share(o.repeats, o.asked), share(o.cacheHits, o.asked))
	text += fmt.Sprintf("had hidden rows %d, of which no barrier %s: through a view %d, through a CTE or subquery %d, "+
		"filter as a test on the scan %d, failing outputs under a chain %d",
		o.hidRows, share(o.noBarrier, o.hidRows), o.throughView, o.throughStep, o.testOnScan, o.failingUnderChain)
	for _, sql := range o.contradicted {
		text += "\nthe server contradicts itself on " + sql
	}
	if o.byKind != nil {
		text += fmt.Sprintf("\n%+v", o.byKind)
	}
	return text
}
