package semantic

import (
	"fmt"
	"slices"
	"strings"
)

// A primary_key in the configuration is only a claim. If its values repeat, a
// join multiplies rows and inflates the metrics. This side query counts such values.

// joinKey is the columns by which a join finds a row of a dataset.
type joinKey struct {
	dataset string
	names   []string
	// collations has one for each name. It is set where the join compares under the
	// referring column's collation, under which a unique key may repeat: 'a' and 'A' in NOCASE.
	collations []string
}

func (j *join) key() joinKey {
	key := joinKey{dataset: j.view.Name}
	for _, on := range j.on {
		collation := on.from.valueType.Collation
		if collation == on.to.valueType.Collation {
			collation = ""
		}
		key.names, key.collations = append(key.names, on.keyName), append(key.collations, collation)
	}
	return key
}

func (k joinKey) equal(other joinKey) bool {
	return k.dataset == other.dataset && slices.Equal(k.names, other.names) && slices.Equal(k.collations, other.collations)
}

// unprovenKeys lists the joins' keys that no constraint of the engine keeps unique.
func (p *Plan) unprovenKeys() (keys []joinKey) {
	for _, j := range p.aggregation.joins {
		key := j.key()
		otherCollation := slices.ContainsFunc(key.collations, func(collation string) bool { return collation != "" })
		proven := j.view.KeepsUnique(key.names) && !otherCollation
		if !proven && !slices.ContainsFunc(keys, key.equal) {
			keys = append(keys, key)
		}
	}
	return keys
}

// DuplicateKeysSQL writes a query that counts the repeated values of each key which
// the plan joins on. It is empty if the engine's constraints rule them out.
func (p *Plan) DuplicateKeysSQL() string {
	const countRepeats = "(SELECT count(*) FROM (SELECT count(*) AS n FROM %s WHERE %s IS NOT NULL GROUP BY %s) AS tallies WHERE n > 1) AS k%d"
	quote := p.dialect.Quote
	var counts []string
	for i, key := range p.unprovenKeys() {
		columns := make([]string, len(key.names))
		for c, name := range key.names {
			columns[c] = quote(key.dataset) + "." + quote(name)
			if key.collations[c] != "" {
				columns[c] += " COLLATE " + key.collations[c]
			}
		}
		counts = append(counts,
			fmt.Sprintf(countRepeats, quote(key.dataset), strings.Join(columns, " IS NOT NULL AND "), strings.Join(columns, ", "), i))
	}
	return clause("SELECT ", counts, ", ")
}

// DuplicateKeyNotices turns the rows of DuplicateKeysSQL's result into notices.
func (p *Plan) DuplicateKeyNotices(rows []byte) (notices []string, err error) {
	keys := p.unprovenKeys()
	counts, err := decodeCounts(rows, len(keys))
	for i, count := range counts {
		if count > 0 {
			notices = append(notices, fmt.Sprintf("The key %s of dataset %s is not unique: %d of its values stand in several rows. "+
				"A row of %s that refers to one counts once for each, so the metrics may be too high.",
				strings.Join(keys[i].names, ", "), keys[i].dataset, count, p.aggregation.base.Name))
		}
	}
	return notices, err
}
