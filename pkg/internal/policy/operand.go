package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/sql/condition"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/suggest"
)

var literalKinds = map[condition.LiteralKind]schema.Kind{
	condition.String:  schema.Text,
	condition.Number:  schema.Decimal,
	condition.Boolean: schema.Bool,
}

// anchor picks the operand whose type the others take: the first column, or
// else the first literal. Attributes alone compare as text.
func (c compiler) anchor(operands []condition.Operand) (field, error) {
	constant := schema.Value{Type: plainText}
	for _, operand := range slices.Backward(operands) {
		if literal, ok := operand.(condition.Literal); ok {
			constant = schema.Value{Type: schema.Type{Kind: literalKinds[literal.Kind]}, Text: literal.Text}
		}
	}
	for _, operand := range operands {
		if column, ok := operand.(condition.Column); ok {
			f, err := c.column(column)
			return c.inferKind(f, operands), err
		}
	}
	return field{Column: schema.Column{Name: "the value", Type: constant.Type}, sql: c.binding.dialect.Literal(constant)}, nil
}

// inferKind gives an untyped column the kind of the first operand that has one.
func (c compiler) inferKind(f field, operands []condition.Operand) field {
	for _, operand := range operands {
		if f.Type.Kind != schema.Text || !c.typing.Untyped(f.Type) {
			break
		}
		switch o := operand.(type) {
		case condition.Literal:
			f.Type.Kind = literalKinds[o.Kind]
		case condition.Column:
			if other, found := c.relation.field(o.Name); found {
				f.Type.Kind = other.Type.Kind
			}
		}
	}
	return f
}

func (c compiler) column(column condition.Column) (field, error) {
	f, found := c.relation.field(column.Name)
	if doubted, exists := findField(c.relation.physical, column.Name); !found && exists && doubted.Problem != "" {
		return f, fmt.Errorf("column %s has no sure type: %s; mend the file, or declare the column with an sql", doubted.Name, doubted.Problem)
	}
	if !found {
		names := slices.AppendSeq(fieldNames(c.relation.physical), maps.Keys(c.relation.fields))
		return f, fmt.Errorf("there is no column %q%s", column.Name, suggest.Hint(column.Name, names))
	}
	c.predicate.noteRead(c.relation, f, c.inSubquery)
	return f, nil
}

func (c compiler) operand(operand condition.Operand, anchor field) (sqlWriter, error) {
	switch o := operand.(type) {
	case condition.Column:
		f, err := c.column(o)
		if c.typing.Untyped(f.Type) {
			f.Type.Kind = anchor.Type.Kind
		}
		if err == nil && !comparableKinds(f.Type.Kind, anchor.Type.Kind) {
			const mismatch = "%s (%s) cannot be compared with %s (%s); convert one in a computed column"
			err = fmt.Errorf(mismatch, f.Name, f.Type.Name, anchor.Name, anchor.Type.Name)
		}
		c.predicate.noteOperand(f.Type, anchor.Type)
		return fixed(c.typing.ComparedColumn(dialect.AlignZone(c.binding.dialect, f.sql, f.Type, anchor.Type), f.Type)), err
	case condition.Literal:
		if o.Kind != condition.String && anchor.Type.Kind == schema.Text {
			return nil, fmt.Errorf("%s is text, so the value compared with it needs single quotes", anchor.Name)
		}
		value, err := schema.Parse(o.Text, anchor.Type)
		if err != nil {
			return nil, fmt.Errorf("a value does not fit %s: %w", anchor.Name, err)
		}
		c.predicate.noteOperand(value.Type, anchor.Type)
		return fixed(c.typing.ComparedValue(c.binding.dialect.Literal(value), &value, anchor.sql, anchor.Type)), nil
	case condition.Attribute:
		return c.attribute(attributeUse{name: o.Name, t: anchor.Type}, anchor), nil
	}
	return nil, fmt.Errorf("unknown operand %T", operand)
}

// attribute writes an attribute's placeholders, with commas between them.
func (c compiler) attribute(use attributeUse, anchor field) sqlWriter {
	c.predicate.attributes = append(c.predicate.attributes, use)
	typing := c.typing
	return func(params *Parameters) string {
		if params.describeOnly {
			return anchor.sql // it has the attribute's type
		}
		placeholders := params.attribute(use)
		values := make([]string, len(placeholders))
		for i, placeholder := range placeholders {
			values[i] = typing.ComparedValue(placeholder, nil, anchor.sql, anchor.Type)
		}
		return strings.Join(values, ", ")
	}
}

// comparableKinds leaves a type of kind Other for the engine to judge.
func comparableKinds(a, b schema.Kind) bool {
	return a == b || a == schema.Other || b == schema.Other || a.IsNumber() && b.IsNumber() || a.IsCalendar() && b.IsCalendar()
}
