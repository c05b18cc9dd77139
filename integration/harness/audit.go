package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

// AuditText reads the whole audit file.
func (g *Gateway) AuditText() string { return ReadFile(g.AuditFile) }

// AuditLine is the part of an audit record that tests compare.
type AuditLine struct {
	Event, Key, Role, Tool, Decision, Code, SQL string
	Datasets                                    []string
	Rows                                        int
	Truncated                                   bool
}

// AuditedCalls reads the audit lines of tool calls.
func (g *Gateway) AuditedCalls(t testing.TB) []AuditLine {
	t.Helper()
	return CallsIn(t, g.AuditText())
}

// CallsIn is AuditedCalls for a text that must hold nothing but audit lines.
func CallsIn(t testing.TB, log string) (lines []AuditLine) {
	t.Helper()
	for text := range strings.Lines(log) {
		var line AuditLine
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("audit line %q: %v", text, err)
		}
		if line.Event == "tool_call" {
			lines = append(lines, line)
		}
	}
	return lines
}
