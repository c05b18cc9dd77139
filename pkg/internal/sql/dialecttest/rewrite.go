package dialecttest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// visible lists the caller's datasets. Each has the columns id and wiki, and
// is a view of the table of its name in the schema raw.
var visible = []string{"edits", "wikis"}

func datasets(name string) []schema.Column {
	if !slices.Contains(visible, name) {
		return nil
	}
	return []schema.Column{{Name: "id"}, {Name: "wiki"}}
}

const viewStart = "SELECT id AS id, wiki AS wiki FROM "

// View is the SQL of a dataset's view.
func View(dataset string) string { return viewStart + "raw." + dataset }

// CheckForCaller takes sql through the guard, for a caller who has the datasets edits and wikis.
func CheckForCaller(d dialect.Dialect, sql string) (dialect.Statement, error) {
	g := guard.Guard{Dialect: d}
	statement, err := g.Parse(sql, datasets)
	if err != nil {
		return nil, err
	}
	return statement, g.CheckForCaller(statement.Facts(), visible)
}

// Rewrite is CheckForCaller and the rewriter. It fails the test if a refusal is not fit
// for a caller, or if the result, parsed again, is more than the guard allowed.
func Rewrite(tb testing.TB, d dialect.Dialect, sql string) (dialect.Assembled, error) {
	tb.Helper()
	statement, err := CheckForCaller(d, sql)
	if err != nil {
		if fault.From(err).Code == fault.Internal {
			tb.Errorf("%s: %q gives %#v, which is no refusal", d.Name(), sql, err)
		}
		return dialect.Assembled{}, err
	}
	viewOf := func(table dialect.TableRef) dialect.View { return dialect.View{SQL: View(table.Path[0])} }
	assembled := rewrite.Query(sql, statement, viewOf, 100)
	for _, text := range slices.Compact([]string{assembled.SQL, cmp.Or(assembled.NamesSQL, assembled.SQL)}) {
		if breach := Breach(d, text); breach != "" {
			tb.Errorf("%s: %q became %q, which %s", d.Name(), sql, text, breach)
		}
	}
	return assembled, nil
}

// addedFunction is the one that a dynamically typed dialect may put into a caller's sums.
const addedFunction = dialect.ReservedPrefix + "_not_a_number"

// viewOpening matches a view as a CTE, or as a subquery in its reference's place.
var viewOpening = regexp.MustCompile(`((` + dialect.ReservedPrefix + `_\d+|edits.?|wikis.?) AS (NOT MATERIALIZED )?|[\x00- ])` +
	`\((SELECT \* FROM \()*` + viewStart + `$`)

// Breach says how rewritten SQL fails to be one allowed query that reads
// physical tables only inside policy views. It is empty if the SQL is one.
func Breach(d dialect.Dialect, sql string) string {
	statement, err := d.Parse(sql, func(string) []schema.Column { return nil })
	if err != nil && fault.From(err).Code == fault.TooExpensive {
		return "" // the wrapper took it past a bound of the parser's
	} else if err != nil {
		return "does not parse: " + err.Error()
	}
	facts := *statement.Facts()
	// The views have reserved names, and what is unsupported was judged as the caller wrote it.
	facts.CTEs, facts.Unsupported = nil, nil
	facts.Functions = slices.DeleteFunc(slices.Clone(facts.Functions), func(name string) bool { return name == addedFunction })
	if err := (guard.Guard{Dialect: d}).Check(&facts); err != nil {
		return "is refused: " + err.Error()
	}
	for _, table := range facts.Tables {
		before := sql[max(table.Span.Start-120, 0):table.Span.Start]
		if inView := len(table.Path) == 2 && viewOpening.MatchString(before); !table.CTE && !inView {
			return "reads " + strings.Join(table.Path, ".") + " outside a view"
		}
	}
	return ""
}
