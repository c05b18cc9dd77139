package harness

import (
	"context"
	"strings"
	"testing"
	"time"
)

// Must panics on an error, for set-up that is not under test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Eventually polls. Its limit only keeps a broken test from hanging.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// NoError ends the test on an error.
func NoError(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// InBackground repeats work, with a short pause, until stop is called or the test fails.
func InBackground(tb testing.TB, work func()) (stop func()) {
	ctx, cancel := context.WithCancel(tb.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for work(); ctx.Err() == nil && !tb.Failed(); work() {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

// RepeatUntilTestEnds does something at once and then at intervals, until the test ends.
func RepeatUntilTestEnds(t testing.TB, interval time.Duration, do func(round int)) {
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for round := 0; t.Context().Err() == nil; round++ {
			do(round)
			time.Sleep(interval)
		}
	}()
}

// ReplaceEach takes pairs of old and new text, and fails if an old one is absent.
func ReplaceEach(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%q is not in:\n%s", pairs[i], text)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
