//go:build race

package harness

// raceEnabled puts the race detector into the gateway under test too.
const raceEnabled = true
