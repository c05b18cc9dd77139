package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestInstalledDemoRunsFromAnEmptyFolder(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	bin := installFromAClone(t)
	cmd := harness.ProgramCommand(t, filepath.Join(bin, "warehouse-mcp"), nil, "--demo", "--transport", "http", "--port", "0")
	s := harness.Start(t, cmd)

	printed := s.Await(t, regexp.MustCompile(`(?s)(curl [^\n]*)\n.*claude mcp add [^\n]*Bearer (\S+)"`))
	out := string(harness.Must(exec.Command("sh", "-c", printed[1]).Output()))
	if !strings.Contains(out, `"row_count":2`) || !strings.Contains(out, "pii_") {
		t.Errorf("the printed curl line gives %s", out)
	}
	s.Connect(t, printed[2]).WantRows(t, "SELECT count(*) FROM edits", "[[100000]]")
	s.Stop(t)
	if left := harness.Must(os.ReadDir(cmd.Dir)); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}

// installFromAClone installs what is committed, removes the clone, and returns the folder of the program.
func installFromAClone(t *testing.T) (bin string) {
	testenv.Program(t, "git")
	if _, err := os.Stat(harness.ProjectPath(".git")); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	// The build cache is keyed by the source's path, so a clone that is always in one place compiles only what has changed.
	clone := filepath.Join(harness.Must(os.UserCacheDir()), "warehouse-mcp-test", "clone")
	unlock := harness.Must(harness.LockFile(clone + ".lock"))
	defer unlock()
	harness.NoError(t, os.RemoveAll(clone))
	bin = t.TempDir()
	const script = `git clone -q "$1" "$2" && cd "$2" && go install -ldflags='-s -w' ./cmd/warehouse-mcp`
	install := exec.Command("sh", "-c", script, "sh", harness.ProjectPath("."), clone)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	harness.NoError(t, os.RemoveAll(clone))
	return bin
}
