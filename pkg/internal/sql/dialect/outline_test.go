package dialect

import (
	"reflect"
	"slices"
	"testing"

	"warehouse-mcp/pkg/internal/sql/schema"
)

func column(name string) Expr { return Expr{Op: Column, Name: name} }

func TestConjuncts(t *testing.T) {
	a, b, c := column("a"), column("b"), column("c")
	and := func(args ...Expr) Expr { return Expr{Op: Logic, SQL: "AND", Args: args} }
	or := Expr{Op: Logic, Args: []Expr{and(a, b), c}}
	for name, test := range map[string]struct {
		expr Expr
		want []Expr
	}{
		"a":                    {a, []Expr{a}},
		"(a AND b) AND c":      {and(and(a, b), c), []Expr{a, b, c}},
		"a AND (a AND b OR c)": {and(a, or), []Expr{a, or}},
	} {
		if got := test.expr.Conjuncts(); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnlySmallLiteralsAddUpToAConstant(t *testing.T) {
	for _, test := range []struct {
		left Expr
		// want is the constant's SQL, or empty for a call that may fail.
		want string
	}{
		{NumberLiteral("99999999"), "(99999999 + 1)"},
		{NumberLiteral("0.5"), "(0.5 + 1)"},
		{NumberLiteral("100000000"), ""},
		{NumberLiteral("-1"), ""},
		{NumberLiteral("1e9"), ""},
		{StringLiteral("'1'", "1"), ""},
		{ValidConstant("(1 + 1)", schema.Decimal), ""},
		{column("n"), ""},
	} {
		one := NumberLiteral("1")
		want := Expr{Op: Call, Args: []Expr{test.left, one}}
		if test.want != "" {
			want = ValidConstant(test.want, schema.Decimal)
		}
		if got := AddOrSubtract(test.left, "+", one); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %+v", test.left, got)
		}
	}
}

func TestOnlyAPlainCountIsASafeLimit(t *testing.T) {
	for _, test := range []struct {
		limit Expr
		want  Op
	}{
		{NumberLiteral("0"), Literal},
		{NumberLiteral("10"), Literal},
		{NumberLiteral("-1"), Unknown},
		{NumberLiteral("1.5"), Unknown},
		{StringLiteral("'1'", "1"), Unknown},
		{BoolLiteral(true), Unknown},
		{ValidConstant("$1", schema.Integer), Unknown},
		{column("n"), Unknown},
	} {
		if got := LimitOrOffset(test.limit).Op; got != test.want {
			t.Errorf("%+v: got %v, want %v", test.limit, got, test.want)
		}
	}
}

func TestAddOutputNotesAliasesThatMayShadowAColumn(t *testing.T) {
	var s Select
	s.AddOutput(column("plain"), "")
	s.AddOutput(column("same"), "same")
	s.AddOutput(column("n"), "renamed")
	s.AddOutput(Expr{Op: Column, Qualifier: "t", Name: "qualified"}, "qualified")
	s.AddOutput(NumberLiteral("1"), "computed")
	if want := []string{"renamed", "qualified", "computed"}; len(s.Outputs) != 5 || !slices.Equal(s.Aliases, want) {
		t.Errorf("got %d outputs and the aliases %q", len(s.Outputs), s.Aliases)
	}
}

func TestOperationSkipsAbsentOperands(t *testing.T) {
	got := Operation(Compare, "=", []*string{new("a"), nil, new("b")}, func(name *string) Expr { return column(*name) })
	if want := (Expr{Op: Compare, SQL: "=", Args: []Expr{column("a"), column("b")}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
