package twin

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const summaryName = "s"

// summary is written in a configuration's words and in Go. Only the first tenant asks for it.
type summary struct {
	// source is the grant whose filter applies, in the role that gives the summary.
	source   *grant
	by       []string
	person   string
	minGroup int
	means    []mean
}

type mean struct {
	column string
	kind   kind
	step   float64
}

// weight names the count of people with a value, which the role learns only through mean_COLUMN.
func (m mean) weight() string { return m.column + "_weight" }

func (d generator) summary(source *grant) *summary {
	means := []mean{{"pay", amount, pick(d, 5.0, 10, 10, 20)}, {"price", price, pick(d, 0.5, 1, 2.5)}}
	return &summary{
		source: source, person: pick(d, "ref", "ref", "mail", "id"), minGroup: pick(d, 3, 3, 3, 4, 5), means: means[:1+d.upTo(2)],
		by: strings.Fields(pick(d, "org", "code", "code", "n", "org code", "code org", "n org")),
	}
}

func (s *summary) config() string {
	var means []string
	for _, m := range s.means {
		means = append(means, fmt.Sprintf("%s: {step: %v}", m.column, m.step))
	}
	return fmt.Sprintf("  - name: %s\n    summary: {of: %s, by: [%s], person: %s, min_group: %d, means: {%s}}\n",
		summaryName, s.source.dataset.name, strings.Join(s.by, ", "), s.person, s.minGroup, strings.Join(means, ", "))
}

// reads reports whether the summary can tell two rows apart.
func (s *summary) reads(a, b row) bool {
	differs := func(column string) bool { return a[column] != b[column] }
	return s.source.shows(0, a) != s.source.shows(0, b) ||
		s.source.shows(0, a) && (slices.ContainsFunc(s.by, differs) || differs(s.person) || differs("pay") || differs("price"))
}

// group holds rows by person.
type group map[string][]row

// rows works out the summary of a table, with the weights of its means.
func (s *summary) rows(table []row) (rows []row) {
	groups, pool := map[[2]string]group{}, group{}
	var keys [][2]string
	for _, r := range table {
		if !s.source.shows(0, r) || r[s.person] == null {
			continue
		}
		key := [2]string{r[s.by[0]], r[s.by[len(s.by)-1]]}
		if groups[key] == nil {
			groups[key], keys = group{}, append(keys, key)
		}
		groups[key][r[s.person]] = append(groups[key][r[s.person]], r)
	}
	slices.SortFunc(keys, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	add := func(key [2]string, people group, pooled bool) {
		r := row{s.by[0]: key[0], s.by[len(s.by)-1]: key[1], "people": strconv.Itoa(len(people)), "pooled": strconv.FormatBool(pooled)}
		for _, m := range s.means {
			s.addMean(r, m, people)
		}
		rows = append(rows, r)
	}
	for _, key := range keys {
		if len(groups[key]) >= s.minGroup {
			add(key, groups[key], false)
			continue
		}
		for person, own := range groups[key] {
			pool[person] = append(pool[person], own...)
		}
	}
	if len(pool) >= s.minGroup {
		add([2]string{null, null}, pool, true)
	}
	return rows
}

func (s *summary) addMean(to row, m mean, people group) {
	sum, withValue := 0.0, 0
	for _, rows := range people {
		own, count := 0.0, 0.0
		for _, r := range rows {
			if r[m.column] != null {
				own, count = own+r.number(m.column), count+1
			}
		}
		if count > 0 {
			sum, withValue = sum+own/count, withValue+1
		}
	}
	if withValue < s.minGroup {
		to[m.column], to[m.weight()] = null, null
		return
	}
	steps := sum / float64(withValue) / m.step
	// A tie goes away from zero, even where floating point falls just short of it.
	nearest := int(steps + math.Copysign(0.5+1e-10, steps))
	to[m.column], to[m.weight()] = fmt.Sprint(float64(nearest)*m.step), strconv.Itoa(withValue)
}

func (s *summary) relation() relation {
	rel := relation{name: summaryName, lacks: []column{{sql: s.person, kind: text}, {sql: "secret", kind: text}}}
	for _, name := range s.by {
		rel.columns = append(rel.columns, column{sql: name, kind: map[string]kind{"org": text, "code": code, "n": positive}[name]})
	}
	rel.columns = append(rel.columns, column{sql: "people", kind: headcount}, column{sql: "pooled", kind: boolean})
	for _, m := range s.means {
		rel.columns = append(rel.columns, column{sql: m.column, kind: m.kind})
	}
	rows := s.rows(s.source.dataset.rows)
	for i, c := range rel.columns {
		rel.columns[i].samples = samplesOf(rows, c.sql)
	}
	return rel
}

// weightedName is a table beside the role's view, which has the summary's weights too.
const weightedName = "weighted"

// view writes the table of what the role sees, and the one with weights.
func (s *summary) view(e storage) string {
	types := maps.Clone(s.source.dataset.types)
	// SQLite has no booleans, but its driver would make them of a column called BOOLEAN.
	types["people"], types["pooled"] = "BIGINT", "BOOL"
	columns, weights := append(slices.Clone(s.by), "people", "pooled"), []string(nil)
	for _, m := range s.means {
		columns, weights, types[m.weight()] = append(columns, m.column), append(weights, m.weight()), "BIGINT"
	}
	rows, all := s.rows(s.source.dataset.rows), slices.Concat(columns, weights)
	return e.plainTable(summaryName, columns, types, rows) + e.plainTable(weightedName, all, types, rows)
}
