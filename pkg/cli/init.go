package cli

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/operator/draft"
	"warehouse-mcp/pkg/internal/operator/render"
)

// initConnections is how many tables init samples at once.
const initConnections = 4

type initFlags struct {
	dsnEnv, duckDB, sqlite, bigQuery string
	endpoint                         string
	maxBytes                         int64
}

func initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init (--postgres-dsn-env VAR | --duckdb FILE | --sqlite FILE | --bigquery PROJECT.DATASET)",
		Short: "Write a first configuration from a database",
		Long: `Write to standard output a configuration that serves every table and view that
the login can read, with descriptions, keys, references, a time column, starter
metrics and one role.

A column that looks personal, by its name or by the first rows of its table, is
marked pii or free_text, with the reason beside it. When in doubt, init protects.
The output holds no value from a row and no connection string.

The marks are guesses: read them, and then run check and scan.`,
		Example: `  warehouse-mcp init --sqlite shop.db > warehouse.yaml
  export WAREHOUSE_DSN=postgres://reader@localhost/shop
  warehouse-mcp init --postgres-dsn-env WAREHOUSE_DSN > warehouse.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // not repeated, since it may be a connection string
				return errors.New("init takes no arguments; name the database with a flag, as `warehouse-mcp init --help` shows")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			connection, err := flags.connection(cmd)
			if err != nil {
				return err
			}
			return writeDraft(cmd, connection)
		},
	}
	cmd.Flags().StringVar(&flags.dsnEnv, "postgres-dsn-env", "", "the environment variable `VAR` that holds a Postgres connection string")
	cmd.Flags().StringVar(&flags.duckDB, "duckdb", "", "a DuckDB `FILE`")
	cmd.Flags().StringVar(&flags.sqlite, "sqlite", "", "a SQLite `FILE`")
	cmd.Flags().StringVar(&flags.bigQuery, "bigquery", "", "a BigQuery dataset, as `PROJECT.DATASET`; that project pays for the samples")
	cmd.Flags().StringVar(&flags.endpoint, "bigquery-endpoint", "", "a `URL` in place of BigQuery's own; an http one gets no credentials")
	cmd.Flags().Int64Var(&flags.maxBytes, "bigquery-max-bytes", 1_000_000_000, "the most `BYTES` that one table's sample may cost; also written as maximum_bytes_billed")
	return cmd
}

var (
	variableName    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	bigQueryDataset = regexp.MustCompile(`^([a-z0-9][a-z0-9.:-]*)[.:](\w+)$`)
)

func (f initFlags) connection(cmd *cobra.Command) (config.Connection, error) {
	given := 0
	for _, value := range []string{f.dsnEnv, f.duckDB, f.sqlite, f.bigQuery} {
		if value != "" {
			given++
		}
	}
	switch {
	case given != 1:
		return config.Connection{}, errors.New("give exactly one of --postgres-dsn-env, --duckdb, --sqlite and --bigquery; see `warehouse-mcp init --help`")
	case f.bigQuery != "":
		return f.bigQueryConnection()
	case f.endpoint != "" || cmd.Flags().Changed("bigquery-max-bytes"):
		return config.Connection{}, errors.New("--bigquery-endpoint and --bigquery-max-bytes need --bigquery")
	case f.duckDB != "":
		return fileConnection(config.DuckDB, f.duckDB)
	case f.sqlite != "":
		return fileConnection(config.SQLite, f.sqlite)
	case !variableName.MatchString(f.dsnEnv):
		return config.Connection{}, errors.New("--postgres-dsn-env takes the name of an environment variable, without $, and never the connection string itself")
	}
	return config.Connection{Kind: config.Postgres, DSNEnv: f.dsnEnv}, nil
}

// fileConnection makes the path absolute, since the output may be saved anywhere.
func fileConnection(kind config.Kind, file string) (config.Connection, error) {
	path, err := filepath.Abs(file)
	return config.Connection{Kind: kind, Path: path}, err
}

func (f initFlags) bigQueryConnection() (config.Connection, error) {
	parts := bigQueryDataset.FindStringSubmatch(f.bigQuery)
	endpoint, err := url.Parse(f.endpoint)
	switch {
	case parts == nil:
		return config.Connection{}, errors.New("--bigquery takes PROJECT.DATASET, such as acme-analytics.sales")
	case err != nil || endpoint.User != nil || strings.ContainsAny(f.endpoint, "?#") ||
		f.endpoint != "" && endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return config.Connection{}, errors.New("--bigquery-endpoint takes an http or https URL with no user, query or fragment")
	case f.maxBytes < config.MinBytesBilled || f.maxBytes >= 1<<53:
		return config.Connection{}, fmt.Errorf("--bigquery-max-bytes must be at least %d, which BigQuery bills for any table, and below 2^53",
			config.MinBytesBilled)
	}
	return config.Connection{Kind: config.BigQuery, Project: parts[1], Dataset: parts[2], Endpoint: f.endpoint, MaximumBytesBilled: f.maxBytes}, nil
}

func writeDraft(cmd *cobra.Command, connection config.Connection) error {
	connection.MaxConnections = initConnections
	b, err := all.Open(cmd.Context(), connection, os.Getenv)
	if err != nil {
		return err
	}
	defer b.Close()
	update, erase := showProgress("Tables sampled")
	d, err := draft.New(cmd.Context(), draft.Warehouse{Connection: connection, Dialect: all.Dialect(connection.Kind), Backend: b}, update)
	erase()
	if failure, ok := errors.AsType[*engine.Failure](err); ok && failure.Engine != "" {
		return fmt.Errorf("cannot read the database: %s", failure.Engine)
	} else if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(d.YAML()); err != nil {
		return err
	}
	printSummary(cmd.ErrOrStderr(), d.Summary())
	return nil
}

func printSummary(out io.Writer, s draft.Summary) {
	fmt.Fprintf(out, "Wrote %s, with %s marked pii and %d free_text.\n", render.Count(s.Datasets, "dataset"), render.Count(s.Pseudonymized, "column"), s.FreeText)
	if s.Unsampled+s.LeftOut > 0 {
		fmt.Fprintf(out, "%s could not be sampled and %d left out; the comments say why.\n", render.Count(s.Unsampled, "table"), s.LeftOut)
	}
	if s.Secured > 0 {
		fmt.Fprintf(out, "The database's own row security applies to %s; the comments say how.\n", render.Count(s.Secured, "dataset"))
	}
	if s.BytesProcessed > 0 {
		fmt.Fprintf(out, "The samples processed %d bytes.\n", s.BytesProcessed)
	}
	fmt.Fprintln(out, "The marks are guesses: read them, and then run `warehouse-mcp check` and `warehouse-mcp scan`.")
}
