package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestChangesSince(t *testing.T) {
	key := func(name, rest string) string {
		return fmt.Sprintf("- {name: %s, sha256: '%s', %s}\n", name, strings.Repeat(name, 64), rest)
	}
	base := `connection: {kind: duckdb, path: data.duckdb}
datasets:
- {name: orders, table: orders, columns: [id, {name: email, pii: true}]}
roles:
- {name: staff, datasets: "*"}
- {name: guest, datasets: []}
keys:
` + key("a", "role: staff") + key("b", "role: guest, attributes: {tenant: 1}, limits: {max_rows: 5}")
	loadText := func(text string) *Config { return load(t, write(t, filepath.Join(t.TempDir(), "config.yaml"), text)) }
	before := loadText(base)
	for _, test := range []struct{ old, new, want string }{
		{"roles:", "# a comment\nlimits: {max_rows: 9}\nroles:", "{{[] [] []} {[] [] []} {[] [] []} {[] [] []}}"},
		{key("a", "role: staff"), key("c", "role: staff"), "{{[c] [a] []} {[] [] []} {[] [] []} {[] [] []}}"},
		{"'aa", "'ab", "{{[] [] [a]} {[] [] []} {[] [] []} {[] [] []}}"},
		{"role: staff", "role: guest", "{{[] [] [a]} {[] [] []} {[] [] []} {[] [] []}}"},
		{"role: staff", "role: staff, expires: 2030-01-01", "{{[] [] [a]} {[] [] []} {[] [] []} {[] [] []}}"},
		{"tenant: 1", "tenant: 2", "{{[] [] [b]} {[] [] []} {[] [] []} {[] [] []}}"},
		{"max_rows: 5", "max_rows: 6", "{{[] [] [b]} {[] [] []} {[] [] []} {[] [] []}}"},
		{`"*"}`, "\"*\", pii_clearance: true}\n- {name: new, datasets: []}", "{{[] [] []} {[new] [] [staff]} {[] [] []} {[] [] []}}"},
		{"pii: true", "pii: false", "{{[] [] []} {[] [] []} {[] [] [orders]} {[] [] []}}"},
	} {
		// The order is keys, roles, datasets and queries, and in each added, removed and changed.
		if got := fmt.Sprint(loadText(strings.Replace(base, test.old, test.new, 1)).ChangesSince(before)); got != test.want {
			t.Errorf("with %s: got %s", test.new, got)
		}
	}
}
