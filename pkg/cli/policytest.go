package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/operator/check"
	"warehouse-mcp/pkg/internal/operator/policytest"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query"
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
  - name: an analyst has pseudonyms, and looks nobody up
    role: analyst
    dataset: edits
    masks: {editor: pseudonym}          # as in a configuration, or hidden
    lookups: []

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
			cfg, err := from.load(os.Getenv)
			if err != nil {
				return err
			}
			return withGatewayOf(cmd, cfg, func(g *gateway.Gateway) error {
				rules := sync.OnceValues(func() (*policy.Policy, error) { return check.Policy(cfg) })
				return runCases(cmd, caseRunner{g, cfg, rules}, cases)
			})
		},
	}
	from.addFlags(cmd)
	return cmd
}

type caseRunner struct {
	gateway *gateway.Gateway
	config  *config.Config
	policy  func() (*policy.Policy, error)
}

// run gives the ways in which a case fails.
func (r caseRunner) run(ctx context.Context, c policytest.Case) []string {
	who := gateway.Identity{Role: c.Role, Key: c.Key}
	if c.Dataset == "" {
		return c.Judge(r.gateway.Answer(ctx, who, cmp.Or(c.Tool, r.gateway.SQLTool()), c.Arguments))
	}
	tool, argument := "warehouse_describe_dataset", "dataset"
	if r.config.Toolset == config.ToolsetTables {
		tool, argument = "describe_table", "table"
	}
	arguments, _ := json.Marshal(map[string]string{argument: c.Dataset}) // strings always encode
	reply, err := r.gateway.Answer(ctx, who, tool, arguments)
	lines := c.Judge(reply, err)
	described, isDescribed := reply.(*query.DatasetDescription)
	if err != nil || !isDescribed {
		return lines
	}
	rules, err := r.policy()
	if err != nil {
		return append(lines, err.Error())
	}
	role := c.Role
	if c.Key != "" {
		role = r.config.KeysByName()[c.Key].Role
	}
	at := slices.IndexFunc(r.config.Datasets, func(d config.Dataset) bool { return d.Name == described.Name })
	return append(lines, c.JudgeRules(&r.config.Datasets[at], rules.Access(r.config.Role(role)).Dataset(described.Name))...)
}

// runCases reports at the end, so that no audit line comes between its lines.
func runCases(cmd *cobra.Command, runner caseRunner, cases []policytest.Case) error {
	var report strings.Builder
	failed := 0
	for _, c := range cases {
		lines := runner.run(cmd.Context(), c)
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
