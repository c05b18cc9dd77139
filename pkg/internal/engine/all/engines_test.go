package all

import (
	"slices"
	"testing"

	"warehouse-mcp/pkg/config"
)

func TestEachKindOfConnectionHasOneEngine(t *testing.T) {
	var kinds []config.Kind
	for _, descriptor := range engines {
		kinds = append(kinds, descriptor.Kind)
		if Dialect(descriptor.Kind) == nil || descriptor.NewBackend == nil {
			t.Errorf("%s lacks a dialect or a backend", descriptor.Kind)
		}
	}
	slices.Sort(kinds)
	if !slices.Equal(kinds, config.Kinds()) {
		t.Errorf("the engines are %q, but a configuration takes %q", kinds, config.Kinds())
	}
}

func TestAnUnknownKindOpensNothing(t *testing.T) {
	if backend, err := Open(t.Context(), config.Connection{Kind: "unknown"}, nil); backend != nil || err == nil {
		t.Errorf("got %v, %v", backend, err)
	}
}
