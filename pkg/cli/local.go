package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
)

const auditHelp = `Each call is audited, to WAREHOUSE_MCP_AUDIT_LOG or audit_log. Without those the
line goes to standard error, or to ~/.local/state/warehouse-mcp/audit.jsonl if
standard error is a terminal.`

// withGateway opens the configuration for a command that makes its own calls.
func (s *source) withGateway(cmd *cobra.Command, use func(*gateway.Gateway) error) error {
	cfg, err := s.load(os.Getenv)
	if err != nil {
		return err
	}
	return withGatewayOf(cmd, cfg, use)
}

func withGatewayOf(cmd *cobra.Command, cfg *config.Config, use func(*gateway.Gateway) error) error {
	return withGatewayOptions(cmd, cfg, gatewayOptions(cmd), use)
}

// errClosedPipe ends a command as quietly as SIGPIPE would have.
var errClosedPipe = errors.New("the reader closed the pipe")

func withGatewayOptions(cmd *cobra.Command, cfg *config.Config, options gateway.Options, use func(*gateway.Gateway) error) (err error) {
	setDefaultAuditLog(cmd, cfg)
	// A closed pipe must not end the process before the audit log has its last lines.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	g, err := gateway.New(cmd.Context(), cfg, options)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := g.Close(); closeErr == nil && errors.Is(err, syscall.EPIPE) {
			err = errClosedPipe
		} else {
			err = errors.Join(err, closeErr)
		}
	}()
	return use(g)
}

func setDefaultAuditLog(cmd *cobra.Command, cfg *config.Config) {
	if cfg.AuditLog == "" && os.Getenv("WAREHOUSE_MCP_AUDIT_LOG") == "" {
		cfg.AuditLog = personalAuditLog(cmd)
	}
}

// personalAuditLog names a file for audit lines that would otherwise go to a
// device, which keeps nothing. It is empty if they should stay on standard error.
func personalAuditLog(cmd *cobra.Command) string {
	if !isDevice(os.Stderr) {
		return ""
	}
	home, _ := os.UserHomeDir() // without one, the path is not absolute
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "warehouse-mcp")
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	path := filepath.Join(dir, "audit.jsonl")
	if _, err := os.Stat(path); err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "No audit log is configured, so calls from a terminal are recorded in", path)
	}
	return path
}
