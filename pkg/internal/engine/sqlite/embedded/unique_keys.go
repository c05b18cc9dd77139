package embedded

import "strings"

// uniqueKeys lists a table's unique keys. An index with a collation of its own
// is left out, since it may tell apart values that its column takes for equal.
func (e *Engine) uniqueKeys(table string, primaryKey []string) (keys [][]string, err error) {
	rows, err := e.inspect(`SELECT group_concat(c.name, char(0) ORDER BY c.seqno)
		FROM pragma_index_list(?1, 'main') i, pragma_index_xinfo(i.name, 'main') c
		WHERE i."unique" AND NOT i.partial AND i.origin <> 'pk' AND c.key
		  AND (i.origin = 'u' OR NOT EXISTS (SELECT 1 FROM main.sqlite_schema WHERE name = i.name AND sql LIKE '%collate%'))
		GROUP BY i.name HAVING min(c.cid) >= 0 ORDER BY i.name`, table)
	if len(primaryKey) > 0 {
		keys = append(keys, primaryKey)
	}
	for _, row := range rows {
		keys = append(keys, strings.Split(row[0], "\x00"))
	}
	return keys, err
}
