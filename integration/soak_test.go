package integration

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long TestSoak keeps up its load")

// soak is one gateway with a connection on each route.
type soak struct {
	*server
	stores            []store
	config            string
	poolSize, reloads int
	sent              atomic.Int64
}

func (s *soak) writeConfig(t *testing.T) {
	var connections, datasets string
	for _, st := range s.stores {
		connections += fmt.Sprintf("\n  %s: {%s, max_connections: %d}", st.name, st.connection, s.poolSize)
		datasets += fmt.Sprintf("\n  - {name: %s, connection: %[1]s, table: numbers, columns: [n, {name: tenant, pii: true}], metrics: [{name: total, sql: sum(n)}]}", st.name)
	}
	text := "connections:" + connections + "\ndatasets:" + datasets + rigRoles + rigKeys +
		keyEntry("hasty", "staff", "limits: {timeout_s: 0.1}") + keyEntry(fmt.Sprint("new", s.reloads), "staff", "")
	succeed(t, os.WriteFile(s.config+".new", []byte(text), 0o600))
	succeed(t, os.Rename(s.config+".new", s.config))
}

// reload changes a key, and waits until the new one is accepted.
func (s *soak) reload(t *testing.T) {
	s.reloads++
	s.writeConfig(t)
	eventually(t, "the reload", func() bool { return strings.Count(s.output.String(), reloadedLine) >= s.reloads })
}

func (s *soak) want(t *testing.T, key, tool string, arguments args, want string) {
	s.sent.Add(1)
	if got := s.post(t.Context(), key, "warehouse_"+tool, arguments); !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("%s %v: got %.300s, want %s", tool, arguments, got, want)
	}
}

func soakSQL(name, sql string) args {
	return args{"connection": name, "sql": strings.ReplaceAll(sql, "numbers", name)}
}

func (s *soak) askAndBeRefused(t *testing.T, name string) {
	sum := regexp.QuoteMeta(sumRows)
	s.want(t, "steady", "list_datasets", args{}, name)
	s.want(t, "steady", "describe_dataset", args{"dataset": name}, "pii_")
	s.want(t, "steady", "query_metrics", args{"dataset": name, "metrics": []string{"total"}}, sum)
	s.want(t, "steady", "run_sql", soakSQL(name, fmt.Sprint(sumSQL, " WHERE n > -", s.sent.Load())), sum)
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT * FROM numbers"), cutResult)
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT nothing_here FROM numbers"), "^query_failed")
	s.want(t, "steady", "run_sql", soakSQL(name, "DELETE FROM numbers"), "^not_allowed")
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT * FROM secrets"), "^unknown_dataset")
	s.want(t, "steady", "run_sql", soakSQL(name, "SELECT FROM WHERE"), "^syntax_error")
	s.want(t, "steady", "query_metrics", args{"dataset": 7}, "^invalid_argument")
}

func (s *soak) timeOutAndLeave(t *testing.T, name string) {
	s.want(t, "hasty", "run_sql", soakSQL(name, foreverSQL), "^timeout|^busy|^unavailable")
	conn := must(s.dialRaw())
	defer conn.Close()
	head, body := rawCall("greedy", soakSQL(name, foreverSQL))
	must(conn.Write([]byte(head + body)))
	time.Sleep(time.Duration(s.sent.Add(1)%50) * time.Millisecond)
}

// run keeps up the load. Each part goes over every route at least once.
func (s *soak) run(t *testing.T, duration time.Duration) {
	end := time.Now().Add(duration)
	var load sync.WaitGroup
	for _, part := range []struct {
		work  func(*testing.T, string)
		pause time.Duration
	}{{s.askAndBeRefused, 300 * time.Millisecond}, {s.askAndBeRefused, 370 * time.Millisecond}, {s.timeOutAndLeave, min(duration/8, 1500*time.Millisecond)}} {
		load.Go(func() {
			for i := 0; (i < len(s.stores) || time.Now().Before(end)) && !t.Failed(); i++ {
				part.work(t, s.stores[i%len(s.stores)].name)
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
	gauges := s.gauges(t)
	return footprint{
		gauges["process_resident_memory_bytes"] / 1e6, gauges["go_memstats_next_gc_bytes"] / 1e6, gauges["go_goroutines"], gauges["process_open_fds"],
		len(s.childPIDs()), len(s.stores[0].sessions(t, "true")),
	}
}

// settle waits for every call to be audited and to leave the engines. It then
// replaces the pools, since how full they are depends on chance. What a pool had
// lost track of stays behind.
func (s *soak) settle(t *testing.T) footprint {
	eventually(t, "an audit line for each call", func() bool { return len(s.calls(t)) >= int(s.sent.Load()) })
	for _, st := range s.stores {
		rig{s.server, st}.awaitRest(t)
	}
	eventually(t, "the pools to be idle", func() bool { return s.gauges(t)["warehouse_mcp_pool_in_use_connections"] == 0 })
	s.poolSize = 5 - s.poolSize
	s.reload(t)
	http.DefaultTransport.(*http.Transport).CloseIdleConnections()
	var last footprint
	eventually(t, "one connection on each route, and no change", func() bool {
		time.Sleep(200 * time.Millisecond)
		before := last
		last = s.footprint(t)
		return last.Children == len(fileRoutes) && last.Sessions == 1 && last.Goroutines == before.Goroutines && last.Descriptors == before.Descriptors
	})
	return last
}

func TestSoak(t *testing.T) {
	needProc(t)
	s := &soak{config: filepath.Join(t.TempDir(), "config.yaml"), poolSize: 2}
	var env []string
	for _, route := range allRoutes {
		st := route.fill(t, numbersScript)
		s.stores, env = append(s.stores, st), append(env, st.env...)
	}
	s.writeConfig(t)
	s.server = serve(t, s.config, env...)

	s.run(t, *soakTime/10)
	before := s.settle(t)
	s.run(t, *soakTime)
	after := s.settle(t)
	used := readProcStat(procFolder(s.cmd.Process.Pid))
	t.Logf("%d calls and %d reloads took %s of CPU in the gateway and its children, at load %.1f\nbefore: %+v\n after: %+v",
		s.sent.Load(), s.reloads, used.cpu+used.reapedCPU, loadAverage(), before, after)

	if lines := len(s.calls(t)); lines != int(s.sent.Load()) {
		t.Errorf("%d calls left %d audit lines", s.sent.Load(), lines)
	}
	// The race detector's own memory is resident too, and grows.
	if len(buildFlags) == 0 && after.ResidentMB > before.ResidentMB*5/4+20 || after.HeapGoalMB > before.HeapGoalMB*5/4+8 {
		t.Error("the gateway's memory grew")
	}
	eventually(t, "goroutines and descriptors to be level", func() bool {
		now := s.footprint(t)
		return now.Goroutines <= before.Goroutines && now.Descriptors <= before.Descriptors
	})
}
