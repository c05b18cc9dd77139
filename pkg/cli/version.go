package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// The Dockerfile and scripts/release.sh set these with the linker's -X. The commit is as scripts/commit.sh prints it.
var linkedVersion, linkedCommit string

// archivedCommit is filled in by `git archive`, as .gitattributes asks.
const archivedCommit = "$Format:%H$"

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return describeBuild(info, linkedVersion, cmp.Or(linkedCommit, stampedCommit(info), archivedCommit))
}

// stampedCommit is what the go command saw of the checkout, if it looked.
func stampedCommit(info *debug.BuildInfo) string {
	var commit, suffix string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "+modified"
		}
	}
	if commit == "" {
		return ""
	}
	return commit + suffix
}

func describeBuild(info *debug.BuildInfo, name, commit string) string {
	if name == "" && info.Main.Version != "(devel)" {
		name = strings.TrimSuffix(info.Main.Version, "+dirty")
	}
	if strings.HasPrefix(commit, "$") {
		commit = "unknown"
	}
	return cmp.Or(name, "devel") + " (commit " + strings.Replace(commit, "+", ", ", 1) + ")"
}
