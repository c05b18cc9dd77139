package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
)

// snapshot holds the state of files, by path. A file that cannot be read has the zero state.
type snapshot map[string]fileState

type fileState struct {
	digest [sha256.Size]byte
	// unfinished is set for a file that is empty or ends in mid-line.
	unfinished bool
}

func stateOf(data []byte, err error) fileState {
	if err != nil {
		return fileState{}
	}
	return fileState{sha256.Sum256(data), !bytes.HasSuffix(data, []byte("\n")) && !bytes.HasSuffix(data, []byte("}"))}
}

// reread returns the present state of the same files.
func (s snapshot) reread() snapshot {
	now := snapshot{}
	for path := range s {
		now[path] = stateOf(readAgain(path))
	}
	return now
}

var errStream = errors.New("only a regular file can be read again")

func readAgain(path string) ([]byte, error) {
	if isStream(path) {
		return nil, errStream
	}
	_, data, err := readFile(path)
	return data, err
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
