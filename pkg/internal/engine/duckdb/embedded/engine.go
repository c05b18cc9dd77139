// Package embedded owns one locked-down DuckDB database inside the calling
// process: opening it, running queries on it, reading their values and
// rewording their errors. It uses the driver's C API, since database/sql
// loses field order, exact JSON numbers and some types altogether.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

// fileCatalog is the name under which the file is attached. Queries start in an
// empty in-memory catalog, so no bare name reaches a table of the file.
const fileCatalog = "_gw_db"

// bytesPerThread is the least memory that DuckDB's guide to tuning asks for.
const bytesPerThread = 125 << 20

// faultyOptimizer is never run. It can drop an outer join whose columns are still
// read, and a row filter is enough to lead the planner there.
const faultyOptimizer = "join_elimination"

// Engine is an open database. It serves one call at a time, and lasts as long
// as its process.
type Engine struct {
	database mapping.Database
	// stem is the name that DuckDB gives the file when it is opened directly.
	stem string
	// mirrored is set once mirrorCatalog has been filled.
	mirrored bool
	// statisticsHidden is set while the planner may not use the columns' minimum and maximum values.
	statisticsHidden bool
}

// Open attaches the file at an absolute path and locks the database down.
func Open(path string, memoryLimit uint64) (*Engine, error) {
	e := &Engine{}
	e.stem, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if err := e.start(memoryLimit); err != nil {
		return nil, err
	}
	s, err := e.connect(context.Background())
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := e.attach(s, path); err != nil {
		return nil, err
	}
	return e, s.exec(
		valuesMacro,
		"ATTACH ':memory:' AS "+mirrorCatalog,
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL Calendar = 'gregorian'",
		"SET enable_external_access = false",
		// Without external access, read_blob could still read an attached file.
		"SET disabled_filesystems = 'LocalFileSystem'",
		"SET disabled_optimizers = "+quoteText(faultyOptimizer),
		"SET allowed_configs = ['disabled_optimizers']",
		"SET lock_configuration = true",
	)
}

// hideStatistics turns the planner's use of column statistics off or on. They leak through the
// barrier: in `CAST(title AS int) > 0 OR pay <= 777` the cast is optimised away, and so
// cannot fail, exactly when no row at all, hidden or not, has a greater pay.
func (e *Engine) hideStatistics(s *session, hide bool) error {
	if hide == e.statisticsHidden {
		return nil
	}
	optimizers := faultyOptimizer
	if hide {
		optimizers += ",statistics_propagation"
	}
	err := s.exec("SET disabled_optimizers = " + quoteText(optimizers))
	// A SET that failed may still have taken effect.
	e.statisticsHidden = hide && err == nil
	return err
}

func (e *Engine) start(memoryLimit uint64) error {
	var config mapping.Config
	if mapping.CreateConfig(&config) == mapping.StateError {
		return errors.New("DuckDB could not create its configuration")
	}
	defer mapping.DestroyConfig(&config)
	threads := max(1, min(runtime.GOMAXPROCS(0), int(memoryLimit/bytesPerThread)))
	for name, value := range map[string]string{
		"memory_limit":                 fmt.Sprintf("%dB", memoryLimit),
		"threads":                      strconv.Itoa(threads),
		"temp_directory":               "",
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_community_extensions":   "false",
		"allow_persistent_secrets":     "false",
		// Suggestions are never shown, so none need be searched for.
		"catalog_error_max_schemas": "0",
	} {
		if mapping.SetConfig(config, name, value) == mapping.StateError {
			return fmt.Errorf("DuckDB refused the setting %s", name)
		}
	}
	var message string
	if mapping.OpenExt(":memory:", &e.database, config, &message) == mapping.StateError {
		return engineError(message)
	}
	return nil
}

// attach opens the file, and opens it again under its own name if a view might
// use that name.
func (e *Engine) attach(s *session, path string) error {
	attachAs := func(name string) error {
		return s.exec(fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb, READ_ONLY)", quoteText(path), quote(name)))
	}
	if err := attachAs(fileCatalog); err != nil {
		return err
	}
	switch fold(e.stem) {
	case "", "main", "temp", "system", "memory", fileCatalog, mirrorCatalog:
		return nil
	}
	views, err := s.texts(fmt.Sprintf(
		`SELECT view_name FROM duckdb_views() WHERE database_name = '%s'
		 AND contains(lower(replace(sql, '"', '')), lower(%s)) LIMIT 1`, fileCatalog, quoteText(e.stem+".")))
	if err != nil || len(views) == 0 {
		return err
	}
	return attachAs(e.stem)
}

// quote writes a name, which may have several parts.
func quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// fold lowers a name as DuckDB does: only its ASCII letters.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
