package harness

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"warehouse-mcp/integration/harness/sqlrunner/protocol"
)

// DirectConn asks an engine through its ordinary driver, with no gateway between. The driver runs in the
// sqlrunner program, so that no suite has to link DuckDB. It is not for concurrent use.
type DirectConn struct {
	requests *gob.Encoder
	answers  *gob.Decoder
	stop     func()
	pid      int
	driver   string
}

// OpenDirect connects with the database/sql driver duckdb, sqlite3, pgx or mysql, until Close or the test's end.
func OpenDirect(t testing.TB, driver, dsn string) *DirectConn {
	t.Helper()
	cmd := exec.Command(built(t, buildSQLRunner), driver, dsn)
	cmd.Stderr = os.Stderr
	in, out := Must(cmd.StdinPipe()), Must(cmd.StdoutPipe())
	NoError(t, cmd.Start())
	c := &DirectConn{requests: gob.NewEncoder(in), answers: gob.NewDecoder(out), pid: cmd.Process.Pid, driver: driver}
	c.stop = sync.OnceFunc(func() {
		if err := errors.Join(in.Close(), cmd.Wait()); err != nil {
			t.Errorf("closing %s: %v", driver, err)
		}
	})
	t.Cleanup(c.stop)
	return c
}

// OpenDuckDB opens a DuckDB file to read, as a gateway may at the same time.
func OpenDuckDB(t testing.TB, path string) *DirectConn {
	t.Helper()
	return OpenDirect(t, "duckdb", path+"?access_mode=read_only&autoinstall_known_extensions=false")
}

// OpenDirect connects to a local engine's database to read, with the gateway's login.
func (d Database) OpenDirect(t testing.TB) *DirectConn {
	t.Helper()
	switch d.Engine.Kind {
	case "duckdb":
		return OpenDuckDB(t, d.File)
	case "sqlite":
		return OpenDirect(t, "sqlite3", "file:"+d.File+"?mode=ro")
	case "mysql":
		return OpenDirect(t, "mysql", mysqlDriverDSN(d.DSN()))
	}
	return OpenDirect(t, "pgx", d.DSN())
}

// CPUTime is what the driver's process has used.
func (c *DirectConn) CPUTime() time.Duration { return ProcessCPUTime(c.pid) }

// Close returns once the driver has closed the database.
func (c *DirectConn) Close() { c.stop() }

// Exec runs a script, which may hold many statements.
func (c *DirectConn) Exec(t testing.TB, script string) {
	t.Helper()
	c.send(t, protocol.Request{SQL: script, IsScript: true})
}

// Ask runs a query that must succeed.
func (c *DirectConn) Ask(t testing.TB, query string) Answer {
	t.Helper()
	return c.send(t, protocol.Request{SQL: query})
}

// TryAsk runs a query that the engine may refuse.
func (c *DirectConn) TryAsk(t testing.TB, query string) (Answer, error) {
	t.Helper()
	return c.exchange(t, protocol.Request{SQL: query})
}

func (c *DirectConn) send(t testing.TB, request protocol.Request) Answer {
	t.Helper()
	answer, err := c.exchange(t, request)
	if err != nil {
		t.Fatalf("%.2000s: %v", request.SQL, err)
	}
	return answer
}

func (c *DirectConn) exchange(t testing.TB, request protocol.Request) (Answer, error) {
	t.Helper()
	var response protocol.Response
	NoError(t, c.requests.Encode(request))
	NoError(t, c.answers.Decode(&response))
	if response.Error != "" {
		return Answer{}, errors.New(response.Error)
	}
	return Answer{Columns: response.Columns, Rows: response.Rows, Took: response.Took}, nil
}

// Answer is a result from an engine asked directly.
type Answer struct {
	Columns []string
	// Rows holds nil, float64, time.Time, or else a value's text.
	Rows [][]any
	// Took is the time in the driver, without the way to this process.
	Took time.Duration
}

// Texts returns the first column, which must hold text and no NULL.
func (a Answer) Texts() (all []string) {
	for _, row := range a.Rows {
		all = append(all, row[0].(string))
	}
	return all
}

// Differs says how a gateway's table departs from the answer, if it does.
func (a Answer) Differs(got Table, ordered bool) string {
	var rows [][]any
	decoder := json.NewDecoder(bytes.NewReader(got.Rows))
	decoder.UseNumber()
	if err := decoder.Decode(&rows); err != nil {
		return err.Error()
	}
	if !slices.Equal(got.Columns, a.Columns) || len(rows) != len(a.Rows) {
		return fmt.Sprintf("got %d rows of %q, want %d of %q", len(rows), got.Columns, len(a.Rows), a.Columns)
	}
	for i, want := range a.Rows {
		at := slices.IndexFunc(rows, func(row []any) bool { return slices.EqualFunc(row, want, sameValue) })
		if at < 0 || ordered && at > 0 {
			return fmt.Sprintf("row %d is %v, want %v (found: %v)", i+1, rows[0], want, at >= 0)
		}
		rows[at] = rows[0]
		rows = rows[1:]
	}
	return ""
}

var decimalText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

// sameValue compares a value from JSON with one from a driver. Only floats, whose
// sums depend on the order of adding, may differ in their last digits.
func sameValue(got, want any) bool {
	text := fmt.Sprint(got)
	switch want := want.(type) {
	case nil:
		return got == nil
	case float64:
		return sameFloat(text, want)
	case time.Time:
		instant := want.UTC().Format(time.RFC3339Nano)
		return text == instant || text+"Z" == instant || text+"T00:00:00Z" == instant
	default:
		_, isNumber := got.(json.Number)
		return got != nil && text == fmt.Sprint(want) && (!isNumber || decimalText.MatchString(text))
	}
}

func sameFloat(text string, want float64) bool {
	const tolerance = 1e-6
	got, err := json.Number(text).Float64()
	return err == nil && (got == want || math.Abs(got-want) <= tolerance*math.Abs(want) || math.IsNaN(got) && math.IsNaN(want))
}

// DeclareAll writes a dataset for each table of db, with the given columns personal.
func DeclareAll(t testing.TB, db *DirectConn, personal ...string) string {
	t.Helper()
	var config strings.Builder
	config.WriteString("limits: {max_rows: 100000, max_result_chars: 100000000, timeout_s: 300, requests_per_minute: 100000000}\ndatasets:")
	previous, schema := "", "current_schema()"
	if db.driver == "mysql" {
		schema = "database()"
	}
	for _, row := range db.Ask(t, `SELECT concat(table_name), concat(column_name) FROM information_schema.columns
		WHERE table_schema = `+schema+` ORDER BY table_name, ordinal_position`).Rows {
		table, column := row[0].(string), row[1].(string)
		if table != previous {
			fmt.Fprintf(&config, "\n  - name: %s\n    table: %s\n    columns:", strings.ToLower(table), table)
		}
		fmt.Fprintf(&config, "\n      - {name: %q, pii: %v}", column, slices.Contains(personal, column))
		previous = table
	}
	return config.String() + "\n"
}
