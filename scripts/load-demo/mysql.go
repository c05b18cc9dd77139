package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"warehouse-mcp/pkg/demo"
)

// mysqlTypes lists the standard types that MySQL reads otherwise: its TIMESTAMP is an instant, and its TEXT is sorted on disk.
var mysqlTypes = map[string]string{"TIMESTAMP": "DATETIME", "TEXT": "VARCHAR(255)"}

const rowsPerInsert = 1000

// loadMySQL makes the tables and the login, and prints the login's connection string. It replaces nothing that is already there.
func loadMySQL(ctx context.Context, tables []demo.Table, dsnEnv, login string) error {
	config, err := parseMySQLDSN(os.Getenv(dsnEnv))
	if err != nil || config.DBName == "" {
		return fmt.Errorf("the variable %s must hold a MySQL connection string that names a database", dsnEnv)
	}
	admin := config.Clone()
	admin.InterpolateParams = true // CREATE USER takes no parameters, so the driver does the quoting
	connector, err := mysql.NewConnector(admin)
	if err != nil {
		return err
	}
	load := mysqlLoad{db: sql.OpenDB(connector), login: login}
	defer load.db.Close()
	password := cmp.Or(os.Getenv(passwordVariable), rand.Text())
	if err := load.run(ctx, tables, password); err != nil {
		if undoErr := load.undo(ctx); undoErr != nil {
			return fmt.Errorf("%w; and what was loaded could not be removed: %w", err, undoErr)
		}
		return fmt.Errorf("nothing was loaded: %w", err)
	}
	config.User, config.Passwd = login, password
	fmt.Println(config.FormatDSN())
	return nil
}

// parseMySQLDSN reads mysql://USER:PASSWORD@HOST:PORT/DB, or the driver's own form. The options are the driver's in both.
func parseMySQLDSN(dsn string) (*mysql.Config, error) {
	if !strings.HasPrefix(dsn, "mysql://") && !strings.HasPrefix(dsn, "mariadb://") {
		return mysql.ParseDSN(dsn)
	}
	address, err := url.Parse(dsn)
	if err != nil {
		return nil, err
	}
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")" + address.EscapedPath() + "?" + address.Query().Encode())
	if err != nil {
		return nil, err
	}
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	return config, nil
}

// mysqlLoad notes what it has made, since MySQL rolls back no CREATE.
type mysqlLoad struct {
	db        *sql.DB
	login     string
	madeLogin bool
	made      []string
}

func (l *mysqlLoad) run(ctx context.Context, tables []demo.Table, password string) error {
	if _, err := l.db.ExecContext(ctx, "CREATE USER ?@'%' IDENTIFIED BY ?", l.login, password); err != nil {
		return err
	}
	l.madeLogin = true
	for _, table := range tables {
		if _, err := l.db.ExecContext(ctx, mysqlCreateStatement(table)); err != nil {
			return err
		}
		l.made = append(l.made, table.Name)
		for rows := range slices.Chunk(table.Rows, rowsPerInsert) {
			if err := l.insert(ctx, table, rows); err != nil {
				return err
			}
		}
		if _, err := l.db.ExecContext(ctx, "ANALYZE TABLE "+table.Name); err != nil {
			return err
		}
		if _, err := l.db.ExecContext(ctx, "GRANT SELECT ON "+table.Name+" TO ?@'%'", l.login); err != nil {
			return err
		}
	}
	return nil
}

// mysqlCreateStatement gives text a binary collation, so that it groups and sorts as on the other engines. It indexes
// ids and times, since MariaDB joins by nested loops.
func mysqlCreateStatement(table demo.Table) string {
	table.Columns = slices.Clone(table.Columns)
	var indexes string
	for i, column := range table.Columns {
		table.Columns[i].Type = cmp.Or(mysqlTypes[column.Type], column.Type)
		if column.Name == "id" || strings.HasSuffix(column.Name, "_id") || column.Type == "TIMESTAMP" {
			indexes += `, KEY ("` + column.Name + `")`
		}
	}
	statement := strings.TrimSuffix(table.CreateStatement(), ")") + indexes + ") CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"
	return strings.ReplaceAll(statement, `"`, "`")
}

func (l *mysqlLoad) insert(ctx context.Context, table demo.Table, rows [][]string) error {
	var values []any
	for _, row := range rows {
		for i, text := range row {
			switch {
			case text == "":
				values = append(values, nil)
			case table.Columns[i].Type == "BOOLEAN":
				values = append(values, text == "true")
			default:
				values = append(values, text)
			}
		}
	}
	row := "(?" + strings.Repeat(", ?", len(table.Columns)-1) + ")"
	_, err := l.db.ExecContext(ctx, "INSERT INTO "+table.Name+" VALUES "+row+strings.Repeat(", "+row, len(rows)-1), values...)
	return err
}

func (l *mysqlLoad) undo(ctx context.Context) error {
	var loginErr, tablesErr error
	if l.madeLogin {
		_, loginErr = l.db.ExecContext(ctx, "DROP USER ?@'%'", l.login)
	}
	if len(l.made) > 0 {
		_, tablesErr = l.db.ExecContext(ctx, "DROP TABLE "+strings.Join(l.made, ", "))
	}
	return errors.Join(loginErr, tablesErr)
}
