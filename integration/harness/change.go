package harness

import (
	"os"
	"testing"
)

// Change runs a script in a database that is being served, as one step on all but MySQL. A DuckDB file
// cannot be written then, so it is replaced by one that has run the scripts so far too.
func (d Database) Change(t testing.TB, soFar, script string) {
	t.Helper()
	switch d.Engine.Kind {
	case "postgres":
		Must(d.Admin.Exec(t.Context(), script+"; GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC"))
	case "mysql":
		d.execOnMySQL(t, script)
	case "sqlite":
		db := OpenDirect(t, "sqlite3", d.File)
		defer db.Close()
		db.Exec(t, "BEGIN; "+script+"; COMMIT")
	default:
		NoError(t, os.Rename(d.Engine.NewFile(t, soFar+"; "+script), d.File))
	}
}
