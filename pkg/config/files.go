package config

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"warehouse-mcp/pkg/demo"
	"warehouse-mcp/pkg/internal/yamldoc"
)

func demoName(path string) (string, bool) {
	if name, ok := strings.CutPrefix(path, "demo:"); ok {
		return strings.ToLower(name), true
	}
	return "", false
}

func (l *loader) parseFile(path string, namedAt yamldoc.Position) *yamldoc.Node {
	data, ok := l.readSource(path, namedAt)
	if !ok {
		return nil
	}
	l.sources = append(l.sources, path)
	return l.Parse(path, data)
}

func (l *loader) readSource(path string, namedAt yamldoc.Position) ([]byte, bool) {
	if name, builtIn := demoName(path); builtIn {
		data, ok := demo.Config(name)
		if !ok {
			l.Fail(namedAt, "there is no demo %q; choose from demo:%s", name, strings.Join(demo.Names(), ", demo:"))
		}
		l.digest.Write(data)
		return data, ok
	}
	if data, found := l.texts[path]; found {
		return data, true
	}
	if l.skipStreams && isStream(path) {
		l.read[path] = fileState{}
		l.Fail(namedAt, "cannot read %s: %v", path, errStream)
		return nil, false
	}
	absolute, data, err := readFile(path)
	l.read[path] = stateOf(data, err)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		l.Fail(namedAt, "cannot read %s: %v", path, err)
		return nil, false
	}
	l.texts[path] = data
	l.digest.Write(data)
	l.config.Files = append(l.config.Files, absolute)
	return data, true
}

func readFile(path string) (absolute string, data []byte, err error) {
	if absolute, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	file, err := os.Open(absolute)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	var text bytes.Buffer
	if info, err := file.Stat(); err == nil {
		text.Grow(int(min(info.Size(), yamldoc.MaxBytes+1)) + bytes.MinRead)
	}
	_, err = text.ReadFrom(io.LimitReader(file, yamldoc.MaxBytes+1))
	return absolute, text.Bytes(), err
}

// relativeTo starts a relative path at the folder of the file that holds n.
func relativeTo(n *yamldoc.Node, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(n.At.File), path)
}

func (l *loader) absolute(n *yamldoc.Node, path string) string {
	absolute, err := filepath.Abs(l.review.inPlace(n, path))
	if err != nil {
		l.Fail(n.At, "cannot resolve the path: %v", err)
	}
	return absolute
}
