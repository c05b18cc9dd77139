package dialecttest

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/reads"
	"warehouse-mcp/pkg/internal/sql/schema"
)

//go:embed reads.txt
var standardReads string

// ReadTables are the datasets of a ReadCase. Each is also the table of its name in the schema hr.
var ReadTables = map[string][]string{
	"staff": {"id", "name", "salary", "dept", "day"},
	"depts": {"id", "name", "budget"},
}

// ReadCase is a query, and the columns that package reads must find in it.
type ReadCase struct {
	SQL string
	// Want holds each dataset.column, sorted.
	Want []string
}

// ReadCases gives the standard cases, and then those of text. Each line has the form
//
//	SELECT s.name, d.* FROM staff s, depts d => staff.name depts.*
func ReadCases(text string) (cases []ReadCase) {
	for line := range strings.Lines(standardReads + text) {
		at := strings.LastIndex(line, " =>")
		if at < 0 {
			continue
		}
		c := ReadCase{SQL: line[:at]}
		for _, want := range strings.Fields(line[at+len(" =>"):]) {
			dataset, columns, _ := strings.Cut(want, ".")
			if columns == "*" {
				columns = strings.Join(ReadTables[dataset], ",")
			}
			for column := range strings.SplitSeq(columns, ",") {
				c.Want = append(c.Want, dataset+"."+column)
			}
		}
		slices.Sort(c.Want)
		cases = append(cases, c)
	}
	return cases
}

// inSchemaHR is a guard.Namespace.
type inSchemaHR struct{}

func (inSchemaHR) HasColumnType(string) bool { return false }

func (inSchemaHR) DatasetOf(path []string) string {
	if len(path) == 2 && path[0] == "hr" {
		return path[1]
	}
	return ""
}

// ColumnsRead takes sql through the guard, and lists each dataset.column of tables that it reads. ok is as for reads.Find.
func ColumnsRead(d dialect.Dialect, sql string, tables map[string][]string) (columns []string, ok bool, err error) {
	g := guard.Guard{Dialect: d, Namespace: inSchemaHR{}}
	statement, err := g.Parse(sql, func(name string) (columns []schema.Column) {
		for _, column := range tables[name] {
			columns = append(columns, schema.Column{Name: column})
		}
		return columns
	})
	if err == nil {
		err = g.CheckForCaller(statement.Facts(), slices.Sorted(maps.Keys(tables)))
	}
	if err != nil {
		return nil, false, err
	}
	found, ok := reads.Find(statement, func(path []string) []string { return tables[path[0]] })
	for _, read := range found {
		columns = append(columns, read.Path[0]+"."+read.Column)
	}
	slices.Sort(columns)
	return slices.Compact(columns), ok, nil
}

func (s *suite) reads() {
	s.t.Run("reads", func(t *testing.T) {
		for _, c := range ReadCases(s.Reads) {
			if got, ok, err := ColumnsRead(s.Dialect, c.SQL, ReadTables); !ok || !slices.Equal(got, c.Want) {
				t.Errorf("%s\ngot  %v, followed: %v, error: %v\nwant %v", c.SQL, got, ok, err, c.Want)
			}
		}
	})
}
