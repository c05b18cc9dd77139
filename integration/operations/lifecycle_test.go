package operations

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
)

// lockedSales serves the sales, and can hold every query on them.
type lockedSales struct {
	*harness.Gateway
	lock, watcher *pgx.Conn
}

func serveLockedSales(t *testing.T, flags ...string) lockedSales {
	t.Helper()
	owner, reader := harness.PostgresDatabase(t, fixture.SalesScript)
	config := harness.WriteFile(t, "config.yaml", "connection: {kind: postgres, dsn_env: DSN, max_connections: 4}\n"+fixture.SalesConfig+
		harness.KeyEntry("one", "analyst", "limits: {max_concurrent: 1}")+harness.KeyEntry("two", "analyst", ""))
	s := lockedSales{lock: harness.Must(pgx.Connect(t.Context(), owner)), watcher: harness.Must(pgx.Connect(t.Context(), owner))}
	s.Gateway = harness.Start(t,
		harness.Command(t, []string{"DSN=" + reader}, append([]string{"--config", config, "--transport", "http", "--port", "0"}, flags...)...))
	t.Cleanup(func() {
		s.lock.Close(context.Background())
		s.watcher.Close(context.Background())
	})
	harness.Must(s.lock.Exec(t.Context(), "BEGIN; LOCK TABLE sales"))
	return s
}

func (s lockedSales) awaitWaiting(t *testing.T, want int) {
	t.Helper()
	harness.Eventually(t, "queries to start or end", func() bool {
		var waiting int
		err := s.watcher.QueryRow(t.Context(),
			"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waiting)
		return err == nil && waiting == want
	})
}

// countSales starts a call, and delivers its text or error.
func countSales(ctx context.Context, c harness.Client) <-chan string {
	reply := make(chan string, 1)
	go func() {
		result, err := c.CallTool(ctx,
			&mcp.CallToolParams{Name: "warehouse_run_sql", Arguments: harness.Args{"sql": "SELECT count(*) FROM sales"}})
		if err != nil {
			reply <- err.Error()
			return
		}
		reply <- result.Content[0].(*mcp.TextContent).Text
	}()
	return reply
}

func TestDisconnectingEndsOnlyTheCallersQuery(t *testing.T) {
	t.Parallel()
	s := serveLockedSales(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	one := s.Connect(t, "one")
	countSales(ctx, one)
	other := countSales(t.Context(), s.Connect(t, "two"))
	s.awaitWaiting(t, 2)
	one.WantSQLRefusal(t, "SELECT 1", "busy")

	hangUp()
	s.awaitWaiting(t, 1)
	harness.Must(s.lock.Exec(t.Context(), "ROLLBACK"))
	if reply := <-other; !strings.Contains(reply, "[[5]]") {
		t.Errorf("the other caller got %s", reply)
	}
}

func TestOneKeyNeverHoldsEveryConnection(t *testing.T) {
	t.Parallel()
	s := serveLockedSales(t)
	heavy := s.Connect(t, "two")
	var replies []<-chan string
	for range 6 {
		replies = append(replies, countSales(t.Context(), heavy))
	}
	s.awaitWaiting(t, 3)
	s.Connect(t, "one").WantRows(t, "SELECT 1", "[[1]]")
	harness.Must(s.lock.Exec(t.Context(), "ROLLBACK"))
	for _, reply := range replies {
		if text := <-reply; !strings.Contains(text, "[[5]]") {
			t.Errorf("a queued call got %s", text)
		}
	}
}

func TestStoppingFinishesCallsUnderWay(t *testing.T) {
	t.Parallel()
	s := serveLockedSales(t, "--shutdown-delay", "3s")
	status, body := s.Request(t, http.MethodGet, "/health", "", "")
	if status != http.StatusOK || strings.TrimSpace(body) != `{"status":"ok"}` {
		t.Fatalf("health is %d %s", status, body)
	}
	reply := countSales(t.Context(), s.Connect(t, "one"))
	s.awaitWaiting(t, 1)
	if err := s.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.Await(t, regexp.MustCompile("msg=stopping"))
	if status, _ := s.Request(t, http.MethodGet, "/health", "", ""); status != http.StatusServiceUnavailable {
		t.Errorf("health is %d while stopping", status)
	}
	harness.Eventually(t, "the port to close", func() bool {
		response, err := http.Get(s.URL + "/health")
		return err != nil || response.Body.Close() != nil
	})
	harness.Must(s.lock.Exec(t.Context(), "ROLLBACK"))
	if text := <-reply; !strings.Contains(text, "[[5]]") {
		t.Errorf("the call got %s", text)
	}
	<-s.Exited
}
