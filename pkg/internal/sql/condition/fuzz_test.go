package condition

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// FuzzParse checks that a tree drops no operand of its text, and that it reads
// back the same when written with every parenthesis.
func FuzzParse(f *testing.F) {
	_, conditions := cases(f)
	for _, text := range conditions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expr, err := Parse(text)
		if (expr == nil) == (err == nil) {
			t.Fatalf("got %v and %v", expr, err)
		}
		if err != nil {
			return
		}
		written := spell(expr)
		if got, want := operandsIn(t, written), operandsIn(t, text); !slices.Equal(got, want) {
			t.Fatalf("the tree holds %v, the text %v", got, want)
		}
		if len(written) > maxBytes || strings.Count(written, "(") > maxParentheses {
			return
		}
		if again, err := Parse(written); err != nil || !reflect.DeepEqual(again, expr) {
			t.Fatalf("%s gives %#v and %v, want %#v", written, again, err, expr)
		}
	})
}

func operandsIn(t *testing.T, text string) (operands []token) {
	tokens, err := scan(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for _, next := range tokens {
		if next.symbol == "" {
			operands = append(operands, token{operand: next.operand, list: next.list})
		}
	}
	return operands
}

func spell(expr Expr) string {
	var parts []string
	for _, operand := range Operands(expr) {
		parts = append(parts, spellOperand(operand))
	}
	switch expr := expr.(type) {
	case Logical:
		return fmt.Sprintf("(%s) %s (%s)", spell(expr.Left), expr.Op, spell(expr.Right))
	case Not:
		return "NOT (" + spell(expr.Expr) + ")"
	case Compare:
		return parts[0] + " " + expr.Op + " " + parts[1]
	case Between:
		return parts[0] + " BETWEEN " + parts[1] + " AND " + parts[2]
	case Like:
		return parts[0] + " LIKE " + parts[1]
	case IsNull:
		return parts[0] + " IS NULL"
	case InList:
		return parts[0] + " IN (" + strings.Join(parts[1:], ", ") + ")"
	case InAttribute:
		return parts[0] + " IN ::" + expr.Name
	case InSelect:
		query := "SELECT " + spellOperand(expr.Column) + " FROM " + spellOperand(Column{expr.Dataset})
		if expr.Where != nil {
			query += " WHERE " + spell(expr.Where)
		}
		return parts[0] + " IN (" + query + ")"
	}
	return parts[0]
}

func spellOperand(operand Operand) string {
	quoted := func(quote, text string) string { return quote + strings.ReplaceAll(text, quote, quote+quote) + quote }
	switch operand := operand.(type) {
	case Column:
		return quoted(`"`, operand.Name)
	case Attribute:
		return ":" + operand.Name
	case Literal:
		if operand.Kind == String {
			return quoted("'", operand.Text)
		}
		return operand.Text
	}
	panic(fmt.Sprintf("an operand is %#v", operand))
}
