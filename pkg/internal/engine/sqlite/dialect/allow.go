package dialect

import "strings"

// AllowsFunction implements dialect.AllowList.
func (Dialect) AllowsFunction(name string) bool { return scalars[name] || aggregates[name] }

// AllowsTableFunction implements dialect.AllowList.
func (Dialect) AllowsTableFunction(name string) bool { return tableFunctions[name] }

// AllowsOperator implements dialect.AllowList.
func (Dialect) AllowsOperator(name string) bool { return operators[name] }

// AllowsType implements dialect.AllowList. A cast may name any type, which
// stands for one of five affinities. Facts reports that one.
func (Dialect) AllowsType(name string) bool { return affinities[name] }

type set map[string]bool

func words(list string) set {
	all := set{}
	for word := range strings.FieldsSeq(list) {
		all[word] = true
	}
	return all
}

var tableFunctions = words(`json_each json_tree jsonb_each jsonb_tree`)

// operators lacks MATCH, which searches every column of a full-text table.
var operators = words(`or and not = <> < <= > >= & | ~ << >> + - * / % || -> ->> like glob regexp`)

var affinities = words(`integer text blob real numeric`)
