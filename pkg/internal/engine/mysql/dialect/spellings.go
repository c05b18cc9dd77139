package dialect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// maxNameChars is the most that a column of a subquery has in its name.
const maxNameChars = 64

// spellings finds names that one server or setting takes for the same, and another tells apart:
// the aliases a and A, or columns that differ in the case of a letter that only newer Unicode has.
type spellings struct {
	// tables and columns give the first spelling of each looseKey.
	tables, columns map[string]string
	datasets        map[*schema.Column]bool
	clash           bool
}

// looseKey is equal for any two names that a server may take for the same.
func looseKey(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func (s *spellings) add(seen *map[string]string, name string) {
	if *seen == nil {
		*seen = map[string]string{}
	}
	key := looseKey(name)
	if first, found := (*seen)[key]; found {
		s.clash = s.clash || first != name
	} else {
		(*seen)[key] = name
	}
}

func (s *spellings) addTable(name string) { s.add(&s.tables, name) }

func (s *spellings) addColumn(name string) { s.add(&s.columns, sqltext.Fold(name)) }

// declareColumn adds an alias.
func (s *spellings) declareColumn(name string) {
	s.addColumn(name)
	s.clash = s.clash || isChangedByServers(name)
}

// isChangedByServers recognises an alias that starts with a space, is too long, or has characters that no name can hold.
func isChangedByServers(name string) bool {
	isOdd := func(r rune) bool { return !unicode.IsPrint(r) || r > 0xFFFF }
	return name != strings.TrimSpace(name) || utf8.RuneCountInString(name) > maxNameChars || strings.ContainsFunc(name, isOdd)
}

// addDataset adds its columns, once.
func (s *spellings) addDataset(columns []schema.Column) {
	if len(columns) == 0 || s.datasets[&columns[0]] {
		return
	}
	if s.datasets == nil {
		s.datasets = map[*schema.Column]bool{}
	}
	s.datasets[&columns[0]] = true
	for _, column := range columns {
		s.addColumn(column.Name)
	}
}
