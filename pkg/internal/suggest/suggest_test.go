package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	long := strings.Repeat("a", longestName)
	for _, test := range []struct{ why, name, candidates, want string }{
		{"a missing letter", "revenu", "cost revenue", "revenue"},
		{"swapped letters", "stauts", "stock status", "status"},
		{"case does not count", "ORDERS", "borders Orders", "Orders"},
		{"characters count, not bytes", "顧容", "顧客", "顧客"},
		{"the first of equals", "cat", "car cap", "car"},
		{"three edits in six characters", "abcdef", "abcxyz", "abcxyz"},
		{"four edits in six characters", "abcdef", "abwxyz", ""},
		{"nothing in common", "a", "b", ""},
		{"no candidates", "a", "", ""},
		{"the longest name", long, long, long},
		{"a name that is too long", long + "a", long, ""},
	} {
		if got, found := Nearest(test.name, strings.Fields(test.candidates)); got != test.want || found != (test.want != "") {
			t.Errorf("%s: got %q, %v, want %q", test.why, got, found, test.want)
		}
	}
}

func TestHint(t *testing.T) {
	for name, want := range map[string]string{"order": `; did you mean "orders"?`, "invoices": ""} {
		if got := Hint(name, []string{"orders"}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
