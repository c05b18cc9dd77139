package sqltext

import (
	"slices"
	"testing"
)

func TestApply(t *testing.T) {
	const sql = `;FROM"edits"e;`
	body, name := Span{1, len(sql) - 1}, Span{5, 12}
	for _, test := range []struct {
		part  Span
		edits []Edit
		want  string
	}{
		{body, nil, `FROM"edits"e`},
		{body, []Edit{Insert(body.End, ")"), Insert(body.Start, "(")}, `(FROM"edits"e)`},
		{body, []Edit{Insert(name.End, ">"), {name, "t"}, Insert(name.Start, "1"), Insert(name.Start, "2")}, "FROM12t>e"},
		{body, []Edit{ReplaceName(sql, body, name, "t")}, "FROM t e"},
		{Span{1, name.End}, []Edit{ReplaceName(sql, Span{1, name.End}, name, "t")}, "FROM t"},
	} {
		given := slices.Clone(test.edits)
		if got := Apply(sql, test.part, given); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.edits, got, test.want)
		}
		if !slices.Equal(given, test.edits) {
			t.Errorf("%+v were reordered", test.edits)
		}
	}
}

func TestFoldLowersOnlyASCII(t *testing.T) {
	if got := Fold("@AZ[É\u212a"); got != "@az[É\u212a" {
		t.Errorf("got %q", got)
	}
}
