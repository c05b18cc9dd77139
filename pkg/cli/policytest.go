package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/operator/policytest"
	"warehouse-mcp/pkg/internal/operator/render"
)

func testCommand() *cobra.Command {
	var from source
	cmd := &cobra.Command{
		Use:   "test --config FILE CASES...",
		Short: "Test a policy against files of cases",
		Long: `Make each case's call as its role or key, and compare the reply with what the case
expects. The exit status is 1 if any case fails. A file of cases is a YAML list:

  - name: a partner sees one wiki
    role: enwiki_partner                # or key: NAME
    sql: SELECT DISTINCT wiki FROM edits
    rows: [[enwiki]]                    # in any order, unless ordered: true
  - name: samples name no editor
    role: analyst
    tool: warehouse_describe_dataset
    arguments: {dataset: edits}
    never: [OtterBot]                   # anywhere in the reply
  - name: a partner has no sessions
    role: enwiki_partner
    sql: SELECT * FROM editor_sessions
    refused: unknown_dataset

` + auditHelp,
		Example: `  warehouse-mcp test --demo config/cases/wikipedia.yaml`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("give at least one file of cases; see `warehouse-mcp test --help`")
			}
			cases, err := policytest.Load(files, os.Getenv)
			if err != nil {
				return err
			}
			return from.withGateway(cmd, func(g *gateway.Gateway) error { return runCases(cmd, g, cases) })
		},
	}
	from.addFlags(cmd)
	return cmd
}

// runCases reports at the end, so that no audit line comes between its lines.
func runCases(cmd *cobra.Command, g *gateway.Gateway, cases []policytest.Case) error {
	var report strings.Builder
	failed := 0
	for _, c := range cases {
		lines := c.Judge(g.Answer(cmd.Context(), gateway.Identity{Role: c.Role, Key: c.Key}, cmp.Or(c.Tool, g.SQLTool()), c.Arguments))
		if cmd.Context().Err() != nil {
			return errors.New("interrupted")
		}
		if len(lines) == 0 {
			fmt.Fprintf(&report, "ok    %s\n", render.Printable(c.Name))
			continue
		}
		failed++
		fmt.Fprintf(&report, "FAIL  %s (%s:%d)\n", render.Printable(c.Name), c.At.File, c.At.Line)
		for _, line := range lines {
			fmt.Fprintf(&report, "      %s\n", render.Printable(line))
		}
	}
	if failed == 0 {
		fmt.Fprintf(&report, "%s passed\n", render.Count(len(cases), "case"))
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), report.String()); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %s failed", failed, render.Count(len(cases), "case"))
}
