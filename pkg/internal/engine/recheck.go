package engine

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// TableChecker compares the tables that a query was written for with one version of a database. It looks each
// table up once, so it must be replaced when the database changes. The zero value is ready.
type TableChecker struct {
	// IsVolatile, if set, reports a table that can change while the database does not. It is looked up each time.
	IsVolatile func(*schema.Table) bool
	byPath     map[string]schema.Table
}

// TableLookUp finds tables by name. Its result is keyed by position in names, and lacks those that do not exist.
type TableLookUp func(names [][]string) (map[int]schema.Table, error)

// Check fails with TablesChanged unless each table of the database is Compatible with the expected one.
func (c *TableChecker) Check(expected []*schema.Table, lookUp TableLookUp) *Failure {
	for _, table := range expected {
		key := strings.Join(table.Path, "\x00")
		current, cached := c.byPath[key]
		if !cached || c.IsVolatile != nil && c.IsVolatile(table) {
			found, err := lookUp([][]string{table.Path})
			if err != nil {
				return TablesChanged()
			}
			if c.byPath == nil {
				c.byPath = map[string]schema.Table{}
			}
			current = found[0]
			c.byPath[key] = current
		}
		if !Compatible(table, &current) {
			return TablesChanged()
		}
	}
	return nil
}

// Compatible reports whether all that was known of a table still holds: a new column is compatible, a dropped one
// is not. A policy, and the proof that lets a barrier be left out, rest on that.
func Compatible(then, now *schema.Table) bool {
	keyIsLost := func(key []string) bool {
		return !slices.ContainsFunc(now.UniqueKeys, func(other []string) bool { return slices.Equal(key, other) })
	}
	keepsGuarantees := now.Stored || !then.Stored && now.Implies(then.Derivation)
	return keepsGuarantees && keepsColumns(then.Columns, now.Columns) && !slices.ContainsFunc(then.UniqueKeys, keyIsLost)
}

func keepsColumns(then, now []schema.Column) bool {
	for i, column := range then {
		same := func(c schema.Column) bool {
			return c.Name == column.Name && c.Type.Kind == column.Type.Kind && c.Type.Name == column.Type.Name &&
				c.Virtual == column.Virtual && c.Collation == column.Collation && c.Type.Collation == column.Type.Collation &&
				(c.NotNull || !column.NotNull) && (c.Problem == "") == (column.Problem == "") && c.Inference == column.Inference
		}
		if (i >= len(now) || !same(now[i])) && !slices.ContainsFunc(now, same) {
			return false
		}
	}
	return true
}
