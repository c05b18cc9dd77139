package query

import (
	"context"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// checkLogin logs what a login may do beyond reading, where nothing else would stop SQL that got past
// the guard. It does so once, when the warehouse first answers.
func (s *Service) checkLogin(w *boundWarehouse) {
	if !w.LoginIsSecondLock || w.loginChecked.Swap(true) {
		return
	}
	ctx, cancel := context.WithTimeout(s.lifetime, contactTimeout)
	defer cancel()
	var excess []string
	err := fault.Contain(func() (err error) {
		excess, err = w.Backend.ExcessPrivileges(ctx)
		return err
	})
	switch {
	case s.lifetime.Err() != nil:
		w.loginChecked.Store(false) // it is left to the configuration that follows
	case err != nil:
		s.logOf(w).Warn("cannot tell what a connection's login may do", "error", engine.OperatorText(err))
	case len(excess) > 0:
		s.logOf(w).Warn("a connection's login may do more than read; use one that has only SELECT and SHOW VIEW",
			"error", strings.Join(excess, "; "))
	}
}
