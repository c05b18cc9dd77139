package dialect

import "testing"

func TestADerivedColumnCanFailUnlessKnownNotTo(t *testing.T) {
	named := map[string]bool{"safe": true, "unsafe": false}
	for _, test := range []struct {
		derived Derived
		column  string
		want    bool
	}{
		{Derived{}, "any", true},
		{Derived{CannotFail: named}, "safe", false},
		{Derived{CannotFail: named}, "other", true},
		{Derived{CannotFail: named, OthersCannotFail: true}, "other", false},
		{Derived{CannotFail: named, OthersCannotFail: true}, "unsafe", true},
	} {
		if got := test.derived.CanFail(test.column); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
