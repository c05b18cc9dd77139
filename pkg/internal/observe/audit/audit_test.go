package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, stderr *disk) *Log {
	t.Helper()
	log, err := Open(path, stderr, Process{})
	must(t, err)
	t.Cleanup(func() { log.Close() })
	return log
}

// begun returns a log that has written its start, to an output that has forgotten it.
func begun(t *testing.T, out *disk) *Log {
	t.Helper()
	log := open(t, "", out)
	log.Flush()
	out.Reset()
	return log
}

func move(log *Log, path string) error { return log.Reloaded(path, "", config.Changes{}) }

var sealEnd = regexp.MustCompile(`,"chain":"[0-9a-f]{16}","seq":\d+,"prev":"[0-9a-f]{32}","mac":"[0-9a-f]{32}"}\n`)

// withoutSeals writes each seal as three dots.
func withoutSeals(text string) string { return sealEnd.ReplaceAllString(text, "...\n") }

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// records leaves out the lines with which a chain starts and stops.
func records(t *testing.T, text string) []map[string]any {
	t.Helper()
	var all []map[string]any
	for line := range strings.Lines(text) {
		var record map[string]any
		must(t, json.Unmarshal([]byte(line), &record))
		if record["event"] != "start" && record["event"] != "stop" {
			all = append(all, record)
		}
	}
	return all
}

// disk takes only room more bytes while it is full.
type disk struct {
	bytes.Buffer
	full bool
	room int
}

func (d *disk) Write(data []byte) (int, error) {
	if !d.full {
		return d.Buffer.Write(data)
	}
	n, _ := d.Buffer.Write(data[:d.room])
	d.room = 0
	return n, errors.New("no space left")
}

func TestCallLine(t *testing.T) {
	var out disk
	must(t, begun(t, &out).Write(Call{
		KeyID: "0a1b2c3d", TraceID: "t", Attributes: []Attribute{
			{"tenant", config.Attribute{Values: []string{"007"}}}, {"regions", config.Attribute{List: true, Values: []string{`"`}}},
		},
		Time: time.Date(2026, 3, 1, 1, 0, 0, 0, time.FixedZone("", 3600)), RequestID: "r", Key: "a\nb", ClientIP: "192.0.2.1",
		Role: "analyst", PIIClearance: true, ConfigSHA256: "c", Tool: "run_query", Datasets: []string{"orders"},
		Connection: "main", Columns: []string{"orders.id"},
		SQL: "abc", Rows: 2, Truncated: true, Elapsed: 1500 * time.Microsecond, BytesProcessed: 7,
	}))
	want := `{"event":"tool_call","ts":"2026-03-01T00:00:00.000Z","request_id":"r","key":"a\nb","key_id":"0a1b2c3d",` +
		`"client_ip":"192.0.2.1","role":"analyst","attributes":{"tenant":"007","regions":["\""]},` +
		`"pii_clearance":true,"config_sha256":"c","tool":"run_query","decision":"allowed","code":"",` +
		`"connection":"main","datasets":["orders"],"columns":["orders.id"],"masked_columns":[],` +
		`"sql":"abc","sql_sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",` +
		`"rows":2,"truncated":true,"elapsed_ms":1.5,"bytes_processed":7,"trace_id":"t"...` + "\n"
	if withoutSeals(out.String()) != want {
		t.Errorf("got  %swant %s", out.String(), want)
	}
}

func TestDecision(t *testing.T) {
	for code, want := range map[fault.Code]string{"": "allowed", fault.NotAllowed: "denied", fault.Timeout: "error"} {
		if got := decision(code); got != want {
			t.Errorf("%q: got %s, want %s", code, got, want)
		}
	}
}

func TestConcurrentLinesAppendToAPrivateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	for range 2 {
		log := open(t, path, nil)
		var writers sync.WaitGroup
		for range 50 {
			writers.Go(func() {
				if err := log.Write(Call{SQL: strings.Repeat("x", 9000)}); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		must(t, log.Close())
		if log.Write(Call{}) == nil {
			t.Error("a closed log took a line")
		}
	}
	if got := len(records(t, readFile(t, path))); got != 100 {
		t.Errorf("got %d lines", got)
	}
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %v", info.Mode())
	}
}

func TestDeletedOrRotatedFileIsMadeAgain(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "logs")
	must(t, os.Mkdir(folder, 0o700))
	path := filepath.Join(folder, "audit.jsonl")
	log := open(t, path, nil)
	for name, disturb := range map[string]func(){
		"deleted": func() { must(t, os.Remove(path)) },
		"rotated": func() { must(t, os.Rename(path, path+".1")); must(t, os.WriteFile(path, nil, 0o600)) },
		"folder gone for a while": func() {
			must(t, os.RemoveAll(folder))
			if log.Write(Call{}) == nil {
				t.Error("a line that went nowhere was reported as written")
			}
			must(t, os.Mkdir(folder, 0o700))
		},
	} {
		disturb()
		must(t, log.Write(Call{Key: name}))
		if got := records(t, readFile(t, path)); len(got) != 1 || got[0]["key"] != name {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTornLineStandsAlone(t *testing.T) {
	var out disk
	log := begun(t, &out)
	out.full, out.room = true, 5
	for range 2 {
		if log.Write(Call{}) == nil {
			t.Fatal("a full disk took a line")
		}
	}
	out.full = false
	must(t, log.Write(Call{}))
	must(t, log.Write(Call{}))
	if torn, rest, _ := strings.Cut(out.String(), "\n"); torn != `{"eve` || len(records(t, rest)) != 2 {
		t.Errorf("got %s", out.String())
	}
}

func TestLineTornByAnEarlierRunStandsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	must(t, os.WriteFile(path, []byte(`{"eve`), 0o600))
	must(t, open(t, path, nil).Write(Call{}))
	if torn, rest, _ := strings.Cut(readFile(t, path), "\n"); torn != `{"eve` || len(records(t, rest)) != 1 {
		t.Errorf("got %q, then %q", torn, rest)
	}
}

func TestCountsAreBoundedAndAddUp(t *testing.T) {
	var out disk
	log := open(t, "", &out)
	for i := range 5000 {
		log.FailedLogin(fmt.Sprint("address ", i), "unknown_key", "")
	}
	log.Throttled("globex", "", "partner")
	must(t, log.Close())
	lines, total := records(t, out.String()), 0.0
	for _, line := range lines {
		total += line["count"].(float64)
	}
	if len(lines) != maxSubjects+2 || total != 5001 || !strings.Contains(out.String(), `"key":"globex"`) {
		t.Errorf("got %d lines that count %v", len(lines), total)
	}
}

func TestCountsAreWrittenPeriodicallyAndOutlastAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out disk
		log := begun(t, &out)
		out.full = true
		log.Throttled("globex", "", "partner")
		time.Sleep(countInterval + time.Second)
		synctest.Wait()
		out.full = false
		log.Throttled("globex", "", "partner")
		time.Sleep(countInterval)
		synctest.Wait()
		want := `{"event":"throttled","key":"globex","role":"partner",` +
			`"ts":"2000-01-01T00:02:00.000Z","since":"2000-01-01T00:00:00.000Z","count":2...` + "\n"
		if withoutSeals(out.String()) != want {
			t.Errorf("got %s", out.String())
		}
	})
}
