package condition

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

const casesFile = "testdata/conditions.txt"

// cases returns the file, and its conditions: the lines that are not indented.
func cases(tb testing.TB) (file string, conditions []string) {
	tb.Helper()
	data, err := os.ReadFile(casesFile)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "\t") {
			conditions = append(conditions, strings.TrimSuffix(line, "\n"))
		}
	}
	return string(data), conditions
}

func TestParse(t *testing.T) {
	want, conditions := cases(t)
	var all strings.Builder
	for _, text := range conditions {
		expr, err := Parse(text)
		result := strings.ReplaceAll(fmt.Sprintf("%#v", expr), "condition.", "")
		if err != nil {
			result = "error: " + err.Error()
		}
		got := text + "\n\t" + result + "\n"
		all.WriteString(got)
		if !*update && !strings.Contains(want, got) {
			t.Errorf("not in %s:\n%s", casesFile, got)
		}
	}
	if *update {
		if err := os.WriteFile(casesFile, []byte(all.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestParseBounds(t *testing.T) {
	for want, text := range map[string]string{
		"longer than": strings.Repeat("a", maxBytes+1),
		"nests more":  strings.Repeat("(", 20000) + "a" + strings.Repeat(")", 20000),
		"chains more": strings.Repeat("NOT ", 10000) + "a",
		"without NUL": "a = '\x00'",
		"is empty":    " \n",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUses(t *testing.T) {
	expr, err := Parse("NOT :z AND a IN (:y, :z) OR :x IN (SELECT b FROM d WHERE c IN ::l AND e IN (SELECT f " +
		"FROM c WHERE g BETWEEN 1 AND :w))")
	if err != nil {
		t.Fatal(err)
	}
	scalars, lists := Attributes(expr)
	if !slices.Equal(scalars, []string{"w", "x", "y", "z"}) || !slices.Equal(lists, []string{"l"}) {
		t.Errorf("attributes are %v and %v", scalars, lists)
	}
	if got := Datasets(expr); !slices.Equal(got, []string{"c", "d"}) {
		t.Errorf("datasets are %v", got)
	}
}
