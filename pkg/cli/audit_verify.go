package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/internal/observe/seal"
	"warehouse-mcp/pkg/internal/operator/auditverify"
)

func auditVerifyCommand() *cobra.Command {
	var strict bool
	var options auditverify.Options
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Check that no line was changed, removed, added or moved",
		Long: `Check each line against its seal, and each process's chain of lines for gaps,
repeats and order. Exits with 1, naming file and line, if any is found. Chains
with no start or stop, torn lines and unsealed lines are reported, and pass.

Give all files of the period at once, in any order: those of several replicas,
rotated, gzipped, or a container's whole log. - is standard input.

Environment:
  WAREHOUSE_MCP_AUDIT_KEY        the key that the gateway has
  WAREHOUSE_MCP_AUDIT_OLD_KEYS   those that it had before, separated by commas or lines`,
		Example: "  warehouse-mcp audit verify /var/log/warehouse-mcp/audit.jsonl*",
		Args:    auditFiles,
		RunE: func(cmd *cobra.Command, paths []string) error {
			options.Keys = append(splitKeys(os.Getenv(seal.OldKeysVariable)), os.Getenv(seal.KeyVariable))
			report, err := auditverify.Verify(paths, cmd.InOrStdin(), options)
			if err != nil {
				return err
			}
			if err := report.Write(cmd.OutOrStdout()); err != nil {
				return err
			}
			return report.Err(strict)
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "also fail on what is only reported, and on chains sealed without a key")
	cmd.Flags().BoolVar(&options.AllowUnkeyed, "allow-unkeyed", false, "accept chains from before the gateway had a key")
	return cmd
}

// splitKeys gives each line whole too, since a key may hold commas.
func splitKeys(text string) (keys []string) {
	for line := range strings.Lines(text) {
		keys = append(keys, line)
		if strings.Contains(line, ",") {
			keys = append(keys, strings.Split(line, ",")...)
		}
	}
	return keys
}
