package statement

import "testing"

func TestReachesOut(t *testing.T) {
	for sql, want := range map[string]bool{
		"EXPORT DATA":                      true,
		"SELECT 1; export /* */\ndata":     true,
		"SELECT st_RegionStats()":          true,
		"SELECT `\\x53T_`()":               true,
		"EXECUTE IMMEDIATE x":              true,
		`SELECT exports, '\x41' FROM data`: false,
	} {
		if got := ReachesOut(sql); got != want {
			t.Errorf("%q gives %v", sql, got)
		}
	}
}

func TestType(t *testing.T) {
	for sql, want := range map[string]string{
		"-- a; b\nselect ';', `;`, '''a';b'''; # c": "SELECT",
		"WITH a AS (SELECT 1) SELECT * FROM a":      "SELECT",
		"(SELECT 1)":                                "SELECT",
		"/* SELECT */ DELETE FROM t WHERE true":     "DELETE",
		`SELECT '\''; SELECT 2`:                     "SCRIPT",
	} {
		if got := Type(sql); got != want {
			t.Errorf("%q gives %s, want %s", sql, got, want)
		}
	}
}
