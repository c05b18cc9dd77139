package testenv

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// watchdog becomes the server, and leaves a shell behind that quits it when
// standard input closes, which happens however the test binary ends.
const watchdog = `exec 3<&0; (read -r _ <&3; kill -QUIT $$) >/dev/null 2>&1 & exec "$@"`

// home is a server's temporary folder and the account that owns it.
type home struct {
	dir string
	// account is nil unless the tests run as root, which servers refuse to be.
	account *syscall.Credential
}

func newHome() (home, error) {
	dir, err := os.MkdirTemp("", "warehouse-mcp-test-")
	if err != nil || os.Geteuid() != 0 {
		return home{dir: dir}, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return home{dir: dir}, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	account := &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return home{dir: dir, account: account}, errors.Join(uidErr, gidErr, os.Chown(dir, uid, gid))
}

func (h home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = h.dir
	// On macOS, Postgres does not start without a valid locale.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.account}
	return cmd
}

// process is a running server.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// serve starts a server and waits until ready succeeds.
func (h home) serve(ready func() error, command ...string) (*process, error) {
	log, err := os.Create(filepath.Join(h.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := h.command("/bin/sh", append([]string{"-c", watchdog, "sh"}, command...)...)
	cmd.Stdout, cmd.Stderr = log, log
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	if err := p.await(ready); err != nil {
		p.stop(syscall.SIGQUIT)
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("starting %s: %w\n%s", command[0], err, output)
	}
	return p, nil
}

func (p *process) await(ready func() error) error {
	deadline := time.After(time.Minute)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return errors.New("the server exited")
		case <-deadline:
			return err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// stop signals the server, if there is one, and waits for it to exit.
func (p *process) stop(signal syscall.Signal) {
	if p != nil {
		_ = p.cmd.Process.Signal(signal)
		<-p.exited
	}
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
