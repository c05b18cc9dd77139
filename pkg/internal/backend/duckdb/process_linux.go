package duckdb

import (
	"fmt"
	"os"
	"syscall"
)

// executable names the running program even after an upgrade replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// limitMemory makes allocations fail once the process has grown by limit bytes.
// It counts from the present size, because threads' stacks and the runtime's
// reservations count as data though they are hardly touched.
func limitMemory(limit uint64) error {
	// If a container runs out first, its kernel should end a child and not the
	// gateway. Some sandboxes refuse the hint.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var skip, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &skip, &skip, &skip, &skip, &skip, &dataPages); err != nil {
		return fmt.Errorf("reading /proc/self/statm: %w", err)
	}
	var inherited syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &inherited); err != nil {
		return err
	}
	size := min(dataPages*uint64(os.Getpagesize())+limit, inherited.Cur)
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: size, Max: size})
}
