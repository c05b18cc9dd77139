package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := write(t, filepath.Join(dir, "c.yaml"), "extends: base.yaml\n")
		base := write(t, filepath.Join(dir, "base.yaml"), minimal)
		w := NewWatcher(path, getenv)
		if _, err := w.Load(); err != nil {
			t.Fatal(err)
		}
		// after polls for a while, and checks what it was told.
		after := func(what string, seconds int, want string) {
			t.Helper()
			got := ""
			for range 2 * seconds {
				time.Sleep(time.Second / 2)
				if cfg, err := w.Poll(); err != nil {
					got += "invalid;"
				} else if cfg != nil {
					got += fmt.Sprintf("%s %d;", cfg.Name, len(cfg.Keys))
				}
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", what, got, want)
			}
		}
		after("no change", 10, "")
		write(t, base, minimal+"name: ac")
		after("cut in mid-line", 5, "")
		write(t, base, minimal+"name: acme\n")
		after("cut at a line's end", 2, "")
		write(t, base, minimal+"name: acme\nkeys_file: keys.yaml\n")
		after("a missing file", 10, "invalid;")
		keys := write(t, filepath.Join(dir, "keys.yaml"), "- {name: a, role: analyst, sha256: '"+digestOf("a")+"'}\n")
		after("the file appears", 3, "acme 1;")
		write(t, keys, "")
		after("just emptied", 5, "")
		after("emptied", 1, "acme 0;")
		write(t, path, "extends: [")
		after("broken", 10, "invalid;")
		write(t, path, "extends: base.yaml\n")
		after("mended", 3, "acme 0;")
	})
}

func TestAPipeIsReadOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	go func() { _ = os.WriteFile(path, []byte(minimal), 0o600) }() // a failure shows in Load
	w := NewWatcher(path, getenv)
	first, err := w.Load()
	if again, _ := w.Load(); err != nil || again != first {
		t.Errorf("got %v, and then %v", err, again)
	}
	if cfg, err := w.Poll(); cfg != nil || err != nil {
		t.Errorf("polled %v, %v", cfg, err)
	}
}

func TestSameViews(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.yaml")
	before := load(t, write(t, path, minimal))
	for text, want := range map[string]bool{
		"keys: [{name: a, role: analyst, sha256: '" + digestOf("a") + "'}]\n" + minimal: true,
		minimal + "limits: {max_rows: 1}":                                               true,
		minimal + "allowed_functions: [soundex]":                                        false,
		strings.Replace(minimal, "[id]", "[{name: id, pii: true}]", 1):                  false,
		strings.Replace(minimal, `"*"`, `"*", row_filters: {orders: id}`, 1):            false,
	} {
		if got := load(t, write(t, path, text)).SameViews(before); got != want {
			t.Errorf("%s\ngot %v", text, got)
		}
	}
	if new(Config).SameViews(new(Config)) {
		t.Error("nothing is known of configurations that were not loaded")
	}
}
