package query

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/query/shape"
)

func (f *fixture) cacheHits() int {
	reply := httptest.NewRecorder()
	f.options.Metrics.Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/", nil))
	return must(strconv.Atoi(regexp.MustCompile(`\nwarehouse_mcp_query_cache_hits_total (\d+)`).FindStringSubmatch(reply.Body.String())[1]))
}

// outcome is all that a call leaves: its reply or error, what the engine got, and its audit line.
type outcome struct {
	reply string
	query engine.Query
	line  auditLine
}

func (f *fixture) outcomeOf(t *testing.T, role, sql string) (o outcome, hit bool) {
	hits := f.cacheHits()
	f.backend.queries = nil
	reply, err := f.RunSQL(t.Context(), f.as(role), sql, "")
	if o.reply = fmt.Sprint(err); err == nil {
		reply.Elapsed = 0
		o.reply = string(must(reply.JSON()))
	}
	for _, o.query = range f.backend.queries {
		o.query.Shape, o.query.Caps.Reserve = nil, nil
	}
	lines := f.auditLines()
	o.line = lines[len(lines)-1]
	return o, f.cacheHits() > hits
}

func TestAHitIsWhatAMissWouldHaveBeen(t *testing.T) {
	f := newFixture(t)
	const pseudonym, another = "'pii_0123456789abcdef'", "'pii_fedcba9876543210'"
	for _, c := range []struct {
		role, sql, first, second string
		hit                      bool
	}{
		{"partner", "SELECT * FROM customers WHERE id = %s", "1", "3", true},
		{"admin", "SELECT * FROM customers WHERE %s < id", "1", "2", true},
		{"partner", "SELECT id FROM customers WHERE id = %s AND abs(id) > 0", "1", "3", true},
		{"partner", "SELECT id FROM customers WHERE id IN (%s) AND abs(id) > 0", "1, 1", "3, 2", true},
		{"partner", "SELECT id FROM customers WHERE id IN (%s)", "1, 2", "1, 2, 3", false},
		{"partner", "SELECT id FROM customers WHERE id = %s AND abs(id) > 0", "10000", "3", true},
		{"partner", "SELECT id FROM customers WHERE website = %s", "'none'", "'it''s; -- ?1'", true},
		{"partner", "SELECT id FROM customers WHERE region = %s", "'north'", "'email website'", true},
		{"partner", "SELECT id FROM customers WHERE website LIKE %s", "'n%'", `'n\'`, false},
		{"partner", "SELECT id FROM customers WHERE id = %s", "1", "1.0", false},
		{"partner", "SELECT id FROM customers WHERE id = %s", "'1'", "'one'", false},
		{"partner", "SELECT id FROM customers WHERE email = %s", pseudonym, another, true},
		{"partner", "SELECT id FROM customers WHERE email = %s", pseudonym, "'ana@example.com'", false},
		{"support", "SELECT region FROM customers WHERE email = %s", "'a@example.com'", "'b@example.com'", true},
		{"partner", "SELECT id, region FROM customers ORDER BY %s DESC", "1", "2", false},
		{"partner", "SELECT id FROM customers LIMIT %s", "1", "2", false},
		{"partner", "SELECT id = %s FROM customers", "1", "3", false},
		{"partner", "SELECT (SELECT count(*) FROM orders WHERE id > %s)", "1", "3", false},
		{"partner", "SELECT (SELECT count(*) FROM orders WHERE id > %s) AS n", "1", "3", true},
		{"partner", "WITH c AS (SELECT id FROM customers WHERE id > %[1]s) SELECT * FROM c WHERE id <> %[1]s", "0", "1", true},
		{"partner", "SELECT regoin FROM customers WHERE id = %s", "1", "3", true},
		{"partner", "SELECT id FROM payroll WHERE id = %s", "1", "1", false},
		{"partner", "SELECT id FROM customers WHERE region = %s", "'a'", "'a''", false},
		{"partner", "SELECT id FROM customers WHERE region = %s", "'a'", "'a\x00'", false},
		{"partner", "SELECT id FROM customers WHERE region = %s", "'a'", "'a\xff'", false},
		{"finance", "SELECT * FROM pay WHERE region = %s", "'north'", "'south'", true},
	} {
		second := fmt.Sprintf(c.sql, c.second)
		f.warehouses["default"].scope.Swap(nil).forget()
		cold, _ := f.outcomeOf(t, c.role, second)
		f.warehouses["default"].scope.Swap(nil).forget()
		f.outcomeOf(t, c.role, fmt.Sprintf(c.sql, c.first))
		if warm, hit := f.outcomeOf(t, c.role, second); hit != c.hit || !reflect.DeepEqual(warm, cold) {
			t.Errorf("%s: hit %v\n got %+v\nwant %+v", second, hit, warm, cold)
		}
	}
}

func TestALongTextGetsItsParametersWhenItsSkeletonComesAgain(t *testing.T) {
	f := newFixture(t)
	for i, want := range []struct {
		id  int
		hit bool
	}{{1, false}, {1, true}, {2, false}, {3, true}, {1, true}} {
		sql := fmt.Sprintf("SELECT %s id FROM customers WHERE id = %d", strings.Repeat("id, ", eagerTokens), want.id)
		if o, hit := f.outcomeOf(t, "admin", sql); hit != want.hit || !strings.Contains(o.reply, fmt.Sprint(want.id, "]]")) {
			t.Errorf("call %d: hit %v, %s", i, hit, o.reply)
		}
	}
}

func TestNoParametersValueIsCached(t *testing.T) {
	f := newFixture(t)
	const sql = "SELECT id FROM customers WHERE website = '%s' AND abs(id) > 0"
	must(f.RunSQL(t.Context(), f.as("partner"), fmt.Sprintf(sql, "secret"), ""))
	c := f.newToolCall(f.as("partner"))
	key, text := c.shapeOf(must(c.callerStatement(t.Context(), fmt.Sprintf(sql, "other"), "")))
	cached, _ := key.find(text)
	kept := fmt.Sprint(*cached)
	for _, template := range cached.templates {
		kept += strings.Join(template.Pieces, "?")
	}
	if strings.Contains(kept, "secret") || !strings.Contains(kept, "website = ?") {
		t.Error(kept)
	}
}

func TestTheCacheTakesNoMoreMemoryThanItCounts(t *testing.T) {
	const bound = 1 << 20
	defer func(usual *shape.Store[shapeKey, cacheEntry]) { shapes = usual }(shapes)
	shapes = shape.NewStore[shapeKey, cacheEntry](bound, bound)
	f := newFixture(t)
	for i := range 1000 {
		must(f.Explain(t.Context(), f.as("partner"), fmt.Sprintf("SELECT email AS a%d FROM customers WHERE id IN (1, 2)", i), ""))
	}
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	full := live()
	shapes = shape.NewStore[shapeKey, cacheEntry](bound, bound)
	if taken := full - live(); taken > bound || taken < bound/4 {
		t.Errorf("a full cache of %d bytes takes %d", bound, taken)
	}
}
