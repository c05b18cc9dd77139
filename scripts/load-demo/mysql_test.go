package main

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/demo"
)

func TestAFailedLoadIntoMySQLRemovesOnlyWhatItMade(t *testing.T) {
	server := testenv.StartMySQL(t, testenv.MariaDB)
	admin := server.CreateDatabase(t)
	t.Setenv("ADMIN", admin)
	server.Exec(t, admin, "CREATE TABLE taken (id int); CREATE USER earlier")
	columns := []demo.Column{{Name: "id", Type: "INTEGER"}}
	tables := []demo.Table{{Name: "fresh", Columns: columns, Rows: [][]string{{"1"}}}, {Name: "taken", Columns: columns}}
	for _, login := range []string{"reader", "earlier"} {
		if err := loadMySQL(t.Context(), tables, "ADMIN", login); err == nil || !strings.HasPrefix(err.Error(), "nothing was loaded") {
			t.Errorf("as %s: got %v", login, err)
		}
	}
	var left string
	err := server.Open(t, admin).QueryRow(`SELECT concat_ws(' ',
		(SELECT group_concat(table_name) FROM information_schema.tables WHERE table_schema = database()),
		(SELECT group_concat(user) FROM mysql.user WHERE user IN ('reader', 'earlier')))`).Scan(&left)
	if err != nil || left != "taken earlier" {
		t.Errorf("left are %q, %v", left, err)
	}
}
