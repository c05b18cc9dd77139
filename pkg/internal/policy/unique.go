package policy

import "slices"

// KeepsUnique reports whether the engine lets no two of the view's rows agree on these columns.
func (v *View) KeepsUnique(columns []string) bool {
	return slices.ContainsFunc(v.uniqueKeys, func(key []string) bool {
		return !slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(columns, name) })
	})
}

// isInKey reports whether a field is a column of one of its table's unique keys, and so of an index.
func (r *relation) isInKey(f field) bool {
	return r.Table != nil && len(r.tables) > 0 && !f.computed &&
		slices.ContainsFunc(r.tables[0].UniqueKeys, func(key []string) bool { return slices.Contains(key, f.Name) })
}

// soleKeyColumns gives the SQL of each declared column that is a unique key on its own.
func (r *relation) soleKeyColumns() (columns []string) {
	for _, key := range r.keys {
		if len(key) == 1 {
			columns = append(columns, r.fields[key[0]].sql)
		}
	}
	return columns
}

// uniqueKeys restates the keys of a dataset's table in declared columns.
func (r *relation) uniqueKeys() (keys [][]string) {
	if r.Table == nil || len(r.tables) == 0 {
		return nil
	}
	declaredAs := map[string]string{}
	for name, f := range r.fields {
		if r.computed[name] == nil {
			declaredAs[f.Name] = name
		}
	}
	for _, stored := range r.tables[0].UniqueKeys {
		key := make([]string, len(stored))
		for i, name := range stored {
			key[i] = declaredAs[name]
		}
		if !slices.Contains(key, "") {
			keys = append(keys, key)
		}
	}
	return keys
}
