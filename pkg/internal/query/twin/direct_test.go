package twin

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	_ "github.com/mattn/go-sqlite3"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/engine/sqlite/embedded"
)

const directSQLite = "sqlite3"

// addSQLiteFunctions gives the ordinary driver the functions that a metric's SQL needs. Opening one file adds them to the process.
var addSQLiteFunctions = sync.OnceFunc(func() {
	file := must(os.CreateTemp("", "twin"))
	defer os.Remove(file.Name())
	check(file.Close())
	must(embedded.Open(file.Name(), embedded.Optimistic)).Close()
})

// askDirectly asks an engine through its ordinary driver, with none of the
// gateway's code in between.
func askDirectly(ctx context.Context, db *sql.DB, query string) reply {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return reply{refusal: err.Error()}
	}
	defer rows.Close()
	types := must(rows.ColumnTypes())
	r := reply{fields: map[string]string{"columns": string(must(result.Marshal(must(rows.Columns()))))}}
	for rows.Next() {
		row, targets := make([]any, len(types)), make([]any, len(types))
		for i := range row {
			targets[i] = &row[i]
		}
		check(rows.Scan(targets...))
		for i, value := range row {
			row[i] = asJSON(value, types[i].DatabaseTypeName())
		}
		r.rows = append(r.rows, string(must(json.Marshal(row))))
	}
	if err := rows.Err(); err != nil {
		return reply{refusal: err.Error()}
	}
	return r
}

// asJSON relies on the generated numbers being exact as floats.
func asJSON(value any, typeName string) any {
	switch v := value.(type) {
	case time.Time:
		return v.UTC().Format(time.DateOnly)
	case duckdb.Decimal:
		return must(strconv.ParseFloat(v.String(), 64))
	case []byte:
		return asJSON(string(v), typeName)
	case string:
		if typeName == "NUMERIC" || typeName == "DECIMAL" {
			return must(strconv.ParseFloat(v, 64))
		}
	}
	return value
}

// normalizeNumbers spells a reply's numbers and times as askDirectly does.
func normalizeNumbers(r reply) reply { return withNumbers(r, func(x float64) float64 { return x }) }

// roughly drops the digits of a quotient that depend on how it was written.
func roughly(r reply) reply {
	return withNumbers(r, func(x float64) float64 { return math.Round(x*1000) / 1000 })
}

// dayOf cuts a timestamp to its day in UTC, and leaves other text alone.
func dayOf(text string) string {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateTime + "-07:00"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC().Format(time.DateOnly)
		}
	}
	return text
}

func withoutPeriods(r reply) reply {
	r.rows = slices.Clone(r.rows)
	for i, row := range r.rows {
		_, rest, _ := strings.Cut(row, ",")
		r.rows[i] = "[" + rest
	}
	return r
}

func withNumbers(r reply, change func(float64) float64) reply {
	rows := make([]string, len(r.rows))
	for i, text := range r.rows {
		var row []any
		check(json.Unmarshal([]byte(text), &row))
		for at, value := range row {
			if number, ok := value.(float64); ok {
				row[at] = change(number)
			}
			if text, ok := value.(string); ok {
				row[at] = dayOf(text)
			}
		}
		rows[i] = string(must(json.Marshal(row)))
	}
	r.rows = rows
	return r
}
