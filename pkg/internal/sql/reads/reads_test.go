package reads

import (
	"fmt"
	"strings"
	"testing"

	postgres "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/nametree"
)

// The cases of each dialect are in package dialecttest, and those that engines judge in query/twin.

var staffColumns = strings.Fields("id name salary dept a b c d e f g h i j k l m n o p")

func columnsOfStaff([]string) []string { return staffColumns }

func parse(tb testing.TB, sql string) dialect.Statement {
	statement, err := postgres.Dialect{}.Parse(sql, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return statement
}

// longQueries read only salary, in n parts.
var longQueries = map[string]func(n int) string{
	"unions": func(n int) string {
		return "SELECT salary FROM (" + strings.Repeat("SELECT * FROM staff UNION ALL ", n-1) + "SELECT * FROM staff) u"
	},
	"steps": func(n int) string {
		sql := "WITH s0 AS (SELECT * FROM staff)"
		for i := range n - 1 {
			sql += fmt.Sprintf(", s%d AS (SELECT * FROM s%d)", i+1, i)
		}
		return fmt.Sprintf("%s SELECT salary FROM s%d", sql, n-1)
	},
	"joins": func(n int) string {
		sql := "SELECT 1 FROM staff s0"
		for i := range n - 1 {
			sql += fmt.Sprintf(" JOIN staff s%d ON s%[1]d.salary = s%d.salary", i+1, i)
		}
		return sql
	},
	"names": func(n int) string { return "SELECT 1" + strings.Repeat(", abs(salary)", n) + " FROM staff" },
}

func TestLongQueriesAreFollowed(t *testing.T) {
	for name, write := range longQueries {
		found, ok := Find(parse(t, write(500)), columnsOfStaff)
		for _, read := range found {
			ok = ok && read.Column == "salary"
		}
		if !ok || found == nil {
			t.Errorf("%s: got %v", name, found)
		}
	}
}

type editedStatement struct {
	dialect.Statement
	edit func(*nametree.Tree)
}

func (s editedStatement) Names() *nametree.Tree {
	tree := s.Statement.Names()
	s.edit(tree)
	return tree
}

func TestAFaultyTreeGivesNoList(t *testing.T) {
	for name, edit := range map[string]func(*nametree.Tree){
		"a panic":              func(*nametree.Tree) { panic("a fault") },
		"a table is left out":  func(tree *nametree.Tree) { tree.Query.Clauses = nametree.Expr{} },
		"a CTE is left out":    func(tree *nametree.Tree) { tree.Query.With = nil },
		"a table is misplaced": func(tree *nametree.Tree) { tree.Query.From.Offset = 1000 },
	} {
		statement := parse(t, "WITH c AS (SELECT 1) SELECT 1 FROM c WHERE 1 IN (SELECT salary FROM staff)")
		if found, ok := Find(editedStatement{statement, edit}, columnsOfStaff); ok {
			t.Errorf("%s: got %v", name, found)
		}
	}
}

// BenchmarkFind is to be set against BenchmarkParse, which every miss of the cache pays too.
func BenchmarkFind(b *testing.B) {
	eachSize(b, func(b *testing.B, sql string) {
		for statement := parse(b, sql); b.Loop(); {
			Find(statement, columnsOfStaff)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	eachSize(b, func(b *testing.B, sql string) {
		for b.Loop() {
			parse(b, sql)
		}
	})
}

func eachSize(b *testing.B, run func(b *testing.B, sql string)) {
	b.Run("lookup", func(b *testing.B) { run(b, "SELECT name, salary FROM staff WHERE id = 7") })
	for name, write := range longQueries {
		for _, n := range []int{50, 500} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) { run(b, write(n)) })
		}
	}
}
