package dialect

import (
	"slices"

	"github.com/sqlc-dev/marino/ast"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// storedNames holds the columns of a SELECT's datasets.
type storedNames [][]schema.Column

// from walks a FROM clause.
func (w *walker) from(core *ast.SelectStmt, at place) (stored storedNames) {
	items, joins := fromItemsOf(core)
	at.isNested = true
	for _, item := range items {
		w.spellings.addTable(item.AsName.O)
		for _, name := range item.ColumnNames {
			w.spellings.declareColumn(name.O)
		}
		switch source := item.Source.(type) {
		case *ast.TableName:
			stored = append(stored, w.table(source, item.AsName.O, at))
			continue
		case *ast.JSONTableExpr:
			w.jsonTable(source, at)
		default:
			w.query(queryOf(source), at)
		}
		at.from.AddOther(item.AsName.O, dialect.Span{})
	}
	for _, join := range joins {
		w.facts.AllColumns = w.facts.AllColumns || join.NaturalJoin
		for _, key := range join.Using {
			w.column(key.Name.O)
		}
		if join.On != nil {
			w.expr(join.On.Expr, at)
		}
	}
	return stored
}

func (w *walker) jsonTable(table *ast.JSONTableExpr, at place) {
	w.tableFunctions["json_table"] = true
	w.exprs(jsonTableOperands(table), at)
	// MySQL refuses a bare column of a merged view there.
	if column, isBare := withoutParentheses(table.Doc).(*ast.ColumnNameExpr); isBare {
		first := w.tokenOf(column)
		last := first
		for w.tokens.are(last+1, ".") {
			last += 2
		}
		w.edits = append(w.edits, sqltext.Insert(w.tokens[first].Start, "COALESCE("), sqltext.Insert(w.tokens[last].End, ")"))
	}
}

// table reports a name in FROM, and gives its columns if it is a dataset's.
func (w *walker) table(name *ast.TableName, alias string, at place) (columns []schema.Column) {
	first := w.tokenOf(name)
	last, path := first, []string{name.Name.O}
	if w.tokens.are(first+1, ".") {
		last, path = first+2, []string{name.Schema.O, name.Name.O}
	}
	w.checkTableClauses(name, last)
	table := dialect.TableRef{Name: name.Name.O, Span: dialect.Span{Start: w.tokens[first].Start, End: w.tokens.at(last).End}}
	if w.tokens.at(last).isName() && alias == "" {
		w.spellings.addTable(name.Name.O)
		table.After = " AS " + quoteName(name.Name.O)
	}
	if cte := at.scope.find(path); cte != nil {
		table.Path, table.CTE = []string{sqltext.Fold(name.Name.O)}, true
		w.read(cte, table, at)
		w.inDoubt = w.inDoubt || cte.name != name.Name.O // in a view's definition, MySQL would read a table
	} else {
		table.Path = w.pathOf(path)
		columns = w.datasets.ColumnsOf(table.Path)
	}
	w.spellings.addDataset(columns)
	switch {
	case alias != "":
		at.from.AddOther(alias, dialect.Span{})
	case table.CTE || table.Path[len(path)-1] != name.Name.O:
		at.from.AddOther(name.Name.O, dialect.Span{})
	default:
		at.from.AddTable(table.Path)
	}
	w.facts.Tables = append(w.facts.Tables, table)
	return columns
}

// pathOf finds a dataset in any case. Any other name stays as it is written, since on most servers two tables may differ only in that.
func (w *walker) pathOf(path []string) []string {
	folded := slices.Clone(path)
	for i, part := range path {
		folded[i] = sqltext.Fold(part)
	}
	if !slices.Equal(folded, path) && w.datasets.ColumnsOf(path) == nil && w.datasets.ColumnsOf(folded) != nil {
		return folded
	}
	return path
}

func (w *walker) checkTableClauses(name *ast.TableName, last int) {
	switch {
	case len(name.IndexHints) > 0:
		w.refuse("an index hint", "leave it out, since a dataset has no indexes of its own")
	case len(name.PartitionNames) > 0:
		w.refuse("PARTITION", "filter by the column that the table is partitioned on")
	case name.TableSample != nil:
		w.refuse("TABLESAMPLE", "write WHERE rand() < 0.01")
	case name.AsOf != nil:
		w.refuse("AS OF", "leave it out, since a dataset has only its current rows")
	case w.tokens.are(last+1, "full", "join"): // the servers take FULL for an alias, and make an inner join
		w.refuse("FULL JOIN, which the server lacks,", fullJoinAdvice)
	}
}

// longReference is a column's name or a star that starts with a database: shop.orders.id
type longReference struct {
	path  []string
	first int
	from  *dialect.FromScope
}

// qualifier notes what stands before a column's name or a star, which starts at the token first.
func (w *walker) qualifier(database, table string, first int, at place) {
	w.spellings.addTable(table)
	if database != "" || w.tokens.are(first+1, ".") && w.tokens.are(first+3, ".") {
		w.longReferences = append(w.longReferences, longReference{[]string{database, table}, first, at.from})
	}
}

// reportQualifiers runs once all FROM items are known.
func (w *walker) reportQualifiers() {
	for _, ref := range w.longReferences {
		prefix := dialect.Span{Start: w.tokens[ref.first].Start, End: w.tokens.at(ref.first + 2).Start}
		w.facts.Qualifiers = append(w.facts.Qualifiers, dialect.Qualifier{
			Path: w.pathOf(ref.path), Prefix: prefix, Candidates: ref.from.Candidates(ref.path[1], prefix.Start),
		})
	}
}
