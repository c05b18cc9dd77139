package auditfile

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	seal = `,"chain":"0123456789abcdef","seq":7,"prev":"00000000000000000000000000000000","mac":"0123456789abcdef0123456789abcdef"}`
	one  = `{"event":"tool_call","key":"Zoë <&>"` + seal
	two  = `{"event":"tool_call","attributes":{"event":"launch"}` + seal
	// unsealed is a line of a release without seals.
	unsealed = `{"event":"throttled","key":"globex","count":4}`
	other    = `time=2026-03-01T09:00:00Z level=ERROR msg="bad {\"event\":\"x\"}"`
	anew     = `{"rows": 1, "event": "tool_call"}`
	cri      = "2026-03-01T09:00:00.123456789Z "
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func docker(stream, text string) string {
	quoted, _ := json.Marshal(text)
	return `{"log":` + string(quoted) + `,"stream":"` + stream + `","time":"2026-03-01T09:00:00Z"}` + "\n"
}

// read gives each record as "LINE TEXT", with "!" after the number of an unterminated one.
func read(t *testing.T, stdin string, paths ...string) ([]string, Skipped) {
	t.Helper()
	var records []string
	skipped, err := Read(paths, strings.NewReader(stdin), func(r Record) error {
		records = append(records, fmt.Sprint(r.Line, map[bool]string{true: "! ", false: " "}[r.Unterminated], string(r.Text)))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records, skipped
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFindsRecords(t *testing.T) {
	plain, both := one+"\n"+two+"\n", []string{"1 " + one, "2 " + two}
	prefixed := func(prefix string) string { return prefix + one + "\n" + prefix + two + "\n" + prefix + other + "\n" }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + "\r\n" + two + "\r\n")
	long := `{"event":"tool_call","sql":"` + strings.Repeat("x ", 3*bufferSize) + `"` + seal
	atAttributes := `{"event":"tool_call","attributes":`
	for name, c := range map[string]struct {
		text   string
		want   []string
		others int
	}{
		"plain":             {plain, both, 0},
		"empty":             {"", nil, 0},
		"unsealed":          {unsealed + "\n\n", []string{"1 " + unsealed}, 0},
		"BOM and CRLF":      {"\uFEFF" + one + "\r\n" + two + "\r\n", both, 0},
		"CR":                {one + "\r" + two + "\r", []string{"1 " + one, "1 " + two}, 0},
		"UTF-16":            {utf16, both, 0},
		"gzipped UTF-16":    {gzipped(utf16), both, 0},
		"gzip members":      {gzipped(plain[:20]) + gzipped(plain[20:]), both, 0},
		"invalid UTF-8":     {"{\"event\":\"\xff\"}\n", []string{"1 {\"event\":\"\xff\"}"}, 0},
		"compose":           {prefixed("\x1b[36mgateway-1  |\x1b[0m "), both, 1},
		"kubectl":           {prefixed("[pod/gateway-0/gateway] " + cri), both, 1},
		"timestamps":        {prefixed(cri), both, 1},
		"journald":          {prefixed("Mar 01 09:00:00 host warehouse-mcp[71]: "), both, 1},
		"CRI":               {prefixed(cri + "stderr F "), both, 1},
		"CRI pieces":        {cri + "stderr P " + one[:33] + "\n" + cri + "stdout F hi\n" + cri + "stderr F " + one[33:] + "\n", both[:1], 1},
		"CRI without end":   {cri + "stderr P " + one[:30] + "\n", []string{"1! " + one[:30]}, 0},
		"Docker":            {docker("stderr", one+"\n") + docker("stderr", two+"\n") + docker("stderr", other+"\n"), both, 1},
		"Docker pieces":     {docker("stderr", one[:5]) + docker("stdout", "hi\n") + docker("stderr", one[5:]+"\n"), both[:1], 1},
		"Docker torn":       {docker("stderr", one+"\n")[:25], []string{`1! {"event":"tool`}, 0},
		"no last line end":  {one, []string{"1! " + one}, 0},
		"torn and ended":    {one[:30] + "\n" + two + "\n", []string{"1 " + one[:30], "2 " + two}, 0},
		"torn and followed": {one[:30] + two + "\n", []string{"1! " + one[:30], "1 " + two}, 0},
		"torn at once":      {"{\"ev\n{\n{", []string{`1 {"ev`, "3! {"}, 1},
		"torn at attribute": {atAttributes + one + "\n", []string{"1! " + atAttributes, "1 " + one}, 0},
		"damaged start":     {"X" + two[1:] + "\n", []string{"1 X" + two[1:]}, 0},
		"written anew":      {"x " + anew + "\n" + `{"event": "login"}`, []string{"1 " + anew}, 1},
		"NULs": {
			one[:30] + strings.Repeat("\x00", 3*bufferSize) + two + "\n\x00\x00", []string{"1! " + one[:30], "1 " + two}, 0,
		},
		"long":     {long + "\n" + two + "\n", []string{"1 " + long, "2 " + two}, 0},
		"too long": {strings.Repeat("x", maxLineBytes-20) + long + "\n", []string{"1 " + long}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			got, skipped := read(t, c.text, "-")
			if !slices.Equal(got, c.want) || skipped.Lines != c.others || len(skipped.Warnings()) > 0 {
				t.Errorf("got %.300q and %+v, want %.300q and %d other lines", got, skipped, c.want, c.others)
			}
		})
	}
}

func TestJoinsPiecesAcrossARotation(t *testing.T) {
	first := write(t, cri+"stderr P "+one[:30]+"\n")
	if got, _ := read(t, cri+"stderr F "+one[30:]+"\n", first, "-"); !slices.Equal(got, []string{"1 " + one}) {
		t.Errorf("before its rest: %q", got)
	}
	if got, _ := read(t, two+"\n", first, "-"); !slices.Equal(got, []string{"1! " + one[:30], "1 " + two}) {
		t.Errorf("before another log: %q", got)
	}
}

func TestRotatedFilesAreReadOldestFirst(t *testing.T) {
	got := oldestFirst(strings.Fields("a/0.log b.log - a/0.log.20260102-000000 b.log.1 b.log.10.gz b.log.2 a/0.log.20260101-000000.gz"))
	want := "a/0.log.20260101-000000.gz a/0.log.20260102-000000 a/0.log b.log.10.gz b.log.2 b.log.1 b.log -"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
	newest := write(t, cri+"stderr F "+one[30:]+"\n"+cri+"stderr F "+two+"\n")
	if got, _ := read(t, "", newest); !slices.Equal(got, []string{"2 " + two}) {
		t.Errorf("without the file before: %q", got)
	}
	if err := os.Rename(write(t, cri+"stderr P "+one[:30]+"\n"), newest+".1"); err != nil {
		t.Fatal(err)
	}
	if got, _ := read(t, "", newest, newest+".1"); !slices.Equal(got, []string{"1 " + one, "2 " + two}) {
		t.Errorf("with it: %q", got)
	}
}

func TestReadsWhatPrecedesTheCutInAGzip(t *testing.T) {
	whole := gzipped(one + "\n")
	for _, rest := range []string{whole[:5], whole[:12], "not gzip at all"} {
		got, skipped := read(t, two+"\n", write(t, whole+rest), "-")
		warnings := strings.Join(skipped.Warnings(), "\n")
		if got[0] != "1 "+one || got[len(got)-1] != "1 "+two || !strings.Contains(warnings, "cut short or damaged after line 1") {
			t.Errorf("%q: got %q and %q", rest, got, warnings)
		}
	}
}

func TestReadsAFileOnceUnderAnyName(t *testing.T) {
	path, link := write(t, one+"\n"), filepath.Join(t.TempDir(), "current")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	if got, _ := read(t, two+"\n", path, "-", link, path, "-"); !slices.Equal(got, []string{"1 " + one, "1 " + two}) {
		t.Errorf("got %q", got)
	}
}

func TestNamesAFileThatIsNoAuditLog(t *testing.T) {
	path := write(t, other+"\n\xfd7zXZ\x00{\x00")
	if _, skipped := read(t, one, path, "-", write(t, "")); !slices.Equal(skipped.Foreign, []string{path}) {
		t.Errorf("got %+v", skipped)
	}
}

func TestErrors(t *testing.T) {
	good, stop := write(t, one+"\n"+two+"\n"), errors.New("stop")
	visits := 0
	visit := func(Record) error { visits++; return stop }
	for path, want := range map[string]string{t.TempDir(): "it is a folder", good + ".1": "no such file"} {
		if _, err := Read([]string{good, path}, nil, visit); err == nil || !strings.Contains(err.Error(), path+": "+want) || visits > 0 {
			t.Errorf("%s: got %v after %d visits", path, err, visits)
		}
	}
	if _, err := Read([]string{good}, nil, visit); !errors.Is(err, stop) || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
}
