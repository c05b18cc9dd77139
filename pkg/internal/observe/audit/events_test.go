package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/observe/seal"
)

var eventAndSeq = regexp.MustCompile(`(?m)^\{"event":"(\w+)".*,"seq":(\d+),.*\n`)

// outline gives each line as its event and number.
func outline(text string) string {
	return strings.TrimSpace(eventAndSeq.ReplaceAllString(text, "$1:$2 "))
}

func TestEventLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out disk
		log, err := Open("", &out, Process{Version: "v2", ConfigSHA256: "one", Key: seal.NewKey("secret")})
		must(t, err)
		log.Flush()
		log.DatasetOffline("main", "orders")
		log.KeysRevoked([]string{"a\nb"})
		must(t, log.Reloaded("", "two", config.Changes{Keys: config.Change{Added: []string{"c"}, Removed: []string{"d"}}}))
		log.DatasetOnline("main", "orders")
		must(t, log.Close())
		host, err := os.Hostname()
		must(t, err)
		want := `{"event":"start",TS,"version":"v2","host":"` + host + `","config_sha256":"one","keyed":true...
{"event":"dataset_offline",TS,"connection":"main","dataset":"orders"...
{"event":"keys_revoked",TS,"keys":["a\nb"]...
{"event":"reload",TS,"config_sha256":"two","keys_added":["c"],"keys_removed":["d"]...
{"event":"dataset_online",TS,"connection":"main","dataset":"orders"...
{"event":"stop",TS...
`
		if got := strings.ReplaceAll(withoutSeals(out.String()), `"ts":"2000-01-01T00:00:00.000Z"`, "TS"); got != want {
			t.Errorf("got\n%s", got)
		}
	})
}

func TestACommandLeavesLinesOnlyIfItMakesACall(t *testing.T) {
	for calls, want := range []string{"", "start:1 dataset_offline:2 tool_call:3 stop:4"} {
		var out disk
		log := open(t, "", &out)
		log.DatasetOffline("main", "orders")
		for range calls {
			must(t, log.Write(Call{}))
		}
		must(t, log.Close())
		if got := outline(out.String()); got != want {
			t.Errorf("with %d calls: got %q", calls, got)
		}
	}
}

func TestEventsOutlastAFullDiskUpToABound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := disk{full: true}
		log := open(t, "", &out)
		log.Flush()
		for range maxBacklog + 4 {
			log.DatasetOffline("main", "orders")
		}
		time.Sleep(10*retryInterval + time.Millisecond)
		must(t, log.sink.do(hangTimeout, func() error { out.full = false; return nil }, nil))
		time.Sleep(countInterval)
		synctest.Wait()
		got := records(t, out.String())
		if last := got[len(got)-1]; len(got) != maxBacklog || last["event"] != "events_dropped" || last["count"] != 5.0 {
			t.Errorf("got %d lines, and at last %v", len(got), last)
		}
	})
}

func TestAReloadIsTheFirstLineInTheFileThatItNames(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "second")
	log := open(t, first, nil)
	must(t, log.Write(Call{}))
	if move(log, filepath.Join(first, "no folder")) == nil {
		t.Error("it moved to a path that cannot be")
	}
	must(t, errors.Join(move(log, second), log.Write(Call{}), move(log, first), log.Close()))
	got := outline(readFile(t, first)) + " | " + outline(readFile(t, second))
	if got != "start:1 tool_call:2 reload:5 stop:6 | reload:3 tool_call:4" {
		t.Errorf("got %s", got)
	}
}

func TestNamesPastTheBoundAreCounted(t *testing.T) {
	var change config.Change
	for i := range maxNames + 7 {
		change.Added = append(change.Added, fmt.Sprint(i))
	}
	if got := string(reloadLine("", config.Changes{Roles: change})); !strings.HasSuffix(got, `"998","999"],"more":7`) {
		t.Errorf("got %s", got)
	}
}
