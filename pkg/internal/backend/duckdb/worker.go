package duckdb

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// interruptGrace is how long an interrupted child has to answer. DuckDB does
// not look for an interrupt while it plans, or inside one call of a function.
const interruptGrace = 300 * time.Millisecond

var (
	errNotReceived = errors.New("the DuckDB process did not take the request")
	errDied        = errors.New("the DuckDB process ended during the request")
)

// worker is the gateway's handle on one child.
type worker struct {
	process *exec.Cmd
	exited  chan struct{}
	// file is the database file as it was just before the child opened it.
	file os.FileInfo

	requests, replies *os.File
	decoder           *gob.Decoder
	encoder           *gob.Encoder
}

func startWorker(file os.FileInfo) (*worker, error) {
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
		Args:       []string{"warehouse-mcp-duckdb"},
		Env:        childEnvironment(),
		ExtraFiles: []*os.File{childReads, childWrites},
		// In a group of its own, the child gets no signal from the terminal.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, requests.Close(), replies.Close())
	}
	w := &worker{
		process: process, exited: make(chan struct{}), file: file,
		requests: requests, encoder: gob.NewEncoder(requests),
		replies: replies, decoder: gob.NewDecoder(replies),
	}
	go func() {
		_ = process.Wait() // a death shows as the end of the pipe
		close(w.exited)
	}()
	return w, nil
}

// childEnvironment passes on only what the executable may need to load.
func childEnvironment() []string {
	environment := []string{childVariable + "=1", "TZ=UTC"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

// holds reports whether file is, unchanged, the one that the child opened.
func (w *worker) holds(file os.FileInfo) bool {
	return file != nil && os.SameFile(w.file, file) &&
		w.file.ModTime().Equal(file.ModTime()) && w.file.Size() == file.Size()
}

// call makes one request. After an error the worker must be killed.
func (w *worker) call(ctx context.Context, req request) (reply, error) {
	interrupted := make(chan struct{})
	sent := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		w.setDeadline(time.Now().Add(interruptGrace))
		<-sent
		_ = w.encoder.Encode(request{Op: opInterrupt}) // if this fails, so does the next use of the pipe
	})
	defer func() {
		if !stop() {
			<-interrupted
			w.setDeadline(time.Time{})
		}
	}()

	err := w.encoder.Encode(req)
	close(sent)
	var receipt, answer reply
	if err != nil || w.decoder.Decode(&receipt) != nil {
		return reply{}, errNotReceived
	}
	if w.decoder.Decode(&answer) != nil {
		return reply{}, errDied
	}
	return answer, nil
}

// setDeadline can fail only on pipes that kill has closed.
func (w *worker) setDeadline(deadline time.Time) {
	_ = w.requests.SetWriteDeadline(deadline)
	_ = w.replies.SetReadDeadline(deadline)
}

// kill returns once the child is gone, with its memory and its lock on the
// file. It may be called more than once.
func (w *worker) kill() {
	_ = w.process.Process.Kill()
	<-w.exited
	_ = w.requests.Close()
	_ = w.replies.Close()
}
