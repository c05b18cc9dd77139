package metrictest

import (
	"encoding/json"
	"testing"
	"time"
)

// smallWorld has four rows, whose answers can be worked out by eye. In Havana the first two lie in the two hours that start at midnight.
func smallWorld() (w *world, named map[string]*metric) {
	at := func(text string) time.Time { return must(time.Parse(time.DateTime, text)) }
	rows := []row{
		{"id": whole(1), "region": "east", "units": whole(2), "opened": at("2023-11-05 04:10:00"), "closed": at("2023-11-05 00:00:00")},
		{"id": whole(2), "region": "east", "units": whole(3), "opened": at("2023-11-05 05:10:00")},
		{"id": whole(3), "region": "west", "units": whole(7), "opened": at("2023-10-20 12:00:00")},
		{"id": whole(4), "region": "east", "units": whole(5), "opened": at("2023-11-25 12:00:00")},
	}
	w, named = &world{calendar: calendar{time.UTC, time.Monday, time.January}}, map[string]*metric{}
	for _, name := range []string{"sales", "tickets", "lines"} {
		s := &dataset{name: name, timePath: "opened", rows: rows}
		s.timeColumns = map[string]timeColumn{"opened": {sqlType: "TIMESTAMP"}, "closed": {sqlType: "DATE"}}
		w.datasets = append(w.datasets, s)
		s.parent = w.datasets[0]
	}
	add := func(s *dataset, name string, m metric) {
		m.dataset, m.name = s, name
		w.metrics, named[name] = append(w.metrics, &m), &m
	}
	sales := w.datasets[0]
	for _, a := range aggregates {
		add(sales, a.name, metric{aggregate: a})
	}
	count, units := named["row_count"].aggregate, named["total_units"].aggregate
	add(w.datasets[1], "ticket_count", metric{aggregate: count})
	add(w.datasets[2], "line_count", metric{aggregate: count})
	add(sales, "closed_count", metric{aggregate: count, timeColumn: "closed"})
	add(sales, "opening_count", metric{aggregate: count, balance: "first"})
	add(sales, "opening_or_seven", metric{aggregate: named["units_or_seven"].aggregate, balance: "first"})
	add(sales, "opening_units", metric{aggregate: units, balance: "first"})
	add(sales, "opening_in_month", metric{of: named["opening_units"], derivation: "window", span: span{1, "month"}})
	add(sales, "opening_ever", metric{of: named["opening_units"], derivation: "window"})
	add(sales, "units_in_two_months", metric{of: named["total_units"], derivation: "window", span: span{2, "month"}})
	add(sales, "units_a_little_earlier", metric{of: named["units_in_two_months"], derivation: "offset", span: span{30, "minute"}})
	return w, named
}

type knownAnswer struct {
	name    string
	metrics []string
	request request
	rows    string
}

func knownAnswers() []knownAnswer {
	east, havana := []filter{{column: "region", op: "=", values: []string{"east"}}}, must(time.LoadLocation("America/Havana"))
	return []knownAnswer{
		{"a balance with no rows is NULL", []string{"opening_count", "opening_or_seven"}, request{filters: east}, `[[null,null]]`},
		{"a balance with no rows is NULL beside a count", []string{"opening_count", "row_count"}, request{since: "2024-01-01"}, `[[null,0]]`},
		{"a balance with rows and no groups", []string{"opening_count", "opening_or_seven"}, request{since: "2023-11-01"}, `[[1,2]]`},
		{"a window's first time may lie before all rows that the filters keep", []string{"opening_in_month"},
			request{grain: "week", filters: east}, `[["2023-11-20T00:00:00",2]]`},
		{"so may the first of all time", []string{"opening_ever", "row_count"},
			request{grain: "month", filters: east}, `[["2023-11-01T00:00:00",null,3]]`},
		{"a since before the last row has a period", []string{"units_in_two_months"},
			request{grain: "month", since: "2023-11-25"}, `[["2023-11-01T00:00:00",17]]`},
		{"a since after the last row has none", []string{"units_in_two_months"}, request{grain: "month", since: "2023-11-26"}, `[]`},
		{"a date is in the first of two midnight hours", []string{"row_count", "closed_count"},
			request{grain: "hour", zone: havana, since: "2023-11-05", until: "2023-11-06", runsSQL: true},
			`[["2023-11-05T00:00:00-04:00",1,1],["2023-11-05T00:00:00-05:00",1,0]]`},
		{"a date is in the first of two midnight minutes", []string{"row_count", "closed_count"},
			request{grain: "minute", zone: havana, filters: east, limit: 1}, `[["2023-11-05T00:00:00-04:00",0,1]]`},
		{"a comparison starts at the first of two midnights", []string{"closed_count"},
			request{grain: "hour", zone: havana, compare: "previous_period"}, `[["2023-11-05T00:00:00-04:00",1,0,null],[null,3,0,null]]`},
		{"one cut period does not make a long window too expensive", []string{"units_a_little_earlier"},
			request{grain: "hour", since: "2023-11-25T11:11:54", until: "2023-11-27T06:30:49", limit: 2},
			`[["2023-11-25T11:00:00",12],["2023-11-25T12:00:00",17]]`},
	}
}

// These hold the plain computation to the right answer too.
func TestKnownAnswers(t *testing.T) {
	for name, e := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, named := smallWorld()
			served := servedWorld{w, e.serve(t, w)}
			for _, known := range knownAnswers() {
				t.Run(known.name, func(t *testing.T) {
					q := known.request
					q.dataset = w.datasets[0]
					for _, name := range known.metrics {
						q.metrics = append(q.metrics, named[name])
					}
					got, _, wrong := served.ask(t.Context(), w.compute(q))
					if rows := string(must(json.Marshal(got.Rows))); rows != known.rows {
						t.Errorf("got %s, want %s", rows, known.rows)
					}
					if wrong != "" {
						t.Error(wrong)
					}
				})
			}
		})
	}
}
