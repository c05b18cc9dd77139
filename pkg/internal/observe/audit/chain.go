package audit

import (
	"sync/atomic"

	"warehouse-mcp/pkg/internal/observe/seal"
)

// keptBufferBytes keeps one huge line from holding memory for good.
const keptBufferBytes = 64 << 10

// chain numbers and seals lines as they are written. Only a line that the output took
// whole gets its number for good, so a failed write leaves no gap.
type chain struct {
	key *seal.Key
	// last is the last line that was written. length is its number, for readers that hold no lock.
	last   seal.Link
	length atomic.Uint64

	// These are for the write under way.
	text   []byte
	sealed []sealedLine
}

type sealedLine struct {
	link seal.Link
	// end is the line's end in text, before its newline.
	end int
}

// write seals the lines, hands them to the output in one piece, and counts those that it took.
// One that lacks only its newline counts. It needs s.mu.
func (s *sink) write(lines ...fields) (written int, err error) {
	c := &s.chain
	c.text, c.sealed = c.text[:0], c.sealed[:0]
	if s.torn {
		c.text = append(c.text, '\n')
	}
	link := c.last
	for _, line := range lines {
		c.text, link = c.key.Append(c.text, line, link)
		c.sealed = append(c.sealed, sealedLine{link, len(c.text)})
		c.text = append(c.text, '\n')
	}
	n, err := s.out.Write(c.text)
	if n > 0 {
		s.torn = c.text[n-1] != '\n'
		s.scheduleSync()
	}
	if err != nil {
		// Reopen before the next write: a descriptor can stay broken, as on a network file system.
		s.opened = nil
	}
	for ; written < len(lines) && c.sealed[written].end <= n; written++ {
		c.last = c.sealed[written].link
	}
	c.length.Store(c.last.Seq)
	if cap(c.text) > keptBufferBytes {
		c.text = nil
	}
	return written, err
}

// sealedSize is the most that a line takes in the output.
func sealedSize(line fields) int { return len(line) + seal.MaxBytes + len("\n") }
