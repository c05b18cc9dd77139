package engine

import (
	"testing"

	"warehouse-mcp/pkg/internal/sql/schema"
)

func TestStillFits(t *testing.T) {
	table := func() *schema.Table {
		return &schema.Table{Stored: true, UniqueKeys: [][]string{{"id"}}, Columns: []schema.Column{
			{Name: "id", Type: schema.Type{Kind: schema.Integer, Name: "integer"}, NotNull: true},
			{Name: "title", Type: schema.Type{Kind: schema.Text, Name: "text"}},
		}}
	}
	for name, test := range map[string]struct {
		change func(*schema.Table)
		fits   bool
	}{
		"a new first column": {func(t *schema.Table) { t.Columns = append([]schema.Column{{Name: "added"}}, t.Columns...) }, true},
		"a new key":          {func(t *schema.Table) { t.UniqueKeys = append(t.UniqueKeys, []string{"title"}) }, true},
		"a new NOT NULL":     {func(t *schema.Table) { t.Columns[1].NotNull = true }, true},
		"a view":             {func(t *schema.Table) { t.Stored = false }, false},
		"a lost column":      {func(t *schema.Table) { t.Columns = t.Columns[:1] }, false},
		"a lost key":         {func(t *schema.Table) { t.UniqueKeys = nil }, false},
		"a lost NOT NULL":    {func(t *schema.Table) { t.Columns[0].NotNull = false }, false},
		"a wider type":       {func(t *schema.Table) { t.Columns[0].Type.Name = "bigint" }, false},
		"a collation":        {func(t *schema.Table) { t.Columns[1].Collation = "nocase" }, false},
		"a generated column": {func(t *schema.Table) { t.Columns[1].Virtual = true }, false},
	} {
		now := table()
		test.change(now)
		if got := StillFits(table(), now); got != test.fits {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
