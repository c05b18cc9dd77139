package query

import (
	"context"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/chart"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/query/semantic"
)

// asking makes one call, of which only the audit line matters.
type asking func(context.Context, *Service, Call)

func bySQL(sql string) asking {
	return func(ctx context.Context, s *Service, call Call) { _, _ = s.RunSQL(ctx, call, sql, "") }
}

func byMetrics(request semantic.Request) asking {
	return func(ctx context.Context, s *Service, call Call) { _, _ = s.QueryMetrics(ctx, call, request) }
}

func bySaved(name, parameter, value string) asking {
	return func(ctx context.Context, s *Service, call Call) {
		_, _ = s.RunSavedQuery(ctx, call, name, saved.Arguments{parameter: {value}})
	}
}

func byDescribe(dataset string) asking {
	return func(ctx context.Context, s *Service, call Call) { _, _ = s.DescribeDataset(ctx, call, dataset) }
}

func byValues(dataset, column string) asking {
	return func(ctx context.Context, s *Service, call Call) {
		_, _ = s.FindValues(ctx, call, semantic.ValuesRequest{Dataset: dataset, Column: column})
	}
}

func byChart(sql string) asking {
	return func(ctx context.Context, s *Service, call Call) {
		_, _ = s.ShowChart(ctx, call, ChartRequest{SQL: sql, Spec: chart.Spec{Type: "bar"}})
	}
}

func (f *fixture) lineOf(t *testing.T, role string, ask asking) auditLine {
	ask(t.Context(), f.Service, f.as(role))
	lines := f.auditLines()
	return lines[len(lines)-1]
}

func TestTheAuditLineNamesTheColumnsRead(t *testing.T) {
	f, heads := newNamedFixture(t, "staff"), []string{"heads"}
	byEmail := []semantic.Filter{{Column: "email", Op: "=", Values: []string{"bo@example.com"}}}
	for name, c := range map[string]struct {
		role        string
		ask         asking
		raw, masked string
		code        fault.Code
	}{
		"raw": {
			"admin", bySQL("SELECT given, email FROM staff WHERE salary > 5"), "staff.GIVEN staff.email staff.salary", "", "",
		},
		"masked": {
			"manager", bySQL("SELECT id, email, notes FROM staff WHERE salary > 5"), "staff.id", "staff.email staff.notes staff.salary", "",
		},
		"not a row filter's":  {"manager", bySQL("SELECT count(*) FROM staff"), "", "", ""},
		"masked in some rows": {"manager", bySQL("SELECT title FROM staff"), "staff.title", "staff.title", ""},
		"by the table's name": {"admin", bySQL("SELECT main.people.salary FROM main.people"), "staff.salary", "", ""},
		"computed":            {"admin", bySQL("SELECT full_name FROM staff"), "staff.GIVEN staff.family staff.full_name", "", ""},
		"computed and masked": {"manager", bySQL("SELECT contact FROM staff"), "", "staff.contact staff.email", ""},
		"computed from elsewhere": {
			"admin", bySQL("SELECT dept_region FROM staff"), "depts.id depts.region staff.dept staff.dept_region", "", "",
		},
		"a summary's groups": {"finance", bySQL("SELECT count(*) FROM pay"), "", "staff.dept staff.id", ""},
		"a summary's mean":   {"finance", bySQL("SELECT salary FROM pay"), "pay.salary", "staff.dept staff.id staff.salary", ""},
		"a summary's metric": {
			"finance", byMetrics(semantic.Request{Dataset: "pay", Metrics: []string{"mean_salary"}}),
			"pay.salary", "staff.dept staff.id staff.salary", "",
		},
		"a metric": {
			"admin", byMetrics(semantic.Request{
				Dataset: "staff", Metrics: []string{"payroll"}, Dimensions: []string{"unit.name"}, TimeGrain: "month",
				Filters: []semantic.Filter{{Column: "title", Op: "=", Values: []string{"clerk"}}},
			}),
			"depts.id depts.name staff.dept staff.hired staff.salary staff.title", "", "",
		},
		"a count of rows": {"admin", byMetrics(semantic.Request{Dataset: "staff", Metrics: heads}), "", "", ""},
		"a count of pseudonyms": {
			"manager", byMetrics(semantic.Request{Dataset: "staff", Metrics: []string{"people"}}), "", "staff.email", "",
		},
		"a metric's lookup": {
			"manager", byMetrics(semantic.Request{Dataset: "staff", Metrics: heads, Filters: byEmail}), "staff.email", "", "",
		},
		"a saved query":     {"manager", bySaved("richer", "than", "5"), "staff.id", "staff.salary", ""},
		"a saved lookup":    {"manager", bySaved("by_email", "email", "bo@example.com"), "staff.dept staff.email", "", ""},
		"a saved pseudonym": {"manager", bySaved("by_email", "email", "pii_0123456789abcdef"), "staff.dept", "staff.email", ""},
		"sample rows":       {"finance", byDescribe("depts"), "depts.budget depts.id depts.name depts.region", "", ""},
		"values":            {"manager", byValues("staff", "unit.name"), "depts.id depts.name staff.dept", "", ""},
		"a chart":           {"admin", byChart("SELECT name, budget FROM depts"), "depts.budget depts.name", "", ""},
		"an export": {"admin", func(ctx context.Context, s *Service, call Call) {
			_, _ = s.Export(ctx, call, "SELECT salary FROM staff", "", func(*result.Table) error { return nil })
		}, "staff.salary", "", ""},
		"row counts": {
			"admin", func(ctx context.Context, s *Service, call Call) { _, _ = s.ListTables(ctx, call, "depts", "") }, "", "", "",
		},
		"explain runs nothing": {"admin", func(ctx context.Context, s *Service, call Call) {
			_, _ = s.Explain(ctx, call, "SELECT salary FROM staff", "")
		}, "", "", ""},
		"refused":         {"admin", bySQL("SELECT load_extension(salary) FROM staff"), "", "", fault.NotAllowed},
		"failed":          {"admin", bySQL("SELECT json(email) FROM staff"), "staff.email", "", fault.QueryFailed},
		"an unknown name": {"admin", bySQL("SELECT id, wage FROM staff"), "staff.id", "", fault.QueryFailed},
	} {
		for _, turn := range []string{"at first", "from the cache"} {
			line := f.lineOf(t, c.role, c.ask)
			if strings.Join(line.Columns, " ") != c.raw || strings.Join(line.MaskedColumns, " ") != c.masked ||
				line.Code != string(c.code) || line.Connection != "hr" {
				t.Errorf("%s, %s: got %+v", name, turn, line)
			}
		}
	}
}

func TestAQueryTooTangledToFollowRunsAndNamesAllThatItMayRead(t *testing.T) {
	f := newNamedFixture(t, "staff")
	f.backend.before = func(engine.Query) error { return &engine.Failure{Code: fault.Timeout} }
	sql := strings.Repeat("SELECT *, * FROM (", 40) + "SELECT * FROM depts" + strings.Repeat(")", 40)
	line := f.lineOf(t, "admin", bySQL("SELECT id FROM ("+sql+")"))
	if line.Code != string(fault.Timeout) || strings.Join(line.Columns, " ") != "depts.budget depts.id depts.name depts.region" {
		t.Errorf("got %+v", line)
	}
}

func TestARefusalNamesTheDatasetsRequested(t *testing.T) {
	f := newNamedFixture(t, "staff")
	for name, c := range map[string]struct {
		role string
		ask  asking
		want string
	}{
		"another role's":      {"finance", bySQL("SELECT 1 FROM depts JOIN STAFF USING (id)"), "depts staff"},
		"by the table's name": {"finance", bySQL("SELECT 1 FROM main.people"), "staff"},
		"no other name":       {"finance", bySQL("WITH staff AS (SELECT 1 AS pay) SELECT pay, 'depts' FROM staff, ana_secret"), ""},
		"a function":          {"admin", bySQL("SELECT load_extension(salary) FROM staff"), "staff"},
		"a write":             {"finance", bySQL("UPDATE staff SET pay = 1"), "staff"},
		"a write to a table":  {"finance", bySQL("DELETE FROM main.people"), "staff"},
		"in another schema":   {"finance", bySQL("SELECT 1 FROM hr.staff"), "staff"},
		"a second statement":  {"finance", bySQL("SELECT 1; SELECT pay FROM staff"), "staff"},
		"a syntax error":      {"finance", bySQL(`SELECT pay,, FROM (SELECT 1) x, "staff" WHERE`), "staff"},
		"a role without SQL":  {"dashboard", bySQL("SELECT id, pay FROM staff s, depts ORDER BY id, pay"), "depts staff"},
		"describe":            {"finance", byDescribe("staff"), "staff"},
		"no such dataset":     {"finance", byDescribe("ana@example.com"), ""},
		"metrics":             {"finance", byMetrics(semantic.Request{Dataset: "staff", Metrics: []string{"payroll"}}), "staff"},
		"another's metric":    {"finance", byMetrics(semantic.Request{Dataset: "pay", Metrics: []string{"staff.payroll"}}), "pay staff"},
		"values":              {"admin", byValues("staff", "wage"), "staff"},
		"a chart":             {"finance", byChart("SELECT id, salary FROM staff"), "staff"},
		"a saved query":       {"finance", bySaved("richer", "than", "5"), "staff"},
	} {
		if line := f.lineOf(t, c.role, c.ask); !fault.Code(line.Code).Denied() || strings.Join(line.Requested, " ") != c.want {
			t.Errorf("%s: got %+v", name, line)
		}
	}
	for _, sql := range []string{"SELECT id FROM staff", "SELECT wage FROM staff"} {
		if line := f.lineOf(t, "admin", bySQL(sql)); line.Requested != nil || !slices.Equal(line.Datasets, []string{"staff"}) {
			t.Errorf("%s is no refusal, but got %+v", sql, line)
		}
	}
}
