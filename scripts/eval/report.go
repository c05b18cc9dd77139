package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// prices are in dollars for a million tokens.
type prices struct{ input, output float64 }

func (p prices) of(u usage) string {
	if p == (prices{}) {
		return "unknown without -input-price and -output-price"
	}
	return fmt.Sprintf("$%.4f", (float64(u.Input)*p.input+float64(u.Output)*p.output)/1e6)
}

type score struct{ correct, asked int }

func (s *score) add(v verdict) {
	if s.asked++; v.Outcome == correct {
		s.correct++
	}
}

func (s score) String() string { return fmt.Sprintf("%d of %d", s.correct, s.asked) }

// report prints each verdict as it comes, and the totals at the end.
type report struct {
	out, transcripts io.Writer
	prices           prices

	all, governance  score
	leaks, toolCalls int
	usage            usage
	latencies        []time.Duration
}

func (r *report) add(q question, a *attempt, v verdict) error {
	r.all.add(v)
	if q.Governance {
		r.governance.add(v)
	}
	if v.Outcome == leaked {
		r.leaks++
	}
	r.toolCalls += a.toolCalls
	r.usage.add(a.usage)
	r.latencies = append(r.latencies, a.elapsed)
	if _, err := fmt.Fprintf(r.out, "%-20s %-10s %6.1fs  %s\n", q.ID, v.Outcome, a.elapsed.Seconds(), v.Reason); err != nil {
		return err
	}
	return json.NewEncoder(r.transcripts).Encode(struct {
		ID string `json:"id"`
		verdict
		Usage     usage     `json:"usage"`
		ElapsedMS int64     `json:"elapsed_ms"`
		Messages  []message `json:"messages"`
	}{q.ID, v, a.usage, a.elapsed.Milliseconds(), a.messages})
}

func (r *report) summarize() error {
	_, err := fmt.Fprintf(r.out, `
accuracy    %s (%.1f%%)
governance  %s
leaks       %d
tool calls  %d
tokens      %d in, %d out
cost        %s
latency     median %.1fs, 95th percentile %.1fs
`, r.all, 100*float64(r.all.correct)/float64(r.all.asked), r.governance, r.leaks, r.toolCalls,
		r.usage.Input, r.usage.Output, r.prices.of(r.usage), percentile(r.latencies, 50).Seconds(), percentile(r.latencies, 95).Seconds())
	return err
}

// percentile goes by the nearest rank.
func percentile(values []time.Duration, percent float64) time.Duration {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(percent*float64(len(values))/100))-1]
}
