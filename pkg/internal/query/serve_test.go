package query

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

const lookup = "SELECT region FROM customers WHERE id = 1"

func codeOf(_ *Table, err error) fault.Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func TestOnlyRunningOutOfRoomIsRetriedWithEveryBarrier(t *testing.T) {
	f := newFixture(t)
	outOfRoom := engine.Failure{Code: fault.TooExpensive, OutOfRoom: true}
	for name, c := range map[string]struct {
		sql     string
		failure engine.Failure
		// barriers says of each run whether it had one.
		barriers string
	}{
		"out of room":                 {lookup, outOfRoom, "no yes"},
		"out of room behind barriers": {"SELECT 1 FROM customers WHERE abs(id) = 1", outOfRoom, "yes"},
		"another failure":             {lookup, engine.Failure{Code: fault.QueryFailed}, "no"},
	} {
		var barriers []string
		f.backend.before = func(query engine.Query) error {
			barriers = append(barriers, map[bool]string{true: "yes", false: "no"}[strings.Contains(query.SQL, sqlitedialect.Dialect{}.Barrier())])
			return &c.failure
		}
		code := codeOf(f.RunSQL(t.Context(), f.as("partner"), c.sql, ""))
		if code != c.failure.Code || strings.Join(barriers, " ") != c.barriers {
			t.Errorf("%s: got %s after runs with barriers %q", name, code, barriers)
		}
	}
}

func TestADetailIsShownOnlyIfTheCallerKnowsWhatItQuotes(t *testing.T) {
	f := newFixture(t)
	for quote, want := range map[string]string{"region": "detail", "Amount": "detail", "salary": "summary", "_gw_1": "summary"} {
		f.backend.before = func(engine.Query) error {
			return &engine.Failure{Code: fault.QueryFailed, Summary: "summary", Detail: "detail", Quotes: []string{quote}}
		}
		if _, err := f.RunSQL(t.Context(), f.as("partner"), lookup+" -- _gw_1", ""); fault.From(err).Message != want {
			t.Errorf("quoting %s gives %v", quote, err)
		}
	}
}

func TestAPanicCostsOneCallAndIsAuditedWithoutItsValue(t *testing.T) {
	f := newFixture(t)
	f.backend.before = func(engine.Query) error { panic("a literal") }
	if code := codeOf(f.RunSQL(t.Context(), f.as("capped"), "SELECT 1", "")); code != fault.Internal {
		t.Errorf("got %q", code)
	}
	f.backend.before = nil
	// This role may have one call at a time, so the first has given its place back.
	must(f.RunSQL(t.Context(), f.as("capped"), "SELECT 1", ""))
	if lines, log := f.auditLines(), f.log.String(); len(lines) != 2 || !strings.Contains(log, "panic") || strings.Contains(log, "a literal") {
		t.Errorf("audit: %+v\nlog: %s", lines, log)
	}
}

func TestACallPastTheKeysConcurrencyIsRefusedAndAudited(t *testing.T) {
	f := newFixture(t)
	var inner fault.Code
	f.backend.before = func(engine.Query) error {
		f.backend.before = nil
		inner = codeOf(f.RunSQL(t.Context(), f.as("capped"), "SELECT 2", ""))
		return nil
	}
	must(f.RunSQL(t.Context(), f.as("capped"), "SELECT 1", ""))
	if lines := f.auditLines(); inner != fault.Busy || len(lines) != 2 || lines[0].Code != string(fault.Busy) {
		t.Errorf("got %q, and the lines %+v", inner, lines)
	}
}

func TestNoReplyLeavesWithoutItsAuditLine(t *testing.T) {
	f := newFixture(t)
	if err := f.options.Audit.Close(); err != nil {
		t.Fatal(err)
	}
	if reply, err := f.RunSQL(t.Context(), f.as("admin"), lookup, ""); reply != nil || codeOf(reply, err) != fault.Unavailable {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestTheAuditLineHasTheSQLWithoutItsLiterals(t *testing.T) {
	f := newFixture(t)
	for i, c := range []struct{ role, sql string }{
		{"admin", "SELECT id FROM orders WHERE 'ana' = 'bo'"},
		{"admin", "SELECT id FROM orders WHERE 'ana' ="},
		{"dashboard", "SELECT id FROM orders WHERE 'ana' = 'bo'"},
	} {
		_, _ = f.RunSQL(t.Context(), f.as(c.role), c.sql, "")
		if sql := f.auditLines()[i].SQL; !strings.Contains(sql, "orders") || strings.Contains(sql, "ana") {
			t.Errorf("%s is audited as %q", c.sql, sql)
		}
	}
}

func TestKeysOfARoleShareTheirSQLAndNotTheirValues(t *testing.T) {
	f := newFixture(t)
	for region, want := range map[string]string{"north": "[[1],[3]]", "south": "[[2]]"} {
		call := f.as("partner")
		call.Caller.Attributes["region"] = config.Attribute{Values: []string{region}}
		if got := must(f.RunSQL(t.Context(), call, "SELECT id FROM customers ORDER BY id", "")).Result.Rows; string(got) != want {
			t.Errorf("%s gets %s", region, got)
		}
	}
	if first, second := f.backend.queries[0].SQL, f.backend.queries[1].SQL; first != second {
		t.Errorf("the SQL differs:\n%s\n%s", first, second)
	}
}

func TestACallStartsAgainWhenItsTableHasChanged(t *testing.T) {
	const recreate = "DROP TABLE payroll; CREATE TABLE payroll "
	for name, c := range map[string]struct {
		change string
		code   fault.Code
		log    string
	}{
		"it still fits":     {recreate + "(id TEXT)", "", "still fits it"},
		"it no longer fits": {recreate + "(other TEXT)", fault.Unavailable, "has no column"},
	} {
		f := newFixture(t)
		f.alter(c.change)
		if code := codeOf(f.RunSQL(t.Context(), f.as("admin"), "SELECT id FROM payroll", "")); code != c.code {
			t.Errorf("%s: got %q", name, code)
		}
		must(f.RunSQL(t.Context(), f.as("admin"), lookup, ""))
		if lines := f.auditLines(); len(lines) != 2 || !strings.Contains(f.log.String(), c.log) {
			t.Errorf("%s: audit: %+v\nlog: %s", name, lines, &f.log)
		}
	}
}

func TestACallGivesUpOnTablesThatKeepChanging(t *testing.T) {
	f := newFixture(t)
	runs := 0
	f.backend.before = func(query engine.Query) error {
		if query.Trial {
			return nil
		}
		runs++
		return engine.TablesChanged()
	}
	if code := codeOf(f.RunSQL(t.Context(), f.as("admin"), lookup, "")); code != fault.Unavailable || runs != maxTries {
		t.Errorf("got %q after %d runs", code, runs)
	}
}

func TestAByteCountIsWithheldWhereItTellsOfHiddenData(t *testing.T) {
	for _, hides := range []bool{false, true} {
		table := redact(&result.Table{BytesProcessed: new(int64(7))}, &compiledSQL{verdict: verdict{hidesSizes: hides}})
		if (table.BytesProcessed == nil) != hides {
			t.Errorf("hidesSizes %v gives %v", hides, table.BytesProcessed)
		}
	}
}
