package duckdb

import (
	"os"
	"syscall"
	"time"
)

const memoryCheckInterval = 20 * time.Millisecond

// limitMemory ends the process once it has grown by limit bytes. macOS does not
// apply resource limits to mapped memory, so the process watches itself. It
// returns a function that gives the growth so far.
func limitMemory(limit uint64) (grown func() uint64, err error) {
	var atRest syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &atRest); err != nil {
		return nil, err
	}
	grown = func() uint64 {
		var now syscall.Rusage // Maxrss is in bytes on macOS
		if syscall.Getrusage(syscall.RUSAGE_SELF, &now) != nil {
			return limit
		}
		return uint64(now.Maxrss - atRest.Maxrss)
	}
	go func() {
		for range time.Tick(memoryCheckInterval) {
			if grown() >= limit {
				os.Exit(1)
			}
		}
	}()
	return grown, nil
}
