package semantic

import (
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// A primary_key in the configuration is only a claim. If its values repeat, a
// join multiplies rows and inflates the metrics. This side query counts such values.

// joinKey is the columns by which a join finds a row of a dataset.
type joinKey struct {
	dataset string
	names   []string
	// collations has one for each name. It is set where the join compares under the
	// referring column's collation, under which a unique key may repeat: 'a' and 'A' in NOCASE.
	collations []collation
}

type collation struct {
	name, encoding string
	// converts is set where the key has another character set.
	converts bool
}

func (j *join) key() joinKey {
	key := joinKey{dataset: j.view.Name}
	for _, on := range j.on {
		var other collation
		// A narrower character set gives way to the key's UTF-8.
		if from, to := on.from.valueType, on.to.valueType; from.Collation != to.Collation && (from.Encoding == "" || to.Encoding != "") {
			other = collation{from.Collation, from.Encoding, from.Encoding != to.Encoding}
		}
		key.names, key.collations = append(key.names, on.keyName), append(key.collations, other)
	}
	return key
}

func (k joinKey) equal(other joinKey) bool {
	return k.dataset == other.dataset && slices.Equal(k.names, other.names) && slices.Equal(k.collations, other.collations)
}

// unprovenKeys lists the joins' keys that no constraint of the engine keeps unique.
func (a *aggregation) unprovenKeys() (keys []joinKey) {
	for _, j := range a.joins {
		key := j.key()
		otherCollation := slices.ContainsFunc(key.collations, func(c collation) bool { return c.name != "" })
		proven := j.view.KeepsUnique(key.names) && !otherCollation
		if !proven && !slices.ContainsFunc(keys, key.equal) {
			keys = append(keys, key)
		}
	}
	return keys
}

// duplicateKeyQueries asks about a key once for each dataset that refers to it.
func (p *Plan) duplicateKeyQueries() (queries []SideQuery) {
	asked := map[string][]joinKey{}
	for _, pass := range p.passes {
		from := pass.base.Name
		keys := slices.DeleteFunc(pass.unprovenKeys(), func(key joinKey) bool { return slices.ContainsFunc(asked[from], key.equal) })
		if asked[from] = append(asked[from], keys...); len(keys) > 0 {
			queries = append(queries, SideQuery{
				SQL:  func(WriteValue) string { return p.duplicateKeysSQL(keys) },
				Read: func(rows []byte) ([]string, error) { return duplicateKeyNotices(rows, keys, from) },
			})
		}
	}
	return queries
}

// duplicateKeysSQL counts the repeated values of each key.
func (p *Plan) duplicateKeysSQL(keys []joinKey) string {
	const countRepeats = "(SELECT count(*) FROM (SELECT count(*) AS n FROM %s WHERE %s IS NOT NULL GROUP BY %s) AS tallies WHERE n > 1) AS k%d"
	quote := p.dialect.Quote
	var counts []string
	for i, key := range keys {
		columns := make([]string, len(key.names))
		for c, name := range key.names {
			columns[c] = quote(key.dataset) + "." + quote(name)
			if other := key.collations[c]; other.converts {
				columns[c] = p.dialect.KeepCollation(columns[c], columns[c], schema.Type{Collation: other.name, Encoding: other.encoding})
			} else if other.name != "" {
				columns[c] += " COLLATE " + other.name
			}
		}
		counts = append(counts,
			fmt.Sprintf(countRepeats, quote(key.dataset), strings.Join(columns, " IS NOT NULL AND "), strings.Join(columns, ", "), i))
	}
	return clause("SELECT ", counts, ", ")
}

func duplicateKeyNotices(rows []byte, keys []joinKey, from string) (notices []string, err error) {
	counts, err := decodeCounts(rows, len(keys))
	for i, count := range counts {
		if count > 0 {
			notices = append(notices, fmt.Sprintf("The key %s of dataset %s is not unique: %d of its values stand in several rows. "+
				"A row of %s that refers to one counts once for each, so the metrics may be too high.",
				strings.Join(keys[i].names, ", "), keys[i].dataset, count, from))
		}
	}
	return notices, err
}
