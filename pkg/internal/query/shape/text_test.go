package shape

import (
	"slices"
	"testing"

	"warehouse-mcp/pkg/internal/sql/sqltext"
)

var syntax = sqltext.Syntax{DollarStrings: true, EscapeStrings: true}

func TestLiteralsShareASkeletonOnlyWithinTheirClass(t *testing.T) {
	classes := [][]string{
		{"0", "2147483647"}, {"2147483648", "999999999999999999"}, {"1000000000000000000", "9223372036854775807"},
		{"5.0", "0.25"}, {"0.12345"}, {"0.1234567890123"}, {"1234567890123456789.5"},
		{"''", "'it''s'", "'2026-02-30'", "'é'"}, {"'5'", "'-5.5'"},
		{"'2026-01-01'", "'0001-12-31'", "'2026-01-01 10:00:00.5'"}, {"'2026-01-01 00:00:00'"}, {"'2026-01-01 10:00:00+00:00'"},
		{"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}, {"'pii_0123456789abcdef'", "'pii_0000000000010000'"},
	}
	withStandIns := len(classes)
	for _, alone := range []string{
		"'true'", "9223372036854775808", "9223372036854775809", "007", "008", "1e3", "1e4", "5.", ".5", "1_0", "0x1F",
		`'a\'`, `'b\'`, "E'a'", "E'b'", "$$a$$", "'a\n'", "'\u00a0'", "'open", "'open''", "'",
	} {
		classes = append(classes, []string{alone})
	}
	seen := map[Digest]int{}
	for i, class := range classes {
		skeleton := Lex(syntax, "x = "+class[0]).Skeleton
		if other, found := seen[skeleton]; found {
			t.Errorf("%s is taken for %s", class[0], classes[other][0])
		}
		seen[skeleton] = i
		for _, literal := range class {
			if Lex(syntax, "x = "+literal).Skeleton != skeleton {
				t.Errorf("%s differs from %s", literal, class[0])
			}
			for _, position := range []int{0, maxLiterals} {
				if i >= withStandIns {
					break
				}
				if other := standIn(literal, position); other == literal || Lex(syntax, "x = "+other).Skeleton != skeleton {
					t.Errorf("%s has the stand-in %s", literal, other)
				}
			}
		}
	}
}

func TestAConstantOfThePolicyNeverBecomesAHole(t *testing.T) {
	for _, literal := range []string{"5", "10000", "10001"} {
		for _, constant := range []string{"5", "10000", "10001"} {
			text, parameters := Lex(syntax, "id = "+literal), Parameters{true}
			compile := func(sql string) string { return "tenant = " + constant + " AND " + sql + " OFFSET 0) WHERE " + sql }
			template := text.Template(syntax, parameters, compile("id = "+literal), compile(text.WithStandIns(parameters)))
			if got := template.Fill([]string{"7"}); got != compile("id = 7") {
				t.Errorf("with %s: %s", literal, got)
			}
		}
	}
}

func TestSQLThatDiffersInMoreThanItsParametersHasNoTemplate(t *testing.T) {
	text := Lex(syntax, "id = 5")
	for compiled, withStandIns := range map[string]string{
		`id = 5 AS "id = 5"`: `id = 10000 AS "id = 10000"`, "id = 5 OFFSET 0": "id = 10000",
		"id = 5": "id = 10000 OFFSET 0", "id = 55": "id = 10000",
	} {
		if template := text.Template(syntax, Parameters{true}, compiled, withStandIns); template != nil {
			t.Errorf("%s gives %v", compiled, template)
		}
	}
}

func TestOnlyWhatTheParserReadAlikeIsAParameter(t *testing.T) {
	text := Lex(syntax, "a = -5 AND b = 'x'\n'y' AND c = N'z' AND d = 6 LIMIT 6")
	got := text.Parameters(map[int]string{4: "-5", 15: "xy", 31: "z", 44: "6"})
	if want := (Parameters{true, false, false, false, true, false}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
