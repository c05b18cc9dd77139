package ratelimit

import (
	"maps"
	"math"
	"sync"
	"time"
)

// forgetAfter is how long a request can weigh on a sliding window.
const forgetAfter = 2 * window

// windows holds a sliding window for each name, in memory. The zero value is ready.
type windows struct {
	mu     sync.Mutex
	byName map[string]slidingWindow
	swept  time.Time
}

// slidingWindow starts at a name's first request, so that the windows of different keys end at different times.
type slidingWindow struct {
	start             time.Time
	current, previous int
}

// take counts a request unless it is past limit. The limit comes with each request, so a changed one keeps the count so far.
func (w *windows) take(name string, limit int) decision {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The clock is read under the lock, so that no request is counted in a window that has already ended.
	now := time.Now()
	w.sweep(now)
	counts, known := w.byName[name]
	if !known {
		counts.start = now
	}
	for now.Sub(counts.start) >= window {
		counts = slidingWindow{start: counts.start.Add(window), previous: counts.current}
	}
	left := window - now.Sub(counts.start)
	used := counts.current + int(math.Round(float64(counts.previous)*float64(left)/float64(window)))
	if used >= limit {
		return decision{reset: now.Add(left)}
	}
	counts.current++
	w.byName[name] = counts
	return decision{allowed: true, remaining: limit - used - 1, reset: now.Add(left)}
}

// sweep drops, once in each window, the names whose requests no longer count.
func (w *windows) sweep(now time.Time) {
	if w.byName == nil {
		w.byName = map[string]slidingWindow{}
	}
	if now.Sub(w.swept) >= window {
		w.swept = now
		maps.DeleteFunc(w.byName, func(_ string, counts slidingWindow) bool { return now.Sub(counts.start) >= forgetAfter })
	}
}
