package query

import (
	"context"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
)

// writingLogin is a real backend whose login is said to be able to write.
type writingLogin struct{ engine.Backend }

func (writingLogin) ExcessPrivileges(context.Context) ([]string, error) {
	return []string{"the login can write to shop"}, nil
}

func TestALoginThatCanWriteIsLoggedOnceWhereItIsTheSecondLock(t *testing.T) {
	for isSecondLock, want := range map[bool]int{false: 0, true: 1} {
		f := newFixture(t)
		f.backend.Backend = writingLogin{f.backend.Backend}
		for _, w := range f.warehouses {
			w.LoginIsSecondLock = isSecondLock
		}
		must(f.Connect(t.Context()))
		must(f.Connect(t.Context()))
		if got := strings.Count(f.log.String(), "the login can write to shop"); got != want {
			t.Errorf("got %d lines, want %d, in:\n%s", got, want, &f.log)
		}
	}
}
