// Package auditfile owns the reading of audit logs as operators keep them: rotated, gzipped, or inside a container's log.
// It finds the records, and leaves what they say to its callers.
package auditfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"warehouse-mcp/pkg/internal/operator/render"
)

const (
	stdinPath  = "-"
	stdinName  = "standard input"
	gzipMagic  = "\x1f\x8b"
	bufferSize = 256 << 10
)

// Record is one line of the audit log, or what is left of one.
type Record struct {
	File string
	// Line counts from 1. For a line that a container runtime split, it is that of the first piece.
	Line int
	// Text is what the gateway wrote, without a log's prefix or the line end. If the record's start is damaged, it is
	// the whole line. A record whose JSON another program wrote anew is given in that form. Text is valid only during the visit.
	Text []byte
	// Unterminated says that no line end followed, but the end of the file, NUL bytes or another record. Text may be whole even so.
	Unterminated bool
}

// Skipped is what the files held besides records.
type Skipped struct {
	// Lines counts the lines of other logs. Blank ones do not count.
	Lines int
	// Foreign names the files that have such lines and no record.
	Foreign []string
	// Cut has an error for each gzipped file that is cut short or damaged. What came before that place was read.
	Cut []error
}

// Warnings has a line for each file that was not read whole, or is no audit log.
func (s Skipped) Warnings() []string {
	var warnings []string
	for _, err := range s.Cut {
		warnings = append(warnings, render.Printable(err.Error()))
	}
	for _, file := range s.Foreign {
		warnings = append(warnings, render.Printable(file)+": no audit line in it; give the log as the gateway wrote it, plain or gzipped")
	}
	return warnings
}

// Read visits the records of the files in order, but for those of one log, which go oldest first.
// The path "-" is stdin. A file that is named twice is read once. An error from visit ends the reading, and is returned as it is.
func Read(paths []string, stdin io.Reader, visit func(Record) error) (Skipped, error) {
	paths, err := distinctFiles(paths)
	if err != nil {
		return Skipped{}, err
	}
	r := &reader{visit: visit, raw: bufio.NewReaderSize(nil, bufferSize), text: bufio.NewReaderSize(nil, bufferSize)}
	for _, path := range oldestFirst(paths) {
		if err := r.readPath(path, stdin); err != nil {
			return r.skipped, err
		}
	}
	r.endSplitLines()
	return r.skipped, r.visitErr
}

// distinctFiles looks at every path first, so that a mistyped one does not fail the command after minutes.
func distinctFiles(paths []string) ([]string, error) {
	type identity struct {
		device, inode uint64
		isStdin       bool
	}
	var distinct []string
	seen := map[identity]bool{}
	for _, path := range paths {
		id := identity{isStdin: true}
		if path != stdinPath {
			info, err := os.Stat(path)
			if err != nil {
				return nil, cannotRead(path, err)
			}
			if info.IsDir() {
				return nil, cannotRead(path, errors.New("it is a folder; name the files in it"))
			}
			stat := info.Sys().(*syscall.Stat_t)
			id = identity{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev is narrower on macOS
		}
		if !seen[id] {
			seen[id], distinct = true, append(distinct, path)
		}
	}
	return distinct, nil
}

func cannotRead(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", render.Printable(path), err)
}

// reader is the state of one Read.
type reader struct {
	visit    func(Record) error
	visitErr error
	skipped  Skipped
	// records counts the visits so far.
	records                             int
	recordsBeforeFile, othersBeforeFile int
	// raw buffers a file's bytes, and text its UTF-8.
	raw, text *bufio.Reader
	// split holds the lines whose last piece is yet to come, for standard output and standard error.
	split [2]Record
}

func (r *reader) readPath(path string, stdin io.Reader) error {
	name, in := stdinName, stdin
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return cannotRead(path, err)
		}
		defer file.Close()
		name, in = path, file
	}
	r.recordsBeforeFile, r.othersBeforeFile = r.records, r.skipped.Lines
	lines, isGzip, err := r.readStream(name, in)
	_, isSystemError := errors.AsType[*fs.PathError](err)
	switch {
	case r.visitErr != nil:
		return r.visitErr
	case err != nil && (isSystemError || !isGzip):
		return cannotRead(name, err)
	case err != nil:
		r.skipped.Cut = append(r.skipped.Cut, fmt.Errorf("%s: the gzip data is cut short or damaged after line %d: %w", name, lines, err))
	case r.fileLooksForeign():
		r.skipped.Foreign = append(r.skipped.Foreign, name)
	}
	return nil
}

// fileLooksForeign is true while the file has had other lines, and no record.
func (r *reader) fileLooksForeign() bool {
	return r.records == r.recordsBeforeFile && r.skipped.Lines > r.othersBeforeFile
}

func (r *reader) readStream(name string, in io.Reader) (lines int, isGzip bool, err error) {
	r.raw.Reset(in)
	magic, err := r.raw.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, false, err
	}
	in = r.raw
	if isGzip = string(magic) == gzipMagic; isGzip {
		if in, err = gzip.NewReader(in); err != nil {
			return 0, true, err
		}
	}
	text := readAhead(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	defer text.Close()
	r.text.Reset(text)
	lines, err = r.readLines(name)
	return lines, isGzip, err
}

// readAhead reads and unzips the next buffer on another core, while the last one's records are visited.
func readAhead(in io.Reader) io.ReadCloser {
	out, pipe := io.Pipe()
	go func() {
		buffer := bufio.NewWriterSize(pipe, bufferSize)
		_, err := buffer.ReadFrom(in)
		_ = buffer.Flush() // fails only if nobody reads any more
		pipe.CloseWithError(err)
	}()
	return out
}
