package integration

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

func needProc(tb testing.TB) {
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
	number := func(i int) int { return must(strconv.Atoi(fields[i])) }
	const tick = 10 * time.Millisecond
	return procStat{fields[0] == "R", number(1), time.Duration(number(11)+number(12)) * tick, time.Duration(number(13)+number(14)) * tick}
}

func procFolder(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// memoryMB reads a size such as VmRSS or its peak, VmHWM.
func memoryMB(pid int, field string) (mb float64) {
	text, _ := os.ReadFile(procFolder(pid) + "/status")
	_, rest, _ := strings.Cut(string(text), field+":")
	_, _ = fmt.Sscan(rest, &mb) // a process that is gone has none
	return mb * 1024 / 1e6
}

func loadAverage() float64 {
	return must(strconv.ParseFloat(strings.Fields(string(must(os.ReadFile("/proc/loadavg"))))[0], 64))
}

func (s *server) childPIDs() (pids []int) {
	for _, folder := range must(filepath.Glob("/proc/[0-9]*")) {
		if readProcStat(folder).parent == s.cmd.Process.Pid {
			pids = append(pids, must(strconv.Atoi(filepath.Base(folder))))
		}
	}
	return pids
}

// computes reports whether a process uses a core, or waits for one.
func computes(pid int) bool {
	before := readProcStat(procFolder(pid)).cpu
	time.Sleep(50 * time.Millisecond)
	return readProcStat(procFolder(pid)).cpu > before+10*time.Millisecond ||
		slices.ContainsFunc(must(filepath.Glob(procFolder(pid)+"/task/*")), func(thread string) bool { return readProcStat(thread).runnable })
}

// working asks the engine, not the gateway, which of its processes run a query.
func (r rig) working(tb testing.TB) []int {
	tb.Helper()
	if r.admin == nil {
		return slices.DeleteFunc(r.childPIDs(), func(pid int) bool { return !computes(pid) })
	}
	return r.sessions(tb, "state = 'active'")
}

func (s store) sessions(tb testing.TB, condition string) []int {
	tb.Helper()
	rows, _ := s.admin.Query(tb.Context(), `SELECT pid FROM pg_stat_activity
		WHERE usename = current_database() || '_reader' AND backend_type = 'client backend' AND `+condition)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	succeed(tb, err)
	return pids
}

// awaitWork returns a process, other than the known ones, that is well into a query.
func (r rig) awaitWork(tb testing.TB, known ...int) (found int) {
	tb.Helper()
	first := map[int]time.Duration{}
	eventually(tb, "a query to run", func() bool {
		for _, found = range r.working(tb) {
			cpu := readProcStat(procFolder(found)).cpu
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

func (r rig) awaitRest(tb testing.TB) {
	tb.Helper()
	eventually(tb, "the engine to rest", func() bool { return len(r.working(tb)) == 0 })
}
