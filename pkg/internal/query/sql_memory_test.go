package query

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/limits/admission"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// numbersFrom gives n numbers, from first upwards.
func numbersFrom(first, n int) []string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = fmt.Sprint(first + i)
	}
	return numbers
}

// newListFixture serves the numbers 1 to 4 under filters with lists. wrap may put another dialect in SQLite's place.
func newListFixture(t *testing.T, wrap func(dialect.Dialect) dialect.Dialect) *fixture {
	t.Helper()
	f := newFixture(t)
	f.alter("CREATE TABLE n (id int, note text); INSERT INTO n VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')")
	path := filepath.Join(t.TempDir(), "config.yaml")
	err := os.WriteFile(path, []byte(`
connection: {kind: sqlite, path: shop.sqlite}
datasets:
  - {name: n, table: n, columns: [id]}
  - {name: notes, table: n, columns: [id, {name: note, pii_when: id IN ::ids}]}
  - {name: wide, table: n, columns: [id, {name: long, sql: "note || '`+strings.Repeat("x", 20_000)+`'"}]}
roles:
  - {name: listed, datasets: "*", row_filters: {n: id IN ::ids, notes: true, wide: true}}
  - {name: literal, datasets: [n], row_filters: {n: "id NOT IN (`+strings.Join(numbersFrom(3, 5000), ", ")+`)"}}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	options := f.options
	options.Config = must(config.Load(path, func(string) string { return "" }))
	if wrap != nil {
		options.Warehouses = map[string]*Warehouse{"default": NewWarehouse(wrap(options.Warehouses["default"].Dialect), f.backend)}
	}
	f.Service = must(New(options))
	t.Cleanup(f.Close)
	must(f.Connect(t.Context()))
	return f
}

// withIDs is a call by a key whose list is so many numbers from 3.
func (f *fixture) withIDs(role string, length int) Call {
	call := f.as(role)
	call.Caller.Attributes = map[string]config.Attribute{"ids": {List: true, Values: numbersFrom(3, length)}}
	return call
}

func naming(dataset, columns string, times int) string {
	return "SELECT count(*) FROM (" + strings.Repeat("SELECT "+columns+" FROM "+dataset+" UNION ALL ", times-1) +
		"SELECT " + columns + " FROM " + dataset + ")"
}

func TestALongListIsBoundOnceAndIsNoPartOfTheSQL(t *testing.T) {
	f := newListFixture(t, nil)
	for _, c := range []struct {
		role, sql, rows string
		values          int
	}{
		{"listed", naming("n", "id", 3), "[[6]]", 1},
		{"literal", naming("n", "id", 3), "[[6]]", 1},
		{"listed", "SELECT id FROM notes WHERE note LIKE 'pii%' AND id IN (SELECT id FROM n) ORDER BY id", "[[3],[4]]", 2},
	} {
		table := must(f.RunSQL(t.Context(), f.withIDs(c.role, 40_000), c.sql, ""))
		query := f.backend.queries[len(f.backend.queries)-1]
		if string(table.Result.Rows) != c.rows || len(query.Values) != c.values || len(query.SQL) > 2000 {
			t.Errorf("%s, %s: got %s from %d values and %d bytes of SQL", c.role, c.sql, table.Result.Rows, len(query.Values), len(query.SQL))
		}
	}
}

// earlyOutputs has a planner that may compute outputs before it has applied a filter's subquery.
type earlyOutputs struct{ dialect.Dialect }

func (d earlyOutputs) Traits() dialect.Traits {
	traits := d.Dialect.Traits()
	traits.Optimizer = &dialect.Optimizer{ComparesSafely: traits.Optimizer.ComparesSafely}
	return traits
}

func TestAListThatBecomesASubqueryKeepsTheBarrierForAnOutputThatCanFail(t *testing.T) {
	const mayFail = "SELECT abs(id) FROM n"
	f := newListFixture(t, func(d dialect.Dialect) dialect.Dialect { return earlyOutputs{d} })
	for _, c := range []struct {
		sql     string
		length  int
		barrier bool
	}{{mayFail, 2, false}, {mayFail, 100, true}, {"SELECT id FROM n", 100, false}} {
		if sql := must(f.Explain(t.Context(), f.withIDs("listed", c.length), c.sql, "")); strings.Contains(sql, "OFFSET 0") != c.barrier {
			t.Errorf("with %d values: %s", c.length, sql)
		}
	}
}

func TestSQLThatWouldBeTooLargeIsRefusedBeforeItIsBuilt(t *testing.T) {
	f := newListFixture(t, nil)
	for _, c := range []struct {
		sql    string
		length int
		want   string
	}{
		{naming("wide", "long", 450), 1, "over the limit of 8 MiB; name each dataset once"},
		{naming("n", "id", 201), 10_000, "listed values; name each dataset once"},
	} {
		_, err := f.RunSQL(t.Context(), f.withIDs("listed", c.length), c.sql, "")
		if err == nil || fault.From(err).Code != fault.TooExpensive || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60s: got %v", c.sql, err)
		}
	}
	if len(f.backend.queries) > 0 {
		t.Error("the engine was sent a query")
	}
	if table := must(f.RunSQL(t.Context(), f.withIDs("listed", 1), naming("wide", "id", 450), "")); string(table.Result.Rows) != "[[1800]]" {
		t.Errorf("without the wide column: got %s", table.Result.Rows)
	}
}

func TestAStatementWaitsForRoomAndGivesItBack(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for time-outs")
	}
	f := newListFixture(t, nil)
	for name, capacity := range map[string]**admission.Capacity{"trees": &treeTokens, "parser": &parserTokens, "rewritten": &rewrittenBytes} {
		t.Run(name, func(t *testing.T) {
			defer func(usual *admission.Capacity) { *capacity = usual }(*capacity)
			*capacity = admission.NewCapacity(2, 1)
			call := f.withIDs("listed", 2)
			for _, sql := range []string{"SELECT id FROM n", "SELECT nothing FROM n", "SELECT FROM FROM", "SELECT id FROM n"} {
				if _, err := f.RunSQL(t.Context(), call, sql, ""); err != nil && fault.From(err).Code == fault.Busy {
					t.Fatalf("%s: the call before it kept its room", sql)
				}
			}
			defer must((*capacity).Acquire(t.Context(), "another key", 1))()
			call.Caller.Limits.Timeout = 20 * time.Millisecond
			// A shape in the cache needs no parser, but its SQL takes room.
			for sql, waits := range map[string]bool{"SELECT id AS " + name + " FROM n": true, "SELECT id FROM n": name == "rewritten"} {
				if _, err := f.RunSQL(t.Context(), call, sql, ""); waits != (err != nil && fault.From(err).Code == fault.Busy) {
					t.Errorf("%s with no room: got %v", sql, err)
				}
			}
		})
	}
}

// stuckParser stays in a text that says "stuck" until proceed is closed, and panics on one that says "panic".
type stuckParser struct {
	dialect.Dialect
	entered, proceed chan struct{}
}

func (p stuckParser) Parse(sql string, datasets dialect.Datasets) (dialect.Statement, error) {
	if strings.Contains(sql, "stuck") {
		p.entered <- struct{}{}
		<-p.proceed
	} else if strings.Contains(sql, "panic") {
		panic(sql)
	}
	return p.Dialect.Parse(sql, datasets)
}

func TestAParseThatOutlastsItsCallStillCountsAgainstItsKeyAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for a time-out")
	}
	parser := stuckParser{entered: make(chan struct{}), proceed: make(chan struct{})}
	f := newListFixture(t, func(d dialect.Dialect) dialect.Dialect {
		parser.Dialect = d
		return parser
	})
	listing := func(n int) string { return "SELECT id FROM n WHERE id IN (" + strings.Repeat("1,", n) + "3)" }
	wantCode := func(ctx context.Context, call Call, sql string, want fault.Code) {
		t.Helper()
		if _, err := f.RunSQL(ctx, call, sql, ""); err == nil || fault.From(err).Code != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	heavy, other := f.withIDs("listed", 2), f.withIDs("listed", 2)
	other.Caller.Name = "other"
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-parser.entered
		cancel()
	}()
	wantCode(ctx, heavy, listing(9000)+" -- stuck", fault.Timeout)

	impatient := f.withIDs("listed", 2)
	impatient.Caller.Limits.Timeout = 50 * time.Millisecond
	wantCode(t.Context(), impatient, listing(9000), fault.Busy)
	must(f.RunSQL(t.Context(), other, listing(1200), ""))

	close(parser.proceed)
	wantCode(t.Context(), heavy, listing(9000)+" -- panic", fault.Internal)
	must(f.RunSQL(t.Context(), heavy, listing(9000), ""))
}
