package sqltext

import (
	"strings"
	"testing"
)

func TestTableNames(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT a, b FROM "Staff" s, hr.depts JOIN (pay) ON f(x, y) WHERE z IN (1, w) ORDER BY u, v`: "depts hr pay staff",
		`SELECT 'FROM a' /* FROM b */ FROM (SELECT c, d FROM e) f, g`:                                "e g",
		`INSERT INTO a SELECT b, c; UPDATE d SET e = 1, f = 2; DROP TABLE IF EXISTS g`:               "a d exists g if",
		`)) FROM "`: "",
	} {
		if got := strings.Join(Syntax{}.TableNames(sql).Sorted(), " "); got != want {
			t.Errorf("%s: got %q", sql, got)
		}
	}
}
