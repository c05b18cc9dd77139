package reads

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// origin is a table's column that stars have handed on, or else two origins that UNION ALL has made one.
type origin struct {
	table         *dialect.TableRef
	name          string
	first, second *origin
	isUsed        bool
}

// column is one of a FROM item or a query.
type column struct {
	// name is a key. It is empty where the engine makes one up.
	name string
	// origin is nil for a column that is computed, since all that it is made of has been used.
	origin *origin
	// of is the FROM item that has it.
	of *item
	// isMany marks a stand-in for any number of columns with any names. No position after it is known.
	isMany bool
	// inDoubt is set if the engine may have changed its name, as it makes id_1 of a second id. isRepeat is set if it must have.
	inDoubt, isRepeat bool
	// isMerged is set by USING, and isAliased by a list of column names.
	isMerged, isAliased bool
}

var unknownColumns = column{isMany: true}

func (c column) isCertainly(name string) bool { return c.name == name && name != "" && !c.inDoubt }

func (c column) mayBe(name string) bool {
	if c.name == name {
		return !c.isRepeat
	}
	return c.inDoubt && stem(name) != name && stem(name) == stem(c.name)
}

// stem takes off what engines add to a repeated name: _1 or :1.
func stem(name string) string {
	for {
		letters := strings.TrimRight(name, "0123456789")
		if letters == name || !strings.HasSuffix(letters, "_") && !strings.HasSuffix(letters, ":") {
			return name
		}
		name = letters[:len(letters)-1]
	}
}

// useNamed uses each column that may have the name, and reports whether one certainly has.
func (r *resolver) useNamed(columns []column, name string) (found bool) {
	if !r.spend(1 + len(columns)) {
		return true
	}
	for i := range columns {
		if c := &columns[i]; c.mayBe(name) {
			r.use(c.origin)
			found = found || c.isCertainly(name)
		}
	}
	return found
}

// useNth counts from 1.
func (r *resolver) useNth(columns []column, n int) {
	if known := r.placed(columns); n > known {
		r.useAll(columns[known:])
	} else if n > 0 {
		r.use(columns[n-1].origin)
	}
}

// placed counts the columns whose positions are known.
func (r *resolver) placed(columns []column) int {
	if !r.spend(len(columns)) {
		return 0
	}
	if at := slices.IndexFunc(columns, func(c column) bool { return c.isMany }); at >= 0 {
		return at
	}
	return len(columns)
}

func (r *resolver) appendColumns(columns []column, more ...column) []column {
	if !r.spend(copyCost * len(more)) {
		return columns
	}
	return append(columns, more...)
}

// inAnyOrder forgets the columns' positions.
func (r *resolver) inAnyOrder(columns []column) []column {
	return r.appendColumns([]column{unknownColumns}, columns...)
}

// withoutSpareNames keeps the names that certainly have a column. Any other would hide a column of that name elsewhere.
func (r *resolver) withoutSpareNames(outputs []column, aliases []string) ([]column, []string) {
	known := r.placed(outputs)
	switch {
	case len(aliases) <= known:
		return outputs, aliases
	case known == len(outputs):
		return outputs, aliases[:known]
	}
	r.useAll(outputs[known:])
	return append(outputs[:known:known], unknownColumns), aliases[:max(1, known)]
}

// asTable gives a query's outputs as the query around it sees them, under a list of column names that may be empty.
func (r *resolver) asTable(outputs []column, aliases []string) []column {
	columns := r.appendColumns(nil, outputs...)
	if known := r.placed(columns); len(aliases) > known {
		r.useAll(columns[known:])
		columns = append(append(columns[:known], make([]column, len(aliases)-known)...), unknownColumns)
	}
	for i, alias := range aliases {
		columns[i] = column{name: r.Key(alias), origin: columns[i].origin, isAliased: true}
	}
	names, repeated, afterMany := make(map[string]bool, len(columns)), map[string]bool{}, false
	for i := range columns {
		c := &columns[i]
		if len(aliases) > 0 { // Postgres lets a repeat keep its name, which an alias for the first may have freed
			c.isRepeat = false
		}
		if names[c.name] && c.name != "" {
			c.isRepeat, repeated[stem(c.name)] = true, true
		}
		names[c.name] = names[c.name] || !c.inDoubt && !afterMany
		c.inDoubt = c.inDoubt || afterMany || len(repeated) > 0 && repeated[stem(c.name)]
		c.isMerged, afterMany = false, afterMany || c.isMany
	}
	return columns
}
