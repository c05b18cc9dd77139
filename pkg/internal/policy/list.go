package policy

import (
	"slices"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// valueList is the right side of an IN: a key's list attribute, or literals.
type valueList struct {
	attributeUse
	// literals is nil for an attribute. It holds values as schema.Value spells them.
	literals *[]string
}

// packedIn writes member IN (…) with the list bound as one value, if the engine
// would rather have it so. Otherwise writtenOut writes it.
func (c compiler) packedIn(member sqlWriter, list valueList, writtenOut sqlWriter) sqlWriter {
	c.predicate.lists = append(c.predicate.lists, list)
	return func(params *Parameters) string {
		packed := params.packingOf(list)
		if packed == nil {
			return writtenOut(params)
		}
		return packed.In(member(params), params.packedList(list, packed))
	}
}

// literalsOf gives a list that may be packed: its items are all literals that mean the same when they are bound.
func literalsOf(items []condition.Operand, t schema.Type) (valueList, bool) {
	if len(items) <= dialect.ShortList || !slices.Contains([]schema.Kind{schema.Text, schema.Integer, schema.UUID, schema.Date}, t.Kind) {
		return valueList{}, false
	}
	texts := make([]string, len(items))
	for i, item := range items {
		literal, isLiteral := item.(condition.Literal)
		value, err := schema.Parse(literal.Text, t)
		if !isLiteral || err != nil || value.Type.Kind != t.Kind {
			return valueList{}, false
		}
		texts[i] = value.Text
	}
	return valueList{attributeUse{list: true, t: t}, &texts}, true
}

// ForLists returns the view as package barrier must see it under params: a packed list may give its filter a subquery.
func (v *View) ForLists(params *Parameters) *View {
	isSubquery := func(list valueList) bool {
		packed := params.packingOf(list)
		return packed != nil && packed.IsSubquery
	}
	if v.filter == nil || !slices.ContainsFunc(v.filter.lists, isSubquery) {
		return v
	}
	late := *v
	late.Exposure.FilterHasSubquery, late.Exposure.CanFilterOnScan = true, false
	late.Exposure.HazardInput.Hiding = dialect.HidesAfterJoin
	return &late
}
