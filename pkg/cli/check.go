package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/operator/check"
)

func checkCommand() *cobra.Command {
	var from source
	var offline bool
	review := check.ReviewOptions{Getenv: os.Getenv}
	cmd := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Validate a configuration, and show what each role can see",
		Long: `Report every mistake in a configuration, with its line. Once the file's form is
right, its SQL is parsed and each warehouse is asked about the tables, columns,
metrics, filters and references, and each dataset is tried as each role would read it.
No row is read.

A mistake, or a warehouse that is down, gives exit status 1. A login that can do
more than read, or that the warehouse's own row security applies to, gives only a
warning. If all is well, a table shows what each role can see.

--access and --against write their own reports instead, from the files alone. They
need no warehouse and no secret, and a difference does not change the exit status.`,
		Example: `  warehouse-mcp check --config warehouse.yaml
  warehouse-mcp check --config warehouse.yaml --offline
  warehouse-mcp check --config warehouse.yaml --access
  git show main:warehouse.yaml > /tmp/old.yaml
  warehouse-mcp check --config warehouse.yaml --against /tmp/old.yaml`,
		SuggestFor: []string{"validate", "lint", "verify"},
		Args:       cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := from.path()
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("against") && review.Against == "":
				return errors.New("--against needs the path of the earlier configuration")
			case review.Access || review.Against != "":
				return check.Review(path, review, cmd.OutOrStdout())
			}
			cfg, err := config.Load(path, os.Getenv)
			if err != nil {
				return err
			}
			return gateway.Check(cmd.Context(), cfg, gateway.CheckOptions{Offline: offline}, cmd.OutOrStdout())
		},
	}
	from.addFlags(cmd)
	cmd.Flags().BoolVar(&offline, "offline", false, "touch no warehouse, and need no connection string or salt")
	cmd.Flags().BoolVar(&review.Access, "access", false, "show who sees which column, and how")
	cmd.Flags().StringVar(&review.Against, "against", "", "show who gains or loses what since the earlier configuration `OLD.yaml`")
	return cmd
}
