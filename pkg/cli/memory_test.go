package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheSoftLimitFitsTheContainerAndWhatIsInUse(t *testing.T) {
	file := filepath.Join(t.TempDir(), "memory.max")
	for text, want := range map[string]int64{"max\n": softLimitBytes, "1073741824\n": softLimitBytes, "268435456\n": 128 << 20} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := leastSoftLimit([]string{file + ".missing", file}); got != want {
			t.Errorf("%q gives %d, want %d", text, got, want)
		}
	}
	if small, large := softLimit(300, 100), softLimit(300, 900); small != 300 || large != 1200 {
		t.Errorf("got %d and %d", small, large)
	}
}

func TestOnlyASmallBusyHeapGetsMoreRoom(t *testing.T) {
	for _, c := range []struct {
		live  int64
		since time.Duration
		want  int
	}{{0, time.Second, 1000}, {10 << 20, time.Second, 400}, {10 << 20, 2 * time.Minute, 100}, {100 << 20, time.Second, 100}} {
		if got := gcPercent(c.live, c.since); got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}
