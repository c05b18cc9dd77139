package engine

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// Shapes remembers the tables of one version of a database. The zero value is ready.
type Shapes struct{ byPath map[string]schema.Table }

// Check fails with TablesChanged unless each table still fits what was checked.
func (s *Shapes) Check(checked []*schema.Table, lookUp func(names [][]string) (map[int]schema.Table, error)) *Failure {
	for _, then := range checked {
		key := strings.Join(then.Path, "\x00")
		now, known := s.byPath[key]
		if !known {
			found, err := lookUp([][]string{then.Path})
			if err != nil {
				return TablesChanged()
			}
			if now = found[0]; s.byPath == nil {
				s.byPath = map[string]schema.Table{}
			}
			s.byPath[key] = now
		}
		if !StillFits(then, &now) {
			return TablesChanged()
		}
	}
	return nil
}

// StillFits reports whether all that was known of a table then holds now. A
// policy, and the proof that lets a barrier be left out, rest on that.
func StillFits(then, now *schema.Table) bool {
	lost := func(key []string) bool {
		return !slices.ContainsFunc(now.UniqueKeys, func(other []string) bool { return slices.Equal(key, other) })
	}
	derivedAlike := now.Stored || !then.Stored && (now.KeepsAllRows || !then.KeepsAllRows) && (now.SingleScan || !then.SingleScan)
	return derivedAlike && keepsColumns(then.Columns, now.Columns) && !slices.ContainsFunc(then.UniqueKeys, lost)
}

func keepsColumns(then, now []schema.Column) bool {
	for i, column := range then {
		same := func(c schema.Column) bool {
			return c.Name == column.Name && c.Type.Kind == column.Type.Kind && c.Type.Name == column.Type.Name &&
				c.Virtual == column.Virtual && c.Collation == column.Collation && c.Type.Collation == column.Type.Collation &&
				(c.NotNull || !column.NotNull)
		}
		if (i >= len(now) || !same(now[i])) && !slices.ContainsFunc(now, same) {
			return false
		}
	}
	return true
}
