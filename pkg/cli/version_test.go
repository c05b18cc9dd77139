package cli

import (
	"runtime/debug"
	"testing"
)

func TestVersionNamesTheCommit(t *testing.T) {
	stamped := func(version, modified string) *debug.BuildInfo {
		settings := []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}}
		return &debug.BuildInfo{Main: debug.Module{Version: version}, Settings: settings}
	}
	clean, changed := stamped("v1.2.0", "false"), stamped("v1.2.0+dirty", "true")
	unstamped := &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}
	for want, got := range map[string]string{
		"v1.2.0 (commit abc)":           describeBuild(clean, "", stampedCommit(clean)),
		"v1.2.0 (commit abc, modified)": describeBuild(changed, "", stampedCommit(changed)),
		"nightly (commit def)":          describeBuild(clean, "nightly", "def"),
		"devel (commit unknown)":        describeBuild(unstamped, "", stampedCommit(unstamped)+"$Format"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
