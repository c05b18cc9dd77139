package semantic

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// joinKey is the columns by which a join finds a row of a dataset.
type joinKey struct {
	dataset string
	columns []keyColumn
}

type keyColumn struct {
	name string
	// collation is set where the join compares by the referring column's, under which a unique key may repeat.
	collation string
}

func (k joinKey) names() (names []string) {
	for _, column := range k.columns {
		names = append(names, column.name)
	}
	return names
}

// unprovenKeys lists the joins' keys that no constraint of the engine keeps unique.
func (p *Plan) unprovenKeys() (keys []joinKey) {
	for _, j := range p.joins {
		key := joinKey{j.view.Name, j.key}
		same := func(other joinKey) bool {
			return other.dataset == key.dataset && slices.Equal(other.columns, key.columns)
		}
		proven := j.view.KeepsUnique(key.names()) && !slices.ContainsFunc(key.columns, func(c keyColumn) bool { return c.collation != "" })
		if !proven && !slices.ContainsFunc(keys, same) {
			keys = append(keys, key)
		}
	}
	return keys
}

// RepeatsSQL writes a query that counts the repeated values of each key which
// the plan joins on. It is empty if the engine's constraints rule them out.
func (p *Plan) RepeatsSQL() string {
	quote := p.model.Dialect.Quote
	var counts []string
	for i, key := range p.unprovenKeys() {
		columns := make([]string, len(key.columns))
		for c, column := range key.columns {
			columns[c] = quote(key.dataset) + "." + quote(column.name)
			if column.collation != "" {
				columns[c] += " COLLATE " + column.collation
			}
		}
		counts = append(counts, fmt.Sprintf("(SELECT count(*) FROM (SELECT count(*) AS n FROM %s WHERE %s IS NOT NULL GROUP BY %s) AS tallies WHERE n > 1) AS k%d",
			quote(key.dataset), strings.Join(columns, " IS NOT NULL AND "), strings.Join(columns, ", "), i))
	}
	if counts == nil {
		return ""
	}
	return "SELECT " + strings.Join(counts, ", ")
}

// RepeatNotices tells of the rows of RepeatsSQL's result.
func (p *Plan) RepeatNotices(rows []byte) (notices []string, err error) {
	var counts [1][]int64
	if err := json.Unmarshal(rows, &counts); err != nil {
		return nil, err
	}
	for i, key := range p.unprovenKeys() {
		if counts[0][i] > 0 {
			notices = append(notices, fmt.Sprintf("The key %s of dataset %s is not unique: %d of its values stand in several rows. "+
				"A row of %s that refers to one counts once for each, so the metrics may be too high.",
				strings.Join(key.names(), ", "), key.dataset, counts[0][i], p.base.Name))
		}
	}
	return notices, nil
}
