package keys

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/engine/result"
)

// List returns every key of the configuration, in its order.
func (c Commands) List() (*result.Table, error) {
	source, err := config.FindKeysFile(c.Config, c.Getenv)
	if err != nil {
		return nil, err
	}
	var text []byte
	if source.Path != "" {
		var info fs.FileInfo
		if text, info, err = read(source.Path); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", source.Path, cause(err))
		} else if info == nil {
			c.tell("warning: there is no keys_file " + source.Path + "; `keys add` makes it.")
		}
	}
	review, err := source.Load(text)
	if err != nil {
		return nil, err
	}
	rows, now := [][]any{}, time.Now()
	for i := range review.Keys {
		rows = append(rows, row(&review.Keys[i], now))
	}
	byName := review.KeysByName()
	for _, role := range review.Roles {
		// The gateway's environment may have the variable, though this one lacks it.
		if name := role.EnvironmentKeyName(); hasEnvironmentKey(role) && byName[name] == nil {
			rows = append(rows, []any{name, role.Name, nil, "unset here", nil, false, role.At.File})
		}
	}
	table := &result.Table{
		Columns:     []string{"name", "role", "expires", "state", "key_ids", "rotating", "file"},
		ColumnTypes: []string{"text", "text", "date", "text", "text", "boolean", "text"},
		RowCount:    len(rows),
	}
	table.Rows, err = json.Marshal(rows)
	return table, err
}

func row(key *config.Key, now time.Time) []any {
	var expires *string
	if !key.Expires.IsZero() {
		expires = new(day(key.Expires))
	}
	state := "active"
	if key.ExpiredAt(now) {
		state = "expired"
	} else if key.ExpiredAt(now.Add(config.ExpiryNotice)) {
		state = "expires soon"
	}
	ids := make([]string, len(key.SHA256))
	for i, digest := range key.SHA256 {
		ids[i] = auth.KeyID(digest)
	}
	return []any{key.Name, key.Role, expires, state, strings.Join(ids, " "), len(ids) > 1, key.At.File}
}
