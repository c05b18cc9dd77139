package masknotice

import (
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
)

// Sources is the set of kinds of column that a value is made of. It is empty for
// a literal, and for a column that can hold no e-mail address.
type Sources uint8

const (
	// Exempt is a column whose addresses the role may read.
	Exempt Sources = 1 << iota
	// Unexempt is any other column that could hold an address.
	Unexempt
	// Unknown stands for any column that the query reads.
	Unknown
	// unmasked is any column without a mask. Only notices use it.
	unmasked
)

// ResultColumn is a column of a query's result.
type ResultColumn struct {
	// Name is in lower case. It is empty where the engine makes one up.
	Name    string
	Sources Sources
}

// TraceSources tells what each result column of a query is made of, or gives nil if it cannot. Unless
// inOrder is set, the engine may order the columns otherwise, and give several of one name as one.
func (u *Uses) TraceSources(sql string) (columns []ResultColumn, inOrder bool) {
	t := &tracer{Uses: u}
	outputs := t.query(readTree(u.Syntax, sql, u.Facts), nil, nil)
	if t.untraceable || t.sourcesLost || t.steps > maxSteps {
		return nil, false
	}
	for _, o := range outputs {
		columns = append(columns, ResultColumn{o.name, o.sources &^ unmasked})
	}
	return columns, isInOrder(outputs)
}

// traced gives what read returns as an output, with the sources of the names that it resolves.
// They do not count for the expression around it, unless the caller adds them.
func (t *tracer) traced(read func() *Column) output {
	around := t.sources
	t.sources = 0
	o := output{origin: read()}
	o.sources, t.sources = t.sources, around
	return o
}

// resetSources is deferred by a reader of what picks or orders values, and gives none, such as a WHERE.
func (t *tracer) resetSources(to Sources) { t.sources = to }

// notColumns are the words that may stand in an expression where a column could.
var notColumns = strings.Fields("null true false as from for in both leading trailing placing distinct collate escape like similar to " +
	"array interval at time zone within group where ignore respect nulls limit varying precision current_date current_timestamp " +
	"pg_catalog safe")

// sourcesIfUnknown gives the sources of the name that starts ns, between before and after, should it mean no known column.
func sourcesIfUnknown(before node, ns nodes, after node) Sources {
	isInternal := strings.HasPrefix(ns[0].text, dialect.ReservedPrefix) // a metric only counts or compares these
	isLabel := after.is(":", ":=", "=>")
	if ns[0].is(notColumns...) || before.is("::", "as", "collate") || isLabel || isInternal {
		return 0
	}
	return Unknown
}

func sourcesOf(outputs []output, include func(output) bool) (sources Sources) {
	for _, o := range outputs {
		if include(o) {
			sources |= o.sources
		}
	}
	return sources
}

func anyOutput(output) bool { return true }

func isUnnamed(o output) bool { return o.name == "" }

func isInOrder(outputs []output) bool {
	return !slices.ContainsFunc(outputs, func(o output) bool { return o.mayMove })
}

// inAnyOrder marks outputs in place.
func inAnyOrder(outputs []output) []output {
	for i := range outputs {
		outputs[i].mayMove = true
	}
	return outputs
}

// unknownColumns stands for the columns of a table function or a struct.
func unknownColumns() []output { return []output{{sources: Unknown, mayMove: true}} }

// settleRecursion mixes the sources of a recursive CTE's columns if its later terms add
// to those of the first, since each round may then pass them on to another column.
func settleRecursion(first, all []output) {
	if !slices.EqualFunc(first, all, func(a, b output) bool { return a.sources|unmasked == b.sources|unmasked }) {
		mixed := sourcesOf(all, anyOutput)
		for i := range all {
			all[i].sources = mixed
		}
	}
}

// givesNoTextOf reports whether a function only counts, measures, tests or orders by its argument at that position.
func givesNoTextOf(function string, position int) bool {
	switch function {
	case "count", "approx_count_distinct", "exists", "length":
		return true
	case "if", "iif":
		return position == 0
	case "arg_max", "arg_min", "max_by", "min_by", "nullif":
		return position == 1
	}
	return false
}
