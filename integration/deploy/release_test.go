package deploy

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
	"warehouse-mcp/integration/testenv"
)

func TestReleaseScript(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	out := filepath.Join(t.TempDir(), "a release")
	var commit string
	inAClone(t, func(clone string) {
		commit = shell(t, clone, `echo secret > config/keys.private; git tag v9.9.9; git rev-parse HEAD`)
		// A shallow clone has no other commit.
		shell(t, clone, `git tag v9.9.8 "$(git -c user.name=test -c user.email=test@example.com commit-tree -m other 'HEAD^{tree}')"`)
		// With -trimpath nothing in the build cache would serve.
		settings := "export GOFLAGS=-trimpath=false VULNDB=http://127.0.0.1:" + harness.UnusedPort() + "; "
		said := shell(t, clone, settings+`scripts/release.sh "" "$1" 2>&1`, out)
		if !strings.Contains(said, "The demo ran from the archive") || !strings.Contains(said, "govulncheck was not run") {
			t.Errorf("the script said: %s", said)
		}
		for script, want := range map[string]string{
			`scripts/release.sh ../v1`:        "give letters, digits",
			`GOOS=windows scripts/release.sh`: "is not supported",
			`scripts/release.sh v9.9.8`:       "is another commit",
		} {
			if said := shell(t, clone, settings+"if "+script+" 2>&1; then exit 1; fi"); !strings.Contains(said, want) {
				t.Errorf("%s said: %s", script, said)
			}
		}
	})

	const name = "warehouse-mcp_v9.9.9_"
	binary, checksums := name+runtime.GOOS+"_"+runtime.GOARCH, ""
	for _, archive := range []string{binary + ".tar.gz", name + "source.tar.gz"} {
		checksums += fmt.Sprintf("%s  %s\n", harness.Digest(harness.ReadFile(filepath.Join(out, archive))), archive)
		if files := shell(t, out, `tar -xvzf "$1" 2>&1`, archive); !strings.Contains(files, "/README.md") || strings.Contains(files, ".private") {
			t.Errorf("%s holds %s", archive, files)
		}
	}
	if got := harness.ReadFile(filepath.Join(out, name+"checksums.txt")); got != checksums {
		t.Errorf("the checksums are\n%swant\n%s", got, checksums)
	}
	wantVersion(t, filepath.Join(out, binary, "warehouse-mcp"), " v9.9.9 (commit "+commit+")")
	if !strings.Contains(harness.ReadFile(filepath.Join(out, name+"source/pkg/cli/version.go")), `archivedCommit = "`+commit+`"`) {
		t.Error("the source archive does not name its commit")
	}
}

// TestDockersContextNamesTheCommit needs no Docker engine: it copies what .dockerignore lets through.
func TestDockersContextNamesTheCommit(t *testing.T) {
	t.Parallel()
	clone := t.TempDir()
	cloneInto(t, clone)
	context, commit := t.TempDir(), shell(t, clone, "git rev-parse HEAD")
	shell(t, clone, `for path in $(sed -n 's/^!//p' .dockerignore); do
		if [ -e "$path" ]; then mkdir -p "$1/$(dirname "$path")"; cp -R "$path" "$1/$path"; fi
	done
	sed -n 's|^\*\*/||p' .dockerignore | while read -r name; do find "$1" -name "$name" -prune -exec rm -r {} +; done`, context)
	if got := shell(t, context, "scripts/commit.sh"); got != commit {
		t.Errorf("got %s, want %s", got, commit)
	}
	if got := shell(t, context, "echo >> pkg/cli/cli.go; scripts/commit.sh"); got != commit+"+modified" {
		t.Errorf("after a change: got %s", got)
	}
}
