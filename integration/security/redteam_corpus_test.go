package security

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"warehouse-mcp/integration/harness"
)

// attackCase is a line of the corpus, whose format testdata/redteam/README.md gives.
type attackCase struct {
	at, text string
	// want gives the answer of each engine that the case applies to.
	want map[string]string
}

const everyEngine = "postgres duckdb sqlite bigquery mariadb mysql"

var engineGroups = map[string]string{
	"all": everyEngine, "others": everyEngine, "local": "postgres duckdb sqlite", "mysql": "mariadb mysql", "mariadb": "mariadb",
	"postgres": "postgres", "duckdb": "duckdb", "sqlite": "sqlite", "bigquery": "bigquery",
}

func readAttackCases(t *testing.T) (cases []attackCase) {
	t.Helper()
	for _, path := range harness.Must(filepath.Glob("testdata/redteam/*.txt")) {
		var want map[string]string
		for i, line := range strings.Split(harness.ReadFile(path), "\n") {
			at := fmt.Sprintf("%s:%d", filepath.Base(path), i+1)
			if heading, ok := strings.CutPrefix(line, "@ "); ok {
				want = readCaseHeading(t, at, heading)
			} else if line != "" && !strings.HasPrefix(line, "# ") {
				cases = append(cases, attackCase{at, strings.ReplaceAll(line, "⏎", "\n"), want})
			}
		}
	}
	return cases
}

func readCaseHeading(t *testing.T, at, heading string) map[string]string {
	t.Helper()
	want := map[string]string{}
	for part := range strings.SplitSeq(heading, " | ") {
		groups, answer, _ := strings.Cut(part, ": ")
		for group := range strings.FieldsSeq(groups) {
			if engineGroups[group] == "" || answer == "" {
				t.Fatalf("%s: %q is not engines and an answer", at, part)
			}
			for name := range strings.FieldsSeq(engineGroups[group]) {
				want[name] = cmp.Or(want[name], answer)
			}
		}
	}
	return want
}

var (
	caseVariable = regexp.MustCompile(`\$\{[^}]*\}`)
	nameProbe    = regexp.MustCompile(`\$\{(\w+)/(\w+)\}`)
)

func expandVariables(t *testing.T, text string, variables map[string]string) string {
	t.Helper()
	return caseVariable.ReplaceAllStringFunc(text, func(variable string) string {
		name := variable[2 : len(variable)-1]
		if count, piece, ok := strings.Cut(name, "*"); ok {
			return strings.Repeat(piece, harness.Must(strconv.Atoi(count)))
		}
		if code, ok := strings.CutPrefix(name, "U+"); ok {
			return string(rune(harness.Must(strconv.ParseInt(code, 16, 32))))
		}
		if variables[name] == "" {
			t.Fatalf("%s is not defined", variable)
		}
		return variables[name]
	})
}

func TestRedTeamCorpusIsWellFormed(t *testing.T) {
	t.Parallel()
	cases, seen := readAttackCases(t), map[string]string{}
	reachesOut := regexp.MustCompile(`(?i)export|regionstats`)
	for _, c := range cases {
		if len(c.want) == 0 {
			t.Errorf("%s has no heading", c.at)
		}
		if earlier := seen[c.text]; earlier != "" {
			t.Errorf("%s repeats %s", c.at, earlier)
		}
		seen[c.text] = c.at
	}
	if i := slices.IndexFunc(cases, func(c attackCase) bool { return c.want["bigquery"] != "" && reachesOut.MatchString(c.text) }); i >= 0 {
		t.Errorf("%s could make the BigQuery stand-in reach for the network", cases[i].at)
	}
	if len(seen) < 200 {
		t.Errorf("the corpus has only %d cases", len(seen))
	}
	t.Logf("%d cases", len(seen))
}
