package policy

import (
	"context"
	"maps"
	"reflect"
	"slices"
)

// Recheck holds the options of a later look at a warehouse. The zero value binds everything afresh.
type Recheck struct {
	// Previous is a catalog of the same datasets and roles. What still holds of it is kept,
	// so a look costs little more than the lookup of the tables.
	Previous *Catalog
	// Suspects are datasets to check again even if their tables look the same.
	Suspects []string
	// Try runs a query that reads no row. That finds what describing it does not, such as a missing
	// privilege. It is used for the suspects, and for the datasets that were offline.
	Try func(ctx context.Context, sql string) error
}

// isSuspect reports whether a dataset may have a fault that the lookup of its tables does not show.
func (b *binding) isSuspect(name string) bool {
	old := b.previousDataset(name)
	return slices.Contains(b.recheck.Suspects, name) || old != nil && len(old.problems)+len(old.roleProblems)+len(old.brokenParts) > 0
}

func (b *binding) previousDataset(name string) *boundDataset {
	if b.recheck.Previous == nil {
		return nil
	}
	return b.recheck.Previous.datasets[name]
}

func (b *binding) previousRelation(name string) *relation {
	if old := b.previousDataset(name); old != nil {
		return old.reads[name]
	}
	return nil
}

func (b *binding) mayHaveChanged(old *relation) bool {
	if old.Summary != nil && old.rows() != b.relations[old.Summary.Of] {
		return true
	}
	return b.isSuspect(old.Name) || slices.ContainsFunc(old.tableNames(), func(name []string) bool {
		path := b.quotePath(name)
		return !reflect.DeepEqual(b.tables[path], b.recheck.Previous.tables[path])
	})
}

func sameRelation(a, b *relation) bool {
	x, y := *a, *b
	x.dataset, y.dataset = nil, nil
	return (a.summary == nil || a.rows() == b.rows()) && reflect.DeepEqual(x, y)
}

// stillBound returns what was made of a dataset before, unless anything that it was made from has changed.
func (b *binding) stillBound(name string) *boundDataset {
	old := b.previousDataset(name)
	if old == nil || b.isSuspect(name) {
		return nil
	}
	for other, r := range old.reads {
		if b.relations[other] != r {
			return nil
		}
	}
	return old
}

// sameOutcome reports whether binding a dataset again has made no difference.
func sameOutcome(a, b *boundDataset) bool {
	return a == b || maps.Equal(a.reads, b.reads) && len(a.views) == len(b.views) && slices.Equal(a.allProblems(), b.allProblems())
}
