package dialect

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
)

func TestSyntaxError(t *testing.T) {
	const sql = "SELECT\n'é' x"
	for _, test := range []struct {
		offset        int
		message, want string
	}{
		{0, "m", "line 1, column 1: m"},
		{strings.Index(sql, "x"), "m", "line 2, column 5: m"},
		{-1, "m", "line 1, column 1: m"},
		{1000, "m", "line 2, column 6: m"},
		{0, strings.Repeat("é", 201), "line 1, column 1: " + strings.Repeat("é", 200)},
	} {
		if got := SyntaxError(sql, test.offset, test.message); got.Code != fault.SyntaxError || got.Message != test.want {
			t.Errorf("at %d: got %q, want %q", test.offset, got, test.want)
		}
	}
}
