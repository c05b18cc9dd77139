package semantic_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"warehouse-mcp/pkg/internal/query/semantic"
	"warehouse-mcp/pkg/internal/sql/schema"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// planCase is a request in testdata, in YAML's flow style. Its role is analyst and its dataset orders, unless it names others.
type planCase struct {
	Role             string
	semantic.Request `yaml:",inline"`
}

// In testdata/*.txt, a line that starts with { is a request, and the indented lines below it are what it gives.
// To add a case, write its request and run the test with -update.
func TestPlans(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var byDialect []map[string]semantic.Model
	for _, d := range dialects {
		byDialect = append(byDialect, models(t, d))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var all strings.Builder
			for line := range strings.Lines(string(want)) {
				if strings.HasPrefix(line, "{") {
					line += outcomes(t, byDialect, line)
					if !*update && !strings.Contains(string(want), line) {
						t.Errorf("got\n%s", line)
					}
				}
				if !strings.HasPrefix(line, "\t") {
					all.WriteString(line)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(all.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if !t.Failed() && all.String() != string(want) {
				t.Error("the file has results that no request gives")
			}
		})
	}
}

// outcomes lists what a request gives. A line names its dialect unless all dialects give it.
func outcomes(t *testing.T, byDialect []map[string]semantic.Model, request string) string {
	t.Helper()
	var c planCase
	if err := yaml.UnmarshalWithOptions([]byte(request), &c, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	c.Dataset = cmp.Or(c.Dataset, "orders")
	lines := make([][]string, len(byDialect))
	for i, roles := range byDialect {
		lines[i] = outcome(t, roles[cmp.Or(c.Role, "analyst")], c.Request)
	}
	var shared, own string
	for i := range lines {
		for _, line := range lines[i] {
			if slices.ContainsFunc(lines, func(other []string) bool { return !slices.Contains(other, line) }) {
				own += "\t" + dialects[i].Name() + " " + line + "\n"
			} else if i == 0 {
				shared += "\t" + line + "\n"
			}
		}
	}
	return shared + own
}

// outcome gives the notices as if each side query had counted 2 of everything.
func outcome(t *testing.T, model semantic.Model, request semantic.Request) (lines []string) {
	t.Helper()
	plan, err := semantic.NewPlan(model, request)
	if err != nil {
		return []string{"refused: " + err.Error()}
	}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+strings.ReplaceAll(text, "\n", "⏎"))
		}
	}
	addSideQuery := func(label, sql string, counts int, notices func([]byte) ([]string, error)) {
		if sql == "" {
			return
		}
		add(label, sql)
		sentences, err := notices([]byte("[[2" + strings.Repeat(",2", counts-1) + "]]"))
		if err != nil {
			t.Fatal(err)
		}
		add("notice", strings.Join(sentences, " "))
	}
	add("columns", strings.Join(plan.Columns, ", "))
	if plan.InUTC {
		add("session", "UTC")
	}
	add("notice", plan.Masks.Notice())
	add("sql", plan.SQL(model.Dialect.Literal, nil, plan.Limit))
	if plan.LookedUp() != nil {
		add("shown", plan.ShownSQL(plan.Limit))
		add("notice", plan.LookupNotice())
	}
	unreadable, repeats := plan.UnreadableSQL(model.Dialect.Literal), plan.DuplicateKeysSQL()
	addSideQuery("unreadable", unreadable, strings.Count(unreadable, "count(CASE"), plan.UnreadableNotices)
	addSideQuery("repeats", repeats, strings.Count(repeats, "AS tallies"), plan.DuplicateKeyNotices)
	return lines
}

func TestSizeLimits(t *testing.T) {
	model := models(t, dialects[0])["analyst"]
	idIn := func(values int) semantic.Filter {
		return semantic.Filter{Column: "id", Op: "in", Values: slices.Repeat([]string{"1"}, values)}
	}
	referrers := func(hops int) string { return strings.Repeat("referrer.", hops) + "id" }
	const tooManyItems = "give at most 50 each of metrics, dimensions and filters"
	for name, test := range map[string]struct {
		request semantic.Request
		refusal string
	}{
		"51 metrics":    {semantic.Request{Metrics: make([]string, 50)}, tooManyItems},
		"51 dimensions": {semantic.Request{Dimensions: make([]string, 51)}, tooManyItems},
		"51 filters":    {semantic.Request{Filters: make([]semantic.Filter, 51)}, tooManyItems},
		"50 filters":    {semantic.Request{Filters: slices.Repeat([]semantic.Filter{idIn(20)}, 50)}, ""},
		"1001 values":   {semantic.Request{Filters: []semantic.Filter{idIn(500), idIn(501)}}, "the filters hold more than 1000 values"},
		"20 joins":      {semantic.Request{Dimensions: []string{referrers(19), referrers(20)}}, ""},
		"21 joins":      {semantic.Request{Dimensions: []string{referrers(21)}}, "the paths follow more than 20 references"},
	} {
		test.request.Dataset, test.request.Metrics = "customers", append(test.request.Metrics, "n")
		_, err := semantic.NewPlan(model, test.request)
		if (err == nil) != (test.refusal == "") || err != nil && err.Error() != "invalid_argument: "+test.refusal {
			t.Errorf("%s: got %v, want %q", name, err, test.refusal)
		}
	}
}

func TestSQLBindsValuesAndReplacesMetrics(t *testing.T) {
	plan, err := semantic.NewPlan(models(t, dialects[0])["analyst"], semantic.Request{
		Dataset: "customers", Metrics: []string{"addresses"},
		Filters: []semantic.Filter{{Column: "n", Op: ">", Values: []string{"5"}}, {Column: "country", Op: "=", Values: []string{"DE"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var bound []string
	bind := func(value schema.Value) string {
		bound = append(bound, value.Text)
		return fmt.Sprintf("$%d", len(bound))
	}
	// Only a metric of the result is replaced, not one that a filter alone needs.
	got := plan.SQL(bind, map[string]string{"addresses": "count(DISTINCT raw)", "n": "0"}, 7)
	const want = `SELECT "addresses" FROM (SELECT count(DISTINCT raw) AS "addresses", (count(*)) AS "n" FROM "customers" ` +
		`WHERE "customers"."country" = $1) AS metric_rows WHERE "n" > $2 LIMIT 7`
	if got != want || !slices.Equal(bound, []string{"DE", "5"}) {
		t.Errorf("got %s with %q", got, bound)
	}
}

func TestSideQueriesThatCountNothingGiveNoNotice(t *testing.T) {
	plan, err := semantic.NewPlan(models(t, dialects[1])["analyst"], semantic.Request{
		Dataset: "orders", Metrics: []string{"revenue"}, Dimensions: []string{"shop.city"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, notices := range map[string]func([]byte) ([]string, error){
		"unreadable": plan.UnreadableNotices, "duplicate keys": plan.DuplicateKeyNotices,
	} {
		if got, err := notices([]byte("[[0]]")); got != nil || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		if _, err := notices([]byte(`[["a"]]`)); err == nil {
			t.Errorf("%s: text was taken for a count", name)
		}
	}
}

func TestRoutes(t *testing.T) {
	roles := models(t, dialects[0])
	for _, test := range []struct{ role, from, want string }{
		{"analyst", "lines", "order order.customer order.shop order.branch order.day order.customer.referrer"},
		{"analyst", "customers", "referrer"},
		{"narrow", "orders", ""},
	} {
		access := roles[test.role].Access
		routes, cut := semantic.Routes(access, access.Dataset(test.from))
		var paths []string
		for _, route := range routes {
			paths = append(paths, route.Path)
		}
		if got := strings.Join(paths, " "); got != test.want || cut {
			t.Errorf("%s from %s: got %q, cut %v", test.role, test.from, got, cut)
		}
	}
}
