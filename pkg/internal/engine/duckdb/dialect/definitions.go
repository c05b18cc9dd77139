package dialect

import (
	"regexp"
	"slices"
	"strconv"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// The engine merges no subquery: it leaves a select list where it is, and pushes below it the predicates that it thinks cannot fail.
var definitionTraits = dialect.Definitions{Parse: parseDefinition, Scans: scans, KindOf: kindOf, PushesIntoGroups: true, InlinesCTEs: true}

var (
	aggregates = sqltext.Words(aggregateFunctions, `
		json_group_array json_group_object json_group_structure variant_group_array variant_group_object`)
	setOrVolatile = sqltext.Words(`unnest unlist generate_subscripts regexp_split_to_table
		assert_true error gen_random_uuid random uuid uuidv4 uuidv7`)

	fileReaders = sqltext.Words(`read_parquet parquet_scan read_csv read_csv_auto read_json read_json_auto read_ndjson read_ndjson_auto`)
	// quotedPath matches a name or a string that the engine reads as the path of Parquet files.
	quotedPath   = regexp.MustCompile(`(?s)^["'].*/.*\.parquet["']$`)
	readsParquet = regexp.MustCompile(`(?i)^(["']|read_parquet\b|parquet_scan\b)`)
)

func kindOf(function string) dialect.FunctionKind {
	return dialect.KindOfFunction(functions[function], aggregates[function], setOrVolatile[function])
}

// IsParquetScan reports whether the item of a schema.ScanPath reads Parquet, whose values need no parsing.
func IsParquetScan(item string) bool { return readsParquet.MatchString(item) }

// findScans finds the FROM items that read data files. A text that does not lex has none.
func findScans(sql string) (found []dialect.Span) {
	src, _ := lex(sql)
	for i := 1; i < len(src.tokens); i++ {
		t, before := src.at(i), sqltext.Fold(src.at(i-1).Text)
		if before != "from" && before != "join" {
			continue
		}
		if quotedPath.MatchString(t.Text) {
			found = append(found, dialect.Span{Start: t.Span.Start, End: t.Span.End})
		} else if fileReaders[sqltext.Fold(t.Text)] && src.at(i+1).Text == "(" {
			i = src.closing(i + 1)
			found = append(found, dialect.Span{Start: t.Span.Start, End: src.at(i).Span.End})
		}
	}
	return found
}

// closing finds the parenthesis that closes the one at token i, or else the last token.
func (s source) closing(i int) int {
	for depth := 0; i < len(s.tokens)-1; i++ {
		switch s.at(i).Text {
		case "(":
			depth++
		case ")":
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return i
}

// scans implements dialect.Definitions.Scans.
func scans(sql string) (paths [][]string) {
	for _, span := range findScans(sql) {
		paths = append(paths, schema.ScanPath(sql[span.Start:span.End]))
	}
	return paths
}

// parseDefinition parses the text with a table's name in the place of each scan.
func parseDefinition(sql string, tables dialect.Datasets) (dialect.Statement, error) {
	var edits []sqltext.Edit
	for i, span := range findScans(sql) {
		edits = append(edits, sqltext.Edit{Span: span, Text: " " + dialect.ReservedPrefix + "_scan_" + strconv.Itoa(i) + " "})
	}
	parsed, err := Dialect{}.Parse(sqltext.Apply(sql, dialect.Span{End: len(sql)}, edits), tables)
	if err != nil {
		return nil, err
	}
	s := parsed.(*statement)
	s.mustRunUnedited = false // it does not run
	for i, table := range s.facts.Tables {
		if at := slices.IndexFunc(edits, func(e sqltext.Edit) bool { return e.Text == " "+table.Path[0]+" " }); at >= 0 {
			s.facts.Tables[i].Path = schema.ScanPath(sql[edits[at].Start:edits[at].End])
		}
	}
	return s, nil
}
