package auditverify

import (
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/observe/seal"
)

func TestFindings(t *testing.T) {
	c, other, unkeyed := chainOf(t, secret, 6), chainOf(t, "an earlier key", 2), chainOf(t, "", 2)
	old := []string{oldLine, oldLine}
	foreign := []string{`{"event":"start","pid":1}` + "\n", `{"event":"sent","seq":1}` + "\n", `{"level":"info","event":"stop"}` + "\n"}
	join := slices.Concat[[]string]
	for name, test := range map[string]struct {
		files   [][]string
		options Options
		want    string
	}{
		"files in any order":       {[][]string{c[5:], c[:2], c[2:5]}, withSecret, ""},
		"a file left out":          {[][]string{c[5:], c[:2]}, withSecret, "a1 removed"},
		"a file's tail cut":        {[][]string{c[:3], c[4:]}, withSecret, "b1 removed"},
		"files that overlap":       {[][]string{c[:5], c[3:]}, withSecret, "b1 repeated"},
		"a line in the wrong file": {[][]string{join(c[:2], c[3:5]), join(c[2:3], c[5:])}, withSecret, "a3 moved, b2 moved"},
		"files joined backwards":   {[][]string{join(c[4:], c[:4])}, withSecret, "5 moved"},
		"a line cut short":         {[][]string{join(c[:2], []string{c[2][:90] + "\n"}, c[3:])}, withSecret, "3 torn, 4 removed"},
		"another program's events": {[][]string{join(c[:2], foreign, c[2:])}, withSecret, ""},
		"a call in escapes":        {[][]string{join(c[:2], []string{`{"\u0065vent" : "tool_call"}` + "\n"}, c[2:])}, withSecret, "3 added"},
		"an upgrade and back":      {[][]string{join(old, c, old)}, withSecret, "1 unsealed, 11 unsealed"},
		"an older release's log":   {[][]string{old}, Options{}, "1 unsealed"},
		"another key":              {[][]string{join(other, c)}, withSecret, "1 unverified"},
		"an old key given":         {[][]string{join(other, c)}, Options{Keys: []string{"an earlier key\n", "", secret}}, ""},
		"no key given":             {[][]string{c}, Options{}, "1 unverified"},
		"sealed without a key":     {[][]string{join(unkeyed, c)}, withSecret, "1 unkeyed"},
		"and allowed to be":        {[][]string{join(unkeyed, c)}, Options{Keys: []string{secret}, AllowUnkeyed: true}, ""},
		"one line sealed again":    {[][]string{join(unkeyed[:1], []string{resealed(unkeyed[1], "")}, unkeyed[2:])}, Options{}, "2 changed"},
	} {
		if got := outline(verify(t, test.options, test.files...)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAChainMayComeBackToAFileWithAReload(t *testing.T) {
	var lines []string
	key, link := seal.NewKey(secret), seal.NewChain()
	for _, event := range []string{"start", "reload", "reload", "stop"} {
		var line []byte
		line, link = key.Append(nil, []byte(`{"event":"`+event+`","ts":""`), link)
		lines = append(lines, string(line)+"\n")
	}
	if report := verify(t, withSecret, []string{lines[0], lines[2], lines[3]}, lines[1:2]); report.Err(true) != nil {
		t.Error(outline(report))
	}
}

func written(t *testing.T, report *Report) string {
	var out strings.Builder
	check(t, report.Write(&out))
	return out.String()
}

func TestWithoutAKeyItSaysSo(t *testing.T) {
	report := verify(t, Options{}, chainOf(t, "", 1))
	if text := written(t, report); report.Err(false) != nil || report.Err(true) == nil || !strings.Contains(text, "only accidents") {
		t.Errorf("got %s", text)
	}
	if text := written(t, verify(t, withSecret, chainOf(t, secret, 1))); text != "Verified 3 sealed lines in 1 chain: 0 alarms, 0 notes.\n" {
		t.Errorf("got %s", text)
	}
}

func TestALogWithNoLinesDoesNotPass(t *testing.T) {
	for _, text := range []string{"", "level=INFO msg=listening\n"} {
		if verify(t, withSecret, []string{text}).Err(false) == nil {
			t.Errorf("%q passes", text)
		}
	}
	whole := chainOf(t, secret, 1)
	if verify(t, withSecret, whole, []string{"\xfd7zXZ\x00"}).Err(false) == nil || verify(t, withSecret, whole, nil).Err(true) != nil {
		t.Error("beside a whole log, a file that cannot be read must fail, and an empty one pass")
	}
}

func TestManyNotesHideNoAlarm(t *testing.T) {
	c := chainOf(t, secret, 2)
	report := verify(t, withSecret, slices.Concat(slices.Repeat([]string{c[1][:50] + "\n"}, 5000), c[:1], c[2:]))
	if text := written(t, report); !strings.Contains(text, ":5002: removed") || !strings.Contains(text, "and 4800 more") {
		t.Errorf("got %s", text)
	}
}

func BenchmarkVerify(b *testing.B) {
	text := strings.Join(chainOf(b, secret, 10_000), "")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if report, err := Verify([]string{"-"}, strings.NewReader(text), withSecret); err != nil || report.Alarms > 0 {
			b.Fatal(report, err)
		}
	}
}
