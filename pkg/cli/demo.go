package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// demoKeys holds a random key for each api_key_env variable that is not set.
type demoKeys map[string]string

func newDemoKeys(cfg *config.Config) demoKeys {
	keys := demoKeys{}
	for _, role := range cfg.Roles {
		if strings.TrimSpace(os.Getenv(role.APIKeyEnv)) == "" {
			keys[role.APIKeyEnv] = auth.Generate()
		}
	}
	return keys
}

func (k demoKeys) getenv(name string) string { return cmp.Or(k[name], os.Getenv(name)) }

// print shows how to call a demo. A key that the user chose is never printed.
func (k demoKeys) print(out io.Writer, cfg *config.Config, url, sqlTool string) {
	keyOf := func(role *config.Role) string { return cmp.Or(k[role.APIKeyEnv], "$"+role.APIKeyEnv) }
	fmt.Fprintf(out, "\nThe %s demo is ready. Its data is synthetic. Each role has a key:\n\n", cfg.Demo)
	for i := range cfg.Roles {
		fmt.Fprintf(out, "  %-18s %s\n", cfg.Roles[i].Name, keyOf(&cfg.Roles[i]))
	}
	header := `"Authorization: Bearer ` + keyOf(cfg.Role(cfg.DefaultRole)) + `"`
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + sqlTool +
		`","arguments":{"sql":"SELECT * FROM ` + cfg.Datasets[0].Name + ` LIMIT 2"}}}`
	fmt.Fprintf(out, "\nRun a query:\n\n  curl -sS %s -H %s -H 'Content-Type: application/json' -d '%s'\n", url, header, body)
	fmt.Fprintf(out, "\nConnect Claude Code:\n\n  claude mcp add --transport http warehouse %s --header %s\n\n", url, header)
}
