package embedded

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// inference finds the types of expressions, which the engine does not report.
// It knows no scopes: a name has a type if all that bears it agrees on one. The
// empty type is that of NULL, and agrees with any.
type inference struct {
	stored   map[string]string
	aliased  map[string][]ast.Expr
	visiting map[string]bool
}

// infer fills in the empty types of a query's columns.
func (e *Engine) infer(query *ast.SelectStmt, names, types []string) error {
	relations, err := e.relationsBehind(query)
	if err != nil {
		return err
	}
	in := inference{stored: map[string]string{}, aliased: map[string][]ast.Expr{}, visiting: map[string]bool{}}
	in.addAliases(query)
	for _, r := range relations {
		if r.query != nil {
			in.addAliases(r.query)
			continue
		}
		columns, err := e.plainColumns(r.name)
		if err != nil {
			return err
		}
		for _, column := range columns {
			in.add(column.Name, column.Type.Name)
		}
	}
	for i, name := range names {
		if types[i] == "" {
			types[i] = in.ofColumn(query, i, name)
		}
	}
	return nil
}

func (in inference) add(name, typeName string) {
	name = sqltext.Fold(name)
	in.stored[name] = commonType(in.stored[name], typeName)
}

func (in inference) addAliases(query *ast.SelectStmt) {
	ast.Walk(query, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ResultColumn:
			if n.Alias != nil {
				name := sqltext.Fold(n.Alias.Name)
				in.aliased[name] = append(in.aliased[name], n.Expr)
			}
		case *ast.CTE:
			for _, column := range n.Columns {
				in.add(column.Name, sqlitedialect.Any)
			}
		case *ast.TableRef:
			if n.HasArgs {
				for name := range strings.FieldsSeq("key value type atom id parent fullkey path") {
					in.add(name, sqlitedialect.Any)
				}
			}
		}
		return true
	})
}

func (in inference) ofColumn(query *ast.SelectStmt, position int, name string) (common string) {
	isStar := func(column *ast.ResultColumn) bool { _, ok := column.Expr.(*ast.Star); return ok }
	for _, core := range query.Cores {
		if branch, ok := core.(*ast.SelectQuery); ok && !slices.ContainsFunc(branch.Columns, isStar) {
			common = commonType(common, in.of(branch.Columns[position].Expr))
		} else {
			common = commonType(common, in.ofName(name))
		}
	}
	return common
}

func (in inference) ofName(name string) string {
	name = sqltext.Fold(name)
	switch {
	case in.visiting[name]:
		return in.stored[name]
	case in.stored[name] == "" && in.aliased[name] == nil:
		return sqlitedialect.Any
	}
	in.visiting[name] = true
	defer delete(in.visiting, name)
	return commonType(in.stored[name], in.ofAll(in.aliased[name]...))
}

func (in inference) ofAll(exprs ...ast.Expr) (common string) {
	for _, expr := range exprs {
		common = commonType(common, in.of(expr))
	}
	return common
}

func (in inference) of(expr ast.Expr) string {
	switch n := expr.(type) {
	case nil:
		return ""
	case *ast.Literal:
		return literalTypes[n.Kind]
	case *ast.Ident:
		if isTruth(n) {
			return "BOOLEAN"
		}
		return in.ofName(n.Name)
	case *ast.QualifiedRef:
		return in.ofName(n.Parts[len(n.Parts)-1].Name)
	case *ast.ParenExpr:
		return in.of(n.X)
	case *ast.CollateExpr:
		return in.of(n.X)
	case *ast.CastExpr:
		return strings.ToUpper(sqlitedialect.Affinity(n.Type.Name))
	case *ast.CaseExpr:
		results := []ast.Expr{n.Else}
		for _, when := range n.Whens {
			results = append(results, when.Then)
		}
		return in.ofAll(results...)
	case *ast.UnaryExpr:
		if n.Op == ast.OpPlus {
			return in.of(n.X)
		}
		return resultType(n.Op.String())
	case *ast.BinaryExpr:
		return resultType(n.Op.String())
	case *ast.LikeExpr, *ast.IsExpr, *ast.NullCheckExpr, *ast.BetweenExpr, *ast.InExpr, *ast.ExistsExpr:
		return "BOOLEAN"
	case *ast.SubqueryExpr:
		return in.ofColumn(n.Select, 0, "")
	case *ast.FuncCall:
		switch sqltext.Fold(n.Name.Name) {
		case "coalesce", "ifnull", "max", "min":
			return in.ofAll(n.Args...)
		case "nullif", "first_value", "last_value", "nth_value":
			return in.ofAll(n.Args[:min(1, len(n.Args))]...)
		}
		return resultType(n.Name.Name)
	}
	return sqlitedialect.Any
}

var literalTypes = map[ast.LiteralKind]string{
	ast.LitInteger: "INTEGER", ast.LitFloat: "REAL", ast.LitString: "TEXT", ast.LitBlob: "BLOB",
	ast.LitCurrentDate: "DATE", ast.LitCurrentTime: "TIME", ast.LitCurrentTimestamp: "DATETIME",
}

// producers lists, by type, the functions and operators that always give it.
var producers = map[string]string{
	"BOOLEAN":  `and or not = <> < <= > >= json_valid`,
	"DATE":     `date`,
	"DATETIME": `datetime`,
	"TIME":     `time`,
	"INTEGER":  `& | ~ << >> count dense_rank instr json_array_length length ntile octet_length rank row_number sign since_epoch unicode`,
	"NUMERIC":  `+ - * / % abs ceil ceiling floor sum trunc unixepoch`,
	"REAL": `avg cume_dist exp julianday ln log log10 log2 median mod percent_rank percentile percentile_cont
		percentile_disc pow power read_time round sqrt total`,
	"TEXT": `|| -> char concat concat_ws format group_concat hex json json_array json_group_array json_group_object json_object
		json_type lower ltrim printf quote replace rtrim soundex start_of_period strftime string_agg substr substring trim typeof upper`,
}

func resultType(name string) string {
	for typeName, names := range producers {
		if slices.Contains(strings.Fields(names), sqltext.Fold(name)) {
			return typeName
		}
	}
	return sqlitedialect.Any
}

// commonType names what two types' values have in common.
func commonType(a, b string) string {
	switch {
	case a == "" || a == b:
		return b
	case b == "":
		return a
	}
	first, second := sqlitedialect.TypeOf(a), sqlitedialect.TypeOf(b)
	switch untyped := (sqlitedialect.Dialect{}).Untyped; {
	case untyped(first) || untyped(second):
	case first.Kind == second.Kind:
		return a
	case first.Kind.IsNumber() && second.Kind.IsNumber():
		return "NUMERIC"
	case first.Kind.IsCalendar() && second.Kind.IsCalendar():
		return "DATETIME"
	}
	return sqlitedialect.Any
}
