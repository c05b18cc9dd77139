package cli

import (
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// appendKey runs keygen >> keys.yaml on a file that holds before, and loads the result.
func appendKey(t *testing.T, before string, flags ...string) (keys []config.Key, keygenErr error) {
	t.Helper()
	t.Chdir(t.TempDir())
	main := "extends: demo:wikipedia\nroles: [{name: r, datasets: '*'}]\ndefault_role: r\nkeys_file: keys.yaml\n"
	file, err := os.OpenFile("keys.yaml", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err := errors.Join(err, os.WriteFile("keys.yaml", []byte(before), 0o600), os.WriteFile("c.yaml", []byte(main), 0o600)); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	cmd := keygenCommand()
	cmd.SilenceUsage = true
	cmd.SetOut(file)
	cmd.SetErr(io.Discard)
	cmd.SetArgs(append([]string{"--name", "new", "--role", "r"}, flags...))
	keygenErr = cmd.Execute()
	cfg, err := config.Load("c.yaml", func(string) string { return "" })
	if err != nil {
		t.Fatalf("after %q: %v", before, err)
	}
	return cfg.Keys, keygenErr
}

var oldEntry = "- name: old\n  sha256: '" + auth.Hash("old") + "'\n  role: r"

func TestKeygenAppendsToAnyLastLine(t *testing.T) {
	for before, want := range map[string]int{
		"": 1, "# keys": 1, "---": 1, oldEntry: 2, oldEntry + "\n": 2, oldEntry + " # last": 2,
		"\uFEFF" + strings.ReplaceAll(oldEntry, "\n", "\r\n"): 2,
	} {
		if keys, err := appendKey(t, before); err != nil || len(keys) != want || keys[want-1].Name != "new" {
			t.Errorf("after %q: got %v, %v", before, keys, err)
		}
	}
}

func TestKeygenFitsTheFilesList(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a file that was opened for appending be read through /dev/fd")
	}
	if keys, err := appendKey(t, "  "+strings.ReplaceAll(oldEntry, "\n", "\n  "), "--attr", "a=1"); err != nil || len(keys) != 2 {
		t.Errorf("an indented list: got %v, %v", keys, err)
	}
	for _, before := range []string{"[]\n", oldEntry + "\n...\n"} {
		if _, err := appendKey(t, before); err == nil || !strings.Contains(err.Error(), "cannot be appended") {
			t.Errorf("after %q: got %v", before, err)
		}
	}
}

func TestKeygenAttributes(t *testing.T) {
	for list, want := range map[string][]string{
		`[EU,UK]`: {"EU", "UK"}, `[ "Paris, TX", 'a,b' , O'Neil ]`: {"Paris, TX", "a,b", "O'Neil"}, `[]`: nil, `[New York, ]`: {"New York"},
	} {
		if keys, err := appendKey(t, "", "--attr", "a="+list); err != nil || !slices.Equal(keys[0].Attributes["a"].Values, want) {
			t.Errorf("%s: got %v, %v", list, keys, err)
		}
	}
	for value, want := range map[string]string{"[Lyon,\u00a0Porto]": "no-break space", "42\r": "U+000D", "[“Porto”]": "curly quotes"} {
		if keys, err := appendKey(t, "", "--attr", "a="+value); len(keys) > 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v", value, keys, err)
		}
	}
}
