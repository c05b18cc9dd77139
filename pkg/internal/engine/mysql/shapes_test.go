package mysql

import (
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

func repeated(query engine.Query) engine.Query {
	query.Shape = &engine.Shape{Template: &sqltext.Template{Pieces: []string{query.SQL}}, OnlyCompared: true}
	return query
}

// wantRowsEitherWay runs a query as a new shape and as a known one, and reports whether it then went as text.
func (d *database) wantRowsEitherWay(t *testing.T, query engine.Query, want string) (asText bool) {
	t.Helper()
	executed := func() string {
		var row []string
		if err := d.readCatalog(t.Context(), func(c *conn) (err error) {
			row, err = c.row("SHOW SESSION STATUS LIKE 'Com_stmt_execute'")
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return row[1]
	}
	query = repeated(query)
	first, before := backendtest.WantRows(t, d, query, want), executed()
	wantEqual(t, query.SQL, backendtest.WantRows(t, d, query, want), first)
	return executed() == before
}

func TestARepeatedLookupTakesOneRoundTrip(t *testing.T) {
	const hostile = `O'Brien \' ? -- \`
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, "CREATE TABLE t (id bigint, word varchar(30), f float); INSERT INTO t VALUES (-7, "+quoteText(hostile)+", 1)")
		number := schema.Value{Type: schema.Type{Kind: schema.Integer, Name: "bigint"}, Text: "-7"}
		word := schema.Value{Type: schema.Type{Kind: schema.Text, Name: "varchar"}, Text: hostile}
		key := schema.Value{Type: schema.Type{Kind: schema.Text}, Text: hostile}
		for _, c := range []struct {
			sql, want string
			value     schema.Value
			asText    bool
		}{
			{"SELECT id FROM t WHERE id =$1 AND word <> '?'", "[[-7]]", number, true},
			{"SELECT id FROM t WHERE word = $1 /* ? */ AND $1 = word", "[[-7]]", word, true},
			{"SELECT id FROM t WHERE word = $1", "[[-7]]", key, false},
			{"SELECT id = $1 FROM t", "[[1]]", number, false},
			{"SELECT f FROM t WHERE id = $1", "[[1]]", number, false},
		} {
			query := backendtest.Query(strings.ReplaceAll(c.sql, "$1", templates.Placeholder(1, c.value.Type)), c.value)
			wantEqual(t, c.sql+" went as text", d.wantRowsEitherWay(t, query, c.want), c.asText)
		}
	})
}
