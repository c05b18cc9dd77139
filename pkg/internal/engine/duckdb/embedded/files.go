package embedded

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"warehouse-mcp/pkg/internal/engine/duckdb/lake"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// filesCatalog holds a view for each set of data files.
var filesCatalog = schema.FilesPath("")[0]

// fileSet is a set of data files and its view.
type fileSet struct {
	*lake.Set
	// table has a Problem while there is no view.
	table schema.Table
	// unreadable is described at lake.View.
	unreadable []string
	// imported is a memo that has not been read yet. Most calls need few of the sets.
	imported []byte
	// used is set if the present call has looked at the files.
	used bool
}

func (e *Engine) fileSet(glob string) *fileSet {
	if e.fileSets[glob] == nil {
		// Globs may differ only in case, and DuckDB's names may not.
		path, digest := schema.FilesPath(glob), sha256.Sum256([]byte(glob))
		path[1] = hex.EncodeToString(digest[:8])
		e.fileSets[glob] = &fileSet{Set: lake.NewSet(glob, e.sources.Folders), table: schema.Table{Path: path}}
	}
	return e.fileSets[glob]
}

// filesTable brings a set's view up to date. It counts as stored, since it hides no row and none of its casts can fail.
func (e *Engine) filesTable(ctx context.Context, s *session, glob string) schema.Table {
	set := e.fileSet(glob)
	if set.used {
		return set.table
	}
	if set.used = true; set.imported != nil {
		set.Import(set.imported)
		set.imported = nil
	}
	if err := set.refresh(ctx, s); err != nil {
		set.Invalidate()
		set.table, set.unreadable = schema.Table{Path: set.table.Path, Problem: firstLine(err)}, nil
		_ = s.exec("DROP VIEW IF EXISTS " + quote(set.table.Path...)) // there may be no schema yet
	}
	return set.table
}

func (set *fileSet) refresh(ctx context.Context, s *session) error {
	view, err := set.Refresh(ctx, s.texts)
	if view == nil || err != nil {
		return err
	}
	path := set.table.Path
	if err := s.exec("CREATE SCHEMA IF NOT EXISTS "+quote(path[:2]...), "CREATE OR REPLACE VIEW "+quote(path...)+" AS "+view.SQL); err != nil {
		return err
	}
	columns, err := s.columnsOf(path)
	for i, column := range columns {
		columns[i].Problem, columns[i].Inference = view.Doubts[column.Name], view.Inferences[column.Name]
	}
	set.table, set.unreadable = schema.Table{Path: path, Stored: true, Columns: columns}, view.Unreadable
	return err
}

// prepareFileSets makes the views that sql may need, where it came without its tables and another process looked those up.
func (e *Engine) prepareFileSets(ctx context.Context, s *session, sql string) {
	if !strings.Contains(sql, filesCatalog) {
		return
	}
	for glob, set := range e.fileSets {
		if strings.Contains(sql, set.table.Path[1]) {
			e.filesTable(ctx, s, glob)
		}
	}
}

// Caveats names the unreadable files of the sets among paths, by position.
func (e *Engine) Caveats(ctx context.Context, paths [][]string) (map[int]schema.Caveats, error) {
	s, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	found := map[int]schema.Caveats{}
	for i, path := range paths {
		if glob, isFiles := schema.FilesGlob(path); isFiles {
			e.filesTable(ctx, s, glob)
			found[i] = schema.Caveats{UnreadableFiles: e.fileSet(glob).unreadable}
		}
	}
	return found, ctx.Err()
}

// knownProblem gives text if it is that of an unreadable file.
func (e *Engine) knownProblem(text string) string {
	for _, set := range e.fileSets {
		if slices.Contains(set.unreadable, text) {
			return text
		}
	}
	return ""
}

// MayReadFiles reports a table that can change while no database file does.
func (e *Engine) MayReadFiles(table *schema.Table) bool {
	_, isFiles := schema.FilesGlob(table.Path)
	_, isScan := schema.ScanItem(table.Path)
	return isFiles || isScan || !table.Stored && len(e.sources.Folders) > 0
}

// ForgetUsedFiles starts a call, which looks at each set of files once.
func (e *Engine) ForgetUsedFiles() {
	for _, set := range e.fileSets {
		set.used = false
	}
}

// UsedFilesUnchanged reports whether the call's data files are still as they were inspected.
func (e *Engine) UsedFilesUnchanged() bool {
	for _, set := range e.fileSets {
		if set.used && !set.Unchanged() {
			return false
		}
	}
	return true
}

// Export gives, by glob, what has been learned of data files since it was last called.
func (e *Engine) Export() map[string][]byte {
	memos := map[string][]byte{}
	for glob, set := range e.fileSets {
		if !set.used {
			continue
		}
		if memo := set.Export(); memo != nil {
			memos[glob] = memo
		}
	}
	return memos
}

// Import takes what other processes exported.
func (e *Engine) Import(memos map[string][]byte) {
	for glob, memo := range memos {
		e.fileSet(glob).imported = memo
	}
}
