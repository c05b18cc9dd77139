package integration

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	speedConnections = 16
	speedRounds      = 7
	speedRound       = 2 * time.Second
)

// sqlEndpoint is an MCP server's tool that runs SQL.
type sqlEndpoint struct{ base, key, tool string }

func (s *server) sqlEndpoint(key string) sqlEndpoint {
	return sqlEndpoint{s.base, key, "warehouse_run_sql"}
}

// wire is a kept-alive connection. It is lighter than net/http's client, which
// would take as much of the machine as the server that it measures.
type wire struct {
	sqlEndpoint
	net.Conn
	replies *bufio.Reader
	body    bytes.Buffer
}

func (e sqlEndpoint) dial() *wire {
	conn := must(net.Dial("tcp", strings.TrimPrefix(e.base, "http://")))
	return &wire{sqlEndpoint: e, Conn: conn, replies: bufio.NewReaderSize(conn, 64<<10)}
}

// ask returns the reply's body, which lasts until the next call.
func (w *wire) ask(sql string) ([]byte, error) {
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + w.tool + `","arguments":{"sql":` + string(must(json.Marshal(sql))) + `}}}`
	if _, err := fmt.Fprintf(w, "POST /mcp HTTP/1.1\r\nHost: %s\r\nX-Api-Key: %s\r\nMcp-Protocol-Version: 2025-06-18\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		w.RemoteAddr(), w.key, len(call), call); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(w.replies, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	w.body.Reset()
	_, err = w.body.ReadFrom(response.Body)
	return w.body.Bytes(), err
}

// workload writes a query around a random number, and a check of its reply.
type workload func(random int) (sql string, right func(reply []byte) bool)

// callsPerSecond keeps every connection busy for one round.
func callsPerSecond(b *testing.B, e sqlEndpoint, work workload) float64 {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for range speedConnections {
		group.Go(func() error {
			w := e.dial()
			defer w.Close()
			for time.Since(began) < speedRound {
				sql, right := work(rand.Int())
				if reply, err := w.ask(sql); err != nil || !right(reply) {
					return errors.Join(err, fmt.Errorf("%s gives %.500s", sql, reply))
				}
				calls.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	return float64(calls.Load()) / time.Since(began).Seconds()
}

func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// inTurns measures two things alternately, after one unrecorded round.
func inTurns(rounds int, first, second func() float64) (firsts, seconds []float64) {
	for round := range rounds + 1 {
		if round%2 == 0 {
			firsts, seconds = append(firsts, first()), append(seconds, second())
		} else {
			seconds, firsts = append(seconds, second()), append(firsts, first())
		}
	}
	return firsts[1:], seconds[1:]
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// reportRatio reports the median of the rounds' ratios, and their range.
func reportRatio(b *testing.B, unit string, ours, theirs []float64) {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ratios), "ratio")
	b.ReportMetric(slices.Min(ratios), "ratio-lowest")
	b.ReportMetric(slices.Max(ratios), "ratio-highest")
	b.ReportMetric(median(ours), unit)
	b.ReportMetric(median(theirs), unit+"-baseline")
}
