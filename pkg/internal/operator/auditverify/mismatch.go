package auditverify

import (
	"slices"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/render"
)

// mismatch is the lines that claim one chain, and match no key.
type mismatch struct {
	// places holds the first of them.
	places []Place
	count  int
}

func (v *verifier) visitMismatch(id seal.ChainID) {
	m := v.mismatched[id]
	if m == nil {
		m = &mismatch{}
		v.mismatched[id] = m
	}
	if m.count++; m.count <= maxFindings {
		m.places = append(m.places, v.at)
	}
	v.badLines++
}

// judgeMismatches tells changed lines from a whole chain whose key is not known.
func (v *verifier) judgeMismatches() {
	for id, m := range v.mismatched {
		if slices.ContainsFunc(v.keys, func(key *seal.Key) bool { return v.chains[chainName{id, key}] != nil }) {
			for _, place := range m.places {
				v.report.add(place, Changed, "the line does not match its seal")
			}
			v.report.Alarms += m.count - len(m.places)
			continue
		}
		hint := "set " + seal.KeyVariable + " to the gateway's key"
		if v.report.hasKey {
			hint = "if the key has been replaced, put the earlier one in " + seal.OldKeysVariable
		}
		v.report.add(m.places[0], Unverified, "chain %s (%s from here on) was sealed with another key, or changed; %s",
			id, render.Count(m.count, "line"), hint)
	}
}
