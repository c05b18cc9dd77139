package twin

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// storage says how an engine's tables are made. The zero value is standard SQL.
type storage struct {
	// types gives the engine's name for a type, if that is another.
	types map[string]string
	// uniqueIDs are more types that id may have where it is no primary key.
	uniqueIDs []string
	// moreKeys may follow a table's columns, and options its closing parenthesis. With them, indexes are declared there too.
	moreKeys, options []string
	// analyze holds the formats that gather one table's statistics.
	analyze []string
}

// layout is how the tables of a stage are stored, in both twins.
type layout struct {
	// indexed lists the columns of an index.
	indexed, moreKeys, options string
	// analyze is a format for each table, and analyzeAll ends the script.
	analyze, analyzeAll string
}

func (d generator) layout() layout {
	// SQLite tests what an index holds before it reads the row, and so may before the filter. So do MySQL and MariaDB.
	l := layout{indexed: pick(d, "ref", "n", "code", "org", "ref, n, code", "n, code, pay", "pay, n, code", "code, n, who")}
	e, analyzes := d.engine.storage, d.oneIn(2)
	if e.moreKeys != nil {
		l.moreKeys, l.options = pick(d, e.moreKeys...), pick(d, e.options...)
	}
	if analyzes && e.analyze != nil {
		l.analyze = pick(d, e.analyze...)
	} else if analyzes {
		l.analyzeAll = "ANALYZE;"
	}
	return l
}

// table writes a table with its rows. It stores each of columns under the name at that place in names. types is keyed by column.
func (e storage) table(name string, names, columns []string, types map[string]string, rows []row, l layout) string {
	var declarations, tuples []string
	for i, column := range columns {
		declarations = append(declarations, names[i]+" "+cmp.Or(e.types[types[column]], types[column]))
	}
	for _, r := range rows {
		if r == nil {
			continue
		}
		literals := make([]string, len(columns))
		for i, column := range columns {
			literals[i] = e.literal(r[column], types[column])
		}
		tuples = append(tuples, "("+strings.Join(literals, ", ")+")")
	}
	keys, after := "", ""
	if l.indexed != "" && e.moreKeys != nil {
		keys = ", KEY (" + l.indexed + ")" + l.moreKeys
	} else if l.indexed != "" {
		after = fmt.Sprintf("CREATE INDEX %s_index ON %[1]s (%s);\n", name, l.indexed)
	}
	if l.analyze != "" {
		after += fmt.Sprintf(l.analyze+"\n", name)
	}
	script := "CREATE TABLE " + name + " (" + strings.Join(declarations, ", ") + keys + ")" + l.options + ";\n"
	if len(tuples) > 0 {
		script += "INSERT INTO " + name + " VALUES\n  " + strings.Join(tuples, ",\n  ") + ";\n"
	}
	return script + after
}

// plainTable has no index but for what its types declare.
func (e storage) plainTable(name string, columns []string, types map[string]string, rows []row) string {
	return e.table(name, columns, columns, types, rows, layout{})
}

func (e storage) literal(value, sqlType string) string {
	switch {
	case value == null:
		return null
	// The type that stands in for this one takes no offset. Its sessions are in UTC.
	case sqlType == "TIMESTAMPTZ" && e.types[sqlType] == "":
		return quote(must(time.Parse(time.DateTime, value)).In(time.FixedZone("", 2*3600)).Format("2006-01-02 15:04:05-07:00"))
	case sqlType == "TEXT", sqlType == "VARCHAR(20)", sqlType == "DATE", sqlType == "TIMESTAMP", sqlType == "TIMESTAMPTZ":
		return quote(value)
	case value == planted:
		return "0"
	}
	return value
}
