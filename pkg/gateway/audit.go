package gateway

import (
	"cmp"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/observe/audit"
	"warehouse-mcp/pkg/internal/observe/seal"
)

const auditLogVariable = "WAREHOUSE_MCP_AUDIT_LOG"

func (g *Gateway) openAudit(cfg *config.Config) (err error) {
	key := seal.NewKey(g.options.Getenv(seal.KeyVariable))
	if key.IsShort() {
		g.log.Warn("the audit key is short enough to be guessed from the log; make one with `openssl rand -hex 32`", "variable", seal.KeyVariable)
	}
	process := audit.Process{Version: g.options.Version, ConfigSHA256: cfg.SHA256, Key: key}
	if g.audit, err = audit.Open(g.auditPath(cfg), g.options.Stderr, process); err != nil {
		return err
	}
	g.metrics.WatchAuditChain(g.audit.Chain(), key.IsSecret(), g.audit.Length)
	return nil
}

func (g *Gateway) auditPath(cfg *config.Config) string {
	return cmp.Or(g.options.Getenv(auditLogVariable), cfg.AuditLog)
}
