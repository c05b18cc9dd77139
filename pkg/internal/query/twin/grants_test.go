package twin

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// grant is one role's rules for one dataset.
type grant struct {
	role    *role
	dataset *dataset
	filter  rowFilter
	masks   map[string]mask
	hidden  []string
	// listsVisible says to write visible_columns in place of hidden_columns.
	listsVisible bool
	// looksUp lets the role look up mail.
	looksUp bool
	// readByFilters holds the columns that other datasets' filters read in the rows that this grant shows.
	readByFilters []string
	// shown remembers shownRows for a stage.
	shown map[tenant][]row
}

// computedColumn is declared by every dataset.
type computedColumn struct {
	storedColumn
	input, sql string
	compute    func(row) string
}

var computedColumns = []computedColumn{
	{storedColumn{name: "risky", kind: integer, types: []string{"BIGINT"}, masks: []mask{bucket("2"), bucket("4"), blankMask}},
		"n", overflowsAtZero("n"), func(r row) string {
			if r["n"] == "0" {
				return "-99" // stands for the failure, which only blank hides
			}
			return strconv.FormatUint((1<<63-uint64(r.number("n")))%7, 10)
		}},
	{storedColumn{name: "tag", kind: text, types: textType, masks: textMasks},
		"who", "who || '!'", func(r row) string {
			if r["who"] == null {
				return null
			}
			return r["who"] + "!"
		}},
}

// declaredColumns are those of a dataset, in order: all but extra.
var declaredColumns = append(slices.Clone(storedColumns[:len(storedColumns)-1]),
	computedColumns[0].storedColumn, computedColumns[1].storedColumn)

// drawColumnRules masks and hides columns. Those that most queries rely on are masked less often.
func (d generator) drawColumnRules(g *grant) {
	g.masks, g.hidden, g.listsVisible = map[string]mask{}, []string{"secret"}, d.oneIn(3)
	if d.dwellsOnRows {
		d.drawCheapColumnRules(g)
		return
	}
	hasMasks := !d.oneIn(6)
	for _, c := range declaredColumns {
		rarely := slices.Contains([]string{"n", "org", "code", "day", "risky"}, c.name)
		if hasMasks && c.masks != nil && (c.name == "joined" || rarely && d.oneIn(4) || !rarely && !d.oneIn(3)) {
			g.masks[c.name] = pick(d, slices.DeleteFunc(slices.Clone(c.masks), g.dataset.rulesOut)...)
		}
		if c.name == "joined" && !hasMasks || c.masks != nil && d.oneIn(20) {
			g.hidden = append(g.hidden, c.name)
		}
	}
}

// drawCheapColumnRules leaves few columns, and at most one mask that is quick to plan.
func (d generator) drawCheapColumnRules(g *grant) {
	g.hidden = append(g.hidden, "joined", "note", "mail", "tag", pick(d, "price", "pay"))
	if !d.oneIn(3) {
		g.hidden = append(g.hidden, "risky")
	}
	if d.oneIn(4) {
		g.masks["pay"] = pick(d, bucket("10"), blankMask)
	}
}

func (g *grant) shows(t tenant, r row) bool {
	return r != nil && !g.dataset.excludes(r) && g.filter.admits(t, r)
}

func (g *grant) shownRows(t tenant) []row {
	if _, known := g.shown[t]; !known {
		g.shown[t] = slices.DeleteFunc(slices.Clone(g.dataset.rows), func(r row) bool { return !g.shows(t, r) })
	}
	return g.shown[t]
}

// has reports whether the role can name a column.
func (g *grant) has(column string) bool {
	for _, c := range computedColumns {
		_, masked := g.masks[c.name]
		inputMask, inputMasked := g.masks[c.input]
		if c.name == column && (!g.has(c.input) || inputMasked && inputMask.config != clearMask.config && !masked) {
			return false
		}
	}
	return !slices.Contains(g.hidden, column)
}

// maskOf gives a column's mask in one row.
func (g *grant) maskOf(column string, r row) mask {
	switch m, masked := g.masks[column]; {
	case masked:
		return m
	case g.role.cleared:
		return clearMask
	case slices.Contains(g.dataset.pii, column), column == "title" && r.number("n") > 5:
		return pseudonymMask
	case column == "note": // free text, since it is not pii
		return redactMask
	}
	return clearMask
}

// strictestMask is a column's mask in a row that meets pii_when.
func (g *grant) strictestMask(column string) mask { return g.maskOf(column, row{"n": "9"}) }

// seen works out what the role sees of a column, in a row that it is shown.
func (g *grant) seen(column string, r row, zone *time.Location) string {
	value := r[column]
	for _, computed := range computedColumns {
		if computed.name == column {
			value = computed.compute(r)
		}
	}
	if value == null {
		return null
	}
	return g.maskOf(column, r).apply(value, zone)
}

// otherInputs gives the column that a computed one, or a pii_when, reads.
var otherInputs = map[string]string{"risky": "n", "tag": "who", "title": "n"}

// seesTheSame compares two rows that the role is shown.
func (g *grant) seesTheSame(a, b row, zone *time.Location) bool {
	return !slices.ContainsFunc(declaredColumns, func(c storedColumn) bool {
		input := otherInputs[c.name]
		mayDiffer := a[c.name] != b[c.name] || input != "" && a[input] != b[input]
		return mayDiffer && g.has(c.name) && g.seen(c.name, a, zone) != g.seen(c.name, b, zone)
	})
}

// relation tells the writer of queries what the role has.
func (g *grant) relation() relation {
	rel := relation{name: g.dataset.name, lacks: []column{{sql: "extra", kind: text}}, idsByMail: map[string][]string{}}
	rows := g.shownRows(0)
	rel.isDerived, rel.isChained = g.dataset.views != nil || g.dataset.query != nil, g.filter.hasSubquery()
	for _, r := range rows {
		rel.idsByMail[r["mail"]] = append(rel.idsByMail[r["mail"]], r["id"])
	}
	for _, c := range declaredColumns {
		m := g.strictestMask(c.name)
		shown := column{sql: c.name, kind: c.kind, mask: m.config, samples: samplesOf(rows, c.name), looksUp: g.looksUp && c.name == "mail"}
		shown.computed = c.name == "risky" || c.name == "tag"
		if m.config == pseudonymMask.config {
			shown.kind = text
		}
		if c.name == "joined" && !shown.isMasked() {
			shown.kind = opaque
		}
		if g.has(c.name) {
			rel.columns = append(rel.columns, shown)
		} else {
			rel.lacks = append(rel.lacks, shown)
		}
	}
	return rel
}

// view writes the table of what the role sees.
func (g *grant) view(e storage, t tenant, zone *time.Location) string {
	var columns []string
	types := map[string]string{}
	for _, c := range declaredColumns {
		if g.has(c.name) {
			columns = append(columns, c.name)
			types[c.name] = cmp.Or(g.strictestMask(c.name).sqlType, g.dataset.types[c.name], c.types[0])
		}
	}
	var rows []row
	for _, r := range g.shownRows(t) {
		seen := row{}
		for _, column := range columns {
			seen[column] = g.seen(column, r, zone)
		}
		rows = append(rows, seen)
	}
	return e.plainTable(g.dataset.name, columns, types, rows)
}
