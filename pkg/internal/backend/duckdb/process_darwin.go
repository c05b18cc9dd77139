package duckdb

import (
	"os"
	"syscall"
	"time"
)

const memoryCheckInterval = 20 * time.Millisecond

// limitMemory ends the process once it has grown by limit bytes. macOS does not
// apply resource limits to mapped memory, so the process watches itself.
func limitMemory(limit uint64) error {
	var atRest syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &atRest); err != nil {
		return err
	}
	go func() {
		for range time.Tick(memoryCheckInterval) {
			var now syscall.Rusage // Maxrss is in bytes on macOS
			if syscall.Getrusage(syscall.RUSAGE_SELF, &now) != nil || uint64(now.Maxrss-atRest.Maxrss) > limit {
				os.Exit(1)
			}
		}
	}()
	return nil
}
