package twin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/query"
)

var caps = result.Caps{MaxRows: 2000, MaxChars: 10_000_000, MaxCellChars: 2000}

// engineFault matches the bugs of DuckDB's planner, which leave no answer to compare with.
var engineFault = regexp.MustCompile(`^INTERNAL Error|did not return a BoundFunctionExpression|^Invalid Error: unordered_map::at$`)

// missedExemption starts the notice of a reply that redacted addresses which the role may
// read, as it does where one result column mixes their column with other text.
const missedExemption = "[email] may stand for an address that you may read"

func withoutAddresses(r reply) reply {
	r.rows = slices.Clone(r.rows)
	for i, row := range r.rows {
		r.rows[i] = address.ReplaceAllString(row, "[email]")
	}
	return r
}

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
	if chart, ok := answer.(*query.Chart); ok {
		r.fields["png"] = fmt.Sprintf("%x", sha256.Sum256(chart.Picture.PNG))
		r.fields["svg"] = fmt.Sprintf("%x", sha256.Sum256(chart.Picture.SVG))
	}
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
	*testDatabases
	gateways [2]gateway
	// direct is by tenant.
	direct   []directDB
	outcomes *outcomes
	planner  string
}

// difference is a wrong reply.
type difference struct {
	text  string
	stage int
	// question is nil for the tools that list and describe.
	question *question
}

func (d difference) String() string {
	if q := d.question; q != nil && q.SQL != "" {
		return fmt.Sprintf("%s\nin stage %d, to the key %s: %s", d.text, d.stage, keyName(q.Key), q.SQL)
	}
	return fmt.Sprintf("%s\nin stage %d, to %+v", d.text, d.stage, d.question)
}

func describe(differences []difference) (text string) {
	for _, d := range differences {
		text += "\n" + d.String() + "\n"
	}
	return text
}

// differences asks the questions in turn, and yields each wrong reply.
func (b *testDatabases) differences(ctx context.Context, s scenario, counts *outcomes) iter.Seq[difference] {
	return func(yield func(difference) bool) {
		log := discardingAudit()
		defer log.Close()
		t := servedWorld{testDatabases: b, outcomes: counts, planner: b.plannerOf(s.world)}
		for i, fill := range b.twins {
			cfg, twin := b.open(ctx, fill, s.Stages[0].Twins[i], s.world)
			defer twin.Close()
			t.gateways[i] = b.serve(ctx, cfg, twin, log)
			defer t.gateways[i].Close()
		}
		defer func() { counts.cacheHits += t.gateways[0].cacheHits() }()
		for n := range s.Stages {
			if !t.askStage(ctx, s, n, yield) {
				return
			}
		}
	}
}

func (t servedWorld) askStage(ctx context.Context, s scenario, n int, yield func(difference) bool) (goOn bool) {
	if n > 0 {
		t.twins[0](s.Stages[n].Twins[0])
		t.twins[1](s.Stages[n].Twins[1])
	}
	for of, script := range s.Stages[n].Views {
		t.direct = append(t.direct, t.view(tenant(of), script))
		defer t.direct[of].Close()
	}
	for _, q := range s.questions[n] {
		if text := t.ask(ctx, q); text != "" && !yield(difference{text + "\nafter running " + t.gateways[0].ran.SQL, n, &q}) {
			return false
		}
	}
	if s.skipsCatalog {
		return true
	}
	text := t.catalog(ctx)
	return text == "" || yield(difference{text, n, nil})
}

func (t servedWorld) both(call func(gateway) reply) (first reply, difference string) {
	return t.bothUnless(func(_, _ reply) bool { return false }, call)
}

func (t servedWorld) bothUnless(mayDiffer func(a, b reply) bool, call func(gateway) reply) (first reply, difference string) {
	if t.beforeCall != nil {
		t.beforeCall(t.gateways[0])
		t.beforeCall(t.gateways[1])
	}
	first, second := call(t.gateways[0]), call(t.gateways[1])
	if !reflect.DeepEqual(first, second) && !mayDiffer(first, second) {
		return first, fmt.Sprintf("leak: the twins reply\n%+v\nand\n%+v", first, second)
	}
	return first, ""
}

func (g gateway) ask(ctx context.Context, q question) reply {
	*g.ran = engine.Query{}
	if q.Tool.Name != "" {
		return readReply(g.tools.Call(ctx, g.calls[q.Key], q.Tool.Name, []byte(q.Tool.Arguments.String()))).normalized(q.Ordered)
	}
	if q.SQL == "" {
		return readReply(g.QueryMetrics(ctx, g.calls[q.Key], q.Metrics)).normalized(q.Ordered)
	}
	return readReply(g.RunSQL(ctx, g.calls[q.Key], strings.ReplaceAll(q.SQL, ownDatabase, g.database), "")).normalized(q.Ordered)
}

func (t servedWorld) ask(ctx context.Context, q question) string {
	spellsOtherwise := func(a, b reply) bool {
		return t.leavesSpellingOpen(q, func() bool { return reflect.DeepEqual(q.inLowerCase(a), q.inLowerCase(b)) })
	}
	got, difference := t.bothUnless(spellsOtherwise, func(g gateway) reply { return g.ask(ctx, q) })
	t.outcomes.add(q, got, t.gateways[0].ran)
	sql := cmp.Or(q.SQL, q.Direct)
	switch {
	case difference != "":
		return difference
	case q.Unspecified:
		return ""
	case got.refusal != "" && q.Probing:
		// An engine may overlook a name in a CTE that nothing reads.
		return ""
	case strings.Contains(got.refusal, copyOfACopy):
		t.outcomes.engineFaults++
		return ""
	case got.refusal != "" && !q.mayFail():
		return "wrong answer: " + got.refusal
	case sql == "" && strings.Contains(got.fields["sql"], "lookup("):
		return "" // which only the gateway can run
	case sql == "":
		check(json.Unmarshal([]byte(got.fields["sql"]), &sql))
	}
	direct := t.direct[apiKeys[q.Key].tenant]
	want := normalizeNumbers(askDirectly(ctx, direct.DB, strings.ReplaceAll(sql, ownDatabase, direct.name)))
	if (got.refusal == "") != (want.refusal == "") && q.OnEveryRow != "" && askDirectly(ctx, direct.DB, q.OnEveryRow).refusal != "" {
		t.outcomes.leftOpen++
		return ""
	}
	if strings.Contains(got.fields["notice"], missedExemption) {
		t.outcomes.missedExemptions++
	}
	if engineFault.MatchString(want.refusal) || got.refusal == "" && misbindsACTE(sql, want.refusal) {
		t.outcomes.engineFaults++
		return ""
	}
	if q.answersAlike(got, want) ||
		t.leavesSpellingOpen(q, func() bool { return q.answersAlike(q.inLowerCase(got), q.inLowerCase(want)) }) {
		return ""
	}
	alike := func(other reply) bool { return q.answersAlike(got, normalizeNumbers(other)) }
	if direct.askAgain != nil && slices.ContainsFunc(direct.askAgain(t.planner, sql), alike) {
		t.outcomes.engineFaults++
		text := fmt.Sprintf("%s%s: %.200s, and plainly %.200s",
			sql, t.planner, got.refusal+fmt.Sprint(got.rows), want.refusal+fmt.Sprint(want.rows))
		t.outcomes.contradicted = append(t.outcomes.contradicted, text)
		return ""
	}
	return fmt.Sprintf("wrong answer: the gateway replies\n%+v\nand the engine\n%+v", got, want.normalized(q.Ordered))
}

// answersAlike compares the gateway's reply with the engine's own.
func (q question) answersAlike(got, want reply) bool {
	if q.Tool.hasPeriods {
		got, want = withoutPeriods(got), withoutPeriods(want)
	}
	if q.Direct != "" {
		got, want = roughly(got), roughly(want)
	}
	if strings.Contains(got.fields["notice"], missedExemption) {
		got, want = withoutAddresses(got), withoutAddresses(want)
	}
	sameRows := got.fields["truncated"] == "true" ||
		slices.Equal(normalizeNumbers(got).normalized(q.Ordered).rows, want.normalized(q.Ordered).rows)
	return (got.refusal == "") == (want.refusal == "") && sameRows && (q.SQL == "" || got.fields["columns"] == want.fields["columns"])
}

// catalog tries the tools that list and describe.
func (t servedWorld) catalog(ctx context.Context) string {
	_, difference := t.both(func(g gateway) reply { return readReply(g.ListDatasets(ctx, g.calls[0], "", "")) })
	if difference != "" {
		return difference
	}
	listing, difference := t.both(func(g gateway) reply { return readReply(g.ListTables(ctx, g.calls[0], "", "")) })
	if difference != "" {
		return difference
	}
	var tables []struct {
		Name     string
		RowCount int `json:"row_count"`
	}
	check(json.Unmarshal([]byte(listing.fields["tables"]), &tables))
	if len(tables) != len(datasetNames)+1 {
		return fmt.Sprintf("wrong answer: the tables are %+v", listing)
	}
	for _, table := range tables {
		visible := normalizeNumbers(askDirectly(ctx, t.direct[0].DB, "SELECT * FROM "+table.Name)).rows
		foreign := func(row string) bool { return !slices.Contains(visible, row) }
		described, difference := t.both(func(g gateway) reply {
			r := normalizeNumbers(readReply(g.DescribeDataset(ctx, g.calls[0], table.Name)))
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
