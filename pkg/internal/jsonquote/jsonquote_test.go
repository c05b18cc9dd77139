package jsonquote

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzAppendAgreesWithTheStandardEncoder(f *testing.F) {
	var everyByte []byte
	for c := range 256 {
		everyByte = append(everyByte, byte(c))
	}
	seeds := []string{"", "plain <&>", string(everyByte), "Zoë 東京 😀", "\u2027\u2028\u2029\ufffd", "\xed\xa0\x80", "a\xf0\x9f\x98"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want strings.Builder
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode([]string{text, text}); err != nil {
			t.Fatal(err)
		}
		if got := string(AppendList(nil, []string{text, text})) + "\n"; got != want.String() {
			t.Errorf("got %s, want %s", got, &want)
		}
		if bytes, str := Append(nil, []byte(text)), Append(nil, text); string(bytes) != string(str) {
			t.Errorf("bytes give %s, and a string %s", bytes, str)
		}
	})
}
