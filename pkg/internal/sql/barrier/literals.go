package barrier

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// ComparedLiterals gives the value of each literal that a WHERE or a join condition compares with one other operand, by its offset:
//
//	SELECT 1 FROM t WHERE id IN (5, 6) AND lower(title) LIKE 'a%'
//
// Such a literal is only a value. Elsewhere one may be a position, a name or a type's length, or have to match another.
func ComparedLiterals(statement dialect.Statement) map[int]string {
	found := comparedLiterals{}
	found.inQuery(statement.Outline())
	return found
}

type comparedLiterals map[int]string

func (found comparedLiterals) inQuery(s *dialect.Select) {
	if s == nil {
		return
	}
	for _, inner := range s.CTEsAndBranches {
		found.inQuery(inner)
	}
	for _, source := range s.Sources {
		found.inQuery(source.Query)
	}
	predicates := slices.Concat(s.Where, s.On)
	found.inPredicates(predicates)
	found.inSubqueries(predicates)
	// An engine matches these with the keys of GROUP BY by their text.
	if !s.Grouped {
		found.inSubqueries(slices.Concat(s.Outputs, s.Having))
	}
}

func (found comparedLiterals) inSubqueries(exprs []dialect.Expr) {
	for _, e := range exprs {
		found.inQuery(e.Query)
		found.inSubqueries(e.Args)
	}
}

func (found comparedLiterals) inPredicates(predicates []dialect.Expr) {
	isLiteral := func(e dialect.Expr) bool { return e.Op == dialect.Literal }
	for _, e := range predicates {
		var literals []dialect.Expr
		switch {
		case e.Op == dialect.Logic:
			found.inPredicates(e.Args)
		case e.Op != dialect.Compare && e.Op != dialect.Like || len(e.Args) < 2:
		case !isLiteral(e.Args[0]) && all(e.Args[1:], isLiteral):
			literals = e.Args[1:]
		case len(e.Args) == 2 && isLiteral(e.Args[0]) && !isLiteral(e.Args[1]):
			literals = e.Args[:1]
		}
		for _, literal := range literals {
			if literal.Offset > 0 && !literal.KnownValid {
				found[literal.Offset] = literal.Value.Text
			}
		}
	}
}

// ValueClass has a bit for each test that value.go makes of a literal's value.
// [Plan] decides alike for two texts whose compared literals differ only within their classes.
type ValueClass uint32

// ClassOf classifies the value of a number or a string.
func ClassOf(text string) ValueClass {
	// Most keys are such numbers, which need no regular expression.
	if 0 < len(text) && len(text) <= 18 && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		return wholeNumberClass
	}
	return classify(text)
}

var wholeNumberClass = classify("1")

func classify(text string) (class ValueClass) {
	const uuidLength, yearLength = 36, 4
	literal := dialect.StringLiteral("", text)
	// What stands before each parsesAs only saves time.
	startsWithYear := len(text) > yearLength && text[yearLength] == '-' && text[0] <= '9'
	for bit, passes := range [...]bool{
		shortNumber.MatchString(text),
		fewDecimals.MatchString(text),
		isSafePattern(value{kind: schema.Text, literal: &literal}),
		startsWithYear && parsesAs(text, schema.Date),
		startsWithYear && parsesAs(text, schema.Timestamp),
		startsWithYear && parsesAs(text, schema.Instant),
		len(text) == uuidLength && parsesAs(text, schema.UUID),
		strings.HasSuffix(text, "e") && parsesAs(text, schema.Bool),
	} {
		if passes {
			class |= 1 << bit
		}
	}
	return class
}
