package check

import (
	"slices"
	"testing"
	"time"

	"warehouse-mcp/pkg/config"
)

func TestKeysThatExpireSoonGetAWarning(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC) }
	keys := []config.Key{
		{Name: "never"}, {Name: "a", Expires: day(1)}, {Name: "b", Expires: day(2)}, {Name: "c", Expires: day(15)}, {Name: "d", Expires: day(16)},
	}
	want := []string{
		"key a expired on 2030-01-01",
		"key b expires within 1 day, on 2030-01-02 at 00:00 UTC",
		"key c expires within 14 days, on 2030-01-15 at 00:00 UTC",
	}
	if got := expiryWarnings(keys, day(1).Add(time.Hour)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
