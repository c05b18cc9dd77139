package deploy

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

// TestTutorial runs the page's sh blocks in order, but on a free port.
// Each line of a text block must be in the output of the block before it.
func TestTutorial(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"sqlite3", "openssl", "curl"} {
		testenv.Program(t, program)
	}
	path, port := harness.SearchPath(t, map[string]string{"warehouse-mcp": harness.Binary(t)}), harness.UnusedPort()
	page := strings.ReplaceAll(harness.ProjectText("docs/tutorial.md"), "8000", port)

	dir, output := t.TempDir(), ""
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if kind, text := block[1], block[2]; kind != "sh" {
			for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
				if !strings.Contains(output, line) {
					t.Errorf("the page shows %q, but the output is:\n%s", line, output)
				}
			}
			continue
		}
		// The trap ends a server that a failed command left behind.
		shell := exec.Command("bash", "-ec", "trap 'kill $(jobs -p) 2>/dev/null || true' ERR\n"+block[2])
		shell.Dir, shell.Env = dir, []string{path, "TMPDIR=" + dir}
		out, _ := shell.CombinedOutput() // the status is checked below
		output = string(out)
		if status := shell.ProcessState.ExitCode(); status != strings.Count(block[2], "# exits with 1") {
			t.Fatalf("%s\nexited with %d:\n%s", block[2], status, output)
		}
	}
	if !strings.Contains(output, ",140]]") {
		t.Errorf("the walk-through did not end with the year's revenue:\n%s", output)
	}
}
