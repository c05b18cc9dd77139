package auditreport

import (
	"hash/maphash"
	"math"

	"warehouse-mcp/pkg/internal/operator/auditfile"
	"warehouse-mcp/pkg/internal/operator/render"
)

// lineSet holds the sealed lines that were read, as bits. A full word gives way to one bit of the level above,
// so a run of lines takes a few words however long it is.
type lineSet map[wordID]uint64

type wordID struct {
	chain uint64
	// place has the level in its low bits, and above them the word's number in that level.
	place uint64
}

const (
	levelBits = 4
	// topLevel has one word, with room for any seq.
	topLevel = 10
)

func wordOf(chain, level, n uint64) (id wordID, bit uint64) {
	return wordID{chain, n/64<<levelBits | level}, 1 << (n % 64)
}

// add reports whether the line is new.
func (s lineSet) add(chain, seq uint64) bool {
	for level, n := uint64(0), seq; ; level, n = level+1, n/64 {
		id, bit := wordOf(chain, level, n)
		word := s[id]
		if word&bit != 0 || word == 0 && s.gaveWay(chain, level, n) {
			return false
		}
		if word|bit != math.MaxUint64 {
			s[id] = word | bit
			return true
		}
		delete(s, id)
	}
}

// gaveWay tells whether the absent word of bit n was full.
func (s lineSet) gaveWay(chain, level, n uint64) bool {
	for level < topLevel {
		level, n = level+1, n/64
		if id, bit := wordOf(chain, level, n); s[id] != 0 {
			return s[id]&bit != 0
		}
	}
	return false
}

// overlaps notices copies among lines that have no seal, by the first and last line of each file. To count each such
// line once, all of them would have to be kept.
type overlaps struct {
	seed maphash.Seed
	// ends maps the hash of a first or last line to its file.
	ends     map[uint64]string
	file     string
	last     uint64
	isWarned bool
	warnings []string
}

func newOverlaps() *overlaps { return &overlaps{seed: maphash.MakeSeed(), ends: map[uint64]string{}} }

func (o *overlaps) see(record auditfile.Record) {
	line, isFirst := maphash.Bytes(o.seed, record.Text), record.File != o.file
	if isFirst {
		o.ends[o.last], o.file, o.isWarned = o.file, record.File, false
	}
	if other := o.ends[line]; other != "" && other != o.file && !o.isWarned {
		o.isWarned = true
		o.warnings = append(o.warnings, render.Printable(o.file+" overlaps "+other)+", and their lines without a seal are counted twice")
	}
	if o.last = line; isFirst {
		o.ends[line] = o.file
	}
}
