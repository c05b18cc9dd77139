package draft

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"unicode"

	"warehouse-mcp/pkg/internal/operator/personal"
)

// digests hashes the first distinct values that could be someone's name, so that
// columns can be compared without keeping their values.
func digests(values []string) []uint64 {
	const most, minBytes = 200, 4
	var found []uint64
	for _, value := range values {
		if len(value) < minBytes || !strings.ContainsFunc(value, unicode.IsLetter) {
			continue
		}
		hash := fnv.New64a()
		hash.Write([]byte(value))
		if digest := hash.Sum64(); !slices.Contains(found, digest) {
			found = append(found, digest)
		}
		if len(found) == most {
			break
		}
	}
	return found
}

// protectCopies marks as pii a column that shares most of its values with a
// personal one, as a view's copy of it or a join without a foreign key does.
func (d *Draft) protectCopies() {
	const minShared = 3
	origins := map[uint64]string{}
	for _, ds := range d.datasets {
		for _, c := range ds.columns {
			if c.verdict.Rule != personal.PII || c.verdict.Precaution {
				continue
			}
			origin := ds.name + "." + c.declared
			for _, digest := range c.digests {
				if origins[digest] == "" {
					origins[digest] = origin
				}
			}
		}
	}
	for _, ds := range d.datasets {
		for _, c := range ds.columns {
			shared := map[string]int{}
			for _, digest := range c.digests {
				origin := origins[digest]
				shared[origin]++
				if origin != "" && c.verdict.Rule != personal.PII && shared[origin] >= minShared && 2*shared[origin] >= len(c.digests) {
					c.verdict = personal.Verdict{Rule: personal.PII, Reason: fmt.Sprintf("it repeats the values of %q", origin)}
				}
			}
		}
	}
}
