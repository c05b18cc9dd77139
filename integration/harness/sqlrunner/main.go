// Command sqlrunner runs the harness's SQL on one connection of a database/sql driver:
//
//	sqlrunner DRIVER DSN
//
// It is a program of its own so that DuckDB is linked once, and not into every suite.
package main

import (
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"

	"warehouse-mcp/integration/harness/sqlrunner/protocol"
)

func main() {
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sqlrunner:", err)
		os.Exit(1)
	}
}

// serve answers requests until standard input ends.
func serve(args []string) error {
	if len(args) != 2 {
		return errors.New("give a driver and a DSN")
	}
	db, err := sql.Open(args[0], args[1])
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	requests, responses := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var request protocol.Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return db.Close()
		} else if err != nil {
			return err
		}
		if err := responses.Encode(answer(db, request)); err != nil {
			return err
		}
	}
}

func answer(db *sql.DB, request protocol.Request) (response protocol.Response) {
	var err error
	began := time.Now()
	if request.IsScript {
		_, err = db.Exec(request.SQL)
	} else {
		response.Columns, response.Rows, err = query(db, request.SQL)
	}
	response.Took = time.Since(began)
	if err != nil {
		return protocol.Response{Error: err.Error()}
	}
	for _, row := range response.Rows {
		for i, value := range row {
			row[i] = portable(value)
		}
	}
	return response
}

func query(db *sql.DB, text string) (columns []string, all [][]any, err error) {
	rows, err := db.Query(text)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if columns, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	for rows.Next() {
		row, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		all = append(all, row)
	}
	return columns, all, rows.Err()
}

// portable turns a driver's value into one of the protocol's types.
func portable(value any) any {
	switch v := value.(type) {
	case nil, float64:
		return v
	case float32:
		return float64(v)
	case []byte:
		return string(v)
	case time.Time:
		return v.UTC()
	case duckdb.Decimal:
		exact := new(big.Rat).SetFrac(v.Value, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(v.Scale)), nil))
		return exact.FloatString(int(v.Scale))
	}
	return fmt.Sprint(value)
}
