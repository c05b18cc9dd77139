package auditreport

import (
	"bytes"
	"hash/maphash"
	"slices"
)

const (
	// recentCalls is how far a `withheld` line may follow its call. Only the lines of the same write, and those of
	// other processes with the same file, come between.
	recentCalls = 1024
	// callsAtFileEnd are kept for good, since a rotation may have put their `withheld` line in any other file.
	callsAtFileEnd = 32
)

// counted is rows that are in the report, and may have to be taken out again.
type counted struct {
	rows int64
	in   []*totals
}

func (c counted) clone() counted { return counted{c.rows, slices.Clone(c.in)} }

type exportLines struct{ hasStart, hasEnd bool }

// requests relates the lines that share a request_id, whichever of them is read first. It knows an id by its hash.
type requests struct {
	seed maphash.Seed
	// withheld has no rows for a call that has not been read, or is not in the report.
	withheld map[uint64]counted
	exports  map[uint64]exportLines
	// unfinished holds the first line of each export whose last one is missing, as after kill -9.
	unfinished map[uint64][]byte

	// recent is a ring, in which calls%recentCalls is the next place.
	recentIDs [recentCalls]uint64
	recent    [recentCalls]counted
	calls     int
	atFileEnd map[uint64]counted
}

func newRequests() *requests {
	return &requests{
		seed: maphash.MakeSeed(), withheld: map[uint64]counted{}, exports: map[uint64]exportLines{},
		unfinished: map[uint64][]byte{}, atFileEnd: map[uint64]counted{},
	}
}

// remember takes a call that was counted in some totals.
func (r *requests) remember(requestID []byte, rows int64, in []*totals) {
	if rows == 0 || len(in) == 0 {
		return
	}
	id, place := maphash.Bytes(r.seed, requestID), r.calls%recentCalls
	r.calls++
	r.recentIDs[place], r.recent[place] = id, counted{rows, append(r.recent[place].in[:0], in...)}
	if _, isWithheld := r.withheld[id]; isWithheld {
		r.withheld[id] = r.recent[place].clone()
	}
}

func (r *requests) withhold(requestID []byte) {
	id := maphash.Bytes(r.seed, requestID)
	if place := slices.Index(r.recentIDs[:], id); place >= 0 {
		r.withheld[id] = r.recent[place].clone()
	} else if _, isKnown := r.withheld[id]; !isKnown {
		r.withheld[id] = r.atFileEnd[id]
	}
}

func (r *requests) endFile() {
	for i := max(0, r.calls-callsAtFileEnd); i < r.calls; i++ {
		r.atFileEnd[r.recentIDs[i%recentCalls]] = r.recent[i%recentCalls].clone()
	}
}

func (r *requests) startExport(requestID, line []byte) {
	id := maphash.Bytes(r.seed, requestID)
	hasEnd := r.exports[id].hasEnd
	r.exports[id] = exportLines{hasStart: true, hasEnd: hasEnd}
	if !hasEnd {
		r.unfinished[id] = bytes.Clone(line)
	}
}

func (r *requests) endExport(requestID []byte) {
	id := maphash.Bytes(r.seed, requestID)
	r.exports[id] = exportLines{hasStart: r.exports[id].hasStart, hasEnd: true}
	delete(r.unfinished, id)
}

// takeBackWithheld spares a long export, whose rows had left before its last line was written.
func (r *requests) takeBackWithheld() {
	for id, call := range r.withheld {
		if r.exports[id].hasStart {
			continue
		}
		for _, t := range call.in {
			t.rows -= call.rows
		}
	}
}
