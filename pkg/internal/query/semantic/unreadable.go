package semantic

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// looseColumn is a column that may hold values which cannot be read as its type.
type looseColumn struct {
	name string
	// unreadable is true in a row that holds one.
	unreadable string
	kind       schema.Kind
}

// metricSQL writes a metric so that an unreadable value counts as NULL.
func (p *Plan) metricSQL(metric *config.Metric) string {
	sql, read := dialect.TypingOf(p.model.Dialect).Metric(policy.Enclose(metric.SQL.Text), p.base.Schema)
	for _, column := range read {
		p.watch(column.Name, operand{sql: p.columnSQL(nil, column.Name), t: column.Type})
	}
	return sql
}

// watch notes that the answer rests on reading a column as its type.
func (p *Plan) watch(name string, column operand) {
	loose := looseColumn{name, dialect.TypingOf(p.model.Dialect).Unreadable(column.sql, column.t), column.t.Kind}
	if loose.unreadable != "" && !slices.Contains(p.loose, loose) {
		p.loose = append(p.loose, loose)
	}
}

// readsValue is false for a test whose answer no unreadable value can make wrong.
func (t test) readsValue() bool {
	return t.op != "like" && !strings.HasPrefix(t.op, "is ") && (!t.t.Kind.IsNumber() || t.op != "=" && t.op != "in")
}

// UnreadableSQL writes a query for the values that the answer had to pass over,
// among the rows that no filter rules out. It is empty if there can be none.
func (p *Plan) UnreadableSQL(value func(schema.Value) string) string {
	if len(p.loose) == 0 {
		return ""
	}
	counts := make([]string, len(p.loose))
	for i, column := range p.loose {
		counts[i] = "count(CASE WHEN " + column.unreadable + " THEN 1 END)"
	}
	sql := "SELECT " + strings.Join(counts, ", ") + " FROM " + p.model.Dialect.Quote(p.base.Name)
	for _, j := range p.joins {
		sql += p.joinSQL(j)
	}
	keyword := " WHERE "
	for _, t := range p.where {
		condition := p.testSQL(t, value)
		if unreadable := dialect.TypingOf(p.model.Dialect).Unreadable(t.sql, t.t); unreadable != "" && t.readsValue() {
			condition = "(" + unreadable + " OR " + condition + ")"
		}
		sql, keyword = sql+keyword+condition, " AND "
	}
	return sql
}

// UnreadableNotices tells of the rows of UnreadableSQL's result.
func (p *Plan) UnreadableNotices(rows []byte) (notices []string, err error) {
	var counts [1][]int64
	if err := json.Unmarshal(rows, &counts); err != nil {
		return nil, err
	}
	for i, count := range counts[0] {
		wanted := "a time"
		if kind := p.loose[i].kind; kind.IsNumber() {
			wanted = "a number"
		} else if kind == schema.Bool {
			wanted = "true or false"
		}
		if count > 0 {
			const notice = "In %d of the rows, %s cannot be read as %s and counts as NULL."
			notices = append(notices, fmt.Sprintf(notice, count, p.loose[i].name, wanted))
		}
	}
	return notices, nil
}
