package operations

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// runKeys runs a keys command that must succeed, with none of the gateway's variables.
func runKeys(t *testing.T, g *fixture.TicketsGateway, arguments ...string) string {
	t.Helper()
	return harness.Run(t, nil, "", append([]string{"keys", "--config", g.ConfigPath()}, arguments...)...).Want(t, 0).Stdout
}

var keyAlone = regexp.MustCompile(`^wmcp_[0-9a-f]{64}\n$`)

func newKey(t *testing.T, g *fixture.TicketsGateway, arguments ...string) string {
	t.Helper()
	printed := runKeys(t, g, arguments...)
	if !keyAlone.MatchString(printed) {
		t.Errorf("%v printed %q", arguments, printed)
	}
	return strings.TrimSpace(printed)
}

func TestTwentyKeysAddedAtOnceAllWork(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t)
	path := filepath.Join(g.Dir, "keys.yaml")
	before := harness.ReadFile(path)
	var adding sync.WaitGroup
	added := make([]string, 20)
	for i := range added {
		adding.Go(func() {
			added[i] = newKey(t, g, "add", fmt.Sprint("caller ", i), "--role", "partner", "--attr", "tenant=9007199254740993")
		})
	}
	adding.Wait()
	g.Reload(t, harness.ReloadedLine)
	listed := runKeys(t, g, "list", "--format", "csv")
	for i, key := range added {
		harness.Eventually(t, "a new key to work", func() bool { return g.IsServed(t, key) })
		g.WantTickets(t, key, `"rows":[[2],[3]]`)
		if want := fmt.Sprintf("\ncaller %d,partner,,active,%.8s,false,", i, harness.Digest(key)); !strings.Contains(listed, want) {
			t.Errorf("no %q in:\n%s", want, listed)
		}
	}
	if after := harness.ReadFile(path); !strings.HasPrefix(after, before) || len(harness.Must(os.ReadDir(g.Dir))) != 2 {
		t.Errorf("the folder has other files, or the old entries have changed:\n%s", after)
	}
}

// The gateway gets no signal here: it must take up each edit by itself.
func TestARotationReloadsUnderLoadAndFailsNoCall(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t)
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	inUse := []string{"globex", "globex", "globex", "globex"}
	var answered atomic.Int64
	// A caller holds this for each call, so that the test can tell when the old secret is out of use.
	var calling sync.RWMutex
	for i := range inUse {
		load.Go(func() {
			for ; ctx.Err() == nil && !t.Failed(); time.Sleep(10 * time.Millisecond) {
				calling.RLock()
				g.WantTickets(t, inUse[i], `"rows":[[2],[3]]`)
				calling.RUnlock()
				answered.Add(1)
			}
		})
	}
	underLoad := func() {
		from := answered.Load()
		harness.Eventually(t, "more calls", func() bool { return answered.Load() > from+40 || t.Failed() })
	}

	expires := time.Now().UTC().AddDate(0, 0, 7).Truncate(24 * time.Hour)
	next := newKey(t, g, "rotate", "globex", "--expires", expires.Format(time.DateOnly))
	harness.Eventually(t, "the new secret to work", func() bool { return g.IsServed(t, next) })
	for i := range inUse {
		underLoad()
		calling.Lock()
		inUse[i] = next
		calling.Unlock()
	}
	if printed := runKeys(t, g, "rotate", "globex", "--finish"); printed != "" {
		t.Errorf("--finish printed %q", printed)
	}
	g.AwaitRevocation(t, "globex")
	underLoad()
	stop()
	load.Wait()

	for _, secret := range []string{"globex", next} {
		if id := `"key_id":"` + harness.Digest(secret)[:8] + `"`; !strings.Contains(g.AuditText(), id) {
			t.Errorf("no audit line has %s", id)
		}
	}
	if !g.HasMetric(t, fmt.Sprint(`key_expiry_timestamp_seconds{role="partner"} `, float64(expires.Unix()))) {
		t.Error("the metrics lack the key's expiry")
	}
	harness.Run(t, nil, "", "check", "--offline", "--config", g.ConfigPath()).Want(t, 0, "warning: key globex expires within [67] days")

	runKeys(t, g, "revoke", "globex")
	runKeys(t, g, "revoke", "ops")
	g.AwaitRevocation(t, next)
	g.AwaitRevocation(t, "ops")
	if strings.Contains(g.Output.String(), harness.InvalidLine) {
		t.Errorf("the gateway refused an edit:\n%s", &g.Output)
	}
}

func TestAKeysCommandThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	config := harness.WriteFile(t, "config.yaml", fixture.TicketsConfig)
	path := filepath.Join(filepath.Dir(config), "keys.yaml")
	harness.NoError(t, os.WriteFile(path, []byte(fixture.StaffKey), 0o600))
	for want, arguments := range map[string][]string{
		"give the key's name": {"add", "--role", "staff"},
		"give --role":         {"add", "a"},
		"--expires is empty":  {"add", "a", "--role", "staff", "--expires", ""},
		"would never work":    {"rotate", "ops", "--expires", "2001-01-01"},
		"only one of":         {"rotate", "ops", "--finish", "--cancel"},
		"unknown command":     {"remove", "ops"},
	} {
		harness.Run(t, nil, "", append([]string{"keys", "--config", config}, arguments...)...).Want(t, 1, want)
	}

	reader, writer, err := os.Pipe()
	harness.NoError(t, err)
	defer writer.Close()
	harness.NoError(t, reader.Close())
	unread := harness.Command(t, nil, "keys", "add", "a", "--role", "staff", "--config", config)
	unread.Stdout = writer
	if _ = unread.Run(); unread.ProcessState.ExitCode() != 1 {
		t.Errorf("with nobody to read the key, it ended with %v", unread.ProcessState)
	}
	if got := harness.ReadFile(path); got != fixture.StaffKey || len(harness.Must(os.ReadDir(filepath.Dir(path)))) != 2 {
		t.Errorf("the folder has other files, or the keys have changed:\n%s", got)
	}
}
