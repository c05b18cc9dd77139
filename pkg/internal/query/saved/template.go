package saved

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/sqltext"
	"warehouse-mcp/pkg/internal/suggest"
)

// template is a saved query's SQL, read once for all roles.
type template struct {
	*config.Query
	guard guard.Guard
	// blank is the SQL with a constant in the place of each site, and the same offsets.
	blank string
	// facts are those of blank, without a role's datasets.
	facts       *dialect.Facts
	sites       []*site
	comparisons []*comparison
	problems    config.Problems
}

// site is one {{name}} in the SQL.
type site struct {
	sqltext.Span
	parameter *config.Parameter
	// comparison is set where the site is one of its operands.
	comparison *comparison
	// inList is set for an item of IN (…) or […], and isOutput for an item of a select list.
	inList, isOutput bool
	// countsRows is set in a LIMIT, OFFSET or FETCH.
	countsRows bool
	// lacksContext is set where nothing around a placeholder would give it a type, as in $1 IS NULL.
	lacksContext bool
	// needsParens is set after INTERVAL, where a grammar may take a constant but no cast.
	needsParens bool
}

var (
	placeholder        = regexp.MustCompile(`\{\{\s*([\pL_][\pL\pN_]*)\s*\}\}`)
	startsAPlaceholder = regexp.MustCompile(`^` + placeholder.String())
)

func newTemplate(query *config.Query, g guard.Guard, connectionOf map[string]string) *template {
	t := &template{Query: query, guard: g}
	if query.Connection == "" {
		t.reject(-1, "there are several connections, and it names none")
	} else if t.findSites(); t.problems == nil {
		t.parse(connectionOf)
	}
	if t.problems == nil {
		r := reader{template: t, ctes: map[string][]*level{}}
		r.query(readTree(g.Dialect.Syntax(), t.blank, t.sites), nil)
		for _, s := range t.sites {
			if p := s.parameter; p.List && !s.inList {
				t.reject(s.Start, "{{%s}} is a list, which can only be an item of a list; write column IN ({{%[1]s}})", p.Name)
			}
		}
	}
	return t
}

// reject gives the place within SQL of several lines too, since a YAML value has only one position.
func (t *template) reject(offset int, format string, args ...any) {
	where := ""
	if offset >= 0 && strings.Contains(t.SQL.Text, "\n") {
		where = fmt.Sprintf(", line %d of its sql", 1+strings.Count(t.SQL.Text[:offset], "\n"))
	}
	t.problems = append(t.problems, config.Problem{At: t.SQL.At, Message: "query " + t.Name + where + ": " + fmt.Sprintf(format, args...)})
}

func (t *template) findSites() {
	sql, offset, used := t.SQL.Text, 0, map[string]bool{}
	blank := []byte(sql)
	for token := range t.guard.Dialect.Syntax().Tokens(sql) {
		start := offset
		offset += len(token.Text)
		switch token.Kind {
		case sqltext.Word, sqltext.QuotedName, sqltext.Literal:
			t.checkToken(start, token, used)
		case sqltext.Symbol:
			match := startsAPlaceholder.FindStringSubmatch(sql[start:])
			if match == nil {
				continue
			}
			used[match[1]] = true
			if s := t.newSite(start, match[0], match[1]); s != nil {
				t.sites = append(t.sites, s)
				copy(blank[start:], fmt.Sprintf("%-*s", len(match[0]), " 0"))
			}
		}
	}
	t.blank = string(blank)
	for _, p := range t.Parameters {
		if !used[p.Name] {
			message := fmt.Sprintf("query %s never uses its parameter %s; write {{%[2]s}} in its sql, or take the parameter out", t.Name, p.Name)
			t.problems = append(t.problems, config.Problem{At: p.At, Message: message})
		}
	}
}

func (t *template) checkToken(start int, token sqltext.Token, used map[string]bool) {
	if strings.HasPrefix(sqltext.Fold(strings.TrimLeft(token.Text, "\"`[")), dialect.ReservedPrefix) && token.Kind != sqltext.Literal {
		t.reject(start, "names that start with %s are reserved", dialect.ReservedPrefix)
	}
	for _, match := range placeholder.FindAllStringSubmatch(token.Text, -1) {
		used[match[1]] = true
		if token.Kind == sqltext.QuotedName {
			t.reject(start, "{{%s}} is inside a quoted name; an argument is a value and never a name, so write it without quotes", match[1])
			continue
		}
		joined := "'%' || {{" + match[1] + "}} || '%'"
		if t.guard.Dialect.Syntax().Synonyms {
			joined = "CONCAT('%', {{" + match[1] + "}}, '%')"
		}
		t.reject(start, "{{%s}} is inside a string, where no argument is bound; write it without quotes, and join it to other text as in %s",
			match[1], joined)
	}
}

func (t *template) newSite(start int, text, name string) *site {
	var names []string
	for i, p := range t.Parameters {
		if names = append(names, p.Name); p.Name == name {
			return &site{Span: sqltext.Span{Start: start, End: start + len(text)}, parameter: &t.Parameters[i]}
		}
	}
	t.reject(start, "{{%s}} is not among its parameters%s", name, suggest.Hint(name, names))
	return nil
}

// parse finds the mistakes that would keep every role from running the query.
func (t *template) parse(connectionOf map[string]string) {
	parsed, err := t.guard.Parse(t.blank, nil)
	if err == nil {
		t.facts = parsed.Facts()
		if t.facts.Parameters > 0 {
			t.reject(-1, "its sql has a placeholder of the engine's; declare a parameter, and write {{name}}")
			return
		}
		err = guard.CheckShape(t.facts)
	}
	if err != nil {
		advice := ""
		if strings.Contains(err.Error(), `"0"`) && t.sites != nil {
			advice = " (each {{name}} was read as 0: it can stand only where a value can, so write CAST({{name}} AS type) for a typed one)"
		}
		t.reject(-1, "%s%s", fault.From(err).Message, advice)
		return
	}
	for _, table := range t.facts.Tables {
		name := table.Path[0]
		switch connection := connectionOf[name]; {
		case table.CTE || len(table.Path) > 1 || connection == t.Connection:
		case connection != "":
			t.reject(table.Span.Start, "dataset %s is on connection %s, not %s; a query reads one connection", name, connection, t.Connection)
		default:
			t.reject(table.Span.Start, "there is no dataset %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(connectionOf))))
		}
	}
}
