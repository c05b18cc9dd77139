package engine

import (
	"context"
	"errors"
	"os"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/demo"
)

type idleBackend struct{ Backend }

func (*idleBackend) Close() {}

func TestOpenLeavesNothingBehind(t *testing.T) {
	opens := func(c config.Connection, _ func(string) string) (Backend, error) {
		_, err := os.Stat(c.Path)
		return &idleBackend{}, err
	}
	refuses := func(config.Connection, func(string) string) (Backend, error) {
		return (*idleBackend)(nil), errors.New("refused")
	}
	writes := func(_ context.Context, _ []demo.Table, path string) error { return os.WriteFile(path, nil, 0o600) }
	cannotWrite := func(context.Context, []demo.Table, string) error { return errors.New("disk full") }
	for _, c := range []struct {
		name       string
		descriptor Descriptor
		demo       string
		wantErr    string
	}{
		{"zero value", Descriptor{}, "", `there is no engine of the kind "k"`},
		{"bad connection", Descriptor{NewBackend: refuses}, "", "refused"},
		{"no demo writer", Descriptor{NewBackend: opens}, "shop", "a k connection cannot hold a demo's data"},
		{"demo not written", Descriptor{NewBackend: opens, WriteDemo: cannotWrite}, "shop", "cannot write the demo's data: disk full"},
		{"demo not opened", Descriptor{NewBackend: refuses, WriteDemo: writes}, "shop", "refused"},
		{"demo", Descriptor{NewBackend: opens, WriteDemo: writes}, "shop", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("TMPDIR", dir)
			backend, err := c.descriptor.Open(t.Context(), config.Connection{Kind: "k", Demo: c.demo}, nil)
			if c.wantErr == "" && err == nil {
				backend.Close()
			} else if backend != nil || err == nil || err.Error() != c.wantErr {
				t.Errorf("got %v, %v; want the error %q", backend, err, c.wantErr)
			}
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}
