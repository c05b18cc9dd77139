// Package embedded owns one locked-down DuckDB database inside the calling
// process: opening it, running queries on it, reading their values and
// rewording their errors. It uses the driver's C API, since database/sql
// loses field order, exact JSON numbers and some types altogether.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine/duckdb/lake"
)

// fileCatalog is the name under which the file is attached. Queries start in an
// empty in-memory catalog, so no bare name reaches a table of the file.
const fileCatalog = "_gw_db"

// bytesPerThread is the least memory that DuckDB's guide to tuning asks for.
const bytesPerThread = 125 << 20

// faultyOptimizers are never run. The first can drop an outer join whose columns are still read, and a row filter is enough to
// lead the planner there. The next two move a cast or a call into a file's reader, where it meets hidden rows and TRY_CAST fails.
// The last reads a window's input a second time, and then forgets a filter on the column by which files are partitioned.
const faultyOptimizers = "join_elimination,type_pushdown,scalar_fn_pushdown,window_self_join"

// Engine is an open database. It serves one call at a time, and lasts as long
// as its process.
type Engine struct {
	database mapping.Database
	sources  Sources
	// unopened says, by an attached file's name, why it could not be opened.
	unopened map[string]error
	// catalog is nil until it has been read.
	catalog *catalog
	enums   []namedEnum
	// fileSets is keyed by glob.
	fileSets map[string]*fileSet
	// stem is the name that DuckDB gives the file when it is opened directly.
	stem string
	// mirrored is set once mirrorCatalog has been filled.
	mirrored bool
	// statisticsHidden is set while the planner may not use the columns' minimum and maximum values.
	statisticsHidden bool
}

// Sources is all that an Engine may read. Its paths are absolute.
type Sources struct {
	// Path is the database file's. It is optional.
	Path string
	// Attach maps names to further database files.
	Attach map[string]string
	// Folders hold data files.
	Folders lake.Folders
	// WorkingFolder is where a view's relative path starts.
	WorkingFolder string
}

// Open attaches the database files and locks the database down.
func Open(sources Sources, memoryLimit uint64) (*Engine, error) {
	e := &Engine{sources: sources, unopened: map[string]error{}, fileSets: map[string]*fileSet{}}
	if err := e.start(memoryLimit); err != nil {
		return nil, err
	}
	s, err := e.connect(context.Background())
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := e.attachAll(s); err != nil {
		return nil, err
	}
	if e.enums, err = e.declareTypes(s); err != nil {
		return nil, err
	}
	if err := s.addValueFunction(); err != nil {
		return nil, err
	}
	err = s.exec(
		valuesMacro,
		"ATTACH ':memory:' AS "+mirrorCatalog,
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL Calendar = 'gregorian'",
		"SET disabled_optimizers = "+quoteText(faultyOptimizers),
		"SET allowed_configs = ['disabled_optimizers']",
	)
	if err != nil {
		return nil, err
	}
	return e, s.exec(append(fileAccess(sources.Folders), "SET lock_configuration = true")...)
}

// fileAccess gives the statements that close all files but those in the folders.
func fileAccess(folders []string) []string {
	const closeAll = "SET enable_external_access = false"
	if len(folders) == 0 {
		// Without external access, read_blob could still read an attached file.
		return []string{closeAll, "SET disabled_filesystems = 'LocalFileSystem'"}
	}
	var quoted []string
	for _, folder := range folders {
		// DuckDB checks a glob as it is written, and then each file that it matches.
		quoted = append(quoted, quoteText(folder), quoteText(config.EscapeGlob(folder)))
	}
	return []string{"ATTACH ':memory:' AS " + filesCatalog, "SET allowed_directories = [" + strings.Join(quoted, ", ") + "]", closeAll}
}

// earlyOutputOptimizers compute outputs or aggregates beneath a join, and so before a row filter that has become one.
// They are off with the statistics, which is what the dialect's OutputsAfterJoins rests on.
const earlyOutputOptimizers = "projection_placement,partial_aggregate_pushdown,aggregate_reuse"

// hideStatistics turns the planner's use of column statistics off or on. They leak through the
// barrier: in `CAST(title AS int) > 0 OR pay <= 777` the cast is optimised away, and so
// cannot fail, exactly when no row at all, hidden or not, has a greater pay. They leak through a mask on pay too.
func (e *Engine) hideStatistics(s *session, hide bool) error {
	if hide == e.statisticsHidden {
		return nil
	}
	optimizers := faultyOptimizers
	if hide {
		optimizers += ",statistics_propagation," + earlyOutputOptimizers
	}
	err := s.exec("SET disabled_optimizers = " + quoteText(optimizers))
	// A SET that failed may still have taken effect.
	e.statisticsHidden = hide && err == nil
	return err
}

func (e *Engine) start(memoryLimit uint64) error {
	var settings mapping.Config
	if mapping.CreateConfig(&settings) == mapping.StateError {
		return errors.New("DuckDB could not create its configuration")
	}
	defer mapping.DestroyConfig(&settings)
	threads := max(1, min(runtime.GOMAXPROCS(0), int(memoryLimit/bytesPerThread)))
	for name, value := range map[string]string{
		"memory_limit":                 fmt.Sprintf("%dB", memoryLimit),
		"threads":                      strconv.Itoa(threads),
		"temp_directory":               "",
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		"allow_community_extensions":   "false",
		"allow_persistent_secrets":     "false",
		// It knows a file's version only by its time.
		"enable_external_file_cache": "false",
		// Suggestions are never shown, so none need be searched for.
		"catalog_error_max_schemas": "0",
	} {
		if mapping.SetConfig(settings, name, value) == mapping.StateError {
			return fmt.Errorf("DuckDB refused the setting %s", name)
		}
	}
	var message string
	if mapping.OpenExt(":memory:", &e.database, settings, &message) == mapping.StateError {
		return engineError(message)
	}
	return nil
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
