package operations

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

func TestRevokingKeysUnderLoad(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var load sync.WaitGroup
	for range 4 {
		load.Go(func() {
			for ; ctx.Err() == nil && !t.Failed(); time.Sleep(10 * time.Millisecond) {
				g.WantTickets(t, "ops", fixture.AllTickets)
				g.AskTickets("globex")
			}
		})
	}
	g.WantTickets(t, "globex", `"rows":[[2],[3]]`)
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+harness.KeyEntry("initech", "staff", ""))
	g.AwaitRevocation(t, "globex")
	g.WantTickets(t, "initech", fixture.AllTickets)
	for size := 2; size < 6; size++ {
		g.WriteFile(t, "config.yaml", strings.Replace(fixture.TicketsConfig, "DSN", fmt.Sprint("DSN, max_connections: ", size), 1))
		g.Reload(t, harness.ReloadedLine)
	}
	stop()
	load.Wait()

	g.WriteFile(t, "keys.yaml", "")
	g.Reload(t, harness.ReloadedLine)
	g.WantTickets(t, "ops", "the key is not known")
}

func TestABrokenConfigurationChangesNoPolicy(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t)
	for cause, files := range map[string][2]string{
		"invalid YAML":        {fixture.TicketsConfig + "roles: [", fixture.StaffKey},
		"cannot read":         {strings.Replace(fixture.TicketsConfig, "keys.yaml", "lost.yaml", 1), fixture.StaffKey},
		"no_such_column":      {strings.Replace(fixture.TicketsConfig, "[id,", "[no_such_column,", 1), fixture.StaffKey},
		"does not fit":        {fixture.TicketsConfig, fixture.StaffKey + harness.KeyEntry("initech", "partner", "attributes: {tenant: abc}")},
		"UNSET":               {strings.Replace(fixture.TicketsConfig, "DSN", "UNSET", 1), fixture.StaffKey},
		"redis_url_env names": {fixture.TicketsConfig + "server: {redis_url_env: DSN}", fixture.StaffKey},
	} {
		g.WriteFile(t, "config.yaml", files[0])
		g.WriteFile(t, "keys.yaml", files[1]+fixture.PartnerKey)
		g.Reload(t, harness.InvalidLine)
		if !strings.Contains(g.Output.String(), cause) {
			t.Errorf("the log lacks %q:\n%s", cause, &g.Output)
		}
		g.WantTickets(t, "globex", `"rows":[[2],[3]]`)
	}
	for _, line := range []string{"config_valid 0", `config_reloads_total{result="invalid"} 6`, `backend_up{connection="default"} 1`} {
		if !g.HasMetric(t, line) {
			t.Errorf("no metric %s", line)
		}
	}
	g.WriteFile(t, "config.yaml", fixture.TicketsConfig)
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+fixture.PartnerKey)
	harness.Eventually(t, "the mended files to count", func() bool { return g.HasMetric(t, "config_valid 1") })
}

func TestAKubernetesVolumeUpdateIsFollowed(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	// This is how a kubelet lays out and updates a volume.
	publish := func(version, base string) {
		g.WriteFile(t, version+"/base.yaml", base)
		harness.NoError(t, os.Symlink(version, filepath.Join(g.Dir, "..data_tmp")))
		harness.NoError(t, os.Rename(filepath.Join(g.Dir, "..data_tmp"), filepath.Join(g.Dir, "..data")))
	}
	publish("..1", fixture.TicketsConfig)
	harness.NoError(t, os.Symlink("..data/base.yaml", filepath.Join(g.Dir, "base.yaml")))
	g.WriteFile(t, "config.yaml", "extends: base.yaml")
	g.WriteFile(t, "keys.yaml", strings.Replace(fixture.PartnerKey, "attributes", "limits: {requests_per_minute: 2}, attributes", 1))
	g.Start(t).WantTickets(t, "globex", `"rows":[[2],[3]]`)

	publish("..2", strings.Replace(fixture.TicketsConfig, "tenant = :tenant", "tenant <> :tenant", 1))
	harness.NoError(t, os.RemoveAll(filepath.Join(g.Dir, "..1")))
	g.Await(t, regexp.MustCompile(harness.ReloadedLine))
	g.WantTickets(t, "globex", `"rows":[[1]]`)
	g.WantTickets(t, "globex", "429 Too Many")
}

func TestSIGHUPReopensTheAuditFileAndSeesNewColumnTypes(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t).Start(t)
	g.WantTickets(t, "ops", `"column_types":["integer"]`)
	harness.NoError(t, os.Rename(g.AuditFile, g.AuditFile+".1"))
	harness.Must(g.ConnectAsOwner(t).Exec(t.Context(), "ALTER TABLE tickets ALTER id TYPE numeric"))
	g.Reload(t, harness.ReloadedLine)
	if lines := g.AuditedCalls(t); len(lines) != 0 {
		t.Errorf("the new file has %v", lines)
	}
	text, _ := g.Connect(t, "ops").Try(t, "warehouse_describe_dataset", harness.Args{"dataset": "tickets"})
	if !strings.Contains(text, "numeric") || len(g.AuditedCalls(t)) != 1 {
		t.Errorf("described %s, and audited %v", text, g.AuditedCalls(t))
	}
}

func TestCallsUnderWayKeepTheirPolicyAndPool(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	g.WriteFile(t, "keys.yaml",
		fixture.StaffKey+strings.Replace(fixture.PartnerKey, "attributes", "limits: {max_concurrent: 1}, attributes", 1))
	g.Start(t, "OLD="+strings.TrimPrefix(g.Env[0], "DSN="))
	lock, watcher := g.ConnectAsOwner(t), g.ConnectAsOwner(t)
	var pid int
	finds := func(where string, arguments ...any) bool {
		return watcher.QueryRow(t.Context(), "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND "+where, arguments...).
			Scan(&pid) == nil
	}
	harness.Must(lock.Exec(t.Context(), "CREATE TABLE closed AS SELECT * FROM tickets WHERE id = 3; GRANT SELECT ON closed TO PUBLIC"))
	harness.Must(lock.Exec(t.Context(), "BEGIN; LOCK TABLE tickets"))
	reply := make(chan string, 1)
	go func() { reply <- g.AskTickets("globex") }()
	harness.Eventually(t, "the call to wait", func() bool { return finds("wait_event_type = 'Lock'") })

	g.WriteFile(t, "config.yaml", strings.NewReplacer("DSN", "OLD", "table: tickets", "table: closed").Replace(fixture.TicketsConfig))
	g.Reload(t, harness.ReloadedLine)
	g.WantTickets(t, "ops", `"rows":[[3]]`)
	g.WantTickets(t, "globex", "busy")
	harness.Must(lock.Exec(t.Context(), "ROLLBACK"))
	if text := <-reply; !strings.Contains(text, `"rows":[[2],[3]]`) {
		t.Errorf("the call under way got %s", text)
	}
	harness.Eventually(t, "the old pool to close", func() bool { return !finds("pid = $1", pid) })

	var began time.Time
	harness.NoError(t, watcher.QueryRow(t.Context(), "SELECT now()").Scan(&began))
	g.WriteFile(t, "keys.yaml", fixture.StaffKey)
	g.Reload(t, harness.ReloadedLine)
	g.WantTickets(t, "ops", `"rows":[[3]]`)
	if finds("backend_type = 'client backend' AND backend_start > $1", began) {
		t.Error("an unchanged connection got a new pool")
	}
}

func TestRevokingNeedsNoWarehouse(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	var config strings.Builder
	config.WriteString(fixture.TicketsConfig)
	for i := range 2000 {
		fmt.Fprintf(&config,
			"  - {name: d%d, table: tickets, columns: [id, tenant, {name: owner, pii: true}], metrics: [{name: n, sql: count(*)}]}\n", i)
	}
	g.WriteFile(t, "config.yaml", config.String())
	g.WriteFile(t, "keys.yaml", fixture.StaffKey+fixture.PartnerKey+harness.KeyEntry("initech", "staff", ""))
	g.Start(t)
	lock := g.ConnectAsOwner(t)
	harness.Must(lock.Exec(t.Context(), "BEGIN; LOCK TABLE tickets"))

	g.WriteFile(t, "keys.yaml", fixture.StaffKey+fixture.PartnerKey)
	g.AwaitRevocation(t, "initech")
	g.Await(t, regexp.MustCompile(harness.ReloadedLine))

	// New datasets cannot be checked while the table is locked.
	g.WriteFile(t, "config.yaml", strings.Replace(fixture.TicketsConfig, "table: tickets", "sql: SELECT * FROM tickets WHERE id = 1", 1))
	g.WriteFile(t, "keys.yaml", fixture.StaffKey)
	g.AwaitRevocation(t, "globex")
	harness.Must(lock.Exec(t.Context(), "ROLLBACK"))
	harness.Eventually(t, "the rest of the change", func() bool { return strings.Contains(g.AskTickets("ops"), `"rows":[[1]]`) })
}

func TestRevokingWhileTheWarehouseIsDown(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	harness.Must(g.ConnectAsOwner(t).
		Exec(t.Context(), "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I CONNECTION LIMIT 0', current_database()); END $$"))
	g.Start(t).WantTickets(t, "globex", "unavailable")
	g.WriteFile(t, "config.yaml", strings.Replace(fixture.TicketsConfig, "[id,", "[id, tenant,", 1))
	g.WriteFile(t, "keys.yaml", fixture.StaffKey)
	g.Reload(t, harness.ReloadedLine)
	g.WantTickets(t, "globex", "401 Unauthorized")
}

func TestStdioFollowsReloads(t *testing.T) {
	t.Parallel()
	g := fixture.NewTicketsGateway(t)
	g.PrepareStdio(t)
	c := harness.Dial(t, &mcp.CommandTransport{Command: g.Cmd})
	const owner = "SELECT DISTINCT owner FROM tickets WHERE id < 3"
	underRandomSalt := string(c.RunSQL(t, owner).Rows)

	g.WriteFile(t, "config.yaml", fixture.TicketsConfig+"toolset: tables\naudit_log: moved.jsonl")
	g.WriteFile(t, "keys.yaml", strings.Replace(fixture.PartnerKey, "9007199254740993}", "9007199254740992}", 1))
	g.Reload(t, harness.ReloadedLine)
	for sql, want := range map[string]string{"SELECT id FROM tickets" + strings.Repeat(" ", 10_000): "[[1]]", owner: underRandomSalt} {
		if got := string(harness.Call[harness.Table](t, c, "run_query", harness.Args{"sql": sql}).Rows); got != want {
			t.Errorf("%.50s: got %s, want %s", sql, got, want)
		}
	}
	g.AuditFile = filepath.Join(g.Dir, "moved.jsonl")
	if len(g.AuditedCalls(t)) != 2 {
		t.Errorf("the new audit file has %v", g.AuditedCalls(t))
	}

	g.WriteFile(t, "keys.yaml", fixture.StaffKey)
	g.Reload(t, "no key has that name")
	if _, err := c.ListTools(t.Context(), nil); err == nil {
		t.Error("a revoked key is still served")
	}
}
