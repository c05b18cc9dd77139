package deploy

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"openssl", "curl"} {
		testenv.Program(t, program)
	}
	page := strings.ReplaceAll(harness.ProjectText("docs/tutorial.md"), "8000", harness.UnusedPort())
	if output := runPage(t, page); !strings.Contains(output, ",140]]") {
		t.Errorf("the walk-through did not end with the year's revenue:\n%s", output)
	}
}

func TestCompanyGuide(t *testing.T) {
	t.Parallel()
	if output := runPage(t, harness.ProjectText("docs/guides/company.md")); !strings.Contains(output, "gains") {
		t.Errorf("the guide did not end with what a change does:\n%s", output)
	}
}

// runPage runs a page's sh blocks in order, and returns the output of the last.
// Each line of a text block must be in the output of the block before it.
func runPage(t *testing.T, page string) string {
	t.Helper()
	testenv.Program(t, "sqlite3")
	path := harness.SearchPath(t, map[string]string{"warehouse-mcp": harness.Binary(t)})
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
	return output
}
