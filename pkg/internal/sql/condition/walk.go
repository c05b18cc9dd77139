package condition

import "slices"

// Walk visits expr and every condition inside it, those of subqueries too.
func Walk(expr Expr, visit func(Expr)) {
	if expr == nil {
		return
	}
	visit(expr)
	switch expr := expr.(type) {
	case Logical:
		Walk(expr.Left, visit)
		Walk(expr.Right, visit)
	case Not:
		Walk(expr.Expr, visit)
	case InSelect:
		Walk(expr.Where, visit)
	}
}

// Operands returns the operands of expr itself, without those of the
// conditions inside it or the column that a subquery selects.
func Operands(expr Expr) []Operand {
	switch expr := expr.(type) {
	case Truth:
		return []Operand{expr.Operand}
	case Compare:
		return []Operand{expr.Left, expr.Right}
	case Between:
		return []Operand{expr.Operand, expr.Low, expr.High}
	case Like:
		return []Operand{expr.Operand, expr.Pattern}
	case IsNull:
		return []Operand{expr.Operand}
	case InList:
		return append([]Operand{expr.Operand}, expr.List...)
	case InAttribute:
		return []Operand{expr.Operand}
	case InSelect:
		return []Operand{expr.Operand}
	}
	return nil
}

// Attributes returns the sorted names that expr uses as :name and as ::name.
func Attributes(expr Expr) (scalars, lists []string) {
	Walk(expr, func(inner Expr) {
		if in, ok := inner.(InAttribute); ok {
			lists = append(lists, in.Name)
		}
		for _, operand := range Operands(inner) {
			if attribute, ok := operand.(Attribute); ok {
				scalars = append(scalars, attribute.Name)
			}
		}
	})
	return sortedSet(scalars), sortedSet(lists)
}

// Datasets returns the sorted names of the datasets that expr's subqueries read.
func Datasets(expr Expr) []string {
	var names []string
	Walk(expr, func(inner Expr) {
		if in, ok := inner.(InSelect); ok {
			names = append(names, in.Dataset)
		}
	})
	return sortedSet(names)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
