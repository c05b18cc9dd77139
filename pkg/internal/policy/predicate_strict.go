package policy

import "warehouse-mcp/pkg/internal/sql/schema"

// On some engines 'acme' = 'ACME ', so a key could match another tenant's rows. There each equality is written twice:
// as it is, which an index serves, and over dialect.Traits.StrictForm. It grants access only where both do.

// operandForm writes an operand as it is, or in its strict form.
type operandForm func(operand sqlWriter) sqlWriter

func (c compiler) strictForm(t schema.Type) func(expr string) string {
	if formOf := c.binding.dialect.Traits().StrictForm; formOf != nil {
		return formOf(t)
	}
	return nil
}

// strictly compiles an equality of values of type t. It need not give a constant the form, unless all operands are constants.
func (c compiler) strictly(t schema.Type, equality func(as operandForm) sqlWriter) sqlWriter {
	plain, strict := equality(func(operand sqlWriter) sqlWriter { return operand }), c.strictForm(t)
	if strict == nil {
		return plain
	}
	exact := equality(func(operand sqlWriter) sqlWriter {
		return func(params *Parameters) string { return strict(operand(params)) }
	})
	both := " AND "
	if c.negated {
		both = " OR "
	}
	return func(params *Parameters) string { return "(" + plain(params) + both + exact(params) + ")" }
}

// strictlyInSelect is strictly for member IN (SELECT key …). As one subquery, a chain of filters does not double at each link.
func (c compiler) strictlyInSelect(strict func(string) string, member sqlWriter, key string, rowsOf sqlWriter) sqlWriter {
	return func(params *Parameters) string {
		member := member(params)
		in := func(members, keys string) string {
			return members + " IN (" + selectKeyword + keys + rowsOf(params) + ")"
		}
		if c.negated {
			return "(" + in(member, key) + " OR " + in(strict(member), strict(key)) + ")"
		}
		return in("("+member+", "+strict(member)+")", key+", "+strict(key))
	}
}
