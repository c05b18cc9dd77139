package check

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
)

// compareDatasets takes nil for the old version of a new role.
func (d *comparison) compareDatasets(oldRole, nowRole *config.Role) (found []change) {
	oldAccess, nowAccess := &policy.Access{}, d.now.policy.Access(nowRole)
	if oldRole != nil {
		oldAccess = d.old.policy.Access(oldRole)
	}
	for _, name := range union(nowAccess.Names, oldAccess.Names) {
		old, now := oldAccess.Dataset(name), nowAccess.Dataset(name)
		switch {
		case now == nil:
			found = append(found, change{loses, name, "the dataset"})
			continue
		case old == nil:
			rows := rowsOf(d.now.datasets[name], d.now.reading(nowRole, now).String())
			found = append(found, change{gains, name, "the dataset; rows: " + rows})
		default:
			found = append(found, d.compareRows(name, d.old.reading(oldRole, old), d.now.reading(nowRole, now))...)
		}
		pair := [2]*policy.Grant{old, now}
		if _, known := d.columnChanges[pair]; !known {
			d.columnChanges[pair] = d.compareGrants(old, now)
		}
		found = append(found, d.columnChanges[pair]...)
	}
	return found
}

// compareRows follows subqueries, since a change to what they read changes this dataset's rows too.
func (d *comparison) compareRows(dataset string, old, now reading) (found []change) {
	for i, name := range now.datasets {
		at, prefix := 0, "rows: "
		if i > 0 {
			at, prefix = slices.Index(old.datasets, name), "rows of "+name+", which its conditions read: "
		} else if name != dataset {
			prefix = "rows of its source " + name + ": "
		}
		if at < 0 { // the condition that reads it has changed, and is reported
			continue
		}
		before, after := d.old.conditions.parse(old.filters[at]), d.now.conditions.parse(now.filters[i])
		if way := directionOf(before.implies(after), after.implies(before)); way != same {
			if i > 0 && !now.isMonotone {
				way = changes
			}
			found = append(found, change{way, dataset, prefix + fromTo(rowsText(old.filters[at]), rowsText(now.filters[i]))})
		}
		if name != dataset && old.datasets[at] == name {
			found = append(found, d.compareSource(dataset, name, "source of "+name+", which it reads: ")...)
		}
	}
	for _, c := range now.conditions {
		for _, name := range append([]string{""}, c.datasets...) {
			found = append(found, d.compareInputs(dataset, cmp.Or(name, c.dataset), c.columns[name])...)
		}
	}
	return found
}

func (d *comparison) compareSource(what, dataset, prefix string) []change {
	old, now := d.old.datasets[dataset], d.now.datasets[dataset]
	var found []change
	if old.Connection != now.Connection && !d.isSameWarehouse(old.Connection, now.Connection) {
		found = append(found, change{changes, what, prefix + "connection " + fromTo(old.Connection, now.Connection)})
	}
	isSame := slices.Equal(old.Table, now.Table) && old.SQL.Text == now.SQL.Text && old.Files == now.Files
	if !isSame {
		found = append(found, change{changes, what, prefix + fromTo(oneLine(sourceText(old)), oneLine(sourceText(now)))})
	}
	if before, after := old.ExcludedRowsPublic, now.ExcludedRowsPublic; before != after && what == dataset {
		way := directionOf(after, before)
		found = append(found, change{way, what, "excluded_rows_public, under which errors can tell of the rows that its source leaves out"})
	}
	return found
}

// compareInputs finds a change to the sql of columns that the policy itself reads.
func (d *comparison) compareInputs(what, dataset string, columns []string) (found []change) {
	for _, column := range columns {
		if old, now := d.old.columnSQL(dataset, column), d.now.columnSQL(dataset, column); old != now && d.old.datasets[dataset] != nil {
			found = append(found, change{changes, what, "source of " + dataset + "." + column + ", which it reads: " + sqlChange(old, now)})
		}
	}
	return found
}

// columnSQL is empty for a column that is not computed. A condition may spell its name in any case.
func (c *Check) columnSQL(dataset, column string) (sql string) {
	for _, computed := range c.computed[dataset] {
		if computed.Name == column {
			return computed.SQL.Text
		} else if strings.EqualFold(computed.Name, column) {
			sql = computed.SQL.Text
		}
	}
	return sql
}

func sqlChange(old, now string) string {
	const stored = "the stored column"
	return fromTo(cmp.Or(oneLine(old), stored), cmp.Or(oneLine(now), stored))
}

// compareGrants takes nil for the old version of a dataset that is new to the role.
func (d *comparison) compareGrants(old, now *policy.Grant) (found []change) {
	if old == nil {
		return d.gainedColumns(now)
	}
	found = d.compareSource(now.Name, now.Name, "source: ")
	if old.Summary != nil && now.Summary != nil {
		found = append(found, d.compareSummaries(old, now)...)
	}
	if old.Cleared != now.Cleared {
		found = append(found, change{directionOf(now.Cleared, old.Cleared), now.Name, "pii_clearance"})
	}
	for _, name := range union(columnNames(now), columnNames(old)) {
		found = append(found, d.compareColumn(old, now, name)...)
	}
	return append(found, compareComputedMetrics(old, now)...)
}

// compareComputedMetrics covers formulas and derived metrics, which a change to another dataset can give or take.
func compareComputedMetrics(old, now *policy.Grant) (found []change) {
	definition := func(m *config.Metric) string { return cmp.Or(m.Definition(now.Name), oneLine(m.SQL.Text)) }
	for i := range now.Metrics {
		metric, before := &now.Metrics[i], old.Metric(now.Metrics[i].Name)
		switch what := now.Name + "." + metric.Name; {
		case metric.IsSQL() && (before == nil || before.IsSQL()):
		case before == nil:
			found = append(found, change{gains, what, "the metric: " + definition(metric)})
		default:
			found = append(found, compareText(what, definition(before), definition(metric))...)
		}
	}
	for _, metric := range old.Metrics {
		if !metric.IsSQL() && !now.HasMetric(metric.Name) {
			found = append(found, change{loses, now.Name + "." + metric.Name, "the metric: " + definition(&metric)})
		}
	}
	return found
}

func columnNames(grant *policy.Grant) []string {
	names := make([]string, len(grant.Columns))
	for i, column := range grant.Columns {
		names[i] = column.Name
	}
	return names
}

// gainedColumns puts the columns that are seen alike on one line.
func (d *comparison) gainedColumns(now *policy.Grant) (found []change) {
	var ways tally[string]
	for _, column := range now.Columns {
		ways.add(d.now.columnText(d.now.datasets[now.Name], column, now.Protection(column.Name)), column.Name)
	}
	for _, way := range ways.facts {
		found = append(found, change{gains, now.Name + "." + strings.Join(ways.names[way], ", "), way})
	}
	return found
}

func (d *comparison) compareColumn(oldGrant, nowGrant *policy.Grant, name string) (found []change) {
	old, now, what := oldGrant.Protection(name), nowGrant.Protection(name), nowGrant.Name+"."+name
	add := func(way direction, how string) {
		if way != same {
			found = append(found, change{way, what, how})
		}
	}
	switch way := directionOf(d.tellsAllOf(now, old), d.tellsAllOf(old, now)); {
	case old.Mask == policy.Hidden:
		add(gains, "the column, as "+d.now.columnText(d.now.datasets[nowGrant.Name], nowGrant.Column(name), now))
		return found
	case now.Mask == policy.Hidden:
		add(loses, "the column, which was "+maskText(old))
		return found
	case way != same:
		width := map[direction]string{gains: "wider", changes: "different", loses: "narrower"}[way]
		add(way, width+": "+fromTo(maskText(old), seenText(nowGrant.Column(name), now)))
	case now.Mask == policy.Year || now.Mask == policy.Month:
		found = compareText(what, "periods in "+d.old.config.Calendar.TimeZone, "periods in "+d.now.config.Calendar.TimeZone)
		written := func(g *policy.Grant) string { return "written in " + cmp.Or(g.Column(name).TimeZone, "UTC") }
		found = append(found, compareText(what, written(oldGrant), written(nowGrant))...)
	case now.IsRaw() && !oldGrant.Cleared && !nowGrant.Cleared:
		add(directionOf(now.ByRole || !old.ByRole, old.ByRole || !now.ByRole), "the mask clear, which spares any e-mail address from redaction")
	}
	add(directionOf(now.Lookup || !old.Lookup, old.Lookup || !now.Lookup), "lookups")
	if before, after := oldGrant.Column(name).SQL.Text, nowGrant.Column(name).SQL.Text; before != after {
		add(changes, "source: "+sqlChange(before, after))
	}
	return found
}

// tellsAllOf reports whether what b shows can be worked out from what a does.
func (d *comparison) tellsAllOf(a, b policy.Protection) bool {
	switch {
	case a.IsRaw() || b.Mask == policy.Hidden:
		return true
	case a.Mask == policy.Hidden:
		return false
	case b.Mask == policy.Blank || b.Mask == policy.Pseudonym && a.IsConditional():
		return true
	case a.IsConditional():
		when := func(p policy.Protection) *parsedCondition { return d.now.conditions.parse(p.PseudonymWhen.Text) }
		return b.IsConditional() && when(a).implies(when(b)) && (a.Mask == policy.Clear || a.Mask == b.Mask)
	case a.Mask != b.Mask:
		return a.Mask == policy.Month && b.Mask == policy.Year
	case a.Mask == policy.Bucket:
		return new(big.Rat).Quo(decimal(b.Size), decimal(a.Size)).IsInt()
	}
	return a.Length >= b.Length
}

// decimal reads a step or a bucket's size, which the loader has checked.
func decimal(text string) *big.Rat {
	number, _ := new(big.Rat).SetString(text)
	return number
}

func (d *comparison) compareSummaries(oldGrant, nowGrant *policy.Grant) (found []change) {
	old, now, name := oldGrant.Summary, nowGrant.Summary, nowGrant.Name
	add := func(way direction, what, how, before, after string) {
		if way != same {
			found = append(found, change{way, what, how + ": " + fromTo(before, after)})
		}
	}
	addText := func(how, before, after string) {
		add(directionOf(before == after, before == after), name, how, before, after)
	}
	addText("of", old.Of, now.Of)
	addText("person", old.Person, now.Person)
	add(directionOf(now.MinGroup <= old.MinGroup, now.MinGroup >= old.MinGroup), name, "min_group",
		strconv.Itoa(old.MinGroup), strconv.Itoa(now.MinGroup))
	add(directionOf(holdsAll(now.By, old.By), holdsAll(old.By, now.By)), name, "groups by", listOrDash(old.By), listOrDash(now.By))
	read := append([]string{now.Person}, now.By...)
	for _, mean := range now.Means {
		if before := meanOf(old, mean.Column); before != nil && nowGrant.Column(mean.Column) != nil {
			order := decimal(mean.Step).Cmp(decimal(before.Step))
			add(directionOf(order <= 0, order >= 0), name+"."+mean.Column, "step", before.Step, mean.Step)
			read = append(read, mean.Column)
		}
	}
	if old.Of == now.Of {
		found = append(found, d.compareInputs(name, now.Of, read)...)
	}
	return found
}

func holdsAll(list, wanted []string) bool { return len(union(list, wanted)) == len(union(list, nil)) }
