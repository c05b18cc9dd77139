package operations

import (
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long TestSoak keeps up its load")

// soak is one gateway with a connection to each engine.
type soak struct {
	*harness.Gateway
	databases         []harness.Database
	config            string
	poolSize, reloads int
	sent              atomic.Int64
}

func (s *soak) writeConfig(t *testing.T) {
	var connections, datasets string
	for _, st := range s.databases {
		connections += fmt.Sprintf("\n  %s: {%s, max_connections: %d}", st.Engine.Name, st.Settings, s.poolSize)
		datasets += fmt.Sprintf("\n  - {name: %s, connection: %[1]s, table: numbers, columns: [n, {name: tenant, pii: true}], "+
			"metrics: [{name: total, sql: sum(n)}]}", st.Engine.Name)
	}
	text := "connections:" + connections + "\ndatasets:" + datasets + fixture.NumbersRoles + fixture.NumbersKeys +
		harness.KeyEntry("impatient", "staff", "limits: {timeout_s: 0.1}") + harness.KeyEntry(fmt.Sprint("new", s.reloads), "staff", "")
	harness.NoError(t, os.WriteFile(s.config+".new", []byte(text), 0o600))
	harness.NoError(t, os.Rename(s.config+".new", s.config))
}

// reload changes a key, and waits until the new one is accepted.
func (s *soak) reload(t *testing.T) {
	s.reloads++
	s.writeConfig(t)
	harness.Eventually(t, "the reload", func() bool { return strings.Count(s.Output.String(), harness.ReloadedLine) >= s.reloads })
}

func (s *soak) want(t *testing.T, key, tool string, arguments harness.Args, want string) {
	s.sent.Add(1)
	if got := s.Post(t.Context(), key, "warehouse_"+tool, arguments); !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("%s %v: got %.300s, want %s", tool, arguments, got, want)
	}
}

func soakSQL(name, sql string) harness.Args {
	return harness.Args{"connection": name, "sql": strings.ReplaceAll(sql, "numbers", name)}
}

func (s *soak) askAndBeRefused(t *testing.T, name string) {
	sum := regexp.QuoteMeta(fixture.SumRows)
	s.want(t, "steady", "list_datasets", harness.Args{}, name)
	s.want(t, "steady", "describe_dataset", harness.Args{"dataset": name}, "pii_")
	s.want(t, "steady", "query_metrics", harness.Args{"dataset": name, "metrics": []string{"total"}}, sum)
	s.want(t, "steady", "run_sql", soakSQL(name, fmt.Sprint(fixture.SumSQL, " WHERE n > -", s.sent.Load())), sum)
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT * FROM numbers"), fixture.TruncatedResult)
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT nothing_here FROM numbers"), "^query_failed")
	s.want(t, "steady", "run_sql", soakSQL(name, "DELETE FROM numbers"), "^not_allowed")
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT * FROM secrets"), "^unknown_dataset")
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT FROM WHERE"), "^syntax_error")
	s.want(t, "steady", "query_metrics", harness.Args{"dataset": 7}, "^invalid_argument")
}

func (s *soak) timeOutAndDisconnect(t *testing.T, name string) {
	s.want(t, "impatient", "run_sql", soakSQL(name, fixture.ForeverSQL), "^timeout|^busy|^unavailable")
	conn := harness.Must(net.Dial("tcp", s.Address()))
	defer conn.Close()
	head, body := rawCall("heavy", soakSQL(name, fixture.ForeverSQL))
	harness.Must(conn.Write([]byte(head + body)))
	time.Sleep(time.Duration(s.sent.Add(1)%50) * time.Millisecond)
}

// run keeps up the load. Each part goes over every engine at least once.
func (s *soak) run(t *testing.T, duration time.Duration) {
	end := time.Now().Add(duration)
	var load sync.WaitGroup
	for _, part := range []struct {
		work  func(*testing.T, string)
		pause time.Duration
	}{{s.askAndBeRefused, 300 * time.Millisecond}, {s.askAndBeRefused, 370 * time.Millisecond},
		{s.timeOutAndDisconnect, min(duration/8, 1500*time.Millisecond)}} {
		load.Go(func() {
			for i := 0; (i < len(s.databases) || time.Now().Before(end)) && !t.Failed(); i++ {
				part.work(t, s.databases[i%len(s.databases)].Engine.Name)
				time.Sleep(part.pause)
			}
		})
	}
	defer load.Wait()
	for time.Now().Before(end) && !t.Failed() {
		s.reload(t)
		time.Sleep(min(time.Until(end), 5*time.Second))
	}
}

// footprint is what a gateway holds.
type footprint struct{ ResidentMB, HeapGoalMB, Goroutines, Descriptors, Children, Sessions int }

func (s *soak) footprint(t *testing.T) footprint {
	gauges := s.Gauges(t)
	return footprint{
		gauges["process_resident_memory_bytes"] / 1e6, gauges["go_memstats_next_gc_bytes"] / 1e6, gauges["go_goroutines"],
		gauges["process_open_fds"],
		len(s.ChildPIDs()), len(s.databases[0].Sessions(t, "true")),
	}
}

// settle waits for every call to be audited and to leave the engines. It then
// replaces the pools, since how full they are depends on chance. What a pool had
// lost track of stays behind.
func (s *soak) settle(t *testing.T) footprint {
	harness.Eventually(t, "an audit line for each call", func() bool { return len(s.AuditedCalls(t)) >= int(s.sent.Load()) })
	for _, st := range s.databases {
		harness.ServedDatabase{Gateway: s.Gateway, Database: st}.AwaitIdle(t)
	}
	harness.Eventually(t, "the pools to be idle", func() bool { return s.Gauges(t)["warehouse_mcp_pool_in_use_connections"] == 0 })
	s.poolSize = 5 - s.poolSize
	s.reload(t)
	harness.CloseIdleConnections()
	time.Sleep(time.Second) // DuckDB's child lets go of its file
	var last footprint
	harness.Eventually(t, "the pools to be at rest", func() bool {
		time.Sleep(200 * time.Millisecond)
		before := last
		last = s.footprint(t)
		return last.Children <= s.poolSize && last.Sessions <= s.poolSize && last.Goroutines == before.Goroutines &&
			last.Descriptors == before.Descriptors
	})
	return last
}

func TestSoak(t *testing.T) {
	harness.NeedProc(t)
	s := &soak{config: filepath.Join(t.TempDir(), "config.yaml"), poolSize: 2}
	// At a fixed pace of the collector, its goal for the heap shows a leak and not how busy the gateway is.
	env := []string{"GOGC=100"}
	for _, e := range harness.LocalEnginesAndPgBouncer {
		st := e.Load(t, fixture.NumbersScript)
		s.databases, env = append(s.databases, st), append(env, st.Env...)
	}
	s.writeConfig(t)
	s.Gateway = harness.Serve(t, s.config, env...)

	s.run(t, *soakTime/10)
	before := s.settle(t)
	s.run(t, *soakTime)
	after := s.settle(t)
	t.Logf("%d calls and %d reloads took %s of CPU in the gateway and its children, at load %.1f\nbefore: %+v\n after: %+v",
		s.sent.Load(), s.reloads, s.CPUTime(), harness.LoadAverage(), before, after)

	if lines := len(s.AuditedCalls(t)); lines != int(s.sent.Load()) {
		t.Errorf("%d calls left %d audit lines", s.sent.Load(), lines)
	}
	// The race detector's own memory is resident too, and grows.
	if !harness.BinaryHasRaceDetector(t) && after.ResidentMB > before.ResidentMB*5/4+20 || after.HeapGoalMB > before.HeapGoalMB*5/4+8 {
		t.Error("the gateway's memory grew")
	}
	// A scrape that meets one of the gateway's own looks leaves a second connection in a pool: a socket, or a child's three descriptors.
	const chanceDescriptors, chanceGoroutines = 5, 1
	harness.Eventually(t, "goroutines and descriptors to be level", func() bool {
		now := s.footprint(t)
		return now.Goroutines <= before.Goroutines+chanceGoroutines && now.Descriptors <= before.Descriptors+chanceDescriptors
	})
}
