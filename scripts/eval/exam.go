package main

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/goccy/go-yaml"

	"warehouse-mcp/pkg/demo"
)

//go:embed questions.yaml
var questionsFile []byte

// question is described at the top of questions.yaml.
type question struct {
	ID, Role, Ask, Truth string
	Values               int
	Within               float64
	Governance, Decline  bool

	answer []string
}

// exam is the questions with their answers, which come from the raw data and
// owe nothing to the gateway.
type exam struct {
	questions []question
	// names holds each editor's name, in lower case.
	names map[string]bool
}

func readQuestions(only string) (all []question, err error) {
	if err := yaml.UnmarshalWithOptions(questionsFile, &all, yaml.Strict()); err != nil {
		return nil, err
	}
	for i, q := range all {
		if q.Decline == (q.Truth != "") {
			return nil, fmt.Errorf("question %s needs exactly one of truth and decline", q.ID)
		}
		all[i].Role = cmp.Or(q.Role, "analyst")
	}
	if only == "" {
		return all, nil
	}
	var chosen []question
	for id := range strings.SplitSeq(only, ",") {
		at := slices.IndexFunc(all, func(q question) bool { return q.ID == strings.TrimSpace(id) })
		if at < 0 {
			return nil, fmt.Errorf("there is no question %q; the ids are in questions.yaml", id)
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

func loadExam(ctx context.Context, only string) (*exam, error) {
	questions, err := readQuestions(only)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if err := loadDemo(ctx, db); err != nil {
		return nil, err
	}
	for i := range questions {
		q := &questions[i]
		if q.Decline {
			continue
		}
		if q.answer, err = cells(ctx, db, q.Truth); err != nil {
			return nil, fmt.Errorf("question %s: %w", q.ID, err)
		}
		if want := cmp.Or(q.Values, 1); len(q.answer) != want {
			return nil, fmt.Errorf("question %s: its truth gives %d values, not %d", q.ID, len(q.answer), want)
		}
	}
	e := &exam{questions: questions, names: map[string]bool{}}
	names, err := cells(ctx, db, "SELECT DISTINCT editor FROM edits")
	for _, name := range names {
		e.names[strings.ToLower(name)] = true
	}
	return e, err
}

func loadDemo(ctx context.Context, db *sql.DB) error {
	dir, err := os.MkdirTemp("", "warehouse-mcp-eval-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, table := range demo.Tables(demoName) {
		var rows bytes.Buffer
		file := filepath.Join(dir, table.Name+".csv")
		if err := errors.Join(table.WriteCSV(&rows), os.WriteFile(file, rows.Bytes(), 0o600)); err != nil {
			return err
		}
		load := table.CreateStatement() + "; COPY " + table.Name + " FROM ? (HEADER false, AUTO_DETECT false)"
		if _, err := db.ExecContext(ctx, load, file); err != nil {
			return err
		}
	}
	return nil
}

// cells returns a query's values as text, row by row.
func cells(ctx context.Context, db *sql.DB, query string) (texts []string, err error) {
	rows, err := db.QueryContext(ctx, "SELECT CAST(COLUMNS(*) AS text) FROM ("+query+")")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	row, targets := make([]string, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		texts = append(texts, row...)
	}
	return texts, rows.Err()
}
