package twin

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"warehouse-mcp/integration/testenv"
	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine/all"
	"warehouse-mcp/pkg/internal/sql/dialecttest"
)

// corpus is some public queries, and the script that makes their tables.
type corpus struct {
	script  string
	queries []string
}

func sqlEvalCorpora(t *testing.T) map[string]corpus {
	corpora := map[string]corpus{}
	for line := range bytes.Lines(must(os.ReadFile(testenv.Data(t, "sql-eval/queries.jsonl")))) {
		var q struct{ Dialect, DB, SQL string }
		if check(json.Unmarshal(line, &q)); q.Dialect != "postgres" {
			continue
		}
		c := corpora[q.DB]
		if c.script == "" {
			c.script = string(must(os.ReadFile(testenv.Data(t, "sql-eval/postgres/"+q.DB+".sql"))))
		}
		// The tables of one database are in a schema of their own.
		c.script = strings.ReplaceAll(c.script, "consumer_div.", "")
		c.queries = append(c.queries, strings.ReplaceAll(q.SQL, "consumer_div.", ""))
		corpora[q.DB] = c
	}
	return corpora
}

func benchmarkCorpus(suite, load string) corpus {
	db := filled("duckdb", ":memory:", "")
	defer db.Close()
	must(db.Exec(load))
	tables := textsFrom(db, "SELECT sql FROM duckdb_tables()")
	return corpus{strings.Join(tables, "\n"), textsFrom(db, "SELECT query FROM "+suite+"_queries()")}
}

func textsFrom(db *sql.DB, query string) (texts []string) {
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		var text string
		check(rows.Scan(&text))
		texts = append(texts, text)
	}
	check(rows.Err())
	return texts
}

// dependenciesOf asks Postgres which columns a view of the query would depend on.
func dependenciesOf(db *sql.DB, query string) (columns []string, ok bool) {
	query = strings.TrimRight(query, "; \n")
	if _, err := db.Exec("CREATE VIEW asked AS SELECT 1 FROM (" + query + "\n) whole"); err != nil {
		return nil, false
	}
	defer func() { must(db.Exec("DROP VIEW asked")) }()
	return sortedSet(textsFrom(db, `SELECT a.attrelid::regclass::text || '.' || a.attname FROM pg_rewrite r
		JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
		JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid WHERE r.ev_class = 'asked'::regclass`)), true
}

// innerStar matches a star in a subquery. To Postgres, a view depends on all of its columns.
var innerStar = regexp.MustCompile(`(?is)\(\s*SELECT\s+(\w+\.)?\*|,\s*\*\s+FROM`)

func TestPublicQueriesListTheColumnsThatPostgresBinds(t *testing.T) {
	corpora, server := sqlEvalCorpora(t), postgres.Get(t)
	corpora["tpch"], corpora["tpcds"] = benchmarkCorpus("tpch", "CALL dbgen(sf = 0)"), benchmarkCorpus("tpcds", "CALL dsdgen(sf = 0)")
	dsn, compared, equal := server.CreateDatabase(t), map[config.Kind]int{}, map[config.Kind]int{}
	db := must(sql.Open("pgx", dsn+"&default_query_exec_mode=exec"))
	defer db.Close()
	for _, c := range corpora {
		server.Exec(t, dsn, "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+c.script)
		tables := map[string][]string{}
		for _, name := range textsFrom(db, `SELECT table_name || '.' || column_name FROM information_schema.columns
			WHERE table_schema = 'public' ORDER BY ordinal_position`) {
			table, column, _ := strings.Cut(name, ".")
			tables[table] = append(tables[table], column)
		}
		for _, query := range c.queries {
			want, isValid := dependenciesOf(db, query)
			for _, kind := range []config.Kind{config.Postgres, config.DuckDB, config.SQLite, config.BigQuery} {
				got, ok, err := dialecttest.ColumnsRead(all.Dialect(kind), query, tables)
				if err != nil || !isValid {
					continue // it is not in this dialect
				}
				compared[kind]++
				isPadded := slices.ContainsFunc(got, func(column string) bool { return !slices.Contains(want, column) })
				if slices.Equal(got, want) {
					equal[kind]++
				} else if !ok || isPadded || !innerStar.MatchString(query) {
					t.Errorf("%s: %s\ngot  %v\nwant %v", kind, query, got, want)
				}
			}
		}
	}
	if t.Logf("compared %v, equal %v", compared, equal); compared[config.Postgres] < 350 {
		t.Error("too few queries were compared")
	}
}
