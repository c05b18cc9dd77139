package backend

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/schema"
)

// Shapes remembers the tables of one version of a database file. The zero value
// is ready.
type Shapes struct{ byPath map[string]schema.Table }

// Check refuses a file in which a table has lost a column, changed a type or
// become a view. A policy means something else on such a table.
func (s *Shapes) Check(checked []*schema.Table, lookUp func(names [][]string) (map[int]schema.Table, error)) *Failure {
	for _, then := range checked {
		key := strings.Join(then.Path, "\x00")
		now, known := s.byPath[key]
		if !known {
			found, err := lookUp([][]string{then.Path})
			if err != nil {
				return misfit()
			}
			if now = found[0]; s.byPath == nil {
				s.byPath = map[string]schema.Table{}
			}
			s.byPath[key] = now
		}
		if then.Stored && !now.Stored || !keepsColumns(then.Columns, now.Columns) {
			return misfit()
		}
	}
	return nil
}

func keepsColumns(then, now []schema.Column) bool {
	for i, column := range then {
		same := func(c schema.Column) bool {
			return c.Name == column.Name && c.Type.Kind == column.Type.Kind && c.Type.Name == column.Type.Name && c.Virtual == column.Virtual
		}
		if (i >= len(now) || !same(now[i])) && !slices.ContainsFunc(now, same) {
			return false
		}
	}
	return true
}

func misfit() *Failure {
	return &Failure{Code: fault.Internal, Summary: "the database file no longer fits the tables that the gateway checked; its operator must send it SIGHUP"}
}
