package check

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const shop = `connection: {kind: sqlite, path: missing.db}
datasets:
- name: orders
  table: orders
  columns: [id, tenant, {name: email, pii: true}, {name: note, free_text: true}]
  metrics: [{name: n, sql: count(*)}]
roles:
- {name: staff, datasets: "*", pii_clearance: true}
- {name: partner, datasets: [orders], row_filters: {orders: "tenant   = 7"}}
`

func noEnvironment(string) string { return "" }

// checkShop parses shop after replacing each old text with its new one.
func checkShop(t *testing.T, oldAndNew ...string) *Check {
	t.Helper()
	path := filepath.Join(t.TempDir(), "warehouse.yaml")
	if err := os.WriteFile(path, []byte(strings.NewReplacer(oldAndNew...).Replace(shop)), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path, noEnvironment)
	if err != nil {
		t.Fatal(err)
	}
	return New(cfg)
}

// reportLines returns the report without the padding of its tables.
func reportLines(t *testing.T, c *Check) (lines []string) {
	t.Helper()
	var report strings.Builder
	if err := c.WriteReport(&report); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(report.String()) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestTheReportShowsWhatEachRoleSees(t *testing.T) {
	got := reportLines(t, checkShop(t))
	for _, want := range []string{
		"default sqlite 1 not contacted",
		"staff 0 1 of 1 readable yes 500",
		"partner 0 1 of 1 protected yes 500",
		"staff orders 4 - - all",
		"partner orders 4 email, note (free text) - tenant = 7",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no line %q in %q", want, got)
		}
	}
}

func TestMistakesComeByLineAndWithholdTheTablesOfAccess(t *testing.T) {
	c := checkShop(t, "count(*)", `"count(*"`)
	if err := c.AskWarehouses(t.Context(), noEnvironment); err != nil {
		t.Fatal(err)
	}
	problems, _ := errors.AsType[config.Problems](c.Err())
	var lines []int
	for _, problem := range problems {
		lines = append(lines, problem.At.Line)
	}
	// The metric's mistake is found first, but the missing file's line comes before it.
	if want := []int{1, 6}; !slices.Equal(lines, want) {
		t.Errorf("mistakes on lines %v, want %v: %v", lines, want, problems)
	}
	if report := strings.Join(reportLines(t, c), "\n"); strings.Contains(report, "partner") {
		t.Errorf("access is shown beside mistakes:\n%s", report)
	}
}

func TestAChildTableBesideItsParentIsNamed(t *testing.T) {
	parent, child := []string{"public", "orders"}, []string{"public", "orders_2025"}
	for _, c := range []struct {
		name                          string
		readsParent, readsChild, want []string
	}{
		{"both", []string{"orders"}, []string{"recent"},
			[]string{"dataset recent reads rows of dataset orders, whose filters, masks and hidden columns do not cover it"}},
		{"the child alone", nil, []string{"recent"}, nil},
		{"the parent alone", []string{"orders"}, nil, nil},
		{"one dataset over both", []string{"orders"}, []string{"orders"}, nil},
	} {
		datasets := map[string][]string{pathKey(parent): c.readsParent, pathKey(child): c.readsChild}
		if got := overlaps(child, schema.Caveats{Ancestors: [][]string{parent}}, datasets); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
