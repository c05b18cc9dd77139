package twin

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
)

var caps = result.Caps{MaxRows: 2000, MaxChars: 10_000_000, MaxCellChars: 2000}

// engineFault matches the bugs of DuckDB's planner, which leave no answer to compare with.
var engineFault = regexp.MustCompile(`^INTERNAL Error|did not return a BoundFunctionExpression`)

// reply is all that a caller learns from a call, but for the time taken.
type reply struct {
	refusal string
	rows    []string
	// fields holds the others as JSON.
	fields map[string]string
}

func readReply(answer query.Reply, err error) reply {
	if err != nil {
		refusal := fault.From(err)
		return reply{refusal: string(refusal.Code) + ": " + refusal.Message}
	}
	var fields map[string]json.RawMessage
	check(json.Unmarshal(must(answer.JSON()), &fields))
	r := reply{fields: map[string]string{}}
	for name, value := range fields {
		switch name {
		case "elapsed_ms":
		case "rows", "sample_rows":
			var rows []json.RawMessage
			check(json.Unmarshal(value, &rows))
			for _, row := range rows {
				r.rows = append(r.rows, string(row))
			}
		default:
			r.fields[name] = string(value)
		}
	}
	return r
}

// normalized drops what SQL leaves open: the order of rows, and which ones a cap keeps.
func (r reply) normalized(ordered bool) reply {
	switch {
	case ordered:
	case r.fields["truncated"] == "true":
		r.rows = nil
	default:
		slices.Sort(r.rows)
	}
	return r
}

// servedWorld is a world that is being served.
type servedWorld struct {
	twins    [2]gateway
	view     *sql.DB
	outcomes *outcomes
}

// outcomes counts how the questions ended, to show that they test something.
type outcomes struct{ asked, withRows, empty, refused, engineFaults int }

// differences asks every question, and describes each wrong reply.
func (b *testDatabases) differences(ctx context.Context, s scenario, counts *outcomes) (found []string) {
	log := discardingAudit()
	defer log.Close()
	t := servedWorld{outcomes: counts}
	for i, fill := range b.twins {
		cfg, twin := b.open(ctx, fill, s.Stages[0].Twins[i], s.Config)
		defer twin.Close()
		t.twins[i] = b.serve(ctx, cfg, twin, log)
	}
	for n, now := range s.Stages {
		if n > 0 {
			b.twins[0](now.Twins[0])
			b.twins[1](now.Twins[1])
		}
		_, dsn := b.view(now.View)
		t.view = must(sql.Open(b.driver, dsn))
		for _, q := range s.questions[n*len(s.questions)/len(s.Stages) : (n+1)*len(s.questions)/len(s.Stages)] {
			if difference := t.ask(ctx, q); difference != "" {
				found = append(found, fmt.Sprintf("%s\nin stage %d, to %+v", difference, n, q))
			}
		}
		if difference := t.catalog(ctx); difference != "" {
			found = append(found, difference)
		}
		check(t.view.Close())
	}
	return found
}

func (t servedWorld) both(call func(gateway) reply) (first reply, difference string) {
	first, second := call(t.twins[0]), call(t.twins[1])
	if !reflect.DeepEqual(first, second) {
		return first, fmt.Sprintf("leak: the twins reply\n%+v\nand\n%+v", first, second)
	}
	return first, ""
}

func (t servedWorld) ask(ctx context.Context, q question) string {
	got, difference := t.both(func(g gateway) reply {
		if q.SQL == "" {
			return readReply(g.QueryMetrics(ctx, g.call, q.Metrics)).normalized(q.Ordered)
		}
		return readReply(g.RunSQL(ctx, g.call, q.SQL, "")).normalized(q.Ordered)
	})
	t.outcomes.asked++
	switch {
	case got.refusal != "":
		t.outcomes.refused++
	case len(got.rows) == 0:
		t.outcomes.empty++
	default:
		t.outcomes.withRows++
	}
	sql := q.SQL
	switch {
	case difference != "":
		return difference
	case got.refusal != "" && q.Probing:
		// An engine may overlook a name in a CTE that nothing reads.
		return ""
	case got.refusal != "" && sql == "":
		return "wrong answer: " + got.refusal
	case sql == "":
		check(json.Unmarshal([]byte(got.fields["sql"]), &sql))
	}
	want := askDirectly(ctx, t.view, sql).normalized(q.Ordered)
	if engineFault.MatchString(want.refusal) {
		t.outcomes.engineFaults++
		return ""
	}
	sameRows := got.fields["truncated"] == "true" || slices.Equal(normalizeNumbers(got).normalized(q.Ordered).rows, want.rows)
	if (got.refusal == "") != (want.refusal == "") || !sameRows || q.SQL != "" && got.fields["columns"] != want.fields["columns"] {
		return fmt.Sprintf("wrong answer: the gateway replies\n%+v\nand the engine\n%+v", got, want)
	}
	return ""
}

// catalog tries the tools that list and describe.
func (t servedWorld) catalog(ctx context.Context) string {
	if _, difference := t.both(func(g gateway) reply { return readReply(g.ListDatasets(ctx, g.call, "", "")) }); difference != "" {
		return difference
	}
	listing, difference := t.both(func(g gateway) reply { return readReply(g.ListTables(ctx, g.call, "", "")) })
	if difference != "" {
		return difference
	}
	var tables []struct {
		Name     string
		RowCount int `json:"row_count"`
	}
	check(json.Unmarshal([]byte(listing.fields["tables"]), &tables))
	if len(tables) != len(datasetNames) {
		return fmt.Sprintf("wrong answer: the tables are %+v", listing)
	}
	for _, table := range tables {
		visible := askDirectly(ctx, t.view, "SELECT * FROM "+table.Name).rows
		foreign := func(row string) bool { return !slices.Contains(visible, row) }
		described, difference := t.both(func(g gateway) reply {
			r := normalizeNumbers(readReply(g.DescribeDataset(ctx, g.call, table.Name)))
			// Any visible rows will do as samples.
			if len(r.rows) == min(3, len(visible)) && !slices.ContainsFunc(r.rows, foreign) {
				r.rows = nil
			} else {
				r.refusal += "wrong samples"
			}
			return r
		})
		if difference != "" {
			return difference
		}
		if described.refusal != "" || table.RowCount != len(visible) {
			return fmt.Sprintf("wrong answer: %+v is described as %+v, and holds %v", table, described, visible)
		}
	}
	return ""
}
