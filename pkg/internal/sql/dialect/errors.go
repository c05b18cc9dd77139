package dialect

import (
	"strings"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/fault"
)

// SyntaxError reports a mistake at a byte offset of sql. It counts columns in characters, as an editor does.
// It cuts the message, since that of an unclosed quote may hold all the rest of the text.
func SyntaxError(sql string, offset int, message string) *fault.Error {
	const maxMessageChars = 200
	before := sql[:min(max(offset, 0), len(sql))]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return fault.New(fault.SyntaxError, "line %d, column %d: %.*s", line, column, maxMessageChars, message)
}
