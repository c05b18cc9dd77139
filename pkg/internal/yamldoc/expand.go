package yamldoc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// variablePattern matches $${, a variable, or else a stray ${.
var variablePattern = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)(:-[^{}]*)?\})?`)

// expand replaces ${NAME} and ${NAME:-default} in one pass, so that a
// variable's value is never expanded in its turn. Unlike os.Expand, it leaves
// $NAME alone, which SQL may hold, and reports a malformed ${.
func (r *Reader) expand(n *Node, what string) (string, []error) {
	if !strings.Contains(n.Text, "${") {
		return n.Text, nil
	}
	var errs []error
	expanded := variablePattern.ReplaceAllStringFunc(n.Text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			errs = append(errs, errors.New("write ${NAME} or ${NAME:-default} for a variable, and $${ for a literal ${"))
			return ""
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		if value := r.Getenv(name); value != "" {
			return value
		}
		if !hasFallback && r.StandIn != nil {
			return r.StandIn(n.At, what, name)
		} else if !hasFallback {
			errs = append(errs, fmt.Errorf("the variable %s is unset or empty; set it, or write ${%[1]s:-default}", name))
		}
		return fallback
	})
	return expanded, errs
}
