package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	mysqldialect "warehouse-mcp/pkg/internal/engine/mysql/dialect"
	"warehouse-mcp/pkg/internal/engine/result"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// Run runs one SELECT. Unless it is one of textShapes it is prepared, since only the binary protocol keeps every digit
// of a FLOAT. A statement is executed once, since MariaDB has often given other rows on its second execution.
func (b *Backend) Run(ctx context.Context, query engine.Query) (*result.Table, error) {
	text, err := readStatement(query.SQL, query.Values)
	if err != nil {
		return nil, err
	}
	// A view in the warehouse may call any function.
	text.mayBeCut = text.mayBeCut || slices.ContainsFunc(query.Tables, mayCompute)
	repeats := mayGoAsText(&query)
	if repeats {
		text.declared, text.goesAsText = b.textShapes.find(query.Shape)
	}
	var table *result.Table
	var fields resultFields
	ex := exchange{key: query.Key, tables: query.Tables, work: func(c *conn) (err error) {
		if text.mayBeCut && len(query.Tables) == 0 { // otherwise the check of the tables has done so after any failure
			err = c.clearWarnings()
		}
		if err == nil {
			table, fields, err = c.run(text, query.Caps)
		}
		return err
	}}
	if failure := b.locked.attempt(ctx, query.Tables, func() *engine.Failure { return b.perform(ctx, ex) }); failure != nil {
		return nil, failure
	}
	if repeats && !text.goesAsText {
		b.textShapes.consider(query.Shape, fields)
	}
	return table, nil
}

func mayCompute(table *schema.Table) bool {
	return !table.Stored || slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Virtual })
}

// statement is SQL as the server gets it.
type statement struct {
	sql  string
	args []any
	// leavesState is set if it may change its session, and mayBeCut if the server may cut its answer with only a warning.
	leavesState, mayBeCut bool
	// goesAsText and declared come from textShapes.
	goesAsText bool
	declared   []field
}

// resultFields holds those that came with the rows, and any that the server declared on preparing the statement.
type resultFields struct{ sent, declared []field }

// stateWords are what a SELECT needs in order to change its session. The guard refuses them all; a string that
// holds one only costs a new connection.
var stateWords = []string{":=", "/*!", "/*m!", "get_lock", "last_insert_id"}

var notASelect = engine.Failure{Code: fault.NotAllowed, Summary: "only a SELECT can be run"}

// readStatement refuses all but a query, since other statements can undo the read-only session.
func readStatement(sql string, values []schema.Value) (statement, error) {
	if !startsAsQuery(sql) {
		return statement{}, new(notASelect)
	}
	lower := strings.ToLower(sql)
	holds := func(word string) bool { return strings.Contains(lower, word) }
	s := statement{leavesState: slices.ContainsFunc(stateWords, holds), mayBeCut: slices.ContainsFunc(cuttingWords, holds)}
	var err error
	if s.sql, s.args, err = mysqldialect.Bind(sql, values); err != nil {
		return statement{}, new(engine.QueryFailed("a value cannot be sent to the warehouse: " + err.Error()))
	}
	return s, nil
}

func (c *conn) run(text statement, caps result.Caps) (*result.Table, resultFields, error) {
	c.spoiled = text.leavesState
	if text.goesAsText {
		rows, err := c.query(text.withLiterals())
		if err != nil {
			return nil, resultFields{}, err
		}
		return c.readAnswer(rows, text.declared, text, caps)
	}
	prepared, err := c.prepare(text.sql)
	if err != nil {
		return nil, resultFields{}, err
	}
	defer prepared.Close()
	if prepared.NumInput() != len(text.args) {
		return nil, resultFields{}, new(engine.QueryFailed("the query has a ? that stands for no value"))
	}
	declared, err := fieldsOfStatement(prepared)
	if err != nil {
		return nil, resultFields{}, err
	}
	rows, err := c.execute(prepared, text.args)
	if err != nil {
		return nil, resultFields{}, err
	}
	return c.readAnswer(rows, declared, text, caps)
}

func (c *conn) readAnswer(rows driver.Rows, declared []field, text statement, caps result.Caps) (*result.Table, resultFields, error) {
	fields, err := fieldsOfRows(rows)
	if err != nil {
		c.stillRunning = true
		return nil, resultFields{}, err
	}
	if len(fields) == 0 { // SELECT … INTO
		c.spoiled = true
		return nil, resultFields{}, new(notASelect)
	}
	table, err := c.readTable(rows, newRowWriter(fields, declared, caps))
	if err == nil && text.mayBeCut && !c.stillRunning {
		err = c.refuseCutAnswer()
	}
	return table, resultFields{fields, declared}, err
}

func (c *conn) readTable(rows driver.Rows, writer *rowWriter) (_ *result.Table, err error) {
	values := make([]driver.Value, len(writer.fields))
	for {
		c.socket.renew()
		if err = rows.Next(values); err != nil || !writer.write(values) {
			break
		}
	}
	switch {
	case err == nil:
		// The rest is worth reading, to keep the connection, only if it is no more than a row's allowance.
		c.socket.renew()
		if err = rows.Close(); c.socket.exceeded {
			c.stillRunning, err = true, nil
		}
	case errors.Is(err, io.EOF):
		err = rows.Close()
	case numberOf(err) == 0: // the driver has stopped in the middle of the rows
		c.stillRunning = true
	}
	if err != nil {
		return nil, c.cause(err)
	}
	return writer.table()
}

func startsAsQuery(sql string) bool {
	for token := range (mysqldialect.Dialect{}).Syntax().Tokens(sql) {
		switch first := strings.ToUpper(token.Text); {
		case strings.HasPrefix(first, "/*!"), strings.HasPrefix(first, "/*M!"):
			return false // the server runs what such a comment holds
		case token.Kind != sqltext.Blank:
			return slices.Contains([]string{"SELECT", "WITH", "(", "VALUES", "TABLE"}, first)
		}
	}
	return false
}
