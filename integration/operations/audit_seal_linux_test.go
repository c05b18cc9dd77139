package operations

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

const auditKey = "WAREHOUSE_MCP_AUDIT_KEY=5c0a3f1e9b7d4268a1c3e5f7092b4d6f"

func verifyLog(t *testing.T, path string, flags ...string) harness.Outcome {
	t.Helper()
	files := harness.Must(filepath.Glob(path + "*"))
	return harness.Run(t, []string{auditKey}, "", slices.Concat([]string{"audit", "verify"}, flags, files)...)
}

func TestTheSealOutlastsRotationAFullDiskAndBeingKilled(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t, auditKey)
	var answered, refused atomic.Int64
	var stops []func()
	for range 4 {
		stops = append(stops, harness.InBackground(t, func() {
			if strings.Contains(g.AskTickets("ops"), fixture.AllTickets) {
				answered.Add(1)
			} else {
				refused.Add(1)
			}
		}))
	}
	awaitMore := func(calls *atomic.Int64) {
		t.Helper()
		before := calls.Load()
		harness.Eventually(t, "more calls", func() bool { return calls.Load() > before+10 })
	}
	// A limit on a file's size cuts a write short as a full disk does.
	limitFiles := func(bytes uint64) {
		harness.NoError(t, unix.Prlimit(g.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	for round := range 3 {
		awaitMore(&answered)
		limitFiles(uint64(len(g.AuditText()) + 20_000 + round))
		awaitMore(&refused)
		limitFiles(unix.RLIM_INFINITY)
		awaitMore(&answered)
		harness.NoError(t, os.Rename(g.AuditFile, fmt.Sprint(g.AuditFile, ".", round)))
	}
	awaitMore(&answered)
	g.Kill(t)
	for _, stop := range stops {
		stop()
	}
	log := g.AuditFile
	g.Start(t, auditKey, "WAREHOUSE_MCP_AUDIT_LOG="+log).WantTickets(t, "ops", fixture.AllTickets)
	g.Stop(t)

	got := verifyLog(t, log).Want(t, 0, ": torn: ", `audit.jsonl:\d+: incomplete: .* has no stop`, "in 2 chains: 0 alarms")
	sealed := harness.Must(strconv.ParseInt(regexp.MustCompile(`Verified (\d+)`).FindStringSubmatch(got.Stdout)[1], 10, 64))
	if sealed < answered.Load()+4 { // the last call, two starts and a stop
		t.Errorf("%d calls were answered, but: %s", answered.Load(), got.Stdout)
	}
	verifyLog(t, log, "--strict").Want(t, 1)
	harness.NoError(t, os.Remove(log+".1"))
	verifyLog(t, log).Want(t, 1, `audit.jsonl.2:1: removed: `)
}

func TestAClosedPipeDoesNotCostACommandItsStop(t *testing.T) {
	t.Parallel()
	g, log := fixture.NewTicketsGateway(t), filepath.Join(t.TempDir(), "audit.jsonl")
	env := append([]string{auditKey, "WAREHOUSE_MCP_AUDIT_LOG=" + log, "WAREHOUSE_MCP_PII_SALT=" + harness.Salt}, g.Env...)
	cmd := harness.Command(t, env, "query", "--config", g.ConfigPath(), "--key", "ops", "SELECT id FROM tickets")
	reader, pipe, err := os.Pipe()
	harness.NoError(t, errors.Join(err, reader.Close()))
	defer pipe.Close()
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = pipe, &said
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 141 || said.Len() > 0 {
		t.Errorf("it ended with %v, and said %s", err, &said)
	}
	verifyLog(t, log, "--strict").Want(t, 0, "3 sealed lines")
}

func TestTheLogTellsOfKeysAttributesAndChanges(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	config := fixture.TicketsConfig + "audit_attributes: [tenant]"
	g.WriteFile(t, "config.yaml", config)
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("globex", "partner", "attributes: {tenant: 007, email: ada@example.com}"))
	g.Start(t, auditKey)
	awaitLine := func(pattern string) {
		t.Helper()
		harness.Eventually(t, pattern, func() bool { return regexp.MustCompile(pattern).MatchString(g.AuditText()) })
	}
	awaitLine(`^\{"event":"start",.*"keyed":true,`)
	g.WantTickets(t, "globex", `"rows":[]`)
	awaitLine(`"key":"globex","key_id":"` + harness.Digest("globex")[:8] + `",.*"attributes":\{"tenant":"007"\},`)
	chain := regexp.MustCompile(`"chain":("\w+")`).FindStringSubmatch(g.AuditText())[1]
	if !g.HasMetric(t, `audit_chain_length{chain=`+chain+`,keyed="true"} 2`) {
		t.Error("the metrics lack the chain's length")
	}

	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("initech", "staff", ""))
	awaitLine(`"event":"reload",.*","keys_added":\["initech"\],"keys_removed":\["globex"\],"chain"`)
	g.WriteFile(t, "config.yaml", strings.Replace(config, "monitoring: true", "pii_clearance: true", 1))
	awaitLine(`"event":"reload",.*","roles_changed":\["staff"\],"chain"`)

	owner := g.ConnectAsOwner(t)
	harness.Must(owner.Exec(t.Context(), "ALTER TABLE tickets RENAME id TO gone"))
	g.WantTickets(t, "ops", "unavailable")
	awaitLine(`"event":"dataset_offline",.*"dataset":"tickets"`)
	harness.Must(owner.Exec(t.Context(), "ALTER TABLE tickets RENAME gone TO id"))
	awaitLine(`"event":"dataset_online",.*"dataset":"tickets"`)

	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("new", "staf", ""))
	awaitLine(`"event":"keys_revoked",.*"initech"`)
	g.Stop(t)
	verifyLog(t, g.AuditFile, "--strict").Want(t, 0, "in 1 chain: 0 alarms, 0 notes")
	harness.Run(t, nil, g.AuditText(), "audit", "verify", "-").Want(t, 1, "standard input:1: unverified: .*set WAREHOUSE_MCP_AUDIT_KEY")
	rotated := []string{"WAREHOUSE_MCP_AUDIT_KEY=new", strings.Replace(auditKey, "KEY=", "OLD_KEYS=older, ", 1)}
	edited := strings.Replace(g.AuditText(), `"007"`, `"008"`, 1)
	harness.Run(t, rotated, edited, "audit", "verify", "-").Want(t, 1, ":2: changed: ", "1 alarm,")
}
