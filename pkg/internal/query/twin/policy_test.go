package twin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	salt = "twinTestSalt0123456789"
	// maxID is the size of a table, unless it is the summary's source.
	maxID, sourceSize = 14, 36
)

var datasetNames = []string{"a", "b", "c"}

// rules is a drawn policy. The key has the role partner, which may include the role team.
type rules struct {
	zone          *time.Location
	datasets      []*dataset
	partner, team *role
	summary       *summary
	// tenants counts those who ask. The twins differ only in what none of them sees.
	tenants int

	// hasTools adds derived metrics, saved queries and the rest of the calendar.
	hasTools        bool
	weekStart       string
	fiscalYearStart int
}

type role struct {
	cleared bool
	// grants are for the datasets that the role lists.
	grants []*grant
}

// dataset is one table under the policy.
type dataset struct {
	name, table string
	// source is "table", "view" or "sql", and query the layers of the last.
	source string
	query  []layer
	// excludedRowsPublic is that setting. The rows that the view or sql leaves out are then the same in both twins.
	excludedRowsPublic bool
	pii                []string
	// redacts is set if its note is free text, and not pii, and roles may redact other columns.
	redacts bool
	size    int
	// grants are those of the roles that list it. The first, if any, is the one that the key gets.
	grants []*grant

	// The rest changes from stage to stage. rows is the table that both twins vary, by id.
	rows  []row
	types map[string]string
	// views stand between the stored table and the name that the dataset reads, even if that was a table's at first.
	views []layer
	// dropsRows and swapsNames sum up the layers of views and query.
	dropsRows, swapsNames bool
}

func (s *dataset) rulesOut(m mask) bool { return m.config == redactMask.config && !s.redacts }

// rules draws a policy. Without hidesRows it has no row filter, and no source leaves out a row at first.
func (d generator) rules(hidesRows bool) *rules {
	zone := pick(d, "UTC", "Europe/Berlin", "America/Los_Angeles", "Asia/Kolkata", "Pacific/Kiritimati", "Pacific/Pago_Pago")
	p := &rules{zone: must(time.LoadLocation(zone)), partner: &role{cleared: d.oneIn(4)}, tenants: 1}
	if d.dwellsOnRows {
		p.partner.cleared, p.tenants = true, len(tenantOrgs)
	} else if d.oneIn(2) {
		p.team = &role{cleared: p.partner.cleared == d.oneIn(4)}
	}
	newGrant := func(r *role, s *dataset) *grant {
		g := &grant{role: r, dataset: s, filter: unfiltered, shown: map[tenant][]row{}}
		if hidesRows {
			g.filter = d.rowFilter(slices.DeleteFunc(slices.Clone(r.grants), func(other *grant) bool { return other.dataset == s }))
		}
		return g
	}
	// A table that has its dataset's name is what a wrong scope would reach.
	prefix := pick(d, "", "t_")
	// DuckDB spends more on compiling redaction's patterns than on all the rest of a query.
	redacts := !d.dwellsOnRows && d.oneIn(3)
	addDataset := func(name string) *dataset {
		s := &dataset{name: name, table: prefix + name, source: "table", size: maxID, pii: []string{"mail"}, redacts: redacts}
		if !redacts {
			s.pii = append(s.pii, "note")
		}
		s.pii = slices.Concat(s.pii, pick(d, []string{"who", "tag"}, []string{"who", "tag"}, []string{"who", "tag", "pay"}, nil))
		d.drawSource(s, hidesRows)
		p.datasets = append(p.datasets, s)
		return s
	}
	for _, name := range datasetNames {
		s, roles := addDataset(name), p.roles()
		// Where both roles list a dataset, the team's rules hold only in its own filters' subqueries.
		for _, r := range pick(d, roles[:1], roles[len(roles)-1:], roles[len(roles)-1:], roles) {
			g := newGrant(r, s)
			if s.source != "table" && d.oneIn(2) {
				g.filter = unfiltered
			}
			d.drawColumnRules(g)
			s.grants, r.grants = append(s.grants, g), append(r.grants, g)
		}
	}
	source, giver := p.datasets[len(p.datasets)-1], pick(d, p.roles()...)
	if !d.dwellsOnRows && !d.oneIn(3) {
		source = addDataset("staff") // which no role lists
	}
	if !d.dwellsOnRows {
		source.size = sourceSize
	}
	if at := slices.IndexFunc(giver.grants, func(g *grant) bool { return g.dataset == source }); at >= 0 {
		p.summary = d.summary(giver.grants[at])
	} else {
		p.summary = d.summary(newGrant(giver, source))
	}
	for _, s := range p.datasets {
		if s.source == "sql" {
			s.query = d.withFailingColumn(s, d.layers(hidesRows && !d.oneIn(4)))
		}
	}
	if p.team != nil && p.team.grants == nil && giver != p.team {
		p.team = nil
	}
	return p
}

func (d generator) drawSource(s *dataset, hidesRows bool) {
	switch {
	case d.dwellsOnChains:
	case d.dwellsOnRows:
		s.source = pick(d, "table", "table", "view", "view", "sql")
	case hidesRows:
		s.source = pick(d, "table", "table", "table", "table", "table", "view", "sql")
	}
	s.excludedRowsPublic = s.source != "table" && hidesRows && d.oneIn(4) && !d.engine.asFiles
}

func (p *rules) roles() []*role {
	if p.team == nil {
		return []*role{p.partner}
	}
	return []*role{p.partner, p.team}
}

// relations gives what the key can query, with the summary last.
func (p *rules) relations() (relations []relation) {
	for _, s := range p.datasets[:len(datasetNames)] {
		relations = append(relations, s.grants[0].relation())
	}
	return append(relations, p.summary.relation())
}

// config lacks a connection.
func (p *rules) config(e engineSQL) string {
	config := "datasets:\n  - {name: orgs, table: orgs, columns: [org, state], metrics: [{name: org_count, sql: count(*)}]}\n"
	moreMetrics, savedQueries := "", ""
	if p.hasTools {
		config = fmt.Sprintf("calendar: {time_zone: %s, week_start: %s, fiscal_year_start: %d}\n",
			p.zone, p.weekStart, p.fiscalYearStart) + config
		moreMetrics, savedQueries = definedMetricsConfig(e), "    queries: '*'\n"
	} else if p.zone != time.UTC {
		config = "calendar: {time_zone: " + p.zone.String() + "}\n" + config
	}
	for _, s := range p.datasets {
		config += s.config(e, moreMetrics)
	}
	config += p.summary.config() + "roles:\n  - name: partner\n    pseudonym_scope: twins\n" + savedQueries + p.roleConfig(p.partner)
	if p.team != nil {
		config += "    includes: [team]\n  - name: team\n    pseudonym_scope: other\n" + p.roleConfig(p.team)
	}
	return config + keysConfig() + fmt.Sprintf("limits: {max_rows: %d, max_result_chars: %d, timeout_s: 120}\n", caps.MaxRows, caps.MaxChars)
}

func (s *dataset) config(e engineSQL, moreMetrics string) string {
	source := "table: " + s.relationName()
	if s.source == "sql" {
		source = fmt.Sprintf("sql: %q", s.querySQL())
	}
	if s.excludedRowsPublic {
		source += "\n    excluded_rows_public: true"
	}
	settings := map[string]string{"title": `, pii_when: "n > 5"`}
	if s.redacts {
		settings["note"] = ", free_text: true"
	}
	for _, c := range computedColumns {
		settings[c.name] = fmt.Sprintf(", sql: %q", e.respell(c.sql))
	}
	for _, name := range s.pii {
		settings[name] += ", pii: true"
	}
	var columns []string
	for _, c := range declaredColumns {
		columns = append(columns, "{name: "+c.name+settings[c.name]+"}")
	}
	return fmt.Sprintf(`  - name: %s
    %s
    primary_key: [id]
    time_column: day
    columns: [%s]
    metrics: [{name: total, sql: sum(n)}, {name: people, sql: count(DISTINCT who)}, {name: codes, sql: "max(%s)"},
      {name: top_price, sql: max(price)}, {name: mails, sql: count(DISTINCT mail)}%s]
    references: [{name: parent, dataset: a, columns: {ref: id}}]
`, s.name, source, strings.Join(columns, ", "), e.asInteger("code"), moreMetrics)
}

func (p *rules) roleConfig(r *role) string {
	var datasets []string
	sections, filters := map[string][]string{}, map[string]string{}
	for _, g := range r.grants {
		name := g.dataset.name
		datasets, filters[name] = append(datasets, name), g.filter.condition
		key, columns := "hidden_columns", g.hidden
		if g.listsVisible {
			key, columns = "visible_columns", nil
			for _, c := range declaredColumns {
				if !slices.Contains(g.hidden, c.name) {
					columns = append(columns, c.name)
				}
			}
		}
		sections[key] = append(sections[key], name+": ["+strings.Join(columns, ", ")+"]")
		if g.looksUp {
			sections["lookups"] = append(sections["lookups"], name+": [mail]")
		}
		var masks []string
		for _, column := range slices.Sorted(maps.Keys(g.masks)) {
			masks = append(masks, column+": "+g.masks[column].config)
		}
		if masks != nil {
			sections["masks"] = append(sections["masks"], name+": {"+strings.Join(masks, ", ")+"}")
		}
	}
	if source := p.summary.source; source.role == r {
		datasets, filters[source.dataset.name] = append(datasets, summaryName), source.filter.condition
	}
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		sections["row_filters"] = append(sections["row_filters"], fmt.Sprintf("%s: %q", name, filters[name]))
	}
	config := fmt.Sprintf("    pii_clearance: %v\n", r.cleared)
	if datasets != nil {
		config += "    datasets: [" + strings.Join(datasets, ", ") + "]\n"
	}
	for _, key := range slices.Sorted(maps.Keys(sections)) {
		config += "    " + key + ":\n      " + strings.Join(sections[key], "\n      ") + "\n"
	}
	return config
}
