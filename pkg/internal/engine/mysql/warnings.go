package mysql

import (
	"fmt"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
)

// cuttingWords are parts of the names of what can make the server cut an answer with only a warning.
// The driver hides the count of warnings, so a query that holds one costs another round trip.
var cuttingWords = []string{
	"concat", "recursive", "json", "->", "repeat", "space", "pad", "replace", "insert", "hex", "base64", "quote", "_set", "regexp", "rlike",
	"weight_string", "compress",
}

var valueTooLong = engine.Failure{
	Code: fault.TooExpensive, OutOfRoom: true,
	Summary: "the query makes a value longer than the warehouse allows; work on shorter text",
}

var (
	listTooLong = engine.Failure{
		Code: fault.TooExpensive, OutOfRoom: true,
		Summary: fmt.Sprintf("GROUP_CONCAT or a JSON aggregate makes a value of over %d MiB; aggregate fewer rows", maxRowBytes>>20),
	}
	recursionTooDeep = engine.Failure{
		Code:    fault.TooExpensive,
		Summary: "a recursive query ran past the warehouse's limit on iterations, 1,000 by default; give it a condition that ends it sooner",
	}
	regexpTooCostly = engine.Failure{
		Code: fault.TooExpensive, Summary: "a regular expression needs too much time or memory; simplify it, or use LIKE",
	}
)

// cutWarnings holds, by number, the warnings after which an answer is not the one asked for.
var cutWarnings = map[string]engine.Failure{
	"1139": regexpTooCostly, // MariaDB takes the value for one that does not match
	"1260": listTooLong,
	"1301": valueTooLong, // it has become NULL
	"1931": recursionTooDeep,
}

// clearWarnings drops those of an earlier statement, which MariaDB keeps until one reads a table.
func (c *conn) clearWarnings() error { return c.exec("SELECT 1 FROM (SELECT 1) AS t") }

// refuseCutAnswer reads the warnings of the statement that has just ended.
func (c *conn) refuseCutAnswer() error {
	var cut *engine.Failure
	err := c.each("SHOW WARNINGS", func(row []string) {
		if failure, cuts := cutWarnings[row[1]]; cuts && cut == nil {
			cut = &failure
		}
	})
	if cut != nil {
		return cut
	}
	return err
}
