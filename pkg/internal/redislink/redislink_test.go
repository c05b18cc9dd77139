package redislink

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
)

func TestLinkFollowsRedis(t *testing.T) {
	server := testenv.Redis(t)
	server.Stop()
	link, err := Open(server.URL, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	await := func(up bool, when string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); link.Up() != up; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s, up is not %v", when, up)
			}
		}
	}
	if _, ok := link.Run(probeScript, "k"); ok || link.Up() {
		t.Error("it is up before Redis is")
	}
	server.Start(t)
	await(true, "after a start")
	thaw := server.Freeze(t)
	await(false, "while it hangs")
	thaw()
	await(true, "after it hung")
	if err := server.Do("CONFIG", "SET", "maxmemory", 1); err != nil {
		t.Fatal(err)
	}
	await(false, "while it is full")
}

func TestABadURLIsNotRepeated(t *testing.T) {
	for _, url := range []string{"redis://:hunter2%zz@127.0.0.1", "hunter2:6379", "redis://127.0.0.1/hunter2"} {
		if _, err := Open(url, nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
