package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
)

type serveFlags struct {
	source
	listenFlags
	transport string
	who       gateway.Identity
}

func serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "warehouse-mcp (--config FILE | --demo)",
		Short: "Let AI agents query a warehouse without being handed it",
		Long: `Serve a warehouse to AI agents over MCP. A role fixes the datasets, rows and
columns that a caller sees, personal data is pseudonymised, and every call is audited.

Over HTTP each caller's key picks its role. Over stdio, --role or --key does.
A change to the configuration takes effect within seconds, or at once on SIGHUP.

Environment:
  WAREHOUSE_MCP_PII_SALT    the secret behind pseudonyms: 16 to 128 letters or digits
  WAREHOUSE_MCP_AUDIT_KEY   the secret that seals the audit log
  WAREHOUSE_MCP_AUDIT_LOG   the audit file (default: audit_log, or else standard error)

Traces go to a collector if OpenTelemetry's variables name one:
  OTEL_EXPORTER_OTLP_ENDPOINT   its URL, such as http://collector:4318
  OTEL_EXPORTER_OTLP_PROTOCOL   http/protobuf (the default), http/json or grpc
  OTEL_EXPORTER_OTLP_HEADERS    name=value,... to send with the spans
  OTEL_SERVICE_NAME             the service's name in them (default: warehouse-mcp)
  OTEL_TRACES_SAMPLER           which calls to trace (default: parentbased_always_on)`,
		Example: `  warehouse-mcp --demo --transport http
  warehouse-mcp --config warehouse.yaml --role analyst`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch flags.transport {
			case "stdio":
				return flags.serveStdio(cmd)
			case "http":
				return flags.serveHTTP(cmd)
			}
			return fmt.Errorf("--transport is stdio or http, not %q", flags.transport)
		},
	}
	flags.source.addFlags(cmd)
	flags.listenFlags.addFlags(cmd)
	addIdentityFlags(cmd, &flags.who)
	cmd.Flags().StringVar(&flags.transport, "transport", "stdio", "stdio or http")
	return cmd
}

// start makes a gateway that follows its configuration's files, and SIGHUP.
func (f *serveFlags) start(cmd *cobra.Command, options gateway.Options) (*gateway.Gateway, *config.Config, error) {
	path, err := f.path()
	if err != nil {
		return nil, nil, err
	}
	limitGarbage()
	options.Traces = true
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	options.Watcher, options.Reload = config.NewWatcher(path, options.Getenv), hangups
	cfg, err := options.Watcher.Load()
	if err != nil {
		return nil, nil, err
	}
	g, err := gateway.New(cmd.Context(), cfg, options)
	spaceOutCycles() // not before, or the garbage of the start would stay
	return g, cfg, err
}

func (f *serveFlags) serveStdio(cmd *cobra.Command) (err error) {
	for _, name := range []string{"host", "port", "metrics-port", "shutdown-delay"} {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs --transport http", name)
		}
	}
	g, _, err := f.start(cmd, gatewayOptions(cmd))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	return g.ServeStdio(cmd.Context(), f.who, cmd.InOrStdin(), cmd.OutOrStdout())
}

func (f *serveFlags) serveHTTP(cmd *cobra.Command) (err error) {
	if f.who != (gateway.Identity{}) {
		return errors.New("--role and --key are for stdio; over HTTP each caller's key picks its role")
	}
	keys := demoKeys{}
	if f.demo || strings.HasPrefix(f.file, "demo:") {
		cfg, err := f.load(os.Getenv)
		if err != nil {
			return err
		}
		keys = newDemoKeys(cfg)
	}
	options := gatewayOptions(cmd)
	options.HTTP, options.Getenv = true, keys.getenv
	g, cfg, err := f.start(cmd, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	return f.listenAndServe(cmd, g, func(url string) {
		if cfg.Demo != "" {
			keys.print(cmd.OutOrStdout(), cfg, url, g.SQLTool())
		}
	})
}
