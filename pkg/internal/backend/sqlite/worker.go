package sqlite

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

var (
	errNotReceived = errors.New("the SQLite process did not take the request")
	errDied        = errors.New("the SQLite process ended during the request")
)

// worker is the gateway's handle on one child.
type worker struct {
	process *os.Process
	encoder *gob.Encoder
	decoder *gob.Decoder
	// kill returns once the child is gone, with its memory and its lock on the file.
	kill func()
}

func startWorker(path string) (*worker, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	// Standard error is discarded: a crash report may hold data.
	cmd := &exec.Cmd{
		Path: program,
		Args: []string{"warehouse-mcp-sqlite"},
		Env:  childEnvironment(path),
		// In a group of its own, the child gets no signal from the terminal.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &worker{process: cmd.Process, encoder: gob.NewEncoder(requests), decoder: gob.NewDecoder(replies), kill: sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()         // which closes the pipes
	})}, nil
}

// executable names the running program, on Linux even after an upgrade replaced its file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// childEnvironment passes on only what the executable may need to load, and
// where sorts may spill.
func childEnvironment(path string) []string {
	environment := []string{childVariable + "=" + path, "TZ=UTC"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SQLITE_TMPDIR", "TMPDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// call makes one request, and kills the child if ctx ends first. After an error
// the worker is of no more use.
func (w *worker) call(ctx context.Context, req request) (answer reply, err error) {
	stop := context.AfterFunc(ctx, w.kill)
	switch {
	case w.encoder.Encode(req) != nil:
		err = errNotReceived
	case w.decoder.Decode(&answer) != nil:
		err = errDied
	}
	if !stop() {
		err = ctx.Err()
	}
	return answer, err
}
