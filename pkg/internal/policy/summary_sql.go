package policy

import (
	"strconv"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// A summary's FROM item is five SELECTs, each over the one before:
//
//	rows     the source's rows that the role's filter admits
//	members  one row for each person in each group, with the group's size
//	pooling  the same, with a NULL key in place of a small group's
//	people   one row for each person in each group or the pool, with their own mean
//	groups   one row for each group or pool that is large enough
//
// Its view always has a barrier above all five, since a predicate that ran below the last would meet a small group.

// summarySQL is that FROM item, around the role's filter.
type summarySQL struct {
	source *relation
	// inputs are the select list of the innermost SELECT.
	inputs        []summaryInput
	before, after string
	// pooled is that column, as the view reads it.
	pooled string
}

type summaryInput struct {
	sql, alias string
	// canFail is described at relation.
	canFail bool
}

// largestValue leaves out NaN and the infinities, and keeps every sum from overflowing.
const largestValue = "1e100"

// tieDigits makes a mean that is half-way between two steps round alike in exact and in floating-point arithmetic.
const tieDigits = "9"

func internalName(role string, n int) string {
	return dialect.ReservedPrefix + "_" + role + "_" + strconv.Itoa(n+1)
}

// weightColumn holds how many of a group's people have a value for the nth mean. It is NULL where that mean is.
func weightColumn(n int) string { return internalName("weight", n) }

// write takes the condition on the source's rows, which may be empty.
func (s *summarySQL) write(filter string) string {
	list := make([]string, len(s.inputs))
	for i, in := range s.inputs {
		if in.canFail && filter != "" {
			in.sql = "CASE WHEN " + filter + " THEN " + in.sql + " END"
		}
		list[i] = in.sql + " AS " + in.alias
	}
	return s.before + selectKeyword + strings.Join(list, ", ") + " FROM " + s.source.from + whereClause(filter) + s.after
}

// orderBy sorts a view of so many outputs by what the role sees. Any other order would tell of the source's rows, or of masked groups.
func (s *summarySQL) orderBy(outputs int) string {
	clause := " ORDER BY " + s.pooled
	for i := range outputs {
		clause += ", " + strconv.Itoa(i+1)
	}
	return clause
}

// wrap puts one more SELECT around those so far, which it knows as level.
func (s *summarySQL) wrap(list []string, clauses string) {
	s.before = selectKeyword + strings.Join(list, ", ") + " FROM (" + s.before
	s.after += ") AS " + level + clauses
}

const level = dialect.ReservedPrefix + "_level"

// newSummarySQL needs the source to have each column that the summary names.
func newSummarySQL(d dialect.Dialect, declared *config.Dataset, source *relation) *summarySQL {
	const person, size, pooled = dialect.ReservedPrefix + "_person", dialect.ReservedPrefix + "_size", dialect.ReservedPrefix + "_pooled"
	summary, s := declared.Summary, &summarySQL{source: source}
	least := strconv.Itoa(summary.MinGroup)
	read := func(column string) string { return level + "." + column }
	keep := func(column string) string { return read(column) + " AS " + column }
	input := func(f field, sql, alias string) {
		s.inputs = append(s.inputs, summaryInput{sql, alias, source.canFail[f.sql]})
	}

	var members, pooling, people, groups, keys []string
	for i, name := range summary.By {
		f, key := source.fields[name], internalName("by", i)
		input(f, f.sql, key)
		keys, members, people = append(keys, read(key)), append(members, keep(key)), append(people, keep(key))
		pooling = append(pooling, d.NullUnless(read(size)+" >= "+least, read(key), f.Type)+" AS "+key)
		groups = append(groups, read(key)+" AS "+d.Quote(name))
	}
	byKeys := strings.Join(keys, ", ")
	input(source.fields[summary.Person], source.fields[summary.Person].sql, person)
	members = append(members, keep(person), "count("+read(person)+") OVER (PARTITION BY "+byKeys+") AS "+size)
	pooling = append(pooling, keep(person), "("+read(size)+" < "+least+") AS "+pooled)
	people = append(people, keep(pooled))
	groups = append(groups, "count(*) AS "+d.Quote(config.PeopleColumn), read(pooled)+" AS "+d.Quote(config.PooledColumn))

	for i, mean := range summary.Means {
		f, value, sum, count := source.fields[mean.Column], internalName("value", i), internalName("sum", i), internalName("count", i)
		input(f, finiteNumber(d, f), value)
		members = append(members, "sum("+read(value)+") AS "+sum, "count("+read(value)+") AS "+count)
		pooling = append(pooling, keep(sum), keep(count))
		people = append(people, "sum("+read(sum)+") / nullif(sum("+read(count)+"), 0) AS "+value)
		ifEnough := "CASE WHEN count(" + read(value) + ") >= " + least + " THEN "
		groups = append(groups, d.AsFraction(ifEnough+roundTo(d, "avg("+read(value)+")", mean.Step)+" END")+" AS "+d.Quote(mean.Column),
			ifEnough+"count("+read(value)+") END AS "+weightColumn(i))
	}

	if d.Traits().WindowsLoseRows {
		s.after = " " + d.Barrier()
	}
	s.wrap(members, " GROUP BY "+byKeys+", "+read(person))
	// This test stands above the window so that no planner runs it before the filter.
	s.wrap(pooling, " WHERE "+read(person)+" IS NOT NULL")
	s.wrap(people, " GROUP BY "+byKeys+", "+read(pooled)+", "+read(person))
	s.wrap(groups, " GROUP BY "+byKeys+", "+read(pooled)+" HAVING count(*) >= "+least)
	s.before, s.after = "("+s.before, s.after+") AS "+d.Quote(declared.Name)
	s.pooled = d.Quote(declared.Name) + "." + d.Quote(config.PooledColumn)
	return s
}

// finiteNumber reads a column as a number, or else as NULL.
func finiteNumber(d dialect.Dialect, f field) string {
	typing, t := dialect.TypingOf(d), f.Type
	if typing.Untyped(t) {
		t.Kind = schema.Float
	}
	number := d.AsFraction(typing.ComparedColumn(f.sql, t))
	var tests []string
	if test := typing.TypeTest(f.sql, t); test != "" {
		tests = append(tests, test)
	}
	if t.Kind != schema.Integer || tests != nil {
		tests = append(tests, "abs("+number+") < "+largestValue)
	}
	if tests == nil {
		return number
	}
	return "CASE WHEN " + strings.Join(tests, " AND ") + " THEN " + number + " END"
}

// roundTo rounds a tie away from zero. The outer round takes off a float's noise, as in 3 * 0.1,
// and adding 0 turns -0 into 0, which would tell on which side of it the mean lies.
func roundTo(d dialect.Dialect, expr, step string) string {
	steps := d.Round("round(" + expr + " / " + step + ", " + tieDigits + ")")
	return "round(" + steps + " * " + step + ", " + strconv.Itoa(decimalPlaces(step)) + ") + 0"
}

func decimalPlaces(number string) int {
	_, fraction, _ := strings.Cut(number, ".")
	return len(fraction)
}
