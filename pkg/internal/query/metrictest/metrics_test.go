package metrictest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"warehouse-mcp/pkg/gateway"
)

const defaultPerWorld = 40

var (
	worlds    = flag.Int("worlds", len(eras), "how many configurations, with their rows, each engine serves")
	perWorld  = flag.Int("per-world", defaultPerWorld, "how many requests go to each")
	costly    = flag.Bool("costly", false, "also sends requests that may take seconds, such as a year to date by the minute")
	firstSeed = flag.Uint64("seed", 1, "the first world's seed; each further world takes the next")
)

// outcomes counts how the requests ended, to show that they test something.
type outcomes struct {
	asked, withRows, refused, cells int
	// leftOpen counts the replies that differed where rounding may decide.
	leftOpen int
}

func TestMetricsEqualAPlainComputation(t *testing.T) {
	if testing.Short() {
		*worlds = 1
	}
	for name, e := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			counts, met, requests := &outcomes{}, map[string]bool{}, *perWorld
			if requests == defaultPerWorld {
				requests /= max(e.shareOfRequests, 1)
			}
			for i := range uint64(*worlds) {
				t.Run("seed="+strconv.FormatUint(*firstSeed+i, 10), func(t *testing.T) {
					w := newWorld(*firstSeed + i)
					servedWorld{w, e.serve(t, w)}.askAll(t, requests, counts, met)
				})
			}
			t.Logf("%+v", *counts)
			if counts.withRows < counts.asked/2 || counts.leftOpen > counts.asked/100 {
				t.Error("too few requests give an answer to test much")
			}
			// A small run from another seed may miss a rare case.
			if counts.asked >= 5000 || *firstSeed == 1 && *worlds >= len(eras) && requests == defaultPerWorld && !*costly {
				if missed := slices.DeleteFunc(wantedCases(), func(name string) bool { return met[name] }); len(missed) > 0 {
					t.Errorf("the run did not meet %q", missed)
				}
			}
		})
	}
}

type servedWorld struct {
	*world
	gateway *gateway.Gateway
}

func (w servedWorld) askAll(t *testing.T, requests int, counts *outcomes, met map[string]bool) {
	for range requests {
		q := w.request()
		for !*costly && w.isCostly(q) {
			q = w.request()
		}
		c := w.compute(q)
		got, rows, wrong := w.ask(t.Context(), c)
		counts.asked++
		switch {
		case wrong != "" && c.isOpen:
			counts.leftOpen++
		case wrong != "":
			t.Error(w.report(t.Context(), w.shrink(t.Context(), q)))
		case got.Columns == nil:
			counts.refused++
		case len(got.Rows) > 0:
			counts.withRows++
			counts.cells += len(got.Rows) * len(got.Columns)
			c.noteCases(rows)
			for name, holds := range c.met {
				met[name] = met[name] || holds
			}
		}
	}
}

// ask gives the reply, all the rows that there should be, and what is wrong.
func (w servedWorld) ask(ctx context.Context, c *computation) (got reply, rows []resultRow, wrong string) {
	got, err := w.call(ctx, "warehouse_query_metrics", c.arguments())
	if err != nil || c.refusal() != nil {
		return got, nil, c.checkRefusal(err)
	}
	rows = c.rows()
	return got, rows, cmp.Or(c.checkReply(got, rows), w.checkSQL(ctx, c, got))
}

func (w servedWorld) call(ctx context.Context, tool string, arguments []byte) (got reply, err error) {
	text, err := w.gateway.Call(ctx, gateway.Identity{}, tool, arguments)
	if err != nil {
		return got, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return got, decoder.Decode(&got)
}

// checkSQL runs the SQL that a reply shows, which must give the same but for how periods are written.
func (w servedWorld) checkSQL(ctx context.Context, c *computation, got reply) string {
	if !c.runsSQL {
		return ""
	}
	again, err := w.call(ctx, "warehouse_run_sql", must(json.Marshal(map[string]string{"sql": got.SQL})))
	if err != nil {
		return "its SQL is refused: " + err.Error()
	}
	from := c.groupColumns() - len(c.dimensions)
	if !slices.EqualFunc(got.Rows, again.Rows, func(a, b []any) bool { return slices.Equal(a[from:], b[from:]) }) {
		return fmt.Sprintf("its SQL gives %v, and not %v", again.Rows, got.Rows)
	}
	return ""
}

// shrink simplifies a request for as long as its reply stays wrong.
func (w servedWorld) shrink(ctx context.Context, q request) request {
	for _, simpler := range q.simplified() {
		c := w.compute(simpler)
		if _, _, wrong := w.ask(ctx, c); wrong != "" && !c.isOpen {
			return w.shrink(ctx, simpler)
		}
	}
	return q
}

// simplified gives requests that each lack one thing.
func (q request) simplified() (simpler []request) {
	try := func(change func(*request)) {
		changed := q
		change(&changed)
		if !slices.Contains(changed.columns(), changed.orderBy) {
			changed.orderBy = ""
		}
		if !bytes.Equal(changed.arguments(), q.arguments()) {
			simpler = append(simpler, changed)
		}
	}
	try(func(q *request) { q.orderBy, q.ascending, q.limit, q.offset = "", false, allRows, 0 })
	try(func(q *request) { q.dimensions = nil })
	try(func(q *request) { q.compare = "" })
	for i := range q.filters {
		try(func(q *request) { q.filters = slices.Delete(slices.Clone(q.filters), i, i+1) })
	}
	for _, m := range slices.Backward(q.parts()) {
		if m.name != "" {
			try(func(q *request) { q.metrics = []*metric{m} })
		}
	}
	return simpler
}

func (w servedWorld) report(ctx context.Context, q request) string {
	got, _, wrong := w.ask(ctx, w.compute(q))
	text := fmt.Sprintf("%s\nrequest: %s\ncalendar: %s, weeks from %s, fiscal years from %s", wrong, q.arguments(), w.zone, w.weekStart,
		w.fiscalStart)
	for _, m := range q.parts() {
		if m.name != "" {
			text += fmt.Sprintf("\n%s: {%s}", m.spelledIn(nil), m.definition())
		}
		if m.aggregate != nil {
			column := m.dataset.timeColumnAt(m.timePath())
			text += fmt.Sprintf(" over %s, a %s in %s", m.timePath(), column.sqlType, column.zone)
		}
	}
	return text + "\nsql: " + got.SQL
}
