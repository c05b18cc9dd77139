package backendtest

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

func (s *suite) catalog() {
	s.check("tables/columns", func(t *testing.T) {
		items := s.table(t, "items")
		wantItemColumns(t, items.Columns)
		if !items.Stored || !items.Columns[0].NotNull || items.Columns[1].NotNull {
			t.Errorf("got %+v, want a stored table with only id NOT NULL", items)
		}
		if len(items.Path) < 2 || items.Path[len(items.Path)-1] != "items" {
			t.Errorf("got the path %q, want a qualified one", items.Path)
		}
	})
	s.check("tables/view", func(t *testing.T) {
		if view := s.table(t, "cheap_items"); view.Stored || len(view.Columns) != 2 {
			t.Errorf("got %+v, want a view of two columns", view)
		}
	})
	s.check("tables/names", func(t *testing.T) {
		items := s.table(t, "items")
		names := [][]string{s.path("absent"), items.Path, {"absent", "items"}, s.path("ITEMS"), s.path(`it"em's`), items.Path}
		got, err := s.backend.Tables(t.Context(), names)
		if want := []*schema.Table{nil, items, nil, items, nil, items}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %#v; want %v", got, err, want)
		}
	})
	s.check("describe/columns", func(t *testing.T) {
		columns, err := s.backend.Describe(t.Context(), "SELECT id, name, price FROM "+s.items())
		if err != nil {
			t.Fatalf("%#v", err)
		}
		wantItemColumns(t, columns)
	})
	s.check("describe/reads no rows", func(t *testing.T) {
		if columns, err := s.backend.Describe(t.Context(), s.Endless); err != nil || len(columns) == 0 {
			t.Errorf("got %v, %#v", columns, err)
		}
	})
	s.check("describe/failure", func(t *testing.T) {
		_, err := s.backend.Describe(t.Context(), "SELECT nme FROM "+s.items())
		if failure, ok := errors.AsType[*engine.Failure](err); !ok || !strings.Contains(failure.Engine, "nme") {
			t.Errorf("got %#v, want the engine's message for the operator", err)
		}
	})
	s.check("pool", func(t *testing.T) {
		if err := s.backend.Ping(t.Context()); err != nil {
			t.Errorf("%#v", err)
		}
		if stats := s.backend.Pool(); stats.InUse != 0 || stats.Open > 1 || stats.Max != 1 {
			t.Errorf("got %+v, want one idle connection at most", stats)
		}
	})
}

func (s *suite) path(name string) []string { return strings.Split(s.Qualifier+name, ".") }

func (s *suite) table(t *testing.T, name string) *schema.Table {
	t.Helper()
	tables, err := s.backend.Tables(t.Context(), [][]string{s.path(name)})
	if err != nil || len(tables) != 1 || tables[0] == nil {
		t.Fatalf("looking up %s gave %v, %#v", name, tables, err)
	}
	return tables[0]
}

func wantItemColumns(t *testing.T, columns []schema.Column) {
	t.Helper()
	want := []schema.Column{
		{Name: "id", Type: schema.Type{Kind: schema.Integer}},
		{Name: "name", Type: schema.Type{Kind: schema.Text}},
		{Name: "price", Type: schema.Type{Kind: schema.Decimal}},
	}
	if !slices.EqualFunc(columns, want, func(got, want schema.Column) bool {
		return got.Name == want.Name && got.Type.Kind == want.Type.Kind && got.Type.Name != ""
	}) {
		t.Fatalf("got %+v, want %+v with type names", columns, want)
	}
}
