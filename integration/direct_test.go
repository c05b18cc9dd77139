package integration

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// answer is a result from an engine asked directly, through its ordinary driver.
type answer struct {
	columns, types []string
	rows           [][]any
}

func askDirectly(t testing.TB, db *sql.DB, query string) (a answer) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	for _, column := range must(rows.ColumnTypes()) {
		a.columns, a.types = append(a.columns, column.Name()), append(a.types, column.DatabaseTypeName())
	}
	for rows.Next() {
		row, targets := make([]any, len(a.columns)), make([]any, len(a.columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		a.rows = append(a.rows, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return a
}

// differs says how a gateway's table departs from the answer, if it does.
func (a answer) differs(got table, ordered bool) string {
	var rows [][]any
	decoder := json.NewDecoder(bytes.NewReader(got.Rows))
	decoder.UseNumber()
	if err := decoder.Decode(&rows); err != nil {
		return err.Error()
	}
	if !slices.Equal(got.Columns, a.columns) || len(rows) != len(a.rows) {
		return fmt.Sprintf("got %d rows of %q, want %d of %q", len(rows), got.Columns, len(a.rows), a.columns)
	}
	for i, want := range a.rows {
		at := slices.IndexFunc(rows, func(row []any) bool { return slices.EqualFunc(row, want, sameValue) })
		if at < 0 || ordered && at > 0 {
			return fmt.Sprintf("row %d is %v, want %v (found: %v)", i+1, rows[0], want, at >= 0)
		}
		rows[at] = rows[0]
		rows = rows[1:]
	}
	return ""
}

var decimalText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

// sameValue compares a value from JSON with one from a driver. Only floats, whose
// sums depend on the order of adding, may differ in their last digits.
func sameValue(got, want any) bool {
	text := fmt.Sprint(got)
	switch want := want.(type) {
	case nil:
		return got == nil
	case float32:
		return sameFloat(text, float64(want), 1e-6)
	case float64:
		return sameFloat(text, want, 1e-6)
	case duckdb.Decimal:
		exact := new(big.Rat).SetFrac(want.Value, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(want.Scale)), nil))
		return text == exact.FloatString(int(want.Scale))
	case time.Time:
		instant := want.UTC().Format(time.RFC3339Nano)
		return text == instant || text+"Z" == instant || text+"T00:00:00Z" == instant
	default:
		_, isNumber := got.(json.Number)
		return got != nil && text == fmt.Sprint(want) && (!isNumber || decimalText.MatchString(text))
	}
}

func sameFloat(text string, want, tolerance float64) bool {
	got, err := json.Number(text).Float64()
	return err == nil && (got == want || math.Abs(got-want) <= tolerance*math.Abs(want) || math.IsNaN(got) && math.IsNaN(want))
}

// declareAll writes a dataset for each table of db, with the given columns personal.
func declareAll(t testing.TB, db *sql.DB, personal ...string) string {
	t.Helper()
	var config strings.Builder
	config.WriteString("limits: {max_rows: 100000, max_result_chars: 100000000, timeout_s: 300}\ndatasets:")
	previous := ""
	for _, row := range askDirectly(t, db, `SELECT table_name::text, column_name::text FROM information_schema.columns
		WHERE table_schema = current_schema() ORDER BY table_name, ordinal_position`).rows {
		table, column := row[0].(string), row[1].(string)
		if table != previous {
			fmt.Fprintf(&config, "\n  - name: %s\n    table: %[1]s\n    columns:", table)
		}
		fmt.Fprintf(&config, "\n      - {name: %q, pii: %v}", column, slices.Contains(personal, column))
		previous = table
	}
	return config.String() + "\n"
}
