package harness

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// SuiteEnv holds variables for every command of a suite. Set it in TestMain.
var SuiteEnv []string

// Command prepares warehouse-mcp to run in an empty folder, with only the given variables of ours.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	return ProgramCommand(t, Binary(t), env, args...)
}

// ProgramCommand is Command for the program at a path.
func ProgramCommand(t testing.TB, path string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	// A zone far from UTC shows any value that depends on the host's.
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + cmd.Dir, "TZ=Pacific/Chatham"}, SuiteEnv, env)
	return cmd
}

// Outcome is what came of an operator's command.
type Outcome struct {
	Stdout, Stderr string
	status         int
}

// Run runs warehouse-mcp to its end.
func Run(t *testing.T, env []string, stdin string, arguments ...string) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := Command(t, env, arguments...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Want checks the exit status, and that the output matches each pattern.
func (o Outcome) Want(t *testing.T, status int, patterns ...string) Outcome {
	t.Helper()
	if o.status != status {
		t.Errorf("exit status %d, want %d:\n%s%s", o.status, status, o.Stdout, o.Stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(o.Stdout + o.Stderr) {
			t.Errorf("no %q in:\n%s%s", pattern, o.Stdout, o.Stderr)
		}
	}
	return o
}
