package tools

import (
	"encoding/json"
	"maps"
	"reflect"
	"testing"
)

func FuzzMembersAgreeWithTheStandardDecoder(f *testing.F) {
	for _, seed := range []string{
		`{}`, "{ \n}", `{"":""}`, `{"a":1,"a":2}`, `{"a\"":"\\","b":"\",}:"}`, "{\"\xff\":\"\xff\"}", `{"n\u0061me":"\ud83d"}`,
		"{ \"a\" :\t[1, {\"b\": [], \"c\": {}}] ,\r\n\"é\": {\"d\": \"]\"}, \"e\": -1.5e3, \"f\": null } ", `"a`, `"a"b"`, `"`, "\"\n\"", `"é"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var text string
		if _ = json.Unmarshal(raw, &text); isString(raw) && unquote(raw) != text {
			t.Errorf("%q reads as %q, want %q", raw, unquote(raw), text)
		}
		var want map[string]json.RawMessage
		if !isObject(raw) || json.Unmarshal(raw, &want) != nil {
			return
		}
		if got := maps.Collect(members(raw)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q has %q, want %q", raw, got, want)
		}
	})
}
