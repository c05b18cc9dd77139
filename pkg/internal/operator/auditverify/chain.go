package auditverify

import (
	"cmp"
	"fmt"
	"slices"

	"warehouse-mcp/pkg/internal/observe/seal"
)

// chain is the lines of one process that match their seals. A whole one has a run for each file, so memory does not grow with the lines.
type chain struct {
	chainName
	// runs is in the order of reading.
	runs []*run
}

// run is lines of a chain that follow each other in one file as they were written.
type run struct {
	first, last       Place
	firstSeq, lastSeq uint64
	prev, lastMAC     seal.MAC
	// badLines is the verifier's count at the last line.
	badLines               uint64
	startsAtReload, atStop bool

	// judge sets these. A run is a copy if other runs hold all its lines, and explained if its start has been reported.
	isCopy, isExplained bool
}

func (v *verifier) extend(c *chain, line seal.Line, text []byte) {
	var r *run
	if n := len(c.runs); n > 0 && c.runs[n-1].last.File == v.at.File {
		r = c.runs[n-1]
		v.surround(c, r.last)
	}
	if r == nil || !r.leadsTo(line, v.badLines) {
		r = &run{first: v.at, firstSeq: line.Seq, prev: line.Prev, startsAtReload: isEvent(text, "reload")}
		c.runs = append(c.runs, r)
	}
	r.last, r.lastSeq, r.lastMAC, r.badLines, r.atStop = v.at, line.Seq, line.MAC, v.badLines, isEvent(text, "stop")
}

// leadsTo lets changed lines, which are reported already, fill a gap.
func (r *run) leadsTo(line seal.Line, badLines uint64) bool {
	if line.Seq == r.lastSeq+1 {
		return line.Prev == r.lastMAC
	}
	return line.Seq > r.lastSeq && line.Seq-r.lastSeq-1 <= badLines-r.badLines
}

func (v *verifier) judge(c *chain) {
	if !c.key.IsSecret() {
		v.report.unkeyed++
		if v.needsSecret {
			v.report.add(c.runs[0].first, Unkeyed, "chain %s was sealed without a key, as anyone could have done; "+
				"if its process had none, add --allow-unkeyed", c.id)
		}
	}
	v.judgeNumbers(c)
	v.judgeOrder(c)
}

// judgeNumbers finds the lines that are there twice or not at all, wherever they stand.
func (v *verifier) judgeNumbers(c *chain) {
	runs := slices.SortedStableFunc(slices.Values(c.runs), func(a, b *run) int {
		return cmp.Or(cmp.Compare(a.firstSeq, b.firstSeq), cmp.Compare(b.lastSeq, a.lastSeq))
	})
	latest := runs[0]
	if latest.firstSeq > 1 {
		v.report.add(latest.first, Incomplete, "chain %s has no start: it begins here, at seq %d; an earlier file may have the rest",
			c.id, latest.firstSeq)
	}
	for _, r := range runs[1:] {
		r.isExplained = true
		switch {
		case r.firstSeq <= latest.lastSeq:
			v.report.add(r.first, Repeated, "%s of chain %s is also among the lines from %s on",
				seqRange(r.firstSeq, min(r.lastSeq, latest.lastSeq)), c.id, latest.first)
		case r.firstSeq > latest.lastSeq+1:
			v.report.add(r.first, Removed, "%s of chain %s is missing between %s and this line",
				seqRange(latest.lastSeq+1, r.firstSeq-1), c.id, latest.last)
		case r.prev != latest.lastMAC:
			v.report.add(latest.last, Changed, "the next line of chain %s, at %s, was sealed after another line than this", c.id, r.first)
		default:
			r.isExplained = false
		}
		if r.isCopy = r.lastSeq <= latest.lastSeq; !r.isCopy {
			latest = r
		}
	}
	if !latest.atStop {
		v.report.add(latest.last, Incomplete, "chain %s has no stop: it ends here, at seq %d; its process still runs or was killed, "+
			"or the rest is in a later file or lost", c.id, latest.lastSeq)
	}
}

// judgeOrder finds the lines that a file has in another order than they were written.
func (v *verifier) judgeOrder(c *chain) {
	var before *run
	for _, r := range c.runs {
		if r.isCopy {
			continue
		}
		if before != nil && before.last.File == r.first.File && r.firstSeq != before.lastSeq+1 {
			// A reload may send the log to another file, and a later one back.
			if isBackward := r.firstSeq < before.firstSeq; isBackward || !r.isExplained && !r.startsAtReload {
				v.report.add(r.first, Moved, "seq %d of chain %s follows seq %d, at line %d", r.firstSeq, c.id, before.lastSeq, before.last.Line)
			}
		}
		before = r
	}
}

func seqRange(from, to uint64) string {
	if from == to {
		return fmt.Sprint("seq ", from)
	}
	return fmt.Sprintf("seq %d to %d", from, to)
}
