package dialect

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// usage is what an expression does with a column's value.
type usage uint8

const (
	// asStored is for SQL that may be meant for the text, such as replace(amount, ',', '.').
	asStored usage = iota
	// asDeclared orders or counts the value: max(amount), amount > 5.
	asDeclared
	// asNumber computes with it: sum(amount), amount * 2.
	asNumber
)

var (
	numberFunctions = sqltext.Words(`sum total avg median percentile percentile_cont percentile_disc abs round ceil ceiling floor trunc
		sign sqrt pow power exp ln log log10 log2 mod`)
	// passThroughFunctions return one of their arguments.
	passThroughFunctions = sqltext.Words(`coalesce ifnull nullif iif if`)
)

// metricReader gathers the edits to one metric.
type metricReader struct {
	text    string
	columns []schema.Column
	edits   []sqltext.Edit
	read    []schema.Column
}

// Metric implements dialect.Typing. To the engine, text is zero or its leading
// digits in a sum, and is greater than every number.
func (Dialect) Metric(sql string, columns []schema.Column) (string, []schema.Column) {
	const keyword = "SELECT "
	r := metricReader{text: keyword + sql, columns: columns}
	trees, err := parseTrees(r.text)
	if err != nil {
		return sql, nil // the query that holds it fails too
	}
	for _, child := range trees[0].Children() {
		r.visit(child, asStored)
	}
	return sqltext.Apply(r.text, dialect.Span{Start: len(keyword), End: len(r.text)}, r.edits), r.read
}

func (r *metricReader) visit(node ast.Node, use usage) {
	switch n := node.(type) {
	case *ast.SelectStmt: // its names may be another dataset's
		return
	case *ast.Ident, *ast.QualifiedRef:
		r.readColumn(n.(ast.Expr), use)
		return
	case *ast.FuncCall:
		r.visitCall(n, use)
		return
	case *ast.CastExpr:
		if Affinity(n.Type.Name) != "text" {
			r.visit(n.X, use)
			return
		}
		use = asStored
	case *ast.BinaryExpr:
		use = operandUsage(n)
	case *ast.BetweenExpr:
		use = comparedUsage(n.X, n.Lo, n.Hi)
	case *ast.InExpr:
		use = comparedUsage(n.List...)
	case *ast.CaseExpr:
		if n.Operand != nil {
			r.visit(n.Operand, asStored)
		}
		for _, when := range n.Whens {
			r.visit(when.When, asStored)
			r.visit(when.Then, use)
		}
		if n.Else != nil {
			r.visit(n.Else, use)
		}
		return
	case *ast.ParenExpr, *ast.UnaryExpr:
	default:
		use = asStored
	}
	for _, child := range node.Children() {
		r.visit(child, use)
	}
}

func operandUsage(e *ast.BinaryExpr) usage {
	switch {
	case comparisons[e.Op] != "":
		return comparedUsage(e.X, e.Y)
	case slices.Contains([]string{"+", "-", "*", "/", "%"}, e.Op.String()):
		return asNumber
	}
	return asStored
}

// comparedUsage leaves amount = 'n/a' to mean what it says.
func comparedUsage(operands ...ast.Expr) usage {
	if slices.ContainsFunc(operands, func(e ast.Expr) bool { l, ok := e.(*ast.Literal); return ok && l.Kind == ast.LitString }) {
		return asStored
	}
	return asDeclared
}

func (r *metricReader) visitCall(call *ast.FuncCall, use usage) {
	if call.Filter != nil {
		r.visit(call.Filter, asStored)
	}
	name := sqltext.Fold(call.Name.Name)
	var only schema.Column
	if len(call.Args) == 1 {
		only = r.column(call.Args[0])
	}
	switch extreme := name == "min" || name == "max"; {
	case numberFunctions[name]:
		use = asNumber
	case extreme && only.Type.Kind.IsCalendar() && call.Filter == nil && call.Over == nil:
		// Stored times do not sort in time order. Each gets its time as a prefix of 16 digits, which is cut off again.
		value := r.source(call.Args[0])
		keyed := sqltext.Cast("1e15 + round("+julianDay(value)+" * 864e5)", "INTEGER") + " || json_quote(" + value + ")"
		r.replace(call, "(substr("+name+"("+keyed+"), 17) ->> '$')")
		r.read = append(r.read, only)
		return
	case name == "count" && call.Distinct && only.Type.Kind.IsNumber():
		// Text may be a key like any other, but an empty one is missing.
		r.replace(call.Args[0], "nullif("+r.source(call.Args[0])+", '')")
		return
	case extreme, name == "count":
		use = asDeclared
	case !passThroughFunctions[name]:
		use = asStored
	}
	for _, argument := range call.Args {
		r.visit(argument, use)
	}
}

// column gives the zero value unless expr names a column.
func (r *metricReader) column(expr ast.Expr) schema.Column {
	if name := columnName(expr); name != nil {
		for _, column := range r.columns {
			if sqltext.Fold(column.Name) == sqltext.Fold(name.Name) {
				return column
			}
		}
	}
	return schema.Column{}
}

func (r *metricReader) readColumn(expr ast.Expr, use usage) {
	column := r.column(expr)
	if column.Type.Kind == schema.Text && use == asNumber {
		column.Type = schema.Type{Kind: schema.Decimal, Name: Any}
	}
	if kind := column.Type.Kind; use != asStored && (kind.IsNumber() || kind == schema.Bool) {
		r.replace(expr, Dialect{}.valueOrNull(r.source(expr), column.Type))
		r.read = append(r.read, column)
	}
}

func (r *metricReader) source(node ast.Node) string { return r.text[node.Pos():node.End()] }

// replace keeps the new text apart from a neighbour, as in THEN"amount"END.
func (r *metricReader) replace(node ast.Node, text string) {
	if !strings.ContainsRune(" (", rune(r.text[node.Pos()-1])) {
		text = " " + text
	}
	if node.End() < len(r.text) && !strings.ContainsRune(" ),", rune(r.text[node.End()])) {
		text += " "
	}
	r.edits = append(r.edits, sqltext.Edit{Span: spanOf(node), Text: text})
}
