package testenv

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestPostgresKeepsItsDataOverARestart(t *testing.T) {
	server := Postgres(t)
	dsn := server.CreateDatabase(t)
	server.Exec(t, dsn, "CREATE TABLE kept AS SELECT 1 AS n")
	reader := server.CreateReader(t, dsn)
	server.Stop()
	if ping(dsn) == nil {
		t.Fatal("a stopped server answered")
	}
	server.Start(t)
	server.Exec(t, server.PgBouncer(t, reader, 1), "SELECT n FROM kept")
	if execScript(t.Context(), reader, "DELETE FROM kept") == nil {
		t.Error("the reader could delete")
	}
}

func TestPostgresEndsWithAKilledTestBinary(t *testing.T) {
	if os.Getenv("TESTENV_CHILD") != "" {
		server := Postgres(t)
		fmt.Println(server.DSN("postgres", "postgres"), server.home.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	SkipIfShort(t, "PostgreSQL")
	if postgresFolder() == "" {
		Missing(t, "PostgreSQL's initdb and postgres programs")
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TESTENV_CHILD=1")
	_, _ = child.StdinPipe()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	var dsn, dir string
	if _, err := fmt.Fscanln(bufio.NewReader(output), &dsn, &dir); err != nil || ping(dsn) != nil {
		t.Fatalf("the child started no server: %v", err)
	}
	defer os.RemoveAll(dir)
	_ = child.Process.Kill()
	_ = child.Wait()
	for deadline := time.Now().Add(30 * time.Second); ping(dsn) == nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server outlived its test binary")
		}
	}
}
