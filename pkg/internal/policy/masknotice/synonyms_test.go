package masknotice

import (
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var withSynonyms = sqltext.Syntax{BacktickNames: true, DoubleQuotedStrings: true, BackslashStrings: true, Synonyms: true}

func TestSynonymsReadAsTheStandardDoes(t *testing.T) {
	read := func(sql string) string {
		u := &Uses{Syntax: withSynonyms, Datasets: func(name string) []Column { return datasets[name] }}
		u.Trace(sql)
		return u.Notice()
	}
	for own, standard := range map[string]string{
		"SELECT id DIV salary FROM staff":                                     "SELECT id / salary FROM staff",
		"SELECT BINARY salary FROM staff":                                     "SELECT -salary FROM staff",
		"SELECT id FROM staff WHERE name IS NULL || salary IS NULL":           "SELECT id FROM staff WHERE name IS NULL OR salary IS NULL",
		"SELECT s.id FROM staff s STRAIGHT_JOIN posts p ON name <=> author":   "SELECT s.id FROM staff s JOIN posts p ON name = author",
		"SELECT DISTINCTROW SQL_BIG_RESULT text FROM posts":                   "SELECT DISTINCT text FROM posts",
		"SELECT GROUP_CONCAT(name SEPARATOR ', ') FROM staff":                 "SELECT string_agg(name, ', ') FROM staff",
		"SELECT name FROM staff GROUP BY name WITH ROLLUP":                    "SELECT name FROM staff GROUP BY ROLLUP (name)",
		`SELECT sum(a) FROM (SELECT salary AS "a" FROM staff) t`:              "SELECT sum(salary) FROM staff",
		`SELECT sum(a) FROM (SELECT salary 'a' FROM staff) t`:                 "SELECT sum(salary) FROM staff",
		`SELECT sum(2a) FROM (SELECT salary AS 2a FROM staff) t`:              "SELECT sum(salary) FROM staff",
		`SELECT id FROM staff WHERE team = "salary" OR team = 'a\' > salary'`: "SELECT id FROM staff",
	} {
		if got, want := read(own), read(standard); got != want {
			t.Errorf("%s\n got %q\nwant %q", own, got, want)
		}
	}
}

func TestANameThatStartsWithADigitHidesNoSource(t *testing.T) {
	u := &Uses{Syntax: withSynonyms, Datasets: func(name string) []Column { return sourceDatasets[name] }}
	columns, _ := u.TraceSources("SELECT CONCAT(email, 2a) FROM (SELECT email, notes AS 2a FROM users) t")
	if len(columns) != 1 || columns[0].Sources != Exempt|Unexempt {
		t.Errorf("got %+v", columns)
	}
}
