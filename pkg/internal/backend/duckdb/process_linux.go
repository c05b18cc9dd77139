package duckdb

import (
	"fmt"
	"os"
	"syscall"

	"warehouse-mcp/pkg/internal/backend/child"
)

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
	return child.Limit(syscall.RLIMIT_DATA, dataPages*uint64(os.Getpagesize())+limit)
}
