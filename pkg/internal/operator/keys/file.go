package keys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"warehouse-mcp/pkg/internal/yamldoc"
)

const (
	lockRetry = 10 * time.Millisecond
	// quietWait is how long a command waits for the lock before it says so.
	quietWait = 5 * time.Second
	// accessList is where Linux keeps a file's ACL.
	accessList = "system.posix_acl_access"
)

// lockedFile is a file that no other keys command can replace until Close.
type lockedFile struct {
	// path has no symbolic link in it, so that a rename keeps those that lead here.
	path string
	// folder holds the lock. One on the file would stay behind with the old version.
	folder *os.File
	text   []byte
	// info is nil if there is no file yet.
	info    fs.FileInfo
	drafted bool
}

// lock waits for the file at path, which need not exist, and reads it.
func lock(ctx context.Context, path string, waiting func()) (_ *lockedFile, err error) {
	f := &lockedFile{}
	if f.path, err = resolve(path); err != nil {
		return nil, err
	}
	if f.folder, err = os.Open(filepath.Dir(f.path)); err != nil {
		return nil, err
	}
	if err = f.awaitLock(ctx, waiting); err == nil {
		f.text, f.info, err = read(f.path)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// awaitLock polls, since a signal does not end a blocking flock.
func (f *lockedFile) awaitLock(ctx context.Context, waiting func()) error {
	long := time.After(quietWait)
	for {
		err := unix.Flock(int(f.folder.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-long:
			waiting()
		case <-time.After(lockRetry):
		}
	}
}

// Close removes any draft, and gives up the lock. A second call does nothing, since the draft may by then be another command's.
func (f *lockedFile) Close() {
	if f.drafted {
		f.drafted = false
		_ = os.Remove(f.draftPath()) // after a commit there is none
	}
	_ = f.folder.Close() // it was only read
}

func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	if target, err := os.Readlink(path); err == nil {
		return "", fmt.Errorf("it is a symbolic link to %s, which does not exist; create that file", target)
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no folder %s", filepath.Dir(path))
	}
	return filepath.Join(folder, filepath.Base(path)), err
}

// read returns nothing for a file that does not exist.
func read(path string) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, yamldoc.MaxBytes+1))
	return text, info, err
}

// draftPath is always the same, so that the next command clears up after one that was killed.
func (f *lockedFile) draftPath() string {
	return filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+".warehouse-mcp-new")
}

// draft writes the next version beside the file, and flushes it. A first version is
// as readable as the file at model.
func (f *lockedFile) draft(text []byte, model string) error {
	f.drafted = true
	_ = os.Remove(f.draftPath()) // there is rarely one
	file, err := os.OpenFile(f.draftPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return explainWriteError(err)
	}
	defer file.Close()
	if f.info != nil {
		err = copyAccess(file, f.path, f.info, f.info.Mode())
	} else if info, statErr := os.Stat(model); statErr == nil {
		_ = copyAccess(file, model, info, info.Mode()&0o664|0o600) // the model may be another user's
	}
	if err != nil {
		return fmt.Errorf("its owner and permissions cannot be kept (%w); run the command as its owner, or as root", cause(err))
	}
	if _, err = file.Write(text); err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if err != nil {
		return cause(err)
	}
	// An editor takes no lock.
	if now, _, err := read(f.path); err != nil || !bytes.Equal(now, f.text) {
		return errors.New("another program changed it meanwhile; run the command again")
	}
	return nil
}

func copyAccess(to *os.File, from string, info fs.FileInfo, mode fs.FileMode) error {
	owner := info.Sys().(*syscall.Stat_t)
	err := errors.Join(to.Chown(int(owner.Uid), int(owner.Gid)), to.Chmod(mode))
	acl := make([]byte, 64<<10)
	if size, absent := unix.Getxattr(from, accessList, acl); absent == nil {
		return errors.Join(err, unix.Fsetxattr(int(to.Fd()), accessList, acl[:size], 0))
	}
	return err
}

// commit puts the draft in the file's place. That is durable once folder is synced.
func (f *lockedFile) commit() error { return explainWriteError(os.Rename(f.draftPath(), f.path)) }

func explainWriteError(err error) error {
	switch {
	case errors.Is(err, syscall.EROFS):
		return errors.New("it is on a read-only file system; edit the file that it is deployed from, such as the source of a Kubernetes Secret")
	case errors.Is(err, syscall.EBUSY):
		return errors.New("it is mounted by itself, so it cannot be replaced; mount its folder instead")
	case errors.Is(err, fs.ErrPermission):
		return errors.New("permission denied; the command must be able to write in the file's folder")
	}
	return cause(err)
}

// cause leaves out the draft's path, which means nothing to the operator.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
