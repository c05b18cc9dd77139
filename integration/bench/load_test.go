package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"warehouse-mcp/integration/harness"
)

const (
	speedConnections = 16
	speedRounds      = 7
)

var speedRound = flag.Duration("round", 2*time.Second, "how long each round of a comparison of calls a second lasts")

// typeScriptRevision is the protocol revision that the official TypeScript client, version 1.32, asks for.
const typeScriptRevision = "2025-11-25"

// toolEndpoint is one tool of an MCP server, as one key calls it.
type toolEndpoint struct{ address, key, tool, revision string }

func runSQLEndpoint(s *harness.Gateway, key string) toolEndpoint {
	return toolEndpoint{s.Address(), key, "warehouse_run_sql", typeScriptRevision}
}

// keptAliveConn is a kept-alive connection. It is lighter than net/http's client, which
// would take as much of the machine as the server that it measures.
type keptAliveConn struct {
	toolEndpoint
	net.Conn
	replies *bufio.Reader
	body    bytes.Buffer
	calls   int
}

func (e toolEndpoint) dial() *keptAliveConn {
	conn := harness.Must(net.Dial("tcp", e.address))
	return &keptAliveConn{toolEndpoint: e, Conn: conn, replies: bufio.NewReaderSize(conn, 64<<10)}
}

// typeScriptRequest has the headers that the official TypeScript client sends under Node, in its order and spelling.
const typeScriptRequest = "POST /mcp HTTP/1.1\r\nhost: %s\r\nconnection: keep-alive\r\nmcp-protocol-version: %s\r\n%s" +
	"content-type: application/json\r\naccept: application/json, text/event-stream\r\naccept-language: *\r\nsec-fetch-mode: cors\r\n" +
	"user-agent: node\r\naccept-encoding: gzip, deflate\r\ncontent-length: %d\r\n\r\n%s"

// ask calls the tool as that client does, and returns the reply's body, which lasts until the next call.
func (c *keptAliveConn) ask(arguments harness.Args) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(arguments); err != nil {
		return nil, err
	}
	c.calls++
	call := fmt.Sprintf(`{"method":"tools/call","params":{"name":%q,"arguments":%s},"jsonrpc":"2.0","id":%d}`,
		c.tool, bytes.TrimSpace(encoded.Bytes()), c.calls)
	var authorization string
	if c.key != "" {
		authorization = "Authorization: Bearer " + c.key + "\r\n"
	}
	if _, err := fmt.Fprintf(c, typeScriptRequest, c.address, c.revision, authorization, len(call), call); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(response.Body)
	return c.body.Bytes(), err
}

// workload writes a tool's arguments around a random number, and a check of its reply.
type workload func(random int) (arguments harness.Args, right func(reply []byte) bool)

func replyHolds(text string) func([]byte) bool {
	return func(reply []byte) bool { return bytes.Contains(reply, []byte(text)) }
}

// fixedSQL always sends one query, whose reply must hold want.
func fixedSQL(sql, want string) workload {
	return func(int) (harness.Args, func([]byte) bool) { return harness.Args{"sql": sql}, replyHolds(want) }
}

// keepBusy calls on each connection at least once, and until the duration is over.
func keepBusy(b *testing.B, e toolEndpoint, work workload, connections int, duration time.Duration) (calls int, took time.Duration) {
	conns := make([]*keptAliveConn, connections)
	for i := range conns {
		conns[i] = e.dial()
		defer conns[i].Close()
	}
	var group errgroup.Group
	began := time.Now()
	for _, c := range conns {
		group.Go(func() error {
			for c.calls == 0 || time.Since(began) < duration {
				arguments, right := work(rand.Int())
				if reply, err := c.ask(arguments); err != nil || !right(reply) {
					return errors.Join(err, fmt.Errorf("%v gives %.500s", arguments, reply))
				}
			}
			return nil
		})
	}
	harness.NoError(b, group.Wait())
	took = time.Since(began)
	for _, c := range conns {
		calls += c.calls
	}
	return calls, took
}

// callsPerSecond keeps every connection busy for one round.
func callsPerSecond(b *testing.B, e toolEndpoint, work workload) float64 {
	calls, took := keepBusy(b, e, work, speedConnections, *speedRound)
	return float64(calls) / took.Seconds()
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
