package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/operator/scan"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/suggest"
)

const maxScanRows = 1_000_000

type scanFlags struct {
	source
	rows   int
	ignore []string
}

func scanCommand() *cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use:   "scan --config FILE",
		Short: "Look for personal data that the configuration leaves readable",
		Long: `Sample each dataset, and report the columns that a role without clearance can read,
under no mask of its own, and that

  - hold e-mail addresses, phone, card or account numbers, IP or street addresses,
    or people's names, or are named as if they did;
  - give away the value behind a pseudonym or mask in the same row, as a page called
    "User:Ann" does for its editor.

The report has columns, shares and a suggested rule, never a value. The exit status
is 1 if anything is found or a dataset cannot be scanned. Every query keeps to the
configuration's time and cost limits.

` + auditHelp,
		Example: `  warehouse-mcp scan --config warehouse.yaml
  warehouse-mcp scan --config warehouse.yaml --rows 100000 --ignore stores.phone`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.addFlags(cmd)
	cmd.Flags().IntVar(&flags.rows, "rows", 10_000, "about how many `ROWS` to sample, from all over each dataset")
	cmd.Flags().StringArrayVar(&flags.ignore, "ignore", nil, "report nothing of this `DATASET[.COLUMN]`; may be repeated")
	return cmd
}

func (f *scanFlags) run(cmd *cobra.Command) error {
	if f.rows < 1 || f.rows > maxScanRows {
		return fmt.Errorf("--rows must be from 1 to %d", maxScanRows)
	}
	cfg, err := f.load(os.Getenv)
	if err != nil {
		return err
	}
	if err := f.checkIgnored(cfg); err != nil {
		return err
	}
	plan := scan.NewPlan(cfg, f.rows, f.ignore)
	options := gatewayOptions(cmd)
	options.Getenv = func(name string) string {
		if name == policy.SaltVariable {
			return rand.Text() // a cleared role sees no pseudonym, so any salt will do
		}
		return os.Getenv(name)
	}
	return withGatewayOptions(cmd, plan.Config, options, func(g *gateway.Gateway) error {
		progress := newProgress()
		report, err := plan.Run(cmd.Context(), func(ctx context.Context, role, connection, sql string) (*query.Table, error) {
			return g.Query(ctx, gateway.Identity{Role: role}, sql, connection)
		}, func(done, all int) { progress.show("Samples taken", done, all) })
		progress.erase()
		if err != nil {
			return err
		}
		return printReport(cmd.OutOrStdout(), report)
	})
}

func (f *scanFlags) checkIgnored(cfg *config.Config) error {
	var names []string
	for _, dataset := range cfg.Datasets {
		names = append(names, dataset.Name)
		for _, column := range dataset.Columns {
			names = append(names, dataset.Name+"."+column.Name)
		}
	}
	for _, name := range f.ignore {
		if !slices.Contains(names, name) {
			return fmt.Errorf("--ignore: there is no dataset or column %q%s", name, suggest.Hint(name, names))
		}
	}
	return nil
}

// printReport returns an error unless the report is clean.
func printReport(out io.Writer, report *scan.Report) error {
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintf(&text, "%s: %s\n  suggested: %s\n",
			render.Printable(finding.Column), render.Printable(finding.What), render.Printable(finding.Suggestion))
	}
	for _, gap := range report.Gaps {
		fmt.Fprintf(&text, "%s: not scanned: %s\n", render.Printable(gap.Name), render.Printable(gap.Why))
	}
	for _, gap := range report.Skewed {
		fmt.Fprintf(&text, "%s: the sample favours its first rows: %s\n", gap.Name, gap.Why)
	}
	fmt.Fprintf(&text, "Sampled %s of %s", render.Count(report.Rows, "row"), render.Count(report.Datasets, "dataset"))
	if report.BytesProcessed > 0 {
		fmt.Fprintf(&text, ", which processed %d bytes", report.BytesProcessed)
	}
	fmt.Fprintf(&text, ": %s.\n", render.Count(len(report.Findings), "finding"))
	_, err := io.WriteString(out, text.String())
	switch {
	case err != nil:
		return err
	case len(report.Findings) > 0:
		return errors.New("personal data may be readable; mark or delete these columns, or accept one with --ignore")
	case len(report.Gaps) > 0:
		return errors.New("the scan is incomplete")
	}
	return nil
}
