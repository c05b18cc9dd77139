package cli

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/internal/operator/auditreport"
	"warehouse-mcp/pkg/internal/policy"
)

func auditReportCommand() *cobra.Command {
	var question auditreport.Question
	var since, until, format string
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Count who read what",
		Long: `Count the calls in audit logs, with the rows that they returned and how many were
refused. A FILE may be gzipped, or a container's log; - is standard input. Their
order does not matter.

A call must match every filter. Repeat a flag to allow several values. Standard
error says what could not be read or judged.`,
		Example: `  warehouse-mcp audit report audit.jsonl* --column employees.salary --since 2026-01-01 --until 2026-03-31
  warehouse-mcp audit report audit.jsonl* --denied --since 7d --by key,dataset --format csv
  docker compose logs gateway | warehouse-mcp audit report - --by day,role`,
		Args: auditFiles,
		RunE: func(cmd *cobra.Command, paths []string) error {
			stream, err := pickFormat(streamFormats, format)
			if err != nil {
				return err
			}
			// An empty value, as from an unset shell variable, must not pass for no bound.
			if cmd.Flags().Changed("since") {
				question.Since = &since
			}
			if cmd.Flags().Changed("until") {
				question.Until = &until
			}
			question.Now, question.Salt = time.Now(), strings.TrimSpace(os.Getenv(policy.SaltVariable))
			// A line allocates little, so collecting early saves memory at little cost.
			debug.SetGCPercent(25)
			report, err := auditreport.Build(question, paths, cmd.InOrStdin())
			if err != nil {
				return err
			}
			for _, warning := range report.Warnings {
				fmt.Fprintln(cmd.ErrOrStderr(), warning)
			}
			return report.Write(stream(cmd.OutOrStdout()), isDevice(os.Stdout))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&since, "since", "", "from this `TIME`: a date in UTC, a time such as 2026-03-01T14:30+01:00, or an age such as 7d")
	flags.StringVar(&until, "until", "", "up to this `TIME`; a date includes its whole day")
	flags.StringArrayVar(&question.Keys, "key", nil, "calls by the key or token subject `NAME`")
	flags.StringArrayVar(&question.Roles, "role", nil, "calls in the role `NAME`")
	flags.StringArrayVar(&question.Datasets, "dataset", nil, "calls that read the dataset `NAME`, or were refused when they asked for it")
	flags.StringArrayVar(&question.Columns, "column", nil, "calls that may have read `DATASET.COLUMN` unmasked")
	flags.StringArrayVar(&question.Lookups, "lookup", nil, "calls that looked up `VALUE`; needs "+policy.SaltVariable)
	flags.BoolVar(&question.Denied, "denied", false, "only refusals")
	flags.StringSliceVar(&question.By, "by", []string{"key"}, "group by these `NAMES`: "+auditreport.Dimensions())
	flags.StringVar(&format, "format", "table", "`FORMAT` of the report: table, json or csv")
	return cmd
}
