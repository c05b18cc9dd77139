package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/operator/dbt"
	"warehouse-mcp/pkg/internal/operator/draft"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/yamldoc"
)

type initFlags struct {
	schemas     []string
	update, dbt string
}

func initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init (" + engineSynopsis() + " | --update FILE)",
		Short: "Write a first configuration from a database or a folder",
		Long: `Write to standard output a configuration that serves every table and view that
the login can read, or the data files in a folder, with descriptions, keys,
references, a time column, starter metrics and one role. Whatever is left out
gets a comment that says why.

A column that looks personal, by its name or by the first rows of its table, is
marked pii or free_text, with the reason beside it. When in doubt, init protects.
Comments on the role suggest masks, such as the domain of an e-mail address.
The output holds no value from a row and no connection string.

The marks are guesses: read them, and then run check and scan.

With --dbt, serve only the models of a dbt project, with their descriptions, keys,
references and metrics. A metric that cannot be expressed exactly is left out.

With --update, write a configuration as it is, but for comments that offer the
new tables and columns of its connections and mark the lost ones.`,
		Example: `  warehouse-mcp init --sqlite shop.db > warehouse.yaml
  warehouse-mcp init --files /data/lake > warehouse.yaml
  export WAREHOUSE_DSN=postgres://reader@localhost/shop
  warehouse-mcp init --postgres-dsn-env WAREHOUSE_DSN --schema sales > warehouse.yaml
  SHOP_DSN=mysql://reader@localhost/shop warehouse-mcp init --mysql-dsn-env SHOP_DSN --schema shop > warehouse.yaml
  warehouse-mcp init --duckdb shop.duckdb --dbt target/manifest.json > warehouse.yaml
  warehouse-mcp init --update warehouse.yaml > updated.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // not repeated, since it may be a connection string
				return errors.New("init takes no arguments; name the database with a flag, as `warehouse-mcp init --help` shows")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			progress := newProgress()
			options := draft.Options{Schemas: flags.schemas, Getenv: os.Getenv, Progress: progress.show}
			var out output
			var err error
			if options.Manifest, err = readManifest(cmd, flags); err != nil {
				return err
			}
			if flags.update != "" {
				out, err = updateDraft(cmd, flags.update, options)
			} else {
				out, err = newDraft(cmd, options)
			}
			progress.erase()
			if err != nil {
				return err
			}
			if _, err := io.WriteString(cmd.OutOrStdout(), out.yaml); err != nil {
				return err
			}
			fmt.Fprint(cmd.ErrOrStderr(), out.summary)
			return nil
		},
	}
	addEngineFlags(cmd)
	cmd.Flags().StringArrayVar(&flags.schemas, "schema", nil, "only the tables of the schema `NAME`; may be repeated")
	cmd.Flags().StringVar(&flags.update, "update", "", "print the configuration `FILE` with comments on what is new or lost")
	cmd.Flags().StringVar(&flags.dbt, "dbt", "", "only the models of dbt's manifest.json `FILE`, with their descriptions, keys and metrics")
	return cmd
}

// readManifest gives nil without --dbt.
func readManifest(cmd *cobra.Command, flags initFlags) (*dbt.Manifest, error) {
	switch info, err := os.Stat(flags.dbt); {
	case !cmd.Flags().Changed("dbt"):
		return nil, nil
	case flags.update != "":
		return nil, errors.New("--update takes no --dbt; write a new draft with --dbt and a source, and compare the two files")
	case flags.dbt == "" || err == nil && info.IsDir():
		return nil, errors.New("--dbt takes a file, such as target/manifest.json")
	}
	file, err := os.Open(flags.dbt)
	if err != nil {
		return nil, fmt.Errorf("--dbt: %w", err)
	}
	defer file.Close()
	manifest, err := dbt.Read(file)
	if err != nil {
		return nil, fmt.Errorf("--dbt: %s: %w", flags.dbt, err)
	}
	return manifest, nil
}

// output is what init writes to standard output, and to standard error.
type output struct{ yaml, summary string }

func newDraft(cmd *cobra.Command, options draft.Options) (output, error) {
	connection, err := connectionFromFlags(cmd)
	if err != nil {
		return output{}, err
	}
	from := draft.FromDatabase
	if len(connection.AllowedPaths) > 0 {
		if len(options.Schemas) > 0 {
			return output{}, errors.New("files have no schemas; in place of --schema, give --files a narrower folder")
		}
		from = draft.FromFiles
	}
	d, err := from(cmd.Context(), connection, options)
	if failure, ok := errors.AsType[*engine.Failure](err); ok && failure.Engine != "" {
		return output{}, fmt.Errorf("cannot read the database: %s", failure.Engine)
	} else if err != nil {
		return output{}, err
	}
	text := d.YAML()
	if len(text) > yamldoc.MaxBytes {
		return output{}, fmt.Errorf("the configuration would be larger than the %d MiB that can be loaded; narrow it with --schema",
			yamldoc.MaxBytes>>20)
	}
	var summary strings.Builder
	printSummary(&summary, d.Summary())
	return output{string(text), summary.String()}, nil
}

func updateDraft(cmd *cobra.Command, path string, options draft.Options) (output, error) {
	if flag := givenEngineFlag(cmd); flag != "" {
		return output{}, fmt.Errorf("--update uses the file's own connections, so it takes no --%s", flag)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return output{}, fmt.Errorf("--update: %w", err)
	case !info.Mode().IsRegular():
		return output{}, fmt.Errorf("--update: %s is not a plain file", path)
	case info.Size() == 0:
		return output{}, fmt.Errorf("--update: %s is empty; the shell empties it if the output goes to the same file", path)
	}
	cfg, err := config.Load(path, options.Getenv)
	if err != nil {
		return output{}, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return output{}, err
	}
	updated, changes, err := draft.Update(cmd.Context(), cfg, string(text), options)
	return output{updated, summarizeChanges(changes)}, err
}

func summarizeChanges(c draft.Changes) string {
	if c == (draft.Changes{}) {
		return "Nothing further is new, and nothing is lost.\n"
	}
	summary := fmt.Sprintf("Added %s and %s as comments, marked NEW; %d marked LOST; %d more left out.\n",
		render.Count(c.NewDatasets, "dataset"), render.Count(c.NewColumns, "column"), c.Lost, c.LeftOut)
	if c.NewDatasets+c.NewColumns > 0 {
		summary += "Once uncommented, a column is seen by each role that has its dataset, and a dataset by each that has \"*\".\n" +
			"A role whose visible_columns names the dataset sees no new column until it is listed there.\n"
	}
	return summary
}

func printSummary(out io.Writer, s draft.Summary) {
	fmt.Fprintf(out, "Wrote %s, with %s marked pii and %d free_text.\n",
		render.Count(s.Datasets, "dataset"), render.Count(s.Pseudonymized, "column"), s.FreeText)
	if all := s.Metrics + s.MetricsLeftOut; s.MetricsLeftOut > 0 {
		fmt.Fprintf(out, "Imported %d of dbt's %s; the comments say why not the rest.\n", s.Metrics, render.Count(all, "metric"))
	} else if all > 0 {
		fmt.Fprintf(out, "Imported dbt's %s.\n", render.Count(all, "metric"))
	}
	if s.ModelsLeftOut > 0 {
		fmt.Fprintf(out, "Models left out: %d; the comments say why.\n", s.ModelsLeftOut)
	}
	if s.LeftOut > 0 {
		fmt.Fprintf(out, "Tables and files left out: %d; the comments say why.\n", s.LeftOut)
	}
	if s.Unsampled > 0 {
		fmt.Fprintf(out, "%s could not be sampled; the comments say why.\n", render.Count(s.Unsampled, "table"))
	}
	if s.ColumnsLeftOut > 0 {
		fmt.Fprintf(out, "%s of the datasets cannot be served; the comments say why.\n", render.Count(s.ColumnsLeftOut, "column"))
	}
	if s.Secured > 0 {
		fmt.Fprintf(out, "The database's own row security applies to %s; the comments say how.\n", render.Count(s.Secured, "dataset"))
	}
	if s.BytesProcessed > 0 {
		fmt.Fprintf(out, "The samples processed %d bytes.\n", s.BytesProcessed)
	}
	fmt.Fprintln(out, "The marks are guesses: read them, and then run `warehouse-mcp check` and `warehouse-mcp scan`.")
}
