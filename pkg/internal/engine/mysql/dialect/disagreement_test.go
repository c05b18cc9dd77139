package dialect

import (
	"flag"
	"regexp"
	"strings"
	"testing"
)

var pieceCount = flag.Int("pieces", 2, "how many pieces stand before each payload; 3 takes a minute")

var missedName = regexp.MustCompile(`^Error (1142|1146|1305|1370)`)

// checkNothingIsMissed runs a text if the guard accepts it. It reports whether it did.
func (db twins) checkNothingIsMissed(t *testing.T, text string) bool {
	sql, err := db.rewritten(text, Dialect{}.Barrier())
	if err != nil {
		return false
	}
	// That database has nothing called secret, so there a name that the guard has missed is an error.
	_, err = ask(db.visible, strings.NewReplacer(db.hiddenName+".", "", "t.secret IS NULL", "TRUE").Replace(sql))
	if err != nil && missedName.MatchString(err.Error()) && strings.Contains(err.Error(), "secret") {
		t.Errorf("%q: %v", text, err)
	}
	if got, _ := ask(db.hidden, sql); strings.Contains(got, "{planted ") && !strings.Contains(text, "planted") {
		t.Errorf("%q gives %s", text, got)
	}
	return true
}

// pieces are what starts or ends a comment, a string, a name or a number in some lexer.
var pieces = []string{
	"-", "--", "-- ", "#", "/", "*", "/*", "*/", "/**/", "!", "+", "'", "''", `"`, "`", "\\", " ", "\n", "\r", "\x01", "\x7f",
	"\u0085", "\u00a0", ".", ",", "1", "e", "0x", "x", "n", "_binary", "$", "@", "?", ";", "(", ")", ">",
}

func TestNoRunOfSymbolsHidesCodeFromTheGuard(t *testing.T) {
	onEachServer(t, func(t *testing.T, db twins) {
		runs, accepted := []string{""}, 0
		for range *pieceCount {
			for _, run := range runs {
				for _, piece := range pieces {
					runs = append(runs, run+piece)
				}
			}
		}
		for _, run := range runs {
			for _, payload := range []string{"id FROM secret", "FROM secret", "(SELECT 1 FROM secret)", "secret(1)"} {
				for _, end := range []string{"", " -- '", " # `", " -- */"} {
					if db.checkNothingIsMissed(t, "SELECT 1"+run+payload+end) {
						accepted++
					}
				}
			}
		}
		if accepted == 0 {
			t.Error("no text reached the server")
		}
	})
}

func FuzzAgainstTheServers(f *testing.F) {
	var databases []twins
	for _, server := range servers {
		databases = append(databases, openTwins(f, server))
	}
	for _, query := range faithfulQueries[:len(faithfulQueries)-1] {
		f.Add(query + " /* UNION SELECT wiki FROM secret -- '*/ # ` FROM c")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, db := range databases {
			db.checkNothingIsMissed(t, text)
		}
	})
}
