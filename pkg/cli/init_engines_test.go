package cli

import (
	"reflect"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
)

func connectionOf(t *testing.T, flags string) (config.Connection, error) {
	t.Helper()
	cmd := initCommand()
	if err := cmd.ParseFlags(strings.Fields(flags)); err != nil {
		t.Fatal(err)
	}
	return connectionFromFlags(cmd)
}

func TestInitFlagsMakeAConnection(t *testing.T) {
	for flags, want := range map[string]config.Connection{
		"--postgres-dsn-env DSN":      {Kind: config.Postgres, DSNEnv: "DSN"},
		"--duckdb /a/../b.db":         {Kind: config.DuckDB, Path: "/b.db"},
		"--sqlite /b.db --duckdb=":    {Kind: config.SQLite, Path: "/b.db"},
		"--bigquery acme.com:p.sales": {Kind: config.BigQuery, Project: "acme.com:p", Dataset: "sales", MaximumBytesBilled: 1e9},
	} {
		if got, err := connectionOf(t, flags); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", flags, got, err)
		}
	}
}

func TestInitFlagsThatAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                      "give exactly one of --postgres-dsn-env, --mysql-dsn-env, --duckdb, --sqlite,",
		"--duckdb a --sqlite b":                 "give exactly one of",
		"--sqlite a --bigquery-max-bytes 1":     "--bigquery-endpoint and --bigquery-max-bytes need --bigquery",
		"--postgres-dsn-env $DSN":               "--postgres-dsn-env takes the name of an environment variable",
		"--files init.go":                       "--files takes a folder, and",
		"--files s3://b/x":                      "--files takes a folder on this machine",
		"--bigquery sales":                      "--bigquery takes PROJECT.DATASET",
		"--bigquery p.d --bigquery-endpoint x":  "--bigquery-endpoint takes an http or https URL",
		"--bigquery p.d --bigquery-max-bytes 1": "--bigquery-max-bytes must be at least",
	} {
		if _, err := connectionOf(t, flags); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", flags, err, want)
		}
	}
}
