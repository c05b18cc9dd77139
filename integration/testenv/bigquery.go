package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"syscall"
	"testing"
)

// The stand-in's Exec puts its tables here.
const (
	BigQueryProject = "test-project"
	BigQueryDataset = "warehouse"
)

// BigQueryServer is a running integration/bqserver, which stands in for BigQuery.
type BigQueryServer struct {
	// URL is the connection's endpoint.
	URL string
}

// BigQuery starts an empty stand-in for one test. The program is built apart,
// since that takes minutes.
func BigQuery(tb testing.TB) *BigQueryServer {
	tb.Helper()
	program := builtApart(tb, "integration/bqserver", "WAREHOUSE_MCP_TEST_BQSERVER")
	port, err := freePort()
	if err != nil {
		tb.Fatal(err)
	}
	s := &BigQueryServer{URL: fmt.Sprint("http://127.0.0.1:", port)}
	ready := func() error { return s.control("history", nil, nil) }
	running, err := home{dir: tb.TempDir()}.serve(ready, program, "-port", strconv.Itoa(port))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { running.stop(syscall.SIGKILL) })
	return s
}

// Connection is the YAML of a `connection` that reaches the stand-in.
func (s *BigQueryServer) Connection() string {
	return fmt.Sprintf("{kind: bigquery, project: %s, dataset: %s, endpoint: %q}", BigQueryProject, BigQueryDataset, s.URL)
}

// Exec runs a GoogleSQL script, whose bare names are in BigQueryDataset.
func (s *BigQueryServer) Exec(tb testing.TB, script string) {
	tb.Helper()
	s.must(tb, "exec", map[string]string{"Project": BigQueryProject, "Dataset": BigQueryDataset, "SQL": script}, nil)
}

// Declare sets what the API says of tables, given as a JSON array of its Table
// resources. It makes no table that SQL can read.
func (s *BigQueryServer) Declare(tb testing.TB, tables string) {
	tb.Helper()
	s.must(tb, "declare", json.RawMessage(tables), nil)
}

// BigQueryScript changes the stand-in's answers.
type BigQueryScript struct {
	// Estimates gives the bytes that a query scans for each text that it holds.
	Estimates map[string]int64
	// Scanned, if set, is what a job scans whatever its estimate.
	Scanned int64
	// Accuracy, if set, is what a dry run says of its estimate in place of PRECISE.
	Accuracy string `json:",omitempty"`
	// Statistics, if set, are those of every job that succeeds, as the API writes them.
	Statistics json.RawMessage `json:",omitempty"`
	// StatementType, if set, is what a dry run takes any SQL for.
	StatementType string
	// PageRows, if set, is the most rows in a page.
	PageRows int
	// Hold keeps each job running until it is cancelled or times out.
	Hold bool
	// Result, if set, is the schema and rows of every job, as the API writes them.
	Result json.RawMessage `json:",omitempty"`
	// Permissions holds those that the login has on every table.
	Permissions []string
	// Faults are tried in order.
	Faults []BigQueryFault
}

// BigQueryFault fails requests. Its zero value is an outage.
type BigQueryFault struct {
	// Call is dryRun, insert, getJob, results, cancel, getTable, list, permissions,
	// preview or load; or job, to fail a job as it runs. Empty means all.
	Call string
	// SQL, if set, is text that the query must hold.
	SQL string
	// Times is how often to fail. Zero means always.
	Times int
	// AfterEffect does what was asked, and loses only the reply.
	AfterEffect bool
	// Status is the HTTP status. Zero breaks the connection.
	Status          int
	Reason, Message string
}

// Script replaces the stand-in's script.
func (s *BigQueryServer) Script(tb testing.TB, script BigQueryScript) {
	tb.Helper()
	s.must(tb, "script", script, nil)
}

// BigQueryHistory is what the stand-in has been asked for.
type BigQueryHistory struct {
	// Jobs holds the query jobs in order, without dry runs.
	Jobs []BigQueryJob
	// Calls counts requests, by the names that BigQueryFault.Call takes.
	Calls map[string]int
}

// BigQueryJob is a job that was started.
type BigQueryJob struct {
	ID, SQL                   string
	Parameters, Labels        map[string]string
	MaxBytesBilled, TimeoutMS int64
	HasDefaultDataset         bool
	Running, Cancelled        bool
	RowsSent                  int
}

// History tells what the stand-in has been asked for.
func (s *BigQueryServer) History(tb testing.TB) (history BigQueryHistory) {
	tb.Helper()
	s.must(tb, "history", nil, &history)
	return history
}

func (s *BigQueryServer) must(tb testing.TB, verb string, request, reply any) {
	tb.Helper()
	if err := s.control(verb, request, reply); err != nil {
		tb.Fatalf("the stand-in's %s: %v", verb, err)
	}
}

func (s *BigQueryServer) control(verb string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := http.Post(s.URL+"/control/"+verb, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(body, reply)
}
