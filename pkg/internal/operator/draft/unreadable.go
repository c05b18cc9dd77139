package draft

import (
	"context"
	"encoding/json"
	"fmt"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/operator/sample"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// findUnreadable notes the times and numbers that do not fit their column's type,
// on an engine that allows that. It reads the whole table, since one such row is enough.
func (d *Draft) findUnreadable(ctx context.Context, ds *dataset) {
	var columns []*column
	var counts []string
	for _, c := range ds.columns {
		test := dialect.TypingOf(d.Dialect).Unreadable(d.Dialect.Quote(c.Name), c.Type)
		if test != "" && (c.Type.Kind.IsCalendar() || c.Type.Kind.IsNumber()) {
			columns, counts = append(columns, c), append(counts, "count(CASE WHEN "+test+" THEN 1 END)")
		}
	}
	if len(columns) == 0 {
		return
	}
	found, err := d.count(ctx, sample.Source{Dialect: d.Dialect, Path: ds.table.Path}.Aggregate(counts))
	if err != nil {
		ds.notef("Its times and numbers could not all be checked. A metric's reply tells of any that cannot be read.")
		return
	}
	for i, c := range columns {
		c.unreadable = found[i] > 0
		if !c.unreadable {
			continue
		}
		what := fmt.Sprintf("In %d of its rows, %q cannot be read as", found[i], c.Name)
		if c.Type.Kind.IsCalendar() {
			ds.notef("%s a time, so it is no time_column.", what)
		} else {
			ds.notef("%s a number. Conditions and metrics count that as NULL.", what)
		}
	}
}

func (d *Draft) count(ctx context.Context, sql string) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	table, err := d.Backend.Run(ctx, engine.Query{
		SQL: sql, Caps: result.Caps{MaxRows: 1, MaxChars: sample.MaxChars, MaxCellChars: sample.MaxCellChars}, Role: initName, Key: initName,
	})
	if err != nil {
		return nil, err
	}
	var rows [1][]int64
	err = json.Unmarshal(table.Rows, &rows)
	return rows[0], err
}
