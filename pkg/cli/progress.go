package cli

import (
	"fmt"
	"io/fs"
	"os"
)

// stderrIsDevice is true for a terminal or /dev/null, and false for a file or pipe.
func stderrIsDevice() bool {
	info, err := os.Stderr.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// showProgress keeps a count on one line of a terminal, and writes nothing to a
// file or pipe. Call erase before any other output.
func showProgress(what string) (update func(done, all int), erase func()) {
	if !stderrIsDevice() {
		return func(int, int) {}, func() {}
	}
	const eraseLine = "\r\x1b[K"
	return func(done, all int) { fmt.Fprintf(os.Stderr, "%s%s: %d of %d", eraseLine, what, done, all) },
		func() { fmt.Fprint(os.Stderr, eraseLine) }
}
