package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Describe gives the result columns of a SELECT without running it. While it plans, MySQL
// does compute a subquery that can have only one row, as it does for EXPLAIN.
func (b *Backend) Describe(ctx context.Context, sql string) (columns []schema.Column, err error) {
	if !startsAsQuery(sql) {
		return nil, new(notASelect)
	}
	err = b.readCatalog(ctx, func(c *conn) (err error) {
		columns, err = c.describe(sql)
		return err
	})
	return columns, err
}

func (c *conn) describe(sql string) ([]schema.Column, error) {
	fields, parameters, err := c.fieldsOf(sql)
	if err != nil {
		return nil, err
	}
	columns := make([]schema.Column, len(fields))
	var names, questions []string
	var texts []int
	for i, f := range fields {
		columns[i] = schema.Column{Name: f.name, Type: f.resultType()}
		name := "c" + strconv.Itoa(i)
		if names = append(names, name); columns[i].Type.Kind == schema.Text {
			texts, questions = append(texts, i), append(questions, "CONCAT(COERCIBILITY("+name+"), COLLATION("+name+"))")
		}
	}
	if len(texts) == 0 {
		return columns, nil
	}
	if !c.flavor.describesOnPrepare {
		sql = withoutRows(sql)
	}
	// The outer join gives one row of NULLs that have the columns' collations.
	answers, err := c.preparedRow("WITH _gw_described ("+strings.Join(names, ", ")+") AS (\n"+sql+"\n) SELECT "+strings.Join(questions, ", ")+
		" FROM (SELECT 1) AS _gw_one LEFT JOIN (SELECT * FROM _gw_described LIMIT 0) AS _gw_none ON TRUE", parameters)
	if err != nil {
		return nil, err
	}
	for n, i := range texts {
		columns[i].Type = textType(fields[i], answers[n][0], answers[n][1:])
	}
	return columns, nil
}

// typesSentAsText holds MariaDB's types that the protocol gives as CHAR, by their width in bytes of utf8mb4.
var typesSentAsText = map[int]string{4 * 36: "uuid", 4 * 39: "inet6", 4 * 15: "inet4"}

func textType(f field, coercibility byte, collation string) schema.Type {
	const ofNumber = '5' // no column of text has it
	t := f.resultType()
	if name := typesSentAsText[f.length]; name != "" && t.Name == "char" && coercibility >= ofNumber {
		return typeOf(name, "", false)
	}
	return withCollation(t, collation)
}

// withoutRows is for MySQL. MariaDB takes no WITH in these parentheses.
func withoutRows(sql string) string { return "(\n" + withoutLimits(sql) + "\n) LIMIT 0" }

// withoutLimits takes out the LIMIT at a query's end, beneath which MySQL would compute the rows in spite of LIMIT 0.
// It takes out each LIMIT that keeps all rows too, since MySQL computes such a subquery if it expects only one.
func withoutLimits(sql string) string {
	d := mysqldialect.Dialect{}
	tokens := slices.Collect(d.Syntax().Tokens(sql))
	isInLimit := func(t sqltext.Token) bool {
		return t.Kind == sqltext.Blank || t.Kind == sqltext.Literal || t.Text == "," || strings.EqualFold(t.Text, "OFFSET")
	}
	isEnclosed := strings.HasPrefix(strings.TrimSpace(sql), "(")
	var kept []string
	end, isAtEnd := len(tokens), true
	for i, token := range slices.Backward(tokens) {
		if isInLimit(token) {
			continue
		}
		var clause strings.Builder
		for _, t := range tokens[i:end] {
			clause.WriteString(t.Text)
		}
		isLimit := strings.EqualFold(token.Text, "LIMIT") && (i == 0 || tokens[i-1].Text != ".") &&
			slices.ContainsFunc(tokens[i:end], func(t sqltext.Token) bool { return t.Kind == sqltext.Literal })
		if !isLimit || !isAtEnd && strings.TrimSpace(clause.String()) != d.Barrier() {
			kept = append(kept, clause.String())
		}
		end, isAtEnd = i, isAtEnd && (isLimit || isEnclosed && token.Text == ")")
	}
	slices.Reverse(kept)
	return strings.Join(kept, "")
}

// fieldsOf also counts the statement's placeholders.
func (c *conn) fieldsOf(sql string) (fields []field, parameters int, err error) {
	// It is prepared by itself first, so that it is known to be one whole query, and an error speaks only of it.
	alone, err := c.prepare(sql)
	if err != nil {
		return nil, 0, err
	}
	defer alone.Close()
	if parameters = alone.NumInput(); c.flavor.describesOnPrepare {
		fields, err = fieldsOfStatement(alone)
		if err != nil || len(fields) > 0 {
			return fields, parameters, err
		}
		// A proxy has not passed on the server's offer to do without a description for each execution.
		sql = "SELECT * FROM (\n" + sql + "\n) AS _gw_described LIMIT 0"
	} else {
		sql = withoutRows(sql)
	}
	empty, err := c.prepare(sql)
	if err != nil {
		return nil, 0, err
	}
	defer empty.Close()
	rows, err := c.execute(empty, make([]any, parameters))
	if err != nil {
		return nil, 0, err
	}
	fields, err = fieldsOfRows(rows)
	return fields, parameters, cmp.Or(c.cause(rows.Close()), err)
}

// preparedRow gives the first row of a statement whose placeholders are all NULL.
func (c *conn) preparedRow(sql string, parameters int) ([]string, error) {
	prepared, err := c.prepare(sql)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	rows, err := c.execute(prepared, make([]any, parameters))
	if err != nil {
		return nil, err
	}
	values := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(values)
	row := asTexts(values)
	return row, c.cause(cmp.Or(err, rows.Close()))
}
