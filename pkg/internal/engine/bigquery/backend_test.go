package bigquery

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	bigquerydialect "warehouse-mcp/pkg/internal/engine/bigquery/dialect"
	"warehouse-mcp/pkg/internal/fault"
)

const (
	gigabyte = 1_000_000_000
	items    = testenv.BigQueryDataset + ".items"
)

type (
	script = testenv.BigQueryScript
	faults = []testenv.BigQueryFault
)

func open(t *testing.T, endpoint string) *Backend {
	t.Helper()
	b, err := New(Options{
		Project: testenv.BigQueryProject, Dataset: testenv.BigQueryDataset, MaximumBytesBilled: gigabyte, Endpoint: endpoint, MaxConnections: 1,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

// standIn gives a server that holds the suite's fixture, and a backend on it.
func standIn(t *testing.T) (*testenv.BigQueryServer, *Backend) {
	t.Helper()
	server := testenv.BigQuery(t)
	server.Exec(t, strings.NewReplacer("TEXT", "STRING", "INTEGER", "INT64", "DECIMAL", "NUMERIC").Replace(backendtest.Fixture))
	return server, open(t, server.URL)
}

func lastJob(t *testing.T, server *testenv.BigQueryServer) testenv.BigQueryJob {
	t.Helper()
	jobs := server.History(t).Jobs
	if len(jobs) == 0 {
		t.Fatal("no job was started")
	}
	return jobs[len(jobs)-1]
}

// eventually polls. Its limit only keeps a broken test from hanging.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantFailure(t *testing.T, err error, code fault.Code) *engine.Failure {
	t.Helper()
	failure, ok := errors.AsType[*engine.Failure](err)
	if !ok || failure.Code != code {
		t.Fatalf("got %#v, want a failure with the code %s", err, code)
	}
	return failure
}

// contract is the suite's engine, on the stand-in or on the service.
func contract(b *Backend, qualifier string) backendtest.Engine {
	return backendtest.Engine{
		Open:        func(*testing.T) engine.Backend { return b },
		Qualifier:   qualifier,
		Placeholder: bigquerydialect.Dialect{}.Placeholder,
		Spellings: map[string]string{
			"values/decimal":           `NUMERIC '1234567890123.45'`,
			"values/long decimal":      `NUMERIC '12345678901234567890.123456789'`,
			"values/float":             `CAST(0.1 AS FLOAT64) + CAST(0.2 AS FLOAT64)`,
			"values/nan":               `IEEE_DIVIDE(0, 0)`,
			"values/infinity":          `IEEE_DIVIDE(1, 0)`,
			"values/negative infinity": `IEEE_DIVIDE(-1, 0)`,
			"values/timestamp":         `DATETIME '2024-02-29 01:02:03.000456'`,
			"values/instant":           `TIMESTAMP '2024-03-01 01:00:00.5+02:00'`,
			"values/interval":          `INTERVAL '1-2 3 4:5:6.5' YEAR TO SECOND`,
			"values/bytes":             `b'\x00\xff\x10'`,
			"values/json":              `JSON '{"a": [1.5, null, 9007199254740993], "b": "x"}'`,
		},
		Exceptions: map[string]string{
			"values/infinite date":      "BigQuery has no infinite dates",
			"values/infinite timestamp": "BigQuery has no infinite timestamps",
			"values/uuid":               "BigQuery has no UUID type",
			"values/array":              "BigQuery refuses to return an array that holds a NULL",
		},
		Endless: "SELECT count(*) AS n FROM UNNEST(GENERATE_ARRAY(1, 5000)) a, UNNEST(GENERATE_ARRAY(1, 5000)) b, " +
			"UNNEST(GENERATE_ARRAY(1, 5000)) c WHERE a + b + c = 7",
		FileAccess: func(existing, _ string) []string {
			return []string{
				"LOAD DATA INTO " + qualifier + "items FROM FILES (format = 'CSV', uris = ['" + existing + "'])",
				"CREATE EXTERNAL TABLE " + qualifier + "made OPTIONS (format = 'CSV', uris = ['" + existing + "'])",
			}
		},
		Writes: []string{
			"TRUNCATE TABLE " + qualifier + "items",
			"MERGE " + qualifier + "items USING (SELECT 1) ON TRUE WHEN MATCHED THEN DELETE",
			"BEGIN DELETE FROM " + qualifier + "items WHERE TRUE; END",
		},
	}
}

func TestContract(t *testing.T) {
	server, b := standIn(t)
	engine := contract(b, testenv.BigQueryDataset+".")
	engine.Exceptions["values/nan"] = "the stand-in's engine turns NaN into NULL; TestValuesAsTheAPIWritesThem has it"
	engine.Running = func(t *testing.T) bool {
		return slices.ContainsFunc(server.History(t).Jobs, func(job testenv.BigQueryJob) bool { return job.Running })
	}
	backendtest.Run(t, engine)
}

func TestCredentialsAreLookedUpLateAndAgain(t *testing.T) {
	_, b := standIn(t)
	lookUps := 0
	b.connector.authorize = func(next http.RoundTripper) (http.RoundTripper, error) {
		if lookUps++; lookUps == 1 {
			return nil, errors.New("could not find default credentials")
		}
		return next, nil
	}
	if failure := wantFailure(t, b.Ping(t.Context()), fault.Unavailable); !strings.Contains(failure.Engine, "default credentials") {
		t.Errorf("the operator is told %q", failure.Engine)
	}
	backendtest.WantRows(t, b, backendtest.Query("SELECT 1"), "[[1]]")
	if err := b.Ping(t.Context()); err != nil || lookUps != 2 {
		t.Errorf("got %v after %d look-ups", err, lookUps)
	}
}

func TestEndpointMayNameTheAPIPath(t *testing.T) {
	server := testenv.BigQuery(t)
	for _, path := range []string{"/", "/bigquery/v2", "/bigquery/v2/"} {
		if err := open(t, server.URL+path).Ping(t.Context()); err != nil {
			t.Errorf("%s: %#v", path, err)
		}
	}
}

func TestAnEndpointThatIsNotBigQueryIsUnavailable(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"empty JSON": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) },
		"a page":     func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		"not found":  http.NotFound,
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("a redirect was followed")
			}
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			if wantFailure(t, open(t, server.URL).Ping(t.Context()), fault.Unavailable).Engine == "" {
				t.Error("the operator is told no cause")
			}
		})
	}
}

func TestNoCapIsRefused(t *testing.T) {
	if _, err := New(Options{Project: "p", Endpoint: "http://127.0.0.1"}); err == nil {
		t.Error("a backend was made without a cap")
	}
}
