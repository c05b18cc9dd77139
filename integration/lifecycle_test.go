package integration

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// slowPostgres serves the sales, and can hold every query on them.
type slowPostgres struct {
	*server
	lock, watcher *pgx.Conn
}

func serveLockedSales(t *testing.T, flags ...string) slowPostgres {
	t.Helper()
	owner, reader := postgresDatabase(t, salesScript)
	config := writeFile(t, "c.yaml", "connection: {kind: postgres, dsn_env: DSN, max_connections: 4}\n"+salesConfig+
		keyEntry("one", "analyst", "limits: {max_concurrent: 1}")+keyEntry("two", "analyst", ""))
	s := slowPostgres{lock: must(pgx.Connect(t.Context(), owner)), watcher: must(pgx.Connect(t.Context(), owner))}
	s.server = start(t, command(t, "warehouse-mcp", []string{"DSN=" + reader}, append([]string{"--config", config, "--transport", "http", "--port", "0"}, flags...)...))
	t.Cleanup(func() {
		s.lock.Close(context.Background())
		s.watcher.Close(context.Background())
	})
	must(s.lock.Exec(t.Context(), "BEGIN; LOCK TABLE sales"))
	return s
}

func (s slowPostgres) awaitWaiting(t *testing.T, want int) {
	t.Helper()
	eventually(t, "queries to start or end", func() bool {
		var waiting int
		err := s.watcher.QueryRow(t.Context(), "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&waiting)
		return err == nil && waiting == want
	})
}

// countSales starts a call, and delivers its text or error.
func countSales(ctx context.Context, c client) <-chan string {
	reply := make(chan string, 1)
	go func() {
		result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "warehouse_run_sql", Arguments: args{"sql": "SELECT count(*) FROM sales"}})
		if err != nil {
			reply <- err.Error()
			return
		}
		reply <- result.Content[0].(*mcp.TextContent).Text
	}()
	return reply
}

func TestHangingUpEndsOnlyTheCallersQuery(t *testing.T) {
	s := serveLockedSales(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	one := s.connect(t, "one")
	countSales(ctx, one)
	other := countSales(t.Context(), s.connect(t, "two"))
	s.awaitWaiting(t, 2)
	one.wantSQLRefusal(t, "SELECT 1", "busy")

	hangUp()
	s.awaitWaiting(t, 1)
	must(s.lock.Exec(t.Context(), "ROLLBACK"))
	if reply := <-other; !strings.Contains(reply, "[[5]]") {
		t.Errorf("the other caller got %s", reply)
	}
}

func TestOneKeyNeverHoldsEveryConnection(t *testing.T) {
	s := serveLockedSales(t)
	greedy := s.connect(t, "two")
	var replies []<-chan string
	for range 6 {
		replies = append(replies, countSales(t.Context(), greedy))
	}
	s.awaitWaiting(t, 3)
	s.connect(t, "one").wantRows(t, "SELECT 1", "[[1]]")
	must(s.lock.Exec(t.Context(), "ROLLBACK"))
	for _, reply := range replies {
		if text := <-reply; !strings.Contains(text, "[[5]]") {
			t.Errorf("a queued call got %s", text)
		}
	}
}

func TestStoppingFinishesCallsUnderWay(t *testing.T) {
	s := serveLockedSales(t, "--shutdown-delay", "3s")
	if status, body := s.request(t, http.MethodGet, "/health", "", ""); status != http.StatusOK || strings.TrimSpace(body) != `{"status":"ok"}` {
		t.Fatalf("health is %d %s", status, body)
	}
	reply := countSales(t.Context(), s.connect(t, "one"))
	s.awaitWaiting(t, 1)
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.await(t, regexp.MustCompile("msg=stopping"))
	if status, _ := s.request(t, http.MethodGet, "/health", "", ""); status != http.StatusServiceUnavailable {
		t.Errorf("health is %d while stopping", status)
	}
	eventually(t, "the port to close", func() bool {
		response, err := http.Get(s.base + "/health")
		return err != nil || response.Body.Close() != nil
	})
	must(s.lock.Exec(t.Context(), "ROLLBACK"))
	if text := <-reply; !strings.Contains(text, "[[5]]") {
		t.Errorf("the call got %s", text)
	}
	<-s.exited
}
