package mysql

import (
	"context"
	"testing"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// BenchmarkLookup gives the time of a key lookup as a ratio to the bare driver's, which prepares and executes it and
// checks no table. Where two tables take turns on one connection, no lease ever serves a second lookup.
func BenchmarkLookup(b *testing.B) {
	for _, shared := range servers {
		b.Run(string(shared.Flavor)+"/one table", func(b *testing.B) { compareLookups(b, newDatabase(b, shared.Get(b), tenants), "t") })
		b.Run(string(shared.Flavor)+"/two in turn", func(b *testing.B) {
			compareLookups(b, newDatabase(b, shared.Get(b), tenants+"; CREATE TABLE u LIKE t; INSERT INTO u SELECT * FROM t"), "t", "u")
		})
	}
}

func compareLookups(b *testing.B, d *database, tables ...string) {
	bare, integer := d.server.Open(b, d.reader), schema.Type{Kind: schema.Integer}
	var queries []engine.Query
	for _, table := range tables {
		query := d.queryOn(table, "SELECT word FROM "+table+" WHERE id = "+templates.Placeholder(1, integer))
		query.Values = []schema.Value{{Type: integer, Text: "1"}}
		queries = append(queries, repeated(query))
	}
	var own, others time.Duration
	for i := 0; b.Loop(); i = (i + 1) % len(tables) {
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		start := time.Now()
		_, ownErr := d.Run(ctx, queries[i])
		middle := time.Now()
		bareErr := bare.QueryRowContext(ctx, "SELECT word FROM "+tables[i]+" WHERE id = ?", 1).Scan(new(string))
		own, others = own+middle.Sub(start), others+time.Since(middle)
		if cancel(); ownErr != nil || bareErr != nil {
			b.Fatal(ownErr, bareErr)
		}
	}
	b.ReportMetric(float64(own)/float64(others), "times-bare")
}
