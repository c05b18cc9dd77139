package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"warehouse-mcp/integration/testenv"
)

// NeedProc skips a test on a system without /proc.
func NeedProc(tb testing.TB) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		testenv.Missing(tb, "Linux's /proc")
	}
}

// procStat is what the kernel says of a process or thread. It is zero once that is gone.
type procStat struct {
	runnable bool
	parent   int
	// cpu is its own time, and reapedCPU that of its children that have ended.
	cpu, reapedCPU time.Duration
}

func readProcStat(folder string) procStat {
	text, _ := os.ReadFile(folder + "/stat")
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	if len(fields) < 15 {
		return procStat{}
	}
	number := func(i int) int { return Must(strconv.Atoi(fields[i])) }
	const tick = 10 * time.Millisecond
	return procStat{fields[0] == "R", number(1), time.Duration(number(11)+number(12)) * tick, time.Duration(number(13)+number(14)) * tick}
}

func procFolder(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// MemoryMB reads a size such as VmRSS or its peak, VmHWM.
func MemoryMB(pid int, field string) (mb float64) {
	text, _ := os.ReadFile(procFolder(pid) + "/status")
	_, rest, _ := strings.Cut(string(text), field+":")
	_, _ = fmt.Sscan(rest, &mb) // a process that is gone has none
	return mb * 1024 / 1e6
}

// LoadAverage is the machine's, over the last minute.
func LoadAverage() float64 {
	return Must(strconv.ParseFloat(strings.Fields(ReadFile("/proc/loadavg"))[0], 64))
}

// ChildPIDs lists the processes in which the gateway runs DuckDB or SQLite.
func (g *Gateway) ChildPIDs() (pids []int) {
	for _, folder := range Must(filepath.Glob("/proc/[0-9]*")) {
		if readProcStat(folder).parent == g.Cmd.Process.Pid {
			pids = append(pids, Must(strconv.Atoi(filepath.Base(folder))))
		}
	}
	return pids
}

// Computing returns those of the processes that use a core, or wait for one.
func Computing(pids ...int) (busy []int) {
	before := make([]time.Duration, len(pids))
	for i, pid := range pids {
		before[i] = readProcStat(procFolder(pid)).cpu
	}
	time.Sleep(50 * time.Millisecond)
	isRunnable := func(thread string) bool { return readProcStat(thread).runnable }
	for i, pid := range pids {
		if readProcStat(procFolder(pid)).cpu > before[i]+10*time.Millisecond || slices.ContainsFunc(threadFolders(pid), isRunnable) {
			busy = append(busy, pid)
		}
	}
	return busy
}

func threadFolders(pid int) []string { return Must(filepath.Glob(procFolder(pid) + "/task/*")) }

// CPUTime is what the gateway and its children have used. The scheduler counts it in nanoseconds, where stat has ticks of 10 ms.
func (g *Gateway) CPUTime() time.Duration {
	total := readProcStat(procFolder(g.Cmd.Process.Pid)).reapedCPU
	for _, pid := range append(g.ChildPIDs(), g.Cmd.Process.Pid) {
		total += ProcessCPUTime(pid)
	}
	return total
}

// ProcessCPUTime is what the threads of a process have used.
func ProcessCPUTime(pid int) (total time.Duration) {
	for _, thread := range threadFolders(pid) {
		var used time.Duration
		text, _ := os.ReadFile(thread + "/schedstat")
		_, _ = fmt.Sscan(string(text), &used) // a thread that is gone has none
		total += used
	}
	return total
}

// BusyProcesses asks the engine, not the gateway, which of its processes run a query. For MySQL they are connections.
func (r ServedDatabase) BusyProcesses(tb testing.TB) []int {
	tb.Helper()
	NeedProc(tb)
	if r.Owner != nil {
		return r.runningOnMySQL(tb)
	}
	if r.Admin == nil {
		return Computing(r.ChildPIDs()...)
	}
	return r.Sessions(tb, "state = 'active'")
}

// Sessions lists the Postgres backends of the gateway's login that meet a condition on pg_stat_activity.
func (d Database) Sessions(tb testing.TB, condition string) []int {
	tb.Helper()
	rows, _ := d.Admin.Query(tb.Context(), `SELECT pid FROM pg_stat_activity
		WHERE usename = current_database() || '_reader' AND backend_type = 'client backend' AND `+condition)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	NoError(tb, err)
	return pids
}

// AwaitBusyProcess returns a process, other than the known ones, that is well into a query.
func (r ServedDatabase) AwaitBusyProcess(tb testing.TB, known ...int) (found int) {
	tb.Helper()
	first, began := map[int]time.Duration{}, time.Now()
	Eventually(tb, "a query to run", func() bool {
		for _, found = range r.BusyProcesses(tb) {
			cpu := time.Since(began) // MySQL tells no connection's CPU time
			if r.Owner == nil {
				cpu = readProcStat(procFolder(found)).cpu
			}
			if since, seen := first[found]; !seen {
				first[found] = cpu
			} else if cpu-since >= 300*time.Millisecond && !slices.Contains(known, found) {
				return true
			}
		}
		return false
	})
	return found
}

// AwaitIdle waits until the engine runs no query.
func (r ServedDatabase) AwaitIdle(tb testing.TB) {
	tb.Helper()
	Eventually(tb, "the engine to rest", func() bool { return len(r.BusyProcesses(tb)) == 0 })
}
