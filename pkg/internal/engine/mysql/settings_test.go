package mysql

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/fault"
)

func TestNoSettingChangesWhatSQLMeans(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		d.exec("ALTER DATABASE {db} COLLATE utf8mb4_unicode_520_ci")
		mode := "ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE,PAD_CHAR_TO_FULL_LENGTH"
		if server.Flavor == testenv.MariaDB {
			mode += ",ORACLE,EMPTY_STRING_IS_NULL"
		}
		hostile := url.Values{
			"sql_mode": {"'" + mode + "'"}, "time_zone": {"'+05:00'"}, "sql_select_limit": {"0"}, "autocommit": {"0"}, "lc_messages": {"de_DE"},
			"character_set_results": {"latin1"}, "character_set_client": {"gbk"}, "group_concat_max_len": {"4"}, "charset": {"gbk"},
			"multiStatements": {"true"}, "parseTime": {"true"}, "columnsWithAlias": {"true"}, "tinyInt1IsBool": {"true"}, "compress": {"true"},
		}
		b := openBackend(t, d.reader+"&"+hostile.Encode(), 1)
		sql := `SELECT "id", 'a\'😀', 1 || 0, NOT 1 BETWEEN -5 AND 5, '', from_unixtime(0), collation('a'),
			group_concat(id ORDER BY id) FROM items`
		want := `[["id","a'😀",1,0,"","1970-01-01T00:00:00","utf8mb4_unicode_520_ci","1,2,3"]]`
		backendtest.WantRows(t, b, backendtest.Query(sql), want)
		wantEqual(t, "names", backendtest.WantRows(t, b, backendtest.Query("SELECT id FROM items LIMIT 1"), "[[1]]").Columns, []string{"id"})
		wantEqual(t, "an English error", backendtest.Fail(t.Context(), t, b, backendtest.Query("SELECT nme")).UnknownColumn, "nme")
	})
}

func TestTheSessionStopsALoginThatCanWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture+`
			CREATE FUNCTION wipe() RETURNS int DETERMINISTIC MODIFIES SQL DATA BEGIN DELETE FROM items; RETURN 1; END`)
		b := openBackend(t, d.owner, 1)
		for _, sql := range []string{
			"SELECT wipe()", "WITH gone AS (SELECT 1) DELETE FROM items", "SET SESSION TRANSACTION READ WRITE", "SELECT wipe()",
			"SET STATEMENT tx_read_only = 0 FOR DELETE FROM items", "/*M! SET STATEMENT tx_read_only = 0 FOR */ SELECT wipe()",
		} {
			_ = backendtest.Fail(t.Context(), t, b, backendtest.Query(sql))
			_, _ = b.Describe(t.Context(), sql)
		}
		backendtest.WantRows(t, b, backendtest.Query("SELECT count(*) FROM items"), "[[3]]")
	})
}

func TestTheLoginStopsWhatUndoesTheSession(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		err := d.readCatalog(t.Context(), func(c *conn) error {
			c.spoiled = true
			if err := c.exec("SET SESSION TRANSACTION READ WRITE"); err != nil {
				return err
			}
			for _, sql := range []string{"DELETE FROM items", "CREATE TEMPORARY TABLE items (id int)", "SELECT 1; SELECT 2"} {
				if numberOf(c.exec(sql)) == 0 {
					t.Errorf("%s was not refused", sql)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatalf("%#v", err)
		}
	})
}

func TestNoStateReachesTheNextCaller(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		for _, sql := range []string{"SELECT @a := 7", "SELECT 7 INTO @a", "SELECT LAST_INSERT_ID(7)", "SELECT @a := 7, (SELECT id FROM items)"} {
			_, _ = d.Run(t.Context(), backendtest.Query(sql))
			backendtest.WantRows(t, d, backendtest.Query("SELECT @a IS NULL, @@identity"), "[[1,0]]")
		}
	})
}

func TestTheServerHasATimeOutOfItsOwn(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, backendtest.Fixture)
		seconds, limit := "@@max_statement_time", "&max_statement_time=0.1"
		if server.Flavor == testenv.MySQL {
			seconds, limit = "@@max_execution_time / 1000", "&max_execution_time=100"
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if table, err := d.Run(ctx, backendtest.Query("SELECT "+seconds+" BETWEEN 3500 AND 3603")); err != nil || string(table.Rows) != "[[1]]" {
			t.Errorf("got %+v, %#v", table, err)
		}
		backendtest.WantRows(t, d, backendtest.Query("SELECT "+seconds+" = 0"), "[[1]]")

		failure := backendtest.Fail(ctx, t, openBackend(t, d.reader+limit, 1), backendtest.Query(endless))
		if failure.Code != fault.Timeout || !failure.StoppedByWarehouse || !strings.Contains(failure.Summary, "100ms") {
			t.Errorf("under the operator's shorter limit, got %#v", failure)
		}
	})
}

func TestServersThatAreRefused(t *testing.T) {
	for _, c := range []struct{ version, comment, want string }{
		{"8.0.31", "MySQL Community Server - GPL", ""},
		{"8.4.3-3", "Percona Server (GPL)", ""},
		{"10.6.4-MariaDB-log", "", ""},
		{"5.5.5-11.4.2-MariaDB", "", ""},
		{"8.0.30", "", "MySQL 8.0.30, which is too old"},
		{"5.7.44-log", "", "MySQL 5.7.44, which is too old"},
		{"10.5.27-MariaDB", "", "MariaDB 10.5.27, which is too old"},
		{"8.0.11-TiDB-v8.5.0", "", "is TiDB"},
		{"8.0.40-Vitess", "", "is Vitess"},
		{"8.0.33", "Dolt", "is Dolt"},
		{"new", "", `its version as "new"`},
	} {
		if _, err := flavorOf(c.version, c.comment); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.version, err, c.want)
		}
	}
}
