package query

import (
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/reads"
)

// columnsRead lists what the statement reads of its views, for the audit log.
func (p *rewritePlan) columnsRead() (read policy.ColumnsRead) {
	names := make(map[string][]string, len(p.views))
	for dataset, view := range p.views {
		names[dataset] = view.OutputNames()
		view.AddRowReads(&read)
	}
	found, ok := reads.Find(p.checked.parsed, func(path []string) []string { return names[path[0]] })
	for _, column := range found {
		p.views[column.Path[0]].AddRead(&read, column.Column)
	}
	if !ok { // the views hold only the columns that the text may name
		for dataset, view := range p.views {
			for _, name := range names[dataset] {
				view.AddRead(&read, name)
			}
		}
	}
	if p.matched != nil {
		p.addMatches(&read)
	}
	return read.Sorted()
}

// addMatches adds a saved query's lookups, which its text no longer names.
func (p *rewritePlan) addMatches(read *policy.ColumnsRead) {
	for _, table := range p.checked.parsed.Facts().Tables {
		for _, match := range p.checked.saved.Matches[table.Span.Start] {
			view := p.views[table.Path[0]]
			if match.Values != nil {
				view.AddLookup(read, match.Column)
			}
			if match.Pseudonyms != nil {
				view.AddRead(read, match.Column)
			}
		}
	}
}
