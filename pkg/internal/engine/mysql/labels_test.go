package mysql

import (
	"slices"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/internal/engine/backendtest"
)

func TestNamesAndTypesDoNotFollowThePlan(t *testing.T) {
	onBoth(t, func(t *testing.T, server *testenv.MySQLServer) {
		d := newDatabase(t, server, `CREATE TABLE a (id int PRIMARY KEY, ref int, who varchar(80), small tinyint);
			INSERT INTO a (id, ref, who) VALUES (1, 2, 'x'), (2, 1, 'y'), (3, 1, 'z')`)
		describe := func(sql string) (names, types []string) {
			query := repeated(backendtest.Query(sql))
			for range 2 { // the second goes as text
				table, err := d.Run(t.Context(), query)
				if err != nil {
					t.Fatal(err)
				}
				if names != nil && (!slices.Equal(names, table.Columns) || !slices.Equal(types, table.ColumnTypes)) {
					t.Errorf("%s gave %v of %v, and then %+v", sql, names, types, table)
				}
				names, types = table.Columns, table.ColumnTypes
			}
			return names, types
		}
		names, _ := describe(`WITH v AS (SELECT id, ref % 7 AS r FROM a)
			SELECT r AS x, count(DISTINCT c.who) AS n, r AS y FROM v LEFT JOIN a c ON c.ref = v.id GROUP BY v.id`)
		if !slices.Equal(names, []string{"x", "n", "y"}) {
			t.Errorf("the columns are %v", names)
		}
		const minimums = "SELECT min(id), min(small), min(who) FROM a GROUP BY "
		_, byIndex := describe(minimums + "id")
		if _, byTable := describe(minimums + "ref"); !slices.Equal(byIndex, byTable) {
			t.Errorf("a minimum is %v, but %v through a temporary table", byIndex, byTable)
		}
		const outputs = ` repeat(who, 6), repeat(who, 7), CAST(repeat(who, 7) AS BINARY), length(who), ref IS NULL, ref + 1,
			ref % 7, sign(ref), 7, ref / 2, CAST(ref AS CHAR), NULL, ref * 1e0, curdate() + INTERVAL ref DAY FROM a`
		_, direct := describe("SELECT" + outputs)
		if _, buffered := describe("SELECT SQL_BUFFER_RESULT" + outputs); !slices.Equal(direct, buffered) {
			t.Errorf("the types are %v, but %v through a temporary table", direct, buffered)
		}
	})
}
