// Package statement owns what the stand-in decides from SQL's text alone, before
// the engine sees it.
package statement

import (
	"regexp"
	"strings"
)

var (
	// These match in strings and comments too: refusing too much is safe.
	outbound    = regexp.MustCompile(`(?is)\bexport\b.*\bdata\b|regionstats|\bexecute\b.*\bimmediate\b`)
	spelledName = regexp.MustCompile("^`.*" + `\\[xXuU0-7]`)

	token = regexp.MustCompile(`(?s)--[^\n]*|#[^\n]*|/\*.*?\*/|'''(?:\\.|[^\\])*?'''|"""(?:\\.|[^\\])*?"""|` +
		`'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|` + "`(?:\\\\.|[^\\\\`])*`" + `|\w+|\S`)
)

// ReachesOut reports whether sql may make the engine use the network, as EXPORT
// DATA and ST_REGIONSTATS do, also from a string or under a name spelled in escapes.
func ReachesOut(sql string) bool {
	for _, text := range token.FindAllString(sql, -1) {
		if spelledName.MatchString(text) {
			return true
		}
	}
	return outbound.MatchString(sql)
}

// Type is SELECT for a query, SCRIPT for several statements, and otherwise the
// first word, where BigQuery has a longer name such as CREATE_TABLE.
func Type(sql string) string {
	first, ended := "", false
	for _, text := range token.FindAllString(sql, -1) {
		switch {
		case strings.HasPrefix(text, "--"), strings.HasPrefix(text, "/*"), text[0] == '#':
		case text == ";":
			ended = true
		case ended:
			return "SCRIPT"
		case first == "":
			first = strings.ToUpper(text)
		}
	}
	if first == "WITH" || first == "FROM" || first == "(" {
		return "SELECT"
	}
	return first
}
