package sample

import (
	"database/sql"
	"reflect"
	"slices"
	"testing"

	_ "github.com/mattn/go-sqlite3" // the driver

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// run returns the result of a query on a table "n" whose column "n" counts from 1 to 10,000.
func run(t *testing.T, query string) (values []int) {
	t.Helper()
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const create = "CREATE TABLE n AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 10000) SELECT n FROM c"
	if _, err := db.Exec(create); err != nil {
		t.Fatal(err)
	}
	rows, err := db.Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var value int
		if err := rows.Scan(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return values
}

var source = Source{Dialect: sqlitedialect.Dialect{}, Path: []string{"main", "n"}, Columns: []string{"n"}}

func TestQueries(t *testing.T) {
	for query, want := range map[string][]int{
		source.Count():                       {10_000},
		source.Aggregate([]string{"min(n)"}): {1},
		source.First(3):                      {1, 2, 3},
	} {
		if got := run(t, query); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", query, got, want)
		}
	}
}

func TestSpreadFavoursNoPartAndNoPeriod(t *testing.T) {
	var byThousand, byLastDigit [10]int
	for _, n := range run(t, source.Spread(1000, 10_000)) {
		byThousand[(n-1)/1000]++
		byLastDigit[n%10]++
	}
	if counts := slices.Concat(byThousand[:], byLastDigit[:]); slices.Min(counts) < 90 || slices.Max(counts) > 110 {
		t.Errorf("got %v by thousand and %v by last digit, want about 100 of each", byThousand, byLastDigit)
	}
}

func TestColumns(t *testing.T) {
	for rows, want := range map[string]Column{
		`[]`:                    {},
		`[["a\n"],[null]]`:      {[]string{"a\n", ""}, schema.Text},
		`[[1.50],[null]]`:       {[]string{"1.50", ""}, schema.Decimal},
		`[[true],[false]]`:      {[]string{"true", "false"}, schema.Bool},
		`[[{"a":1}],[[2]]]`:     {[]string{`{"a":1}`, "[2]"}, schema.Other},
		`[[1],["text"],[true]]`: {[]string{"1", "text", "true"}, schema.Text},
	} {
		if got, err := Columns([]byte(rows), 1); err != nil || !reflect.DeepEqual(got, []Column{want}) {
			t.Errorf("%s gives %+v, %v, want %+v", rows, got, err, want)
		}
	}
	for _, rows := range []string{`[[1,2]]`, `[[1`} {
		if _, err := Columns([]byte(rows), 1); err == nil {
			t.Errorf("%s was accepted", rows)
		}
	}
}
