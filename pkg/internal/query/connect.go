package query

import (
	"context"
	"errors"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
)

// Inherit takes over what previous knows of each warehouse whose views are the
// same, and Connect then leaves that one out. So a change of keys needs no
// warehouse. Call it before the service serves. Its error is a config.Problems.
func (s *Service) Inherit(previous *Service) error {
	if !s.options.Config.SameViews(previous.options.Config) {
		return nil
	}
	for _, connection := range s.options.Config.Connections {
		w, old := s.warehouses[connection.Name], previous.warehouses[connection.Name]
		w.inherited = old != nil && old.Warehouse == w.Warehouse
		if !w.inherited {
			continue
		}
		if catalog := old.catalog.Load(); catalog != nil && w.catalog.CompareAndSwap(nil, catalog) {
			if err := s.policy.CheckKeys(catalog); err != nil {
				return err
			}
		}
	}
	return nil
}

// Connect checks the configuration against each warehouse. It returns the
// mistakes found, as a config.Problems, and why any warehouse did not answer.
// Such a warehouse is tried again when a call needs it.
func (s *Service) Connect(ctx context.Context) (down map[string]string, err error) {
	attempts := map[string]*probeAttempt{}
	for name, w := range s.warehouses {
		if !w.inherited {
			attempts[name] = s.startProbe(w, nil)
		}
	}
	down = map[string]string{}
	var problems config.Problems
	for _, connection := range s.options.Config.Connections {
		name, attempt := connection.Name, attempts[connection.Name]
		if attempt == nil {
			continue
		}
		select {
		case <-attempt.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if found, ok := errors.AsType[config.Problems](attempt.err); ok {
			problems = append(problems, found...)
		} else if attempt.err != nil {
			down[name] = engine.OperatorText(attempt.err)
		}
	}
	if len(problems) > 0 {
		return down, problems
	}
	return down, nil
}
