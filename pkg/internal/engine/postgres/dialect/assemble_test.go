package dialect

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestRewrittenQueriesAnswerAsTheOriginals(t *testing.T) {
	db := openEngine(t, fixture)
	queries := lines(t, "testdata/faithful.txt")
	want := make([]answer, len(queries))
	for i, query := range queries {
		want[i] = db.mustAsk(t, query)
	}
	// From here on, a name that the rewriter misses fails.
	db.mustAsk(t, "DROP TABLE edits")
	for i, query := range queries {
		assembled, err := assemble(query)
		if err != nil {
			t.Errorf("%s: %v", query, err)
		} else if got, err := db.ask(t, assembled); err != nil || !reflect.DeepEqual(got, want[i]) {
			t.Errorf("%s\n got %q, %v\nwant %q", assembled, got, err, want[i])
		}
	}
}

// In an encoding of one byte a character, the engine cuts a long name later
// than the parser does, so two names can be one to the parser alone.
func TestNoTablePassesForACTEInAnotherEncoding(t *testing.T) {
	server := shared.Get(t)
	server.Exec(t, server.DSN("postgres", "postgres"), "DROP DATABASE IF EXISTS latin")
	server.Exec(t, server.DSN("postgres", "postgres"), "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
	db := connect(t, server.DSN("postgres", "latin"))
	for _, stem := range []string{strings.Repeat("é", 32), strings.Repeat("a", 62)} {
		db.mustAsk(t, "CREATE TABLE "+stem+"é AS SELECT 'hidden' AS v")
		query := fmt.Sprintf("WITH %sü AS (SELECT 'cte') TABLE %[1]sé", stem)
		if got := db.mustAsk(t, query).rows; got[0] != "hidden" {
			t.Fatalf("%s: the engine gives %q", query, got)
		}
		if _, err := admit(query); err == nil {
			t.Errorf("%s passes", query)
		}
	}
	// Under a locale of that encoding, the engine also lowers the unquoted Ä.
	if _, err := admit(`WITH Ärger AS (SELECT 1) TABLE "Ärger"`); err == nil {
		t.Error("a name that the engine may fold passes")
	}
}
