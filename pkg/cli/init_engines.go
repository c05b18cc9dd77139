package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warehouse-mcp/pkg/config"
)

// initEngine is the flag by which init is given a database of one engine.
type initEngine struct {
	kind config.Kind
	// usage names the flag's value in backquotes.
	flag, usage string
	// read fills in the connection from the flag's value.
	read func(cmd *cobra.Command, flag string, c *config.Connection) error
	// options are further flags, which need this one.
	options []initOption
}

// initOption is a flag that applies to one engine.
type initOption struct {
	flag    string
	declare func(cmd *cobra.Command, flag string)
}

// initEngines has a row for each engine, and one for data files.
var initEngines = []initEngine{
	{
		kind: config.Postgres, flag: "postgres-dsn-env", read: readDSNVariable,
		usage: "the environment variable `VAR` that holds a Postgres connection string",
	},
	{
		kind: config.MySQL, flag: "mysql-dsn-env", read: readDSNVariable,
		usage: "the environment variable `VAR` that holds a MySQL or MariaDB connection string",
	},
	{kind: config.DuckDB, flag: "duckdb", read: readFilePath, usage: "a DuckDB `FILE`"},
	{kind: config.SQLite, flag: "sqlite", read: readFilePath, usage: "a SQLite `FILE`"},
	{
		kind: config.BigQuery, flag: "bigquery", read: readBigQueryDataset, options: bigQueryOptions,
		usage: "a BigQuery dataset, as `PROJECT.DATASET`; that project pays for the samples",
	},
	{kind: config.DuckDB, flag: "files", read: readFolder, usage: "a `FOLDER` of Parquet, CSV or JSON lines, which DuckDB will read"},
}

func addEngineFlags(cmd *cobra.Command) {
	for _, e := range initEngines {
		cmd.Flags().String(e.flag, "", e.usage)
		for _, option := range e.options {
			option.declare(cmd, option.flag)
		}
	}
}

func engineSynopsis() string {
	var choices []string
	for _, e := range initEngines {
		choices = append(choices, "--"+e.flag+" "+strings.Split(e.usage, "`")[1])
	}
	return strings.Join(choices, " | ")
}

func connectionFromFlags(cmd *cobra.Command) (config.Connection, error) {
	isGiven := func(flag string) bool { return cmd.Flags().Changed(flag) && flagText(cmd, flag) != "" }
	var flags []string
	var chosen []initEngine
	for _, e := range initEngines {
		flags = append(flags, e.flag)
		if isGiven(e.flag) {
			chosen = append(chosen, e)
		}
	}
	if len(chosen) != 1 {
		return config.Connection{}, fmt.Errorf("give exactly one of %s; see `warehouse-mcp init --help`", listFlags(flags))
	}
	for _, e := range initEngines {
		var options []string
		for _, option := range e.options {
			options = append(options, option.flag)
		}
		if !isGiven(e.flag) && slices.ContainsFunc(options, isGiven) {
			return config.Connection{}, fmt.Errorf("%s need --%s", listFlags(options), e.flag)
		}
	}
	connection := config.Connection{Kind: chosen[0].kind}
	err := chosen[0].read(cmd, chosen[0].flag, &connection)
	return connection, err
}

// givenEngineFlag names a flag that describes a connection, if any is given.
func givenEngineFlag(cmd *cobra.Command) string {
	for _, e := range initEngines {
		for _, option := range append([]initOption{{flag: e.flag}}, e.options...) {
			if cmd.Flags().Changed(option.flag) {
				return option.flag
			}
		}
	}
	return ""
}

func flagText(cmd *cobra.Command, flag string) string { return cmd.Flags().Lookup(flag).Value.String() }

// listFlags writes "--a, --b and --c".
func listFlags(flags []string) string {
	last := len(flags) - 1
	if last == 0 {
		return "--" + flags[0]
	}
	return "--" + strings.Join(flags[:last], ", --") + " and --" + flags[last]
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func readDSNVariable(cmd *cobra.Command, flag string, c *config.Connection) error {
	c.DSNEnv = flagText(cmd, flag)
	if !variableName.MatchString(c.DSNEnv) {
		return fmt.Errorf("--%s takes the name of an environment variable, without $, and never the connection string itself", flag)
	}
	return nil
}

// readFilePath makes the path absolute, since the output may be saved anywhere.
func readFilePath(cmd *cobra.Command, flag string, c *config.Connection) (err error) {
	c.Path, err = filepath.Abs(flagText(cmd, flag))
	return err
}

func readFolder(cmd *cobra.Command, flag string, c *config.Connection) error {
	folder, err := filepath.Abs(flagText(cmd, flag))
	if err != nil {
		return err
	}
	switch info, err := os.Stat(folder); {
	case strings.Contains(flagText(cmd, flag), "://"):
		return fmt.Errorf("--%s takes a folder on this machine, not a URL; mount the bucket or copy its files", flag)
	case err != nil:
		return fmt.Errorf("--%s: %w", flag, err)
	case !info.IsDir():
		return fmt.Errorf("--%s takes a folder, and %s is a file", flag, folder)
	}
	c.AllowedPaths = []string{folder}
	return nil
}

const (
	bigQueryEndpointFlag = "bigquery-endpoint"
	bigQueryMaxBytesFlag = "bigquery-max-bytes"
)

var bigQueryOptions = []initOption{
	{bigQueryEndpointFlag, func(cmd *cobra.Command, flag string) {
		cmd.Flags().String(flag, "", "a `URL` in place of BigQuery's own; an http one gets no credentials")
	}},
	{bigQueryMaxBytesFlag, func(cmd *cobra.Command, flag string) {
		cmd.Flags().Int64(flag, 1_000_000_000, "the most `BYTES` that one table's sample may cost; also written as maximum_bytes_billed")
	}},
}

var bigQueryDataset = regexp.MustCompile(`^([a-z0-9][a-z0-9.:-]*)[.:](\w+)$`)

func readBigQueryDataset(cmd *cobra.Command, flag string, c *config.Connection) error {
	parts := bigQueryDataset.FindStringSubmatch(flagText(cmd, flag))
	if parts == nil {
		return errors.New("--bigquery takes PROJECT.DATASET, such as acme-analytics.sales")
	}
	c.Project, c.Dataset, c.Endpoint = parts[1], parts[2], flagText(cmd, bigQueryEndpointFlag)
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil || endpoint.User != nil || strings.ContainsAny(c.Endpoint, "?#") ||
		c.Endpoint != "" && endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errors.New("--bigquery-endpoint takes an http or https URL with no user, query or fragment")
	}
	c.MaximumBytesBilled, err = cmd.Flags().GetInt64(bigQueryMaxBytesFlag)
	if err != nil || c.MaximumBytesBilled < config.MinBytesBilled || c.MaximumBytesBilled >= 1<<53 {
		return fmt.Errorf("--bigquery-max-bytes must be at least %d, which BigQuery bills for any table, and below 2^53", config.MinBytesBilled)
	}
	return nil
}
