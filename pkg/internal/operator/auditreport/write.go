package auditreport

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/operator/render"
)

// batchRows bounds the memory that writing takes.
const batchRows = 2000

// Write writes the groups in the order of their names. For a terminal, control characters are escaped in any format.
func (r *Report) Write(out render.Stream, forTerminal bool) error {
	table := &result.Table{}
	for _, d := range r.groups.by {
		table.Columns, table.ColumnTypes = append(table.Columns, d.name), append(table.ColumnTypes, "VARCHAR")
	}
	table.Columns = append(table.Columns, "calls", "rows", "refusals")
	table.ColumnTypes = append(table.ColumnTypes, "BIGINT", "BIGINT", "BIGINT")
	for keys := slices.Sorted(maps.Keys(r.groups.totals)); ; keys = keys[batchRows:] {
		table.RowsBefore, table.RowCount = table.RowsBefore+table.RowCount, min(len(keys), batchRows)
		table.Rows = r.appendRows(table.Rows[:0], keys[:table.RowCount], forTerminal)
		if len(keys) <= batchRows {
			return render.WriteWhole(out, table, result.Extras{Elapsed: r.elapsed, Notices: r.sentences()})
		}
		if err := out.Write(table); err != nil {
			return err
		}
	}
}

func (r *Report) appendRows(out []byte, keys []string, forTerminal bool) []byte {
	out = append(out, '[')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		t := r.groups.totals[key]
		if forTerminal {
			key = printable(key)
		}
		out = fmt.Appendf(out, "[%s,%d,%d,%d]", key, t.calls, t.rows, t.refusals)
	}
	return append(out, ']')
}

// printable takes and gives a group's key.
func printable(key string) string {
	var names []*string
	_ = json.Unmarshal([]byte("["+key+"]"), &names) // a key is JSON
	for _, name := range names {
		if name != nil {
			*name = render.Printable(*name)
		}
	}
	list, _ := result.Marshal(names) // strings always encode
	return string(list[1 : len(list)-1])
}

// sentences are the warnings for a JSON result's notice, which runs them together.
func (r *Report) sentences() []string {
	sentences := make([]string, len(r.Warnings))
	for i, warning := range r.Warnings {
		sentences[i] = warning + "."
	}
	return sentences
}
