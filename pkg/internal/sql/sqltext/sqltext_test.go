package sqltext

import "testing"

var (
	postgres = Syntax{NestedComments: true, DollarStrings: true, EscapeStrings: true}
	bigQuery = Syntax{
		HashComments: true, BackslashStrings: true, BackslashNames: true, DoubleQuotedStrings: true, TripleQuotes: true, BacktickNames: true,
	}
	mysql  = Syntax{HashComments: true, DashesNeedSpace: true, BackslashStrings: true, DoubleQuotedStrings: true, BacktickNames: true}
	sqlite = Syntax{BacktickNames: true, BracketNames: true}
)

func TestScrub(t *testing.T) {
	for _, test := range []struct {
		syntax    Syntax
		parsed    bool
		sql, want string
	}{
		{postgres, true, "SELECT a1, 'x''y', 1.5e-3, .5, 0xFF\r\n FROM t -- x", "SELECT a1, ?, ?, ?, ? FROM t"},
		{postgres, true, "SELECT /* a /* b */ c */ $q$ x $$ y $q$, $1, a$b$", "SELECT ?, $?, a$b$"},
		{postgres, true, `SELECT E'a\' b', 'c\', d`, "SELECT ?, ?, d"},
		{postgres, true, "SELECT E'a'\n'\\' secret', d", "SELECT ? ?, d"},
		{postgres, true, `SELECT "Known" AS "Total" WHERE a = "Alice" ORDER BY "Total"`,
			`SELECT "Known" AS "Total" WHERE a = ? ORDER BY "Total"`},
		{postgres, false, "select known where x = 'O'Brien' or 'open", "select known where ? = ????"},
		{bigQuery, true, "SELECT \"a\\\"b\", '''x'y''', r'\\d', `known` # c", "SELECT ?, ?, r?, `known`"},
		{mysql, true, `SELECT 'a\' b', "c""d", '''', a--1 -- secret`, "SELECT ?, ?, ?, a--?"},
		{mysql, true, "SELECT `a\\`, 'secret' --\x01 secret", "SELECT ?, ?"},
		{sqlite, true, "SELECT [known], [it's], x'AB' /* open", "SELECT [known], ?, x?"},
	} {
		if got := test.syntax.Scrub(test.sql, test.parsed, func(name string) bool { return name == "known" }); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.sql, got, test.want)
		}
	}
}

func TestDepth(t *testing.T) {
	for sql, want := range map[string]int{"a": 0, "(a[(1)]) ()": 3, "'((' /* (( */ (": 1, ")))((": 2} {
		if got := postgres.Depth(sql); got != want {
			t.Errorf("%s has depth %d, want %d", sql, got, want)
		}
	}
}
