package seal

import (
	"encoding/json"
	"slices"
	"testing"
)

const fields = `{"event":"tool_call","attributes":{"chain":"Tesco","mac":"00:1b"},"rows":7`

// Stored logs depend on these bytes. The mac is from `openssl dgst -sha256 -hmac secret`.
func TestTheFormatIsFixed(t *testing.T) {
	origin := NewChain()
	copy(origin.Chain[:], "0123456789abcdef")
	line, link := NewKey(" secret\r\n").Append(nil, []byte(`{"event":"stop"`), origin)
	want := `{"event":"stop","chain":"0123456789abcdef","seq":1,"prev":"00000000000000000000000000000000",` +
		`"mac":"56a2af54a476b9e14eeb309fe36a8c83"}`
	if string(line) != want {
		t.Errorf("got %s", line)
	}
	if parsed, ok := Parse(line); !ok || parsed.Link != link || parsed.Prev != origin.MAC {
		t.Errorf("got %+v", parsed)
	}
}

func TestNoByteCanChangeUnseen(t *testing.T) {
	key := NewKey("secret")
	line, _ := key.Append(nil, []byte(fields), NewChain())
	if parsed, _ := Parse(line); !key.Matches(parsed) || NewKey("").Matches(parsed) {
		t.Fatal("the line must match its own key, and no other")
	}
	for i := range line {
		for _, c := range []byte(`0aAx"},: `) {
			changed := slices.Clone(line)
			changed[i] = c
			if parsed, ok := Parse(changed); c != line[i] && (ok && key.Matches(parsed) || !ok && !IsDamaged(changed)) {
				t.Errorf("unseen: %s", changed)
			}
		}
	}
}

func TestALineThatIsCutShortIsNotDamaged(t *testing.T) {
	line, _ := NewKey("").Append(nil, []byte(fields), NewChain())
	for i := range line {
		for _, next := range []string{"", `time=2026-03-01T09:00:00Z level=ERROR msg="no space"`} {
			cut := slices.Concat(line[:i], []byte(next))
			if _, ok := Parse(cut); ok || IsDamaged(cut) {
				t.Errorf("%s is taken for a whole line", cut)
			}
		}
	}
}

func TestMaxBytes(t *testing.T) {
	last := NewChain()
	last.Seq = 1 << 62
	if line, _ := NewKey("").Append(nil, []byte(fields), last); len(line) != len(fields)+MaxBytes || !json.Valid(line) {
		t.Errorf("%d bytes were added in %s", len(line)-len(fields), line)
	}
}
