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
	bin, commit := installFromAClone(t)
	wantVersion(t, filepath.Join(bin, "warehouse-mcp"), " (commit "+commit+")")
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

// installFromAClone installs what is committed, and returns the folder of the program.
func installFromAClone(t *testing.T) (bin, commit string) {
	bin = t.TempDir()
	inAClone(t, func(clone string) {
		commit = shell(t, clone, `GOBIN="$1" go install -buildvcs=auto -ldflags='-s -w' ./cmd/warehouse-mcp >&2 && git rev-parse HEAD`, bin)
	})
	return bin, commit
}

// inAClone removes the clone afterwards.
func inAClone(t *testing.T, use func(clone string)) {
	// The build cache is keyed by the source's path, so a clone that is always in one place compiles only what has changed.
	clone := filepath.Join(harness.Must(os.UserCacheDir()), "warehouse-mcp-test", "clone")
	unlock := harness.Must(harness.LockFile(clone + ".lock"))
	defer unlock()
	harness.NoError(t, os.RemoveAll(clone))
	cloneInto(t, clone)
	use(clone)
	harness.NoError(t, os.RemoveAll(clone))
}

func cloneInto(t *testing.T, dir string) {
	testenv.Program(t, "git")
	if _, err := os.Stat(harness.ProjectPath(".git")); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	shell(t, harness.ProjectPath("."), `git clone -q . "$1"`, dir)
}

// shell runs a script that must succeed, and returns its standard output.
func shell(t *testing.T, dir, script string, arguments ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, arguments...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func wantVersion(t *testing.T, program, ending string) {
	t.Helper()
	if got := shell(t, t.TempDir(), `"$1" --version`, program); !strings.HasSuffix(got, ending) {
		t.Errorf("--version gives %q, want it to end in %q", got, ending)
	}
}
