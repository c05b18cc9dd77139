package operations

import (
	"path/filepath"
	"strings"
	"testing"

	"warehouse-mcp/integration/fixture"
	"warehouse-mcp/integration/harness"
	"warehouse-mcp/pkg/config"
)

func TestKeygenMakesAWorkingEntry(t *testing.T) {
	t.Parallel()
	keygen := harness.Command(t, nil, "keygen", "--name", `a: "b" ${c}`, "--role", "partner", "--attr", "regions=[EU, UK]", "--expires",
		"2999-01-01")
	var shown harness.Output
	keygen.Stderr = &shown
	entry := string(harness.Must(keygen.Output()))
	key := strings.Fields(shown.String())[len(strings.Fields(shown.String()))-1]
	if strings.Contains(entry, key) {
		t.Error("the entry holds the key")
	}

	hash := harness.Command(t, nil, "hash-key")
	hash.Stdin = strings.NewReader("\uFEFF" + key + "\r\n")
	if got := string(harness.Must(hash.Output())); got != harness.Digest(key)+"\n" {
		t.Errorf("hash-key gives %q", got)
	}

	s := harness.DuckDB.Serve(t, fixture.SalesScript, `
datasets: [{name: sales, table: sales, columns: [id]}]
roles: [{name: partner, datasets: "*", row_filters: {sales: "region IN ::regions"}}]
keys_file: `+harness.WriteFile(t, "keys.yaml", entry))
	s.Connect(t, key).WantRows(t, "SELECT count(*) FROM sales", "[[3]]")
	if got := s.AuditedCalls(t)[0].Key; got != `a: "b" ${c}` {
		t.Errorf("the key is audited as %q", got)
	}
}

func TestBadStartsNameTheCause(t *testing.T) {
	t.Parallel()
	extended := harness.WriteFile(t, "config.yaml", "extends: demo:wikipedia")
	for _, test := range []struct {
		cause string
		env   []string
		args  []string
	}{
		{"--config FILE", nil, nil},
		{"missing.yaml", nil, []string{"--config", "missing.yaml"}},
		{"stdio or http", nil, []string{"--demo", "--transport", "sse"}},
		{"needs --transport http", nil, []string{"--demo", "--port", "1"}},
		{`no role "boss"`, nil, []string{"--demo", "--role", "boss"}},
		{"needs a credential", nil, []string{"--config", extended, "--transport", "http"}},
		{"needs WAREHOUSE_MCP_PII_SALT", fixture.DemoKeys, []string{"--config", extended, "--transport", "http"}},
		{"16 to 128", []string{"WAREHOUSE_MCP_PII_SALT=short"}, []string{"--demo"}},
		{"WAREHOUSE_MCP_POSTGRES_DSN is not set", nil, []string{"--config", harness.ExampleConfig("demo-postgres.yaml")}},
		{"audit", []string{"WAREHOUSE_MCP_AUDIT_LOG=no/such/folder/a"}, []string{"--demo"}},
		{"YYYY-MM-DD", nil, []string{"keygen", "--name", "a", "--role", "b", "--expires", "01/02/2030"}},
		{"empty", nil, []string{"hash-key"}},
	} {
		if out, err := harness.Command(t, test.env, test.args...).CombinedOutput(); err == nil || !strings.Contains(string(out), test.cause) {
			t.Errorf("%q gives %v: %s", test.args, err, out)
		}
	}
}

func TestExamplesLoad(t *testing.T) {
	t.Parallel()
	files := harness.Must(filepath.Glob(harness.ExampleConfig("*.yaml")))
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		if _, err := config.Load(file, func(string) string { return "" }); err != nil {
			t.Error(err)
		}
	}
}
