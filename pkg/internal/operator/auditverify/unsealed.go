package auditverify

import (
	"encoding/json"
	"slices"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/render"
)

// stretch is unsealed lines with no other record between them.
type stretch struct {
	first, last Place
	count       int
}

var (
	// firstEvents are all that releases without the seal wrote. The gateway has never written laterEvents without one.
	firstEvents = []string{"tool_call", "withheld", "failed_login", "throttled"}
	laterEvents = []string{"start", "stop", "reload", "keys_revoked", "dataset_offline", "dataset_online", "events_dropped"}
)

// sealTraces is what betrays a line whose seal was taken off: those releases wrote none of these fields but the first.
type sealTraces struct {
	Event   string          `json:"event"`
	Columns json.RawMessage `json:"columns"`
	Chain   json.RawMessage `json:"chain"`
	Seq     json.RawMessage `json:"seq"`
	MAC     json.RawMessage `json:"mac"`
}

// found asks for more where the event may be another program's.
func (t sealTraces) found(text []byte) bool {
	if slices.Contains(firstEvents, t.Event) {
		return t.Columns != nil || t.Chain != nil || t.Seq != nil || t.MAC != nil
	}
	return t.Chain != nil && t.MAC != nil || slices.Contains(laterEvents, t.Event) && isEvent(text, t.Event)
}

func (v *verifier) visitUnsealed(text []byte) {
	var traces sealTraces
	isWhole := json.Unmarshal(text, &traces) == nil
	switch {
	case isWhole && traces.found(text), !isWhole && seal.IsDamaged(text):
		v.badLines++
		v.report.add(v.at, Changed, "the line's seal is damaged or gone, or its JSON was written anew")
	case !isWhole:
		v.report.torn++
		v.report.add(v.at, Torn, "the line is cut short, as by a full disk or a crash")
	case !slices.Contains(firstEvents, traces.Event):
		v.report.otherLines++
	default:
		v.report.Unsealed++
		if n := len(v.unsealed); n == 0 || v.unsealed[n-1].last.record != v.at.record-1 {
			v.unsealed = append(v.unsealed, stretch{first: v.at})
		}
		s := &v.unsealed[len(v.unsealed)-1]
		s.last, s.count = v.at, s.count+1
	}
}

// surround reports the unsealed lines since a chain's last line in this file, as the present one is its next.
func (v *verifier) surround(c *chain, last Place) {
	for n := len(v.unsealed); n > 0 && v.unsealed[n-1].first.record > last.record; n-- {
		s := v.unsealed[n-1]
		v.report.add(s.first, Added, "%s without a seal among those of chain %s; only an older release that shared the file writes such",
			render.Count(s.count, "line"), c.id)
		v.unsealed = v.unsealed[:n-1]
	}
}

func (v *verifier) endFile() {
	for _, s := range v.unsealed {
		v.report.add(s.first, Unsealed, "%s, up to line %d, as older releases wrote them; nothing can vouch for these",
			render.Count(s.count, "line"), s.last.Line)
	}
	v.unsealed = nil
}
