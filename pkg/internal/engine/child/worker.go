package child

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

var (
	errNotReceived = errors.New("the engine's process did not take the request")
	errDied        = errors.New("the engine's process ended during the request")
)

// Worker is the gateway's handle on one child.
type Worker struct {
	Process *exec.Cmd
	Exited  chan struct{}
	// opened is the database as it was just before the child opened it.
	opened version

	Requests, Replies *os.File
	Decoder           *gob.Decoder
	Encoder           *gob.Encoder
}

func startWorker(engine Engine, opened version) (*Worker, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	childReads, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childReads.Close()
	replies, childWrites, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer childWrites.Close()

	// The child's standard streams are discarded: a crash report may hold data.
	process := &exec.Cmd{
		Path:       program,
		Args:       []string{"warehouse-mcp-" + strings.ToLower(engine.Name)},
		Env:        environment(engine),
		ExtraFiles: []*os.File{childReads, childWrites},
		// In a group of its own, the child gets no signal from the terminal.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	w := &Worker{
		Process: process, Exited: make(chan struct{}), opened: opened,
		Requests: requests, Encoder: gob.NewEncoder(requests),
		Replies: replies, Decoder: gob.NewDecoder(replies),
	}
	go func() {
		_ = process.Wait() // a death shows as the end of the pipe
		close(w.Exited)
	}()
	return w, nil
}

// executable names the running program, on Linux even after an upgrade replaced its file.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// environment passes on only what the engine names, and what the executable may
// need to load.
func environment(engine Engine) []string {
	environment := []string{engine.variable() + "=1", "TZ=UTC"}
	for _, name := range append([]string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}, engine.Environment...) {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// call makes one request. After an error the worker must be killed.
func (w *Worker) call(ctx context.Context, req Request, grace time.Duration) (Reply, error) {
	interrupted := make(chan struct{})
	sent := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		w.setDeadline(time.Now().Add(grace))
		<-sent
		_ = w.Encoder.Encode(Request{Op: OpInterrupt}) // a child that misses it runs out of grace
	})
	defer func() {
		if !stop() {
			<-interrupted
			w.setDeadline(time.Time{})
		}
	}()

	err := w.Encoder.Encode(req)
	close(sent)
	var receipt, answer Reply
	if err != nil || w.Decoder.Decode(&receipt) != nil {
		return Reply{}, errNotReceived
	}
	if w.Decoder.Decode(&answer) != nil {
		return Reply{}, errDied
	}
	return answer, nil
}

// setDeadline can fail only on pipes that kill has closed.
func (w *Worker) setDeadline(deadline time.Time) {
	_ = w.Requests.SetWriteDeadline(deadline)
	_ = w.Replies.SetReadDeadline(deadline)
}

// kill returns once the child is gone, with its memory and its lock on the
// file. It may be called more than once.
func (w *Worker) kill() {
	_ = w.Process.Process.Kill()
	<-w.Exited
	_ = w.Requests.Close()
	_ = w.Replies.Close()
}

// wasKilled tells, of a child that has ended, that it did not end by itself.
func (w *Worker) wasKilled() bool {
	status, ok := w.Process.ProcessState.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGKILL
}
