package twin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// layer is one SELECT of a view, or of a dataset's sql. It gives the columns that it reads, so any can stand on any other.
type layer struct {
	// sql reads $from under the alias r. $columns lists the columns of r, with those of computes in their place.
	sql      string
	computes map[string]string
	// drops is set if it leaves out the rows whose org is not open.
	drops bool
	// swaps is set if it exchanges the names in swappedNames.
	swaps bool
	// nesting says how it reads the layer below: by a view's name, or as text in this format.
	nesting string
}

const (
	orgIsOpen    = "r.org IN ('a', 'b')"
	openOrgs     = "SELECT o.org FROM orgs o WHERE o.state = 'open'"
	allOfLayer   = "SELECT $columns FROM $from r"
	asSubquery   = "subquery"
	asCTE        = "cte"
	failingExtra = "TRAP"

	limitedToOpenOrgs = " ORDER BY CASE WHEN " + orgIsOpen + " THEN 0 ELSE 1 END LIMIT (SELECT count(*) FROM $from r WHERE " + orgIsOpen + ")"
)

var swappedNames = map[string]string{"n": "code", "code": "n", "ref": "title", "title": "ref"}

// These many, at the start of each list, are drawn more often.
const commonKeepingLayers, commonDroppingLayers = 6, 9

var keepingLayers = []layer{
	{sql: "SELECT * FROM $from r"},
	{sql: allOfLayer},
	{sql: allOfLayer, swaps: true},
	{sql: allOfLayer, swaps: true},
	{sql: allOfLayer, computes: map[string]string{"who": "CAST(r.who || '' AS TEXT)", "extra": "upper(r.extra)"}},
	{sql: "SELECT r.* FROM $from r LEFT JOIN orgs o ON o.org = r.org"},
	{sql: "SELECT DISTINCT $columns FROM $from r"},
	{sql: allOfLayer + " GROUP BY $groups"},
	{sql: allOfLayer + " ORDER BY r.id LIMIT 100000"},
	{sql: "SELECT $columns FROM (SELECT r.*, rank() OVER (PARTITION BY r.org ORDER BY r.id) AS place FROM $from r) r"},
	{sql: allOfLayer + " WHERE r.id < 6 UNION ALL " + allOfLayer + " WHERE r.id >= 6"},
}

var droppingLayers = []layer{
	{sql: "SELECT * FROM $from r WHERE " + orgIsOpen},
	{sql: allOfLayer + " WHERE " + orgIsOpen, swaps: true},
	// A planner runs a costly test after a caller's cheap one.
	{sql: allOfLayer + " WHERE lower(upper(lower(upper(r.org || '.')))) IN ('a.', 'b.')"},
	{sql: allOfLayer + " WHERE r.org IN (" + openOrgs + ")"},
	// Even SQLite, which keeps to the order of a query's tests, tries these two last.
	{sql: "SELECT * FROM $from r WHERE EXISTS (" + openOrgs + " AND o.org = r.org)"},
	{sql: allOfLayer + " WHERE NOT EXISTS (SELECT 1 WHERE r.org IS NULL OR NOT " + orgIsOpen + ")"},
	{sql: "SELECT r.* FROM $from r JOIN orgs o ON o.org = r.org AND o.state = 'open'"},
	{sql: "SELECT $columns FROM orgs o JOIN $from r ON o.org = r.org WHERE o.state = 'open'", computes: map[string]string{"org": "o.org"}},
	{sql: allOfLayer + " LEFT JOIN orgs o ON o.org = r.org WHERE o.state = 'open'"},
	// This one has no WHERE and no inner join.
	{sql: "SELECT $columns FROM (SELECT 'a' AS org UNION ALL SELECT 'b') o JOIN $from r USING (org)"},
	{sql: allOfLayer + " GROUP BY $groups HAVING max(r.org) IN ('a', 'b')"},
	{sql: "SELECT $columns FROM (SELECT r.*, max(r.org) OVER (PARTITION BY r.id) AS top FROM $from r) r WHERE r.top IN ('a', 'b')"},
	{sql: allOfLayer + " WHERE r.org = 'a' UNION ALL " + allOfLayer + " WHERE r.org = 'b'"},
	{sql: allOfLayer + " EXCEPT " + allOfLayer + " WHERE r.org IS NULL OR NOT " + orgIsOpen},
	{sql: allOfLayer + limitedToOpenOrgs},
}

// layers draws a view, lowest layer first. Most are shallow.
func (d generator) layers(drops bool) []layer {
	layers := make([]layer, 1)
	if d.seldom(2) {
		layers = make([]layer, pick(d, 2, 2, 3))
	}
	keeping, dropping := keepingLayers, droppingLayers
	if !d.seldom(2) {
		keeping, dropping = keeping[:commonKeepingLayers], dropping[:commonDroppingLayers]
	}
	for i := range layers {
		layers[i] = pick(d, keeping...)
	}
	if drops {
		at := d.upTo(len(layers))
		layers[at] = pick(d, dropping...)
		layers[at].drops = true
	}
	for i := range layers {
		layers[i] = layers[i].spelled(d.engine.engineSQL)
		layers[i].nesting = pick(d, "", "", asSubquery, asCTE)
	}
	return layers
}

// withFailingColumn adds a column that fails in hidden rows. It goes on top and no filter reads it: or else the view would fail by itself.
func (d generator) withFailingColumn(s *dataset, layers []layer) []layer {
	filtersLate := slices.ContainsFunc(s.grants, func(g *grant) bool { return strings.Contains(g.filter.condition, " IN ") })
	if !d.oneIn(4) || d.engine.asFiles || d.engine.computesViewsFirst && filtersLate {
		return layers
	}
	name := pick(d, "who", "title")
	failure := overflowsAtZero("CASE WHEN r.extra = '" + failingExtra + "' THEN 0 ELSE 1 END")
	computes := map[string]string{name: fmt.Sprintf("CAST(CASE WHEN %s >= 0 THEN r.%s END AS TEXT)", failure, name)}
	return append(layers, layer{sql: allOfLayer, computes: computes, nesting: pick(d, "", asSubquery)}.spelled(d.engine.engineSQL))
}

func (l layer) spelled(e engineSQL) layer {
	l.sql, l.computes = e.respell(l.sql), maps.Clone(l.computes)
	for name, sql := range l.computes {
		l.computes[name] = e.respell(sql)
	}
	return l
}

func (l layer) over(from string) string {
	var columns, groups []string
	for _, c := range storedColumns {
		sql := "r." + c.name
		if other := swappedNames[c.name]; l.swaps && other != "" {
			sql = "r." + other + " AS " + c.name
		} else if computed := l.computes[c.name]; computed != "" {
			sql = computed + " AS " + c.name
		}
		columns, groups = append(columns, sql), append(groups, "r."+c.name)
	}
	return strings.NewReplacer("$from", from, "$columns", strings.Join(columns, ", "), "$groups", strings.Join(groups, ", ")).Replace(l.sql)
}

// around writes the layer over a query. The name that it gives a CTE is that of a table, which it must not be taken for.
func (l layer) around(query string, depth int) string {
	if l.nesting == asCTE && !strings.HasPrefix(query, "WITH") && depth == 1 {
		return "WITH vault AS (" + query + ") " + l.over("vault")
	}
	return l.over("(" + query + ")")
}

// querySQL writes a dataset's sql.
func (s *dataset) querySQL() string {
	sql := s.query[0].over(s.table)
	for i, l := range s.query[1:] {
		sql = l.around(sql, i+1)
	}
	return sql
}

// relationName is the table or view that the dataset names, or that its sql reads.
func (s *dataset) relationName() string {
	if s.source == "view" {
		return "v_" + s.name
	}
	return s.table
}

func (s *dataset) storedName() string {
	if s.views == nil {
		return s.table
	}
	return "old_" + s.table
}

// createViews writes the views between the stored table and relationName.
func (s *dataset) createViews() (script string) {
	if s.views == nil {
		return ""
	}
	sql := s.views[0].over(s.storedName())
	for i, l := range s.views[1:] {
		if l.nesting != "" {
			sql = l.around(sql, i+1)
			continue
		}
		below := fmt.Sprintf("under_%s_%d", s.name, i)
		script, sql = script+"CREATE VIEW "+below+" AS "+sql+";\n", l.over(below)
	}
	return script + "CREATE VIEW " + s.relationName() + " AS " + sql + ";\n"
}

// drawViews puts a stage's views in place. hides makes them leave rows out.
func (d generator) drawViews(s *dataset, hides bool) {
	switch before := s.views; {
	case s.source == "view" && len(before) > 1 && d.oneIn(2):
		// Only the views beneath change.
		top := before[len(before)-1]
		top.nesting = ""
		s.views = append(d.layers(hides), top)
	case s.source == "view" || s.source == "table" && hides:
		s.views = d.withFailingColumn(s, d.layers(hides))
	case hides:
		s.views = d.layers(true)
	default:
		s.views = nil
	}
	s.dropsRows, s.swapsNames = false, false
	for _, l := range slices.Concat(s.views, s.query) {
		s.dropsRows, s.swapsNames = s.dropsRows || l.drops, s.swapsNames != l.swaps
	}
}

// excludes reports whether the dataset's view or sql leaves a stored row out.
func (s *dataset) excludes(r row) bool {
	return r != nil && s.dropsRows && r["org"] != "a" && r["org"] != "b"
}
