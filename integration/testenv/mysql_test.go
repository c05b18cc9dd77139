package testenv

import "testing"

func TestMySQLKeepsItsDataOverARestart(t *testing.T) {
	for _, flavor := range Flavors {
		t.Run(string(flavor), func(t *testing.T) {
			t.Parallel()
			server := StartMySQL(t, flavor)
			dsn := server.CreateDatabase(t)
			server.Exec(t, dsn, "CREATE TABLE kept (word varchar(9)); INSERT INTO kept VALUES ('🙂')")
			reader := server.CreateReader(t, dsn)
			server.Stop()
			if execMySQL(t.Context(), dsn, "SELECT 1") == nil {
				t.Fatal("a stopped server answered")
			}
			server.Start(t)
			var word string
			if err := server.Open(t, reader).QueryRow("SELECT word FROM kept").Scan(&word); err != nil || word != "🙂" {
				t.Errorf("read %q, %v", word, err)
			}
			if execMySQL(t.Context(), reader, "SELECT 1; DELETE FROM kept") == nil {
				t.Error("the reader could delete")
			}
		})
	}
}
