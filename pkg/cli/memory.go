package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"
)

// softLimitBytes is the size at which the collector stops letting the heap double between its cycles.
const softLimitBytes = 320 << 20

const (
	// While cycles come within busyCycle of each other, the heap may grow by up to busyGarbageBytes before the next.
	busyCycle        = 5 * time.Second
	busyGarbageBytes = 40 << 20
	// These two are Go's own.
	defaultGCPercent, leastHeapBytes = 100, 4 << 20

	liveHeap = "/gc/heap/live:bytes"
)

// containerLimitFiles hold the memory limit of a container, under cgroups of version 2 and 1.
var containerLimitFiles = []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}

// limitGarbage gives the collector a soft limit, unless GOMEMLIMIT has. The limit is raised after each cycle that
// finds the memory in use near it, since a large configuration would otherwise keep the collector running.
func limitGarbage() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	least, current := leastSoftLimit(containerLimitFiles), int64(0)
	afterEachCycle(func() {
		if limit := softLimit(least, bytesInUse()); limit != current {
			current = limit
			debug.SetMemoryLimit(limit)
		}
	})
}

// spaceOutCycles lets a busy gateway make more garbage between the collector's cycles, unless GOGC is set. Its heap is so
// small that they would take a tenth of a call's time. An idle one has a cycle every two minutes, and then gives the memory back.
func spaceOutCycles() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var last time.Time
	current := defaultGCPercent
	afterEachCycle(func() {
		if percent := gcPercent(sumOfMetrics(liveHeap), time.Since(last)); percent != current {
			current = percent
			debug.SetGCPercent(percent)
		}
		last = time.Now()
	})
}

// gcPercent moves in steps of a hundred, since each change stops the world.
func gcPercent(live int64, sinceLastCycle time.Duration) int {
	if sinceLastCycle > busyCycle {
		return defaultGCPercent
	}
	return defaultGCPercent * int(max(1, busyGarbageBytes/max(live, leastHeapBytes)))
}

// afterEachCycle calls adjust now, and after each cycle of the collector.
func afterEachCycle(adjust func()) {
	adjust()
	// The next cycle frees this object. It holds a pointer so that it shares its allocation with no other.
	runtime.AddCleanup(new(*int), afterEachCycle, adjust)
}

// leastSoftLimit leaves half of a small container to the program's code, the kernel and child processes.
func leastSoftLimit(limitFiles []string) int64 {
	for _, file := range limitFiles {
		text, _ := os.ReadFile(file) // outside a container there is none
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			return min(limit/2, softLimitBytes)
		}
	}
	return softLimitBytes
}

func softLimit(least, inUse int64) int64 { return max(least, inUse+inUse/3) }

// bytesInUse is what counts against the limit and was not garbage at the last cycle.
func bytesInUse() int64 {
	return sumOfMetrics(liveHeap, "/memory/classes/heap/stacks:bytes", "/memory/classes/heap/unused:bytes",
		"/memory/classes/metadata/other:bytes")
}

func sumOfMetrics(names ...string) (sum int64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, sample := range samples {
		sum += int64(sample.Value.Uint64())
	}
	return sum
}
