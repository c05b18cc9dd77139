package twin

import (
	"database/sql"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

var tangledQueries = flag.Int("tangled", 800, "how many queries with clashing names are written for each engine; most are not valid")

// tangledTables have columns that are named like each other's, like aliases, and like what an engine makes of a repeated name.
var tangledTables = map[string][]string{"p": {"a", "b", "c", "t"}, "q": {"a", "d", "a_1"}, "r": {"e", "b", "p"}}

// tangler writes queries in which names clash as often as they can. It knows no scopes: the engine refuses what is not valid.
type tangler struct{ generator }

// one picks a way to go on. The engine's own come after those of all engines.
func (w tangler) one(depth int, standard []string, own map[config.Kind][]string) string {
	forms := slices.Concat(standard, own[w.engine.kind])
	if depth <= 0 {
		forms = standard[:1]
	}
	text := pick(w.generator, forms...)
	return word.ReplaceAllStringFunc(text, func(part string) string {
		switch part {
		case "COLUMN":
			return pick(w.generator, "a", "a", "a", "b", "b", "c", "d", "e", "t", "p", "a_1")
		case "ALIAS":
			return pick(w.generator, "t", "t", "u", "p", "q", "a")
		case "TABLE":
			return pick(w.generator, "p", "p", "q", "r")
		case "N":
			return pick(w.generator, "1", "2", "3", "4", "5")
		case "NAME":
			return w.one(1, []string{"COLUMN", "COLUMN", "COLUMN", "ALIAS.COLUMN"}, nil)
		case "VALUE":
			return w.value(depth - 1 - w.upTo(2))
		case "ITEM":
			return w.item(depth - 1)
		case "SOURCE":
			return w.source(depth - 1 - w.upTo(2))
		case "QUERY":
			return w.query(depth - 1)
		case "TAIL":
			return w.tail(depth)
		}
		return part
	})
}

func (w tangler) value(depth int) string {
	return w.one(depth, []string{"NAME", "NAME", "N", "NAME + VALUE", "(SELECT max(VALUE) FROM SOURCE)",
		"(SELECT VALUE FROM SOURCE TAIL LIMIT 1)",
		"(SELECT count(*) FROM SOURCE WHERE VALUE > 4)", "(QUERY LIMIT 1)", "max(NAME)", "sum(NAME) OVER ()",
		"CASE WHEN EXISTS (QUERY) THEN 1 END"}, map[config.Kind][]string{
		config.DuckDB: {"#N", "length(ALIAS::text)", "list_sum(list_transform([1, NAME], lambda COLUMN: VALUE))",
			"COLUMNS('COLUMN')", "NAME.abs()"},
		config.Postgres: {"length(ALIAS::text)", "ALIAS.to_json::text", "(ALIAS).COLUMN", "NAME::int"},
		config.SQLite:   {`"a:1"`, `"COLUMN"`},
		config.MySQL: {"`COLUMN`", `"COLUMN"`, "(SELECT NAME)", "NAME IN (QUERY)", "group_concat(NAME ORDER BY VALUE)",
			"sum(NAME) OVER (ORDER BY VALUE)", "(SELECT 1 HAVING VALUE > 4)"},
	})
}

func (w tangler) item(depth int) string {
	return w.one(max(1, depth), []string{"*", "*", "*", "ALIAS.*", "VALUE", "VALUE",
		"VALUE AS COLUMN", "VALUE AS COLUMN"}, map[config.Kind][]string{
		config.DuckDB: {"* EXCLUDE (NAME)", "* REPLACE (VALUE AS COLUMN)", "* RENAME (NAME AS COLUMN)", "unnest({'COLUMN': 1, 'x': 2})"},
		// Each of these gives a column a name.
		config.MySQL: {"VALUE 'COLUMN'", "'COLUMN'", "(NAME)", "+NAME"},
	})
}

func (w tangler) source(depth int) string {
	if depth <= 0 {
		return w.one(1, []string{"TABLE", "TABLE ALIAS"}, nil)
	}
	renamed := []string{"TABLE ALIAS(COLUMN, COLUMN)", "(QUERY) ALIAS(COLUMN, COLUMN)", "SOURCE, LATERAL (QUERY) ALIAS",
		"(SOURCE JOIN SOURCE USING (COLUMN)) ALIAS(COLUMN, COLUMN)", "SOURCE, unnest(ARRAY[VALUE]) ALIAS"}
	return w.one(depth, []string{"(QUERY) ALIAS", "(QUERY) ALIAS", "(QUERY) ALIAS", "(QUERY)", "SOURCE, SOURCE",
		"SOURCE JOIN SOURCE ON VALUE > 4",
		"SOURCE FULL JOIN SOURCE USING (COLUMN)", "SOURCE NATURAL LEFT JOIN SOURCE", "(SOURCE CROSS JOIN SOURCE) ALIAS",
		"SOURCE LEFT JOIN (SOURCE JOIN SOURCE ON VALUE > 4) ON true"}, map[config.Kind][]string{
		config.Postgres: renamed,
		config.DuckDB: append(renamed, "SOURCE SEMI JOIN SOURCE ON VALUE > 4", "SOURCE ANTI JOIN SOURCE USING (COLUMN)",
			"range(2) ALIAS(COLUMN, COLUMN)", "unnest([VALUE]) ALIAS(COLUMN, COLUMN)",
			"SOURCE UNPIVOT (COLUMN FOR k IN (COLUMN))", "SOURCE PIVOT (sum(COLUMN) FOR COLUMN IN (1, 2) GROUP BY COLUMN)"),
		config.SQLite: {"SOURCE, json_each(VALUE)", "json_each(VALUE), SOURCE", "(SOURCE)"},
		config.MySQL: {"(QUERY) ALIAS(COLUMN, COLUMN)", "SOURCE, LATERAL (QUERY) ALIAS", "SOURCE STRAIGHT_JOIN SOURCE", "(SOURCE, SOURCE)",
			"SOURCE RIGHT JOIN SOURCE USING (COLUMN)", "SOURCE NATURAL RIGHT JOIN SOURCE",
			"SOURCE, JSON_TABLE(json_array(VALUE), '$[*]' COLUMNS (COLUMN INT PATH '$')) ALIAS"},
	})
}

func (w tangler) tail(depth int) string {
	return w.one(max(1, depth), []string{"", "", "", "", "WHERE VALUE > 4", "GROUP BY VALUE", "GROUP BY NAME HAVING VALUE > 4",
		"HAVING VALUE > 4", "ORDER BY VALUE"},
		map[config.Kind][]string{
			config.DuckDB: {"GROUP BY ALL HAVING VALUE > 4", "QUALIFY sum(NAME) OVER (ORDER BY NAME) > VALUE"},
			config.MySQL:  {"GROUP BY NAME WITH ROLLUP", "GROUP BY NAME ORDER BY VALUE", "HAVING VALUE > 4 ORDER BY VALUE"},
		})
}

func (w tangler) query(depth int) string {
	return w.one(depth, []string{"SELECT ITEM FROM SOURCE TAIL", "SELECT ITEM FROM SOURCE TAIL", "SELECT ITEM, ITEM FROM SOURCE TAIL",
		"SELECT ITEM FROM SOURCE", "SELECT VALUE AS COLUMN", "SELECT DISTINCT ITEM FROM SOURCE",
		"SELECT ITEM, ITEM FROM SOURCE ORDER BY VALUE DESC LIMIT 2", "SELECT * FROM SOURCE UNION ALL SELECT * FROM SOURCE",
		"SELECT * FROM q UNION ALL SELECT * FROM r ORDER BY VALUE LIMIT 2", "SELECT ITEM FROM SOURCE EXCEPT SELECT ITEM FROM SOURCE",
		"WITH TABLE AS (QUERY) SELECT ITEM FROM SOURCE TAIL", "WITH w AS (QUERY) SELECT (SELECT max(NAME) FROM w) FROM SOURCE",
		"WITH w(COLUMN, COLUMN, COLUMN) AS (QUERY) SELECT ITEM FROM w, SOURCE"}, map[config.Kind][]string{
		config.DuckDB: {"SELECT ITEM FROM SOURCE UNION ALL BY NAME SELECT ITEM FROM SOURCE",
			"SELECT DISTINCT ON (VALUE) ITEM FROM SOURCE ORDER BY VALUE", "WITH w(COLUMN, COLUMN) AS (QUERY) SELECT ITEM FROM w"},
		config.MySQL: {"(QUERY) ORDER BY VALUE LIMIT 2", "(QUERY) UNION (QUERY) ORDER BY VALUE LIMIT 2"},
	})
}

// numberedTables fills each table with four rows of small numbers.
func (e storage) numberedTables(tables map[string][]string, texts ...string) (script string) {
	for name, columns := range tables {
		types, rows := map[string]string{}, []row{{}, {}, {}, {}}
		for at, column := range columns {
			if types[column] = "INTEGER"; slices.Contains(texts, column) {
				types[column] = "TEXT"
			}
			for i, r := range rows {
				r[column] = fmt.Sprint(1 + (i*(1+at%2*2)+at+len(columns))%7)
			}
		}
		script += e.plainTable(name, columns, types, rows)
	}
	return script
}

// dependsOnOthers reports whether new values in the columns that are not listed change a query's answer.
func (e engineSQL) dependsOnOthers(t *testing.T, db *sql.DB, query string, tables map[string][]string, listed []string) bool {
	before := askDirectly(t.Context(), db, query).normalized(false)
	must(db.Exec("BEGIN"))
	defer func() { must(db.Exec("ROLLBACK")) }()
	for name, columns := range tables {
		var changes []string
		for _, column := range columns {
			if !slices.Contains(listed, name+"."+column) {
				changes = append(changes, column+" = 9 - "+e.asInteger(column))
			}
		}
		if changes != nil {
			must(db.Exec("UPDATE " + name + " SET " + strings.Join(changes, ", ")))
		}
	}
	return !reflect.DeepEqual(before, askDirectly(t.Context(), db, query).normalized(false))
}

func TestNoEngineReadsAColumnThatIsNotListed(t *testing.T) {
	for _, e := range testedEngines {
		if e.asFiles {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			b, w := newTestDatabases(t, e), tangler{newGenerator(*firstSeed, e)}
			db := b.view(0, e.numberedTables(tangledTables)+e.numberedTables(dialecttest.ReadTables, "name")).DB
			defer db.Close()
			db.SetMaxOpenConns(1)
			cases := dialecttest.ReadCases(string(must(os.ReadFile("../../engine/" + string(e.kind) + "/dialect/testdata/reads.txt"))))
			ofOtherServer := 0
			for _, c := range cases {
				query := strings.ReplaceAll(c.SQL, "hr.", "")
				refusal := askDirectly(t.Context(), db, query).refusal
				if refusal != "" && e.sharesDialect {
					ofOtherServer++
				} else if refusal != "" || e.dependsOnOthers(t, db, query, dialecttest.ReadTables, c.Want) {
					t.Errorf("the case is wrong: %s %s", query, refusal)
				}
			}
			valid, inDoubt := 0, 0
			for range *tangledQueries {
				query := w.one(2+w.upTo(4), []string{"SELECT VALUE FROM SOURCE", "SELECT NAME FROM (QUERY) t", "QUERY"}, nil)
				listed, ok, err := dialecttest.ColumnsRead(b.dialect, query, tangledTables)
				if err != nil || mayNeverEnd.MatchString(query) && e.recursesUnasked || askDirectly(t.Context(), db, query).refusal != "" {
					continue
				}
				if !ok && e.sharesDialect {
					inDoubt++
					continue
				}
				if valid++; !ok || e.dependsOnOthers(t, db, query, tangledTables, listed) {
					t.Errorf("%s\nlists only %v, followed: %v", query, listed, ok)
				}
			}
			if t.Logf("%d valid queries, and %d in doubt", valid, inDoubt); valid < *tangledQueries/20 || ofOtherServer > len(cases)/5 {
				t.Error("too few queries are valid to test much")
			}
		})
	}
}

// mayNeverEnd matches a UNION in a CTE, which may name that CTE.
var mayNeverEnd = regexp.MustCompile(`WITH .* UNION `)
