package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/googlesqlite"
	"github.com/ncruces/go-sqlite3"

	"warehouse-mcp/integration/bqserver/statement"
)

// engine runs one statement at a time on googlesqlite.
type engine struct{ db *sql.DB }

func openEngine(path string) (*engine, error) {
	sqlite3.AutoExtension(fillGaps)
	db, err := sql.Open("googlesqlite", "file:"+path+"?_pragma=synchronous(off)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &engine{db}, db.Ping()
}

// with is the only way to the engine. Bare names in text are put under path.
func (e *engine) with(ctx context.Context, path []string, text string, use func(*sql.Conn) error) error {
	if statement.ReachesOut(text) {
		return invalidQuery("the stand-in refuses a statement that may reach the network")
	}
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		raw.(*googlesqlite.Conn).SetMaxNamePath(3)
		return raw.(*googlesqlite.Conn).SetNamePath(path)
	})
	if err == nil {
		err = use(conn)
	}
	return asBigQuery(err)
}

var (
	wrapping = regexp.MustCompile(`^((failed to (analyze|parse statements?)|[A-Z_]+|sqlite3|SQL logic error): )+`)
	position = regexp.MustCompile(`\[at (\d+:\d+)\]`)
)

// asBigQuery leaves of an error what the service would send.
func asBigQuery(err error) error {
	if err == nil {
		return nil
	}
	message := position.ReplaceAllString(wrapping.ReplaceAllString(err.Error(), ""), "at [$1]")
	if _, cause, ok := strings.Cut(message, ": sqlite3: "); ok {
		message = cause // what comes before it is the whole query
	}
	if name, ok := strings.CutPrefix(message, "Table not found: "); ok {
		return notFound("Table", name)
	}
	return invalidQuery(message)
}

// query gives a statement's schema. It runs nothing unless withRows is set, or
// the statement is not a query.
func (e *engine) query(ctx context.Context, text string, values map[string]*string, withRows bool) (result resultSet, err error) {
	var arguments []any
	for name, value := range values {
		if value == nil {
			return result, fmt.Errorf("the parameter %s is NULL", name)
		}
		// database/sql wants a name to start with a letter.
		text = regexp.MustCompile(`@`+regexp.QuoteMeta(name)+`\b`).ReplaceAllLiteralString(text, "@p"+name)
		arguments = append(arguments, sql.Named("p"+name, *value))
	}
	err = e.with(ctx, nil, text, func(conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, text, arguments...)
		if err != nil {
			return err
		}
		defer rows.Close()
		if result.Schema, err = resultSchema(rows); err != nil || !withRows {
			return err
		}
		result.Rows, err = readRows(rows, result.Schema.Fields)
		return err
	})
	return result, err
}

// exec runs a script, and gives the tables that it made.
func (e *engine) exec(ctx context.Context, dataset []string, script string) (made []*table, err error) {
	err = e.with(ctx, dataset, script, func(conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, script)
		if err != nil {
			return err
		}
		changes, err := googlesqlite.ChangedCatalogFromRows(rows)
		// A view is noted only when the rows are closed.
		if err := errors.Join(err, rows.Close()); err != nil {
			return err
		}
		for _, spec := range changes.Table.Added {
			made = append(made, tableOf(spec))
		}
		return rows.Err()
	})
	return made, err
}

func tableOf(spec *googlesqlite.TableSpec) *table {
	t := &table{Reference: tableReference{spec.NamePath[0], spec.NamePath[1], spec.NamePath[2]}, Type: "TABLE"}
	if spec.IsView {
		t.Type = "VIEW"
	}
	for _, column := range spec.Columns {
		f := fieldOf(column.Name, column.Type)
		if column.IsNotNull {
			f.Mode = "REQUIRED"
		}
		t.Schema.Fields = append(t.Schema.Fields, f)
	}
	return t
}

// load makes a table of scalar columns. An empty value is NULL.
func (e *engine) load(ctx context.Context, t *table, rows [][]string) error {
	var definitions, names, values []string
	for _, f := range t.Schema.Fields {
		name, typeName := "`"+f.Name+"`", sqlType(f.Type)
		definitions, names = append(definitions, name+" "+typeName), append(names, name)
		values = append(values, "CAST(NULLIF(CAST(? AS STRING), '') AS "+typeName+")")
	}
	create := fmt.Sprintf("CREATE TABLE `%s` (%s)", t.Reference.TableID, strings.Join(definitions, ", "))
	insert := fmt.Sprintf("INSERT INTO `%s` (%s) VALUES (%s)", t.Reference.TableID, strings.Join(names, ", "), strings.Join(values, ", "))
	return e.with(ctx, []string{t.Reference.ProjectID, t.Reference.DatasetID}, create+insert, func(conn *sql.Conn) error {
		if _, err := conn.ExecContext(ctx, create); err != nil {
			return err
		}
		tx, err := conn.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		prepared, err := tx.PrepareContext(ctx, insert)
		for i := 0; err == nil && i < len(rows); i++ {
			arguments := make([]any, len(rows[i]))
			for column, text := range rows[i] {
				arguments[column] = text
			}
			_, err = prepared.ExecContext(ctx, arguments...)
		}
		if err != nil {
			return errors.Join(err, tx.Rollback())
		}
		return tx.Commit()
	})
}
