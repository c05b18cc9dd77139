package dialect

import (
	"cmp"
	"strconv"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"warehouse-mcp/pkg/internal/sql/nametree"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Names implements dialect.Statement.
func (s *statement) Names() *nametree.Tree {
	b := nameBuilder{calls: sqltext.Set{}}
	for _, name := range s.facts.Functions {
		b.calls[name] = true
	}
	return &nametree.Tree{Query: b.query(s.query), Key: cutName, Rows: nametree.RowsAfterAllColumns, UsingComesFirst: true}
}

// cutName shortens a name as the grammar does.
func cutName(name string) string {
	end := min(len(name), longestName)
	for end < len(name) && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

// nameBuilder copies a tree's names. calls holds those that the engine may take for functions.
type nameBuilder struct{ calls sqltext.Set }

func (b nameBuilder) query(s *ast.SelectStmt) *nametree.Query {
	q := &nametree.Query{CTEsSeeAll: s.GetWithClause().GetRecursive()}
	for _, node := range s.GetWithClause().GetCtes() {
		c := node.GetCommonTableExpr()
		q.With = append(q.With, nametree.CTE{
			Name: c.Ctename, Columns: stringsOf(c.Aliascolnames), Query: b.query(c.Ctequery.GetSelectStmt()),
			AddsColumns: c.SearchClause != nil || c.CycleClause != nil,
		})
	}
	if s.Larg != nil {
		q.Branches, q.UsesAllOutputs = []*nametree.Query{b.query(s.Larg), b.query(s.Rarg)}, !s.All || s.Op != ast.SetOperation_SETOP_UNION
	}
	if len(s.ValuesLists) > 0 {
		for i, value := range s.ValuesLists[0].GetList().GetItems() {
			q.Outputs = append(q.Outputs, nametree.Output{Name: "column" + strconv.Itoa(i+1), Expands: expands(value)})
		}
	}
	for _, node := range s.FromClause {
		source := b.source(node)
		if q.From != nil {
			source = &nametree.Source{Join: &nametree.Join{Left: q.From, Right: source}}
		}
		q.From = source
	}
	for _, node := range s.TargetList {
		q.Outputs = append(q.Outputs, b.output(node.GetResTarget()))
	}
	b.add(&q.Clauses, s.WhereClause, s.HavingClause, s.LimitCount, s.LimitOffset)
	b.add(&q.Clauses, s.ValuesLists...)
	b.add(&q.Clauses, s.WindowClause...)
	b.addKeys(q, s.GroupClause, nametree.AliasesLast)
	b.addKeys(q, s.SortClause, nametree.AliasesFirst)
	if len(s.DistinctClause) == 1 && s.DistinctClause[0].GetNode() == nil {
		q.UsesAllOutputs = true
	}
	b.addKeys(q, s.DistinctClause, nametree.AliasesFirst)
	return q
}

func expands(node *ast.Node) bool {
	return endsInStar(node.GetColumnRef().GetFields()) || endsInStar(node.GetAIndirection().GetIndirection())
}

// columnPath drops a schema, as Assemble does.
func columnPath(ref *ast.ColumnRef) []string {
	return stringsOf(ref.Fields[max(0, len(ref.Fields)-2):])
}

func starOf(ref *ast.ColumnRef) *nametree.Star {
	if len(ref.Fields) == 1 {
		return &nametree.Star{}
	}
	return &nametree.Star{Of: columnPath(ref)[:1]}
}

func (b nameBuilder) output(target *ast.ResTarget) nametree.Output {
	o, ref := nametree.Output{Name: target.Name, Expands: expands(target.Val)}, target.Val.GetColumnRef()
	if ref != nil && o.Expands {
		return nametree.Output{Star: starOf(ref)}
	}
	if ref != nil {
		o.Name = cmp.Or(o.Name, lastOf(ref.Fields))
	} else if call := target.Val.GetFuncCall(); call != nil {
		o.Name = cmp.Or(o.Name, lastOf(call.Funcname))
	}
	b.add(&o.Expr, target.Val)
	return o
}

// addKeys reads the keys to sort or group by. aliases applies to a bare name.
func (b nameBuilder) addKeys(q *nametree.Query, keys []*ast.Node, aliases nametree.Aliases) {
	for _, key := range keys {
		key = cmp.Or(key.GetSortBy().GetNode(), key)
		switch fields := key.GetColumnRef().GetFields(); {
		case key.GetAConst().GetIval() != nil:
			q.Ordinals = append(q.Ordinals, int(key.GetAConst().GetIval().Ival))
		case len(fields) == 1 && !endsInStar(fields):
			q.Clauses.AddName(aliases, lastOf(fields))
		case key.GetGroupingSet() != nil:
			b.addKeys(q, key.GetGroupingSet().Content, aliases)
		case key.GetRowExpr() != nil && aliases == nametree.AliasesLast: // GROUP BY (1, 2)
			b.addKeys(q, key.GetRowExpr().Args, aliases)
			if key.GetRowExpr().RowFormat != ast.CoercionForm_COERCE_IMPLICIT_CAST {
				b.add(&q.Clauses, key)
			}
		default:
			b.add(&q.Clauses, key)
		}
	}
}

func (b nameBuilder) source(node *ast.Node) *nametree.Source {
	source := &nametree.Source{}
	var alias *ast.Alias
	switch n := node.GetNode().(type) {
	case *ast.Node_RangeVar:
		source.Name, source.IsTable, source.Offset, alias = n.RangeVar.Relname, true, int(n.RangeVar.Location), n.RangeVar.Alias
	case *ast.Node_RangeSubselect:
		sub := n.RangeSubselect
		source.Query, source.Lateral, alias = b.query(sub.Subquery.GetSelectStmt()), sub.Lateral, sub.Alias
	case *ast.Node_JoinExpr:
		j := n.JoinExpr
		source.Join = &nametree.Join{Left: b.source(j.Larg), Right: b.source(j.Rarg), Using: stringsOf(j.UsingClause), Natural: j.IsNatural}
		alias = j.Alias
		b.add(&source.Args, j.Quals)
	default:
		source.Lateral, alias = true, cmp.Or(node.GetRangeFunction().GetAlias(), node.GetJsonTable().GetAlias())
		b.add(&source.Args, node)
	}
	if alias != nil {
		source.Name, source.Columns = alias.Aliasname, stringsOf(alias.Colnames)
	}
	return source
}

// add adds what expressions refer to. The first cases only spare common nodes the reflection.
func (b nameBuilder) add(e *nametree.Expr, nodes ...*ast.Node) {
	for _, node := range nodes {
		switch n := node.GetNode().(type) {
		case nil, *ast.Node_AConst, *ast.Node_String_, *ast.Node_ParamRef:
		case *ast.Node_AExpr:
			b.add(e, n.AExpr.Lexpr, n.AExpr.Rexpr)
		case *ast.Node_BoolExpr:
			b.add(e, n.BoolExpr.Args...)
		case *ast.Node_List:
			b.add(e, n.List.Items...)
		case *ast.Node_ColumnRef:
			if path := columnPath(n.ColumnRef); expands(node) {
				e.Stars = append(e.Stars, starOf(n.ColumnRef))
			} else {
				e.Names = append(e.Names, nametree.Name{Path: path, MayCall: b.calls[path[len(path)-1]]})
			}
		case *ast.Node_SelectStmt:
			e.Subqueries = append(e.Subqueries, b.query(n.SelectStmt))
		default:
			if link := node.GetSubLink(); link.GetSubLinkType() == ast.SubLinkType_EXISTS_SUBLINK {
				e.Exists = append(e.Exists, b.query(link.Subselect.GetSelectStmt()))
			} else {
				b.addFields(e, contentOf(node))
			}
		}
	}
}

func (b nameBuilder) addFields(e *nametree.Expr, message protoreflect.Message) {
	if node, ok := message.Interface().(*ast.Node); ok {
		b.add(e, node)
		return
	}
	eachField(message, func(field protoreflect.Message) { b.addFields(e, field) })
}
