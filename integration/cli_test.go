package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
)

func TestInstalledDemoRunsFromAnEmptyFolder(t *testing.T) {
	if _, err := os.Stat("../.git"); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	if _, err := exec.LookPath("curl"); err != nil {
		testenv.Missing(t, "curl")
	}
	clone, bin := t.TempDir(), t.TempDir()
	install := exec.Command("sh", "-c", `git clone -q .. "$1" && cd "$1" && go install ./cmd/warehouse-mcp`, "sh", clone)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, "warehouse-mcp", nil, "--demo", "--transport", "http", "--port", "0")
	cmd.Path = filepath.Join(bin, "warehouse-mcp")
	s := start(t, cmd)

	printed := s.await(t, regexp.MustCompile(`(?s)(curl [^\n]*)\n.*claude mcp add [^\n]*Bearer (\S+)"`))
	if out := string(must(exec.Command("sh", "-c", printed[1]).Output())); !strings.Contains(out, `"row_count":2`) || !strings.Contains(out, "pii_") {
		t.Errorf("the printed curl line gives %s", out)
	}
	s.connect(t, printed[2]).wantRows(t, "SELECT count(*) FROM edits", "[[100000]]")
	s.stop(t)
	if left := must(os.ReadDir(cmd.Dir)); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

func TestKeygenMakesAWorkingEntry(t *testing.T) {
	keygen := command(t, "warehouse-mcp", nil, "keygen", "--name", `a: "b" ${c}`, "--role", "partner", "--attr", "regions=[EU, UK]", "--expires", "2999-01-01")
	var shown output
	keygen.Stderr = &shown
	entry := string(must(keygen.Output()))
	key := strings.Fields(shown.String())[len(strings.Fields(shown.String()))-1]
	if strings.Contains(entry, key) {
		t.Error("the entry holds the key")
	}

	hash := command(t, "warehouse-mcp", nil, "hash-key")
	hash.Stdin = strings.NewReader("\uFEFF" + key + "\r\n")
	if got := string(must(hash.Output())); got != digest(key)+"\n" {
		t.Errorf("hash-key gives %q", got)
	}

	s := duckDBEngine.serve(t, salesScript, `
datasets: [{name: sales, table: sales, columns: [id]}]
roles: [{name: partner, datasets: "*", row_filters: {sales: "region IN ::regions"}}]
keys_file: `+writeFile(t, "keys.yaml", entry))
	s.connect(t, key).wantRows(t, "SELECT count(*) FROM sales", "[[3]]")
	if got := s.calls(t)[0].Key; got != `a: "b" ${c}` {
		t.Errorf("the key is audited as %q", got)
	}
}

func TestBadStartsNameTheCause(t *testing.T) {
	extended := writeFile(t, "c.yaml", "extends: demo:wikipedia")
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
		{"needs WAREHOUSE_MCP_PII_SALT", demoKeys, []string{"--config", extended, "--transport", "http"}},
		{"16 to 128", []string{"WAREHOUSE_MCP_PII_SALT=short"}, []string{"--demo"}},
		{"WAREHOUSE_MCP_POSTGRES_DSN is not set", nil, []string{"--config", example("demo-postgres.yaml")}},
		{"audit", []string{"WAREHOUSE_MCP_AUDIT_LOG=no/such/folder/a"}, []string{"--demo"}},
		{"YYYY-MM-DD", nil, []string{"keygen", "--name", "a", "--role", "b", "--expires", "01/02/2030"}},
		{"empty", nil, []string{"hash-key"}},
	} {
		if out, err := command(t, "warehouse-mcp", test.env, test.args...).CombinedOutput(); err == nil || !strings.Contains(string(out), test.cause) {
			t.Errorf("%q gives %v: %s", test.args, err, out)
		}
	}
}

func TestExamplesLoad(t *testing.T) {
	files := must(filepath.Glob(example("*.yaml")))
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		if _, err := config.Load(file, func(string) string { return "" }); err != nil {
			t.Error(err)
		}
	}
}
