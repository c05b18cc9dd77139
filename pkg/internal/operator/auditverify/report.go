package auditverify

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/render"
)

// maxFindings is how many alarms are shown, and how many notes.
const maxFindings = 200

// Kind is what was found at a place.
type Kind string

// These are alarms.
const (
	Changed    Kind = "changed"
	Removed    Kind = "removed"
	Added      Kind = "added"
	Repeated   Kind = "repeated"
	Moved      Kind = "moved"
	Unverified Kind = "unverified"
	Unkeyed    Kind = "unkeyed"
)

// These are notes: an honest log has them too.
const (
	Incomplete Kind = "incomplete"
	Torn       Kind = "torn"
	Unsealed   Kind = "unsealed"
)

func (k Kind) isAlarm() bool { return k != Incomplete && k != Torn && k != Unsealed }

// Place is a line of a file.
type Place struct {
	File string
	Line int
	// record counts the records of all files, in the order of reading.
	record int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", render.Printable(p.File), p.Line) }

// Finding is something to tell of a place.
type Finding struct {
	At      Place
	Kind    Kind
	Message string
}

// Report is the outcome of Verify.
type Report struct {
	// Findings holds the first alarms and the first notes, in the order of reading. Alarms and Notes count all.
	Findings      []Finding
	Alarms, Notes int
	// Sealed counts the lines that match their seals, and Chains their chains.
	Sealed, Unsealed, Chains int

	hasKey                    bool
	unkeyed, torn, otherLines int
	// unread tells of files that were not read whole. Those in foreign have lines, but no audit line.
	unread, foreign []string
}

func (r *Report) add(at Place, kind Kind, format string, args ...any) {
	if kind.isAlarm() {
		r.Alarms++
	} else {
		r.Notes++
	}
	if r.Findings = append(r.Findings, Finding{at, kind, fmt.Sprintf(format, args...)}); len(r.Findings) > 4*maxFindings {
		r.trim()
	}
}

func (r *Report) trim() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(a.At.record, b.At.record) })
	kept := map[bool]int{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		kept[f.Kind.isAlarm()]++
		return kept[f.Kind.isAlarm()] > maxFindings
	})
}

// Err says why the log fails. If strict, it also fails for all that cannot be vouched for.
func (r *Report) Err(strict bool) error {
	switch {
	case r.Alarms > 0:
		first := r.Findings[slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind.isAlarm() })]
		return fmt.Errorf("the log fails its seal: %s, the first at %s", render.Count(r.Alarms, "alarm"), first.At)
	case len(r.foreign) > 0:
		return fmt.Errorf("%s could not be verified; unpack it, or leave it out", render.Printable(r.foreign[0]))
	case r.Sealed+r.Unsealed+r.torn == 0:
		return errors.New("there is no audit line to verify")
	case strict && (r.Notes > 0 || len(r.unread) > 0 || r.unkeyed > 0):
		return errors.New("with --strict, every chain must be whole and sealed with a key, and every line in one")
	}
	return nil
}

// Write gives a line for each finding, and then a summary.
func (r *Report) Write(out io.Writer) error {
	var text strings.Builder
	for _, warning := range r.unread {
		fmt.Fprintln(&text, warning)
	}
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s: %s: %s\n", f.At, f.Kind, f.Message)
	}
	if more := r.Alarms + r.Notes - len(r.Findings); more > 0 {
		fmt.Fprintf(&text, "and %d more\n", more)
	}
	fmt.Fprintf(&text, "Verified %s in %s: %s, %s.", render.Count(r.Sealed, "sealed line"), render.Count(r.Chains, "chain"),
		render.Count(r.Alarms, "alarm"), render.Count(r.Notes, "note"))
	if r.otherLines > 0 {
		fmt.Fprintf(&text, " Skipped %s of other logs.", render.Count(r.otherLines, "line"))
	}
	if r.unkeyed > 0 {
		fmt.Fprintf(&text, "\nSealed without a key: %s. That finds only accidents, since whoever edits the log can seal it again. "+
			"Give the gateway %s.", render.Count(r.unkeyed, "chain"), seal.KeyVariable)
	}
	_, err := fmt.Fprintln(out, text.String())
	return err
}
