package auditreport

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func TestParsesWhatEncodingJSONWrites(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a\"\\,:{}[]\n\x00<é\u2028")))
	rapid.Check(t, func(t *rapid.T) {
		written := struct {
			Attributes map[string][]string `json:"attributes"`
			SQL        string              `json:"sql"`
			line
		}{
			map[string][]string{"key": rapid.SliceOf(text).Draw(t, "attribute"), text.Draw(t, "name"): nil}, text.Draw(t, "sql"),
			line{Event: "x", Time: "2026-03-01T09:00:00.000Z", Key: text.Draw(t, "key"), Columns: rapid.SliceOf(text).Draw(t, "columns"), Rows: 7},
		}
		encoded, _ := json.Marshal(written)
		var c call
		if !c.parse(encoded) || fmt.Sprintf("%q %q %d", c.key, c.columns, c.rows) != fmt.Sprintf("%q %q 7", written.Key, written.Columns) {
			t.Fatalf("%s gave %+v", encoded, c)
		}
		if torn := encoded[:rapid.IntRange(0, len(encoded)-1).Draw(t, "cut")]; c.parse(torn) {
			t.Fatalf("%s passed for whole", torn)
		}
	})
}
