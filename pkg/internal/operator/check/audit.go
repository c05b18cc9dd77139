package check

import (
	"fmt"
	"maps"
	"slices"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/suggest"
)

// auditWarnings finds a mistyped name, which would silently leave the log without it.
// That is no mistake in the file, since the last key with an attribute may have been revoked.
func auditWarnings(cfg *config.Config) (warnings []string) {
	if len(cfg.AuditAttributes) == 0 {
		return nil
	}
	held := map[string]bool{}
	for _, key := range cfg.Keys {
		for name := range key.Attributes {
			held[name] = true
		}
	}
	if cfg.OIDC != nil {
		for _, entry := range cfg.OIDC.Roles {
			for _, attribute := range slices.Concat(entry.Attributes, entry.Audited) {
				held[attribute.Name] = true
			}
		}
	}
	for _, name := range cfg.AuditAttributes {
		if !held[name] {
			hint := suggest.Hint(name, slices.Sorted(maps.Keys(held)))
			warnings = append(warnings, fmt.Sprintf("audit_attributes names %q, which no key or token has%s", name, hint))
		}
	}
	return warnings
}
