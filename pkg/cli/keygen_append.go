package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"warehouse-mcp/pkg/internal/yamldoc"
)

var firstDash = regexp.MustCompile(`(?m)^\x{FEFF}?( *)-\s`)

// fitEntry indents an entry to match the list in before, the text of the keys file
// that it is appended to. It starts a line of its own, since the file may not end in a newline.
func fitEntry(entry string, before []byte) (string, error) {
	entry = "\n" + entry
	if !new(yamldoc.Reader).Parse("", before).Is(yamldoc.List) {
		return entry, nil
	}
	if dash := firstDash.FindSubmatch(before); dash != nil {
		entry = strings.TrimRight(strings.ReplaceAll(entry, "\n", "\n"+string(dash[1])), " ")
	}
	if new(yamldoc.Reader).Parse("", append(before, entry...)) == nil {
		return "", errors.New("an entry cannot be appended to this file, whose list is closed by ] or by a line of --- or ...; " +
			"use `warehouse-mcp keys add`, or write the list with a dash before each entry")
	}
	return entry, nil
}

// textSoFar returns what a file that out appends to holds, if that can be read.
func textSoFar(out io.Writer) []byte {
	file, ok := out.(*os.File)
	if !ok {
		return nil
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > yamldoc.MaxBytes {
		return nil
	}
	// The shell opened it for writing only.
	text, _ := os.ReadFile(fmt.Sprint("/dev/fd/", file.Fd()))
	return text
}
