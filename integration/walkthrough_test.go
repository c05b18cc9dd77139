package integration

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
)

// TestGettingStarted runs the page's sh blocks in order, but on a free port.
// Each line of a text block must be in the output of the block before it.
func TestGettingStarted(t *testing.T) {
	for _, program := range []string{"sqlite3", "openssl", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Missing(t, program)
		}
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()
	page := strings.ReplaceAll(string(must(os.ReadFile("../docs/tutorial.md"))), "8000", port)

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
		shell.Dir, shell.Env = dir, []string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "TMPDIR=" + dir}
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
