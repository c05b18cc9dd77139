package auditfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

// rotatedName splits off the time that Kubernetes gives a rotated file, or the count that Docker and logrotate do.
var rotatedName = regexp.MustCompile(`(?s)^(.*?)(?:\.(\d{8}-\d{6})|\.(\d{1,6}))?(?:\.gz)?$`)

// oldestFirst puts the rotated files of each log together, in the order of writing. A container
// runtime may rotate between the pieces of one line, and a shell's * lists the newest file first.
func oldestFirst(paths []string) []string {
	type file struct {
		path string
		// log is the place of the log's first path. The file in use has neither a time nor a count.
		log, count int
		time       string
	}
	files, logs := make([]file, len(paths)), map[string]int{}
	for i, path := range paths {
		parts := rotatedName.FindStringSubmatch(path)
		if _, isKnown := logs[parts[1]]; !isKnown {
			logs[parts[1]] = i
		}
		count, err := strconv.Atoi(parts[3])
		if err != nil {
			count = -1
		}
		files[i] = file{path, logs[parts[1]], count, cmp.Or(parts[2], "now")}
	}
	slices.SortStableFunc(files, func(a, b file) int {
		return cmp.Or(cmp.Compare(a.log, b.log), cmp.Compare(b.count, a.count), cmp.Compare(a.time, b.time))
	})
	ordered := make([]string, len(files))
	for i, f := range files {
		ordered[i] = f.path
	}
	return ordered
}
