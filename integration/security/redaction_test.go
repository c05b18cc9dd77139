package security

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

var redactingEngines = []harness.Engine{harness.Postgres, harness.PostgresWith("UTF8", "C.UTF-8"), harness.DuckDB, harness.SQLite,
	harness.BigQuery}

// readNotes gives each text as a free_text column shows it, and as an unmarked one does.
// The first is taken apart in the query, so that the redaction of results cannot do the engine's work.
func readNotes(t *testing.T, e harness.Engine, texts []string) (redacted, unmarked []string) {
	t.Helper()
	c := e.Serve(t, fixture.NotesScript(texts), fixture.NotesConfig).Connect(t, "analyst")
	var rows [][2]string
	if err := json.Unmarshal(c.RunSQL(t, `SELECT replace(note, '.', '.^'), unmarked FROM notes ORDER BY id`).Rows, &rows); err != nil {
		t.Fatal(err)
	}
	if len(rows) != len(texts) {
		t.Fatalf("got %d rows for %d texts", len(rows), len(texts))
	}
	for _, row := range rows {
		redacted, unmarked = append(redacted, strings.ReplaceAll(row[0], ".^", ".")), append(unmarked, row[1])
	}
	return redacted, unmarked
}

func wantRedactions(t *testing.T, e harness.Engine, cases []testenv.RedactionCase) {
	t.Helper()
	texts := make([]string, len(cases))
	for i, c := range cases {
		texts[i] = c.Text
	}
	redacted, unmarked := readNotes(t, e, texts)
	for i, c := range cases {
		if redacted[i] != c.Redacted || unmarked[i] != c.WithoutEmails {
			t.Errorf("%q gives %q and, unmarked, %q; want %q and %q", c.Text, redacted[i], unmarked[i], c.Redacted, c.WithoutEmails)
		}
	}
}

func TestRedactionCasesOnEveryEngine(t *testing.T) {
	t.Parallel()
	for _, e := range redactingEngines {
		t.Run(e.Name, func(t *testing.T) { wantRedactions(t, e, testenv.RedactionCases(t)) })
	}
}

func TestEnginesRedactRandomTextsAlike(t *testing.T) {
	t.Parallel()
	texts := make([]string, 3000)
	for i := range texts {
		for range rand.IntN(30) {
			texts[i] += testenv.RedactionPieces[rand.IntN(len(testenv.RedactionPieces))]
		}
	}
	want, _ := readNotes(t, harness.SQLite, texts)
	for _, e := range []harness.Engine{harness.Postgres, harness.PostgresWith("UTF8", "C.UTF-8"), harness.DuckDB} {
		t.Run(e.Name, func(t *testing.T) {
			got, _ := readNotes(t, e, texts)
			for i, text := range texts {
				if got[i] != want[i] {
					t.Errorf("%q gives %q, and on SQLite %q", text, got[i], want[i])
				}
			}
		})
	}
}

func TestRedactionInSingleByteEncodings(t *testing.T) {
	t.Parallel()
	for name, encoding := range map[string]*charmap.Charmap{
		"WIN1252": charmap.Windows1252, "LATIN1": charmap.ISO8859_1, "LATIN2": charmap.ISO8859_2, "WIN1251": charmap.Windows1251,
		"KOI8R": charmap.KOI8R, "WIN874": charmap.Windows874,
	} {
		t.Run(name, func(t *testing.T) {
			wantRedactions(t, harness.PostgresWith(name, "C"), slices.DeleteFunc(testenv.RedactionCases(t), func(c testenv.RedactionCase) bool {
				_, err := encoding.NewEncoder().String(c.Text)
				return err != nil
			}))
		})
	}
}

func TestFreeTextIsRefusedInOtherEncodings(t *testing.T) {
	t.Parallel()
	for _, encoding := range []string{"SQL_ASCII", "EUC_JP"} {
		t.Run(encoding, func(t *testing.T) {
			db := harness.PostgresWith(encoding, "C").Load(t, fixture.NotesScript([]string{"иван@пример.рф"}))
			config := "connection: " + db.Connection() + fixture.NotesConfig
			db.Env = append(db.Env, "WAREHOUSE_MCP_PII_SALT="+harness.Salt)
			out, err := harness.Command(t, db.Env, "--config", harness.WriteFile(t, "config.yaml", config), "--role", "analyst").CombinedOutput()
			if err == nil || !strings.Contains(string(out), "config.yaml:4:") || !strings.Contains(string(out), "encoding is "+encoding) {
				t.Errorf("the start gave %v: %s", err, out)
			}
			c := harness.Serve(t, harness.WriteFile(t, "config.yaml", strings.Replace(config, "free_text", "pii", 1)), db.Env...).
				Connect(t, "analyst")
			c.WantRows(t, "SELECT note, unmarked FROM notes", `[["`+harness.Pseudonym("analyst", "иван@пример.рф")+`","[email]"]]`)
		})
	}
}
