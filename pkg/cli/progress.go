package cli

import (
	"fmt"
	"io/fs"
	"os"
	"time"
)

// isDevice is true for a terminal or /dev/null, and false for a file or pipe.
func isDevice(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

const (
	eraseLine = "\r\x1b[K"
	// redrawInterval spares a slow terminal.
	redrawInterval = 100 * time.Millisecond
)

// progress keeps a count on one line of a terminal, and writes nothing to a file or pipe.
type progress struct {
	visible bool
	step    string
	drawnAt time.Time
}

func newProgress() *progress { return &progress{visible: isDevice(os.Stderr)} }

// show takes 0 for a count that is not known.
func (p *progress) show(step string, done, all int) {
	if !p.visible || step == p.step && done != all && time.Since(p.drawnAt) < redrawInterval {
		return
	}
	p.step, p.drawnAt = step, time.Now()
	switch {
	case all > 0:
		step += fmt.Sprintf(": %d of %d", done, all)
	case done > 0:
		step += fmt.Sprintf(": %d", done)
	}
	fmt.Fprint(os.Stderr, eraseLine+step)
}

// erase must precede any other output.
func (p *progress) erase() {
	if p.step != "" {
		fmt.Fprint(os.Stderr, eraseLine)
	}
}
