package config

import (
	"slices"

	"warehouse-mcp/pkg/internal/yamldoc"
)

// Hides reports whether the role's own hidden_columns or visible_columns keep a column from it.
func (r *Role) Hides(dataset string, column *Column) bool {
	// No list can name a conditions_only column, so none takes it from the computed columns that read it.
	if visible, listed := r.VisibleColumns[dataset]; listed && !column.ConditionsOnly {
		return !slices.Contains(visible, column.Name)
	}
	return slices.Contains(r.HiddenColumns[dataset], column.Name)
}

// columnRuleKeys are the keys of a role that say something of a dataset's columns.
var columnRuleKeys = []string{"hidden_columns", "visible_columns", "masks", "lookups"}

func (l *loader) readColumnRules(role *declaredRole) {
	f := role.fields
	role.HiddenColumns = l.columnsByDataset(f["hidden_columns"], "hidden_columns")
	role.VisibleColumns = l.columnsByDataset(f["visible_columns"], "visible_columns")
	role.Masks, role.Lookups = l.masks(f["masks"]), l.columnsByDataset(f["lookups"], "lookups")
	for name, columns := range role.VisibleColumns {
		n := f["visible_columns"].Value(name)
		if _, both := role.HiddenColumns[name]; both {
			l.Fail(n.At, "role %q has both visible_columns and hidden_columns for %q; keep one", role.Name, name)
		} else if len(columns) == 0 && n.Is(yamldoc.List) {
			l.Fail(n.At, "visible_columns lists no column of %q; take the dataset from the role instead", name)
		}
	}
	for name, columns := range role.Lookups {
		for i, column := range columns {
			l.checkLookup(role, l.datasets[name], column, f["lookups"].Value(name).Items[i].At)
		}
	}
	for _, name := range role.Datasets {
		if d := l.datasets[name]; d.Summary != nil {
			l.checkPooledIsClear(role, d)
		}
	}
}

func (l *loader) columnsByDataset(n *yamldoc.Node, key string) map[string][]string {
	columns := map[string][]string{}
	for _, pair := range l.Pairs(n, key) {
		if d, ok := lookup(l, l.datasets, pair.At, "dataset", pair.Key); ok {
			columns[pair.Key] = l.columnList(d, pair.Value, key)
		}
	}
	return columns
}

func (l *loader) checkLookup(role *declaredRole, d *declaredDataset, name string, at yamldoc.Position) {
	switch column, declared := d.columns[name]; {
	case !declared || column.ConditionsOnly: // reported with the list
	case !slices.Contains(role.Datasets, d.Name):
		l.Fail(at, "lookups: role %q does not list the dataset %q; add it to the role's datasets", role.Name, d.Name)
	case !column.PII:
		l.Fail(at, "lookups is only for columns with pii: true; mark %s.%s so, or take it out of lookups", d.Name, name)
	case role.Hides(d.Name, &column):
		l.Fail(at, "lookups: %s.%s is hidden from role %q; give it the mask blank instead", d.Name, name, role.Name)
	}
}

// checkPooledIsClear keeps the pooled row from passing for the group whose columns are NULL.
func (l *loader) checkPooledIsClear(role *declaredRole, d *declaredDataset) {
	const needed = "role %q needs the column %s of the summary %q, which tells the pooled row from the others; %s"
	if mask, masked := role.Masks[d.Name][PooledColumn]; masked && mask.Kind != MaskClear {
		l.Fail(yamldoc.Position(mask.At), needed, role.Name, PooledColumn, d.Name, "take its mask out")
	}
	if !role.Hides(d.Name, &Column{Name: PooledColumn}) {
		return
	}
	key, advice := "hidden_columns", "take it out of hidden_columns"
	if _, listed := role.VisibleColumns[d.Name]; listed {
		key, advice = "visible_columns", "add it to visible_columns"
	}
	l.Fail(role.fields[key].Value(d.Name).At, needed, role.Name, PooledColumn, d.Name, advice)
}
