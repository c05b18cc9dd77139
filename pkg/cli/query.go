package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/gateway"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/query"
)

// maxSQLBytes is the size of the largest request, and keeps a wrong pipe from
// filling memory.
const maxSQLBytes = 1 << 20

// sqlFlags says as whom, and where, a query is asked.
type sqlFlags struct {
	source
	who        gateway.Identity
	connection string
}

func (f *sqlFlags) addTo(cmd *cobra.Command) {
	f.addFlags(cmd)
	addIdentityFlags(cmd, &f.who)
	cmd.Flags().StringVar(&f.connection, "connection", "", "the connection `NAME`, if the role has several")
}

var tableFormats = map[string]func(io.Writer, *query.Table) error{
	"table": func(out io.Writer, table *query.Table) error { return render.WriteText(out, table.Result) },
	"csv":   func(out io.Writer, table *query.Table) error { return render.WriteCSV(out, table.Result) },
	"json":  writeJSON,
}

// pickFormat reads the value of --format.
func pickFormat[Writer any](formats map[string]Writer, name string) (Writer, error) {
	writer, known := formats[name]
	if !known {
		return writer, fmt.Errorf("--format is table, json or csv, not %q", name)
	}
	return writer, nil
}

func writeJSON(out io.Writer, table *query.Table) error {
	encoded, err := table.JSON()
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", encoded)
	}
	return err
}

func queryCommand() *cobra.Command {
	var flags sqlFlags
	var format string
	var picture chartFlags
	var all bool
	cmd := &cobra.Command{
		Use:   "query --config FILE [--role ROLE | --key NAME] SQL",
		Short: "Run a query as a role or key",
		Long: `Run one SELECT just as an agent with that role or key would: through the same
guard, policy and limits. With - for SQL, the query comes from standard input.

Standard output gets only the result. If rows or cells were cut, standard error
says so; --all cuts nothing. A refusal is printed as "code: message", and the
exit status is 1.

` + auditHelp,
		Example: `  warehouse-mcp query --demo --role enwiki_partner 'SELECT wiki, count(*) FROM edits GROUP BY 1'
  warehouse-mcp query --config warehouse.yaml --key globex --all --format csv - < report.sql > report.csv
  warehouse-mcp query --demo --chart wikis.png 'SELECT wiki, count(*) AS edits FROM edits GROUP BY 1 ORDER BY 2 DESC LIMIT 10'`,
		SuggestFor: []string{"sql", "run", "select"},
		RunE: func(cmd *cobra.Command, args []string) error {
			write, err := pickFormat(tableFormats, format)
			if err != nil {
				return err
			}
			if all && cmd.Flags().Changed("chart") {
				return errors.New("--chart draws a result within the caps; leave out --all, or aggregate first")
			}
			if err := picture.check(cmd); err != nil {
				return err
			}
			sql, err := readSQL(cmd, args)
			if err != nil {
				return err
			}
			return flags.withGateway(cmd, func(g *gateway.Gateway) error {
				if all {
					return exportAll(cmd, g, &flags, sql, format)
				}
				table, err := picture.run(cmd, g, &flags, sql)
				if err != nil {
					return err
				}
				err = write(cmd.OutOrStdout(), table)
				printNotices(cmd, table)
				return err
			})
		},
	}
	flags.addTo(cmd)
	picture.addTo(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "write the whole result, past the caps on rows, size and cells")
	cmd.Flags().StringVar(&format, "format", "table", "`FORMAT` of the result: table, json (as the tool returns it) or csv")
	return cmd
}

func printNotices(cmd *cobra.Command, table *query.Table) {
	if len(table.Notices) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), strings.Join(table.Notices, " "))
	}
}

func explainCommand() *cobra.Command {
	var flags sqlFlags
	cmd := &cobra.Command{
		Use:   "explain --config FILE [--role ROLE | --key NAME] SQL",
		Short: "Show the SQL that a query would become",
		Long: `Take a query through the guard and the policy, and print what the warehouse would
get. The query does not run. The pseudonym key and a key's attributes are bound
values, so only their placeholders are shown. With - for SQL, the query comes
from standard input.

` + auditHelp,
		Example: `  warehouse-mcp explain --demo --role enwiki_partner 'SELECT editor FROM edits'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			sql, err := readSQL(cmd, args)
			if err != nil {
				return err
			}
			return flags.withGateway(cmd, func(g *gateway.Gateway) error {
				rewritten, err := g.Explain(cmd.Context(), flags.who, sql, flags.connection)
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), rewritten)
				}
				return err
			})
		},
	}
	flags.addTo(cmd)
	return cmd
}

func readSQL(cmd *cobra.Command, args []string) (string, error) {
	if len(args) != 1 {
		return "", fmt.Errorf("give the SQL as one argument, in quotes, or - to read standard input; see `%s --help`", cmd.CommandPath())
	}
	in := cmd.InOrStdin()
	if args[0] != "-" {
		in = strings.NewReader(args[0])
	}
	sql, err := io.ReadAll(io.LimitReader(in, maxSQLBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read the SQL: %w", err)
	case len(sql) > maxSQLBytes:
		return "", fmt.Errorf("the SQL is longer than %d MiB", maxSQLBytes>>20)
	case !utf8.Valid(sql) || bytes.IndexByte(sql, 0) >= 0:
		return "", errors.New("the SQL is not UTF-8 text; save it as UTF-8")
	case len(bytes.TrimSpace(sql)) == 0:
		return "", errors.New("the SQL is empty")
	}
	return string(sql), nil
}
