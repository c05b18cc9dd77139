package shape

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"warehouse-mcp/pkg/internal/policy/masknotice"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// class is all that the compiler, or an engine that gives a literal its type, can learn of a compared literal.
type class struct {
	form  form
	value barrier.ValueClass
}

type form uint8

const (
	// noForm is for what engines may read in different ways, such as 1e3, 007, 0x1F, E'\n' and $$a$$.
	noForm form = iota
	int32Form
	int64Form
	decimalForm
	stringForm
	// pseudonymForm is a string that gets no notice when it is compared with pseudonyms.
	pseudonymForm
)

const maxLiteralBytes = 1000

func classOf(literal string) class {
	f := formOf(literal)
	if f == noForm {
		return class{}
	}
	return class{f, barrier.ClassOf(sqltext.LiteralValue(literal))}
}

func formOf(literal string) form {
	if len(literal) > maxLiteralBytes {
		return noForm
	}
	if literal[0] == '\'' {
		return formOfString(literal)
	}
	whole, fraction, hasPoint := strings.Cut(literal, ".")
	number, err := strconv.ParseInt(whole, 10, 64)
	switch {
	case err != nil || len(whole) > 1 && whole[0] == '0' || hasPoint && (fraction == "" || strings.Trim(fraction, "0123456789") != ""):
		return noForm
	case hasPoint:
		return decimalForm
	case number > math.MaxInt32:
		return int64Form
	}
	return int32Form
}

func formOfString(literal string) form {
	isOdd := func(r rune) bool { return r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r) }
	// A string that is left open has an odd number of quotes.
	if strings.Count(literal, "'")%2 != 0 || !strings.HasSuffix(literal, "'") || strings.ContainsFunc(literal, isOdd) {
		return noForm
	}
	if masknotice.IsPseudonym(strings.Trim(literal, `'"`)) {
		return pseudonymForm
	}
	return stringForm
}

// standIn makes a literal of the same class that differs from this one, and from the stand-in at any other position.
func standIn(literal string, position int) string {
	format := standInFormats[classOf(literal)]
	if first := spell(format, 2*position); first != literal {
		return first
	}
	return spell(format, 2*position+1)
}

func spell(format string, n int) string {
	const fiveDigits = 10_000
	return fmt.Sprintf(format, fiveDigits+n, time.Date(2000, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
}

// standInFormats lacks the classes that have too few values, as that of 'true' has. Their literals stay in the shape.
var standInFormats = func() map[class]string {
	formats := map[class]string{}
	for _, format := range []string{
		"%[1]d", "1000000%[1]d", "10000000000000%[1]d", "%[1]d.5", "%[1]d.00005", "%[1]d.0000000000005", "10000000000000%[1]d.5",
		"'s%[1]d'", "'%[1]d'", "'10000000000000%[1]d'", "'pii_%016[1]d'",
		"'%[2]s'", "'%[2]s 00:00:00'", "'%[2]s 00:00:00+00:00'", "'00000000-0000-0000-0000-%012[1]d'",
	} {
		formats[classOf(spell(format, 0))] = format
	}
	return formats
}()
