package bigquery

import (
	"context"
	"os"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
)

// TestLive runs against the service, with default credentials that may make
// tables in the dataset. It makes a few there, and drops them.
func TestLive(t *testing.T) {
	target := os.Getenv("WAREHOUSE_MCP_TEST_BIGQUERY_DATASET")
	if target == "" {
		t.Skip("skipped: needs an empty BigQuery dataset, as PROJECT.DATASET in WAREHOUSE_MCP_TEST_BIGQUERY_DATASET")
	}
	dot := strings.LastIndexByte(target, '.')
	if dot < 1 {
		t.Fatalf("%q is not PROJECT.DATASET", target)
	}
	qualifier := target[dot+1:] + "."
	b, err := New(Options{Project: target[:dot], Dataset: target[dot+1:], MaximumBytesBilled: gigabyte, MaxConnections: 1})
	if err != nil {
		t.Fatal(err)
	}
	c, err := b.connector.client(t.Context())
	if err != nil {
		t.Fatalf("%#v", err)
	}
	exec := func(script string) {
		t.Helper()
		if _, err := c.Query(script).Read(context.Background()); err != nil {
			t.Fatal(err)
		}
	}
	qualify := strings.NewReplacer("TEXT", "STRING", " items", " "+qualifier+"items", " cheap_items", " "+qualifier+"cheap_items")
	exec(qualify.Replace(backendtest.Fixture))
	t.Cleanup(func() { exec("DROP VIEW " + qualifier + "cheap_items; DROP TABLE " + qualifier + "items") })

	backendtest.Run(t, contract(b, qualifier))
	t.Run("more values", func(t *testing.T) { checkValues(t, b) })
	t.Run("mistakes", func(t *testing.T) { checkMistakes(t, b, qualifier+"items") })
	t.Run("a bare name reaches no table", func(t *testing.T) {
		_ = backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT * FROM items"))
	})
	t.Run("a table that needs a partition filter is described", func(t *testing.T) {
		exec("CREATE TABLE " + qualifier + "days (day DATE) PARTITION BY day OPTIONS (require_partition_filter = TRUE)")
		defer exec("DROP TABLE " + qualifier + "days")
		if columns, err := b.Describe(t.Context(), "SELECT count(*) AS n FROM "+qualifier+"days"); err != nil || len(columns) != 1 {
			t.Errorf("got %v, %#v", columns, err)
		}
	})
}
