package duckdb

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine/backendtest"
)

func TestSurvey(t *testing.T) {
	backendtest.SkipIfShort(t)
	b := open(t, Options{Path: create(t, "shop.duckdb", `
		CREATE SCHEMA s;
		CREATE TABLE s."Parts" (a INT, b INT, PRIMARY KEY (B, A));
		CREATE TABLE s.uses (id INT PRIMARY KEY, x INT, y INT, up INT REFERENCES s.uses (id), FOREIGN KEY (Y, x) REFERENCES s.parts (B, a));
		COMMENT ON TABLE s.uses IS 'Uses.'; COMMENT ON COLUMN s.uses.x IS 'The x.';
		CREATE TABLE gone (id INT); CREATE VIEW broken AS FROM gone; DROP TABLE gone;
		CREATE VIEW seen AS SELECT id FROM s.uses; COMMENT ON VIEW seen IS 'Seen.'`)})
	tables, err := b.Survey(t.Context())
	if err != nil {
		t.Fatalf("%#v", err)
	}
	var got []string
	for _, table := range tables {
		got = append(got, fmt.Sprintf("%v %d %v %v %s%s",
			table.Path[1:], len(table.Columns), table.PrimaryKey, table.ForeignKeys, table.Comment, table.ColumnComments["x"]))
	}
	want := []string{
		"[main broken] 0 [] [] ",
		"[main seen] 1 [] [] Seen.",
		"[s Parts] 2 [b a] [] ",
		"[s uses] 4 [id] [{[up] [_gw_db s uses] [id]} {[y x] [_gw_db s Parts] [b a]}] Uses.The x.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
