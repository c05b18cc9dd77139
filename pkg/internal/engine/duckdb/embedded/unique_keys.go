package embedded

import (
	"encoding/json"
	"fmt"
)

// uniqueKeys lists each table's primary key and UNIQUE constraints.
func (s *session) uniqueKeys() (map[relationKey][][]string, error) {
	list, err := s.texts(fmt.Sprintf(`
		SELECT schema_name, table_name, to_json(constraint_column_names)::VARCHAR FROM duckdb_constraints()
		WHERE database_name = '%s' AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') ORDER BY constraint_index`, fileCatalog))
	keys := map[relationKey][][]string{}
	for _, row := range list {
		var columns []string
		if err := json.Unmarshal([]byte(row[2]), &columns); err != nil {
			return nil, err
		}
		table := keyOf(row[0], row[1])
		keys[table] = append(keys[table], columns)
	}
	return keys, err
}
