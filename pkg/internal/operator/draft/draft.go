// Package draft owns the first configuration of a warehouse: what its catalog
// and a sample of its rows suggest, written as commented YAML that holds no
// value from a row.
package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/operator/personal"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Warehouse is what a draft is made from.
type Warehouse struct {
	// Connection is written out as it is.
	Connection config.Connection
	Dialect    dialect.Dialect
	Backend    engine.Backend
}

// Draft is a configuration that has yet to be written.
type Draft struct {
	Warehouse
	datasets []*dataset
	// leftOut says why each missing table is missing.
	leftOut []string
}

type dataset struct {
	name    string
	table   schema.Surveyed
	columns []*column
	// notes tell the operator of what could not be done.
	notes []string
	// unsampled and broken say that its rows could not be read, and that no query on it can work.
	unsampled, broken bool
	bytesProcessed    int64
	// secured is set when the engine's row security applies to the login.
	secured bool

	primaryKey []string
	references []reference
	timeColumn string
}

type column struct {
	schema.Column
	// declared is the name that callers know, which is Name wherever it can be.
	declared string
	verdict  personal.Verdict
	// joins is set for a column of a primary or foreign key.
	joins bool
	// unreadable is set when some of its values do not fit its type.
	unreadable bool
	// digests stand for some of its sampled values.
	digests []uint64
}

// New surveys a warehouse and samples its tables. It calls progress, one call
// at a time, after each table.
func New(ctx context.Context, w Warehouse, progress func(done, all int)) (*Draft, error) {
	tables, err := w.Backend.Survey(ctx)
	if err != nil {
		return nil, err
	}
	d := &Draft{Warehouse: w}
	for _, table := range tables {
		d.add(table)
	}
	if err := d.noteRowSecurity(ctx); err != nil {
		return nil, err
	}
	if err := d.judgeAll(ctx, progress); err != nil {
		return nil, err
	}
	d.datasets = slices.DeleteFunc(d.datasets, func(ds *dataset) bool {
		if ds.broken {
			d.leaveOut(ds.table, "it cannot be read")
		}
		return ds.broken
	})
	if len(d.datasets) == 0 {
		return nil, errors.New(strings.Join(append([]string{"there is no table or view that this connection can read"}, d.leftOut...), "\n"))
	}
	nameDatasets(d.datasets)
	d.protectCopies()
	d.link()
	d.chooseTimeColumns()
	return d, nil
}

func (d *Draft) add(table schema.Surveyed) {
	ds := &dataset{table: table}
	ds.declareColumns(d.Dialect)
	switch {
	case slices.ContainsFunc(table.Path, func(part string) bool { return !isVisible(part) }):
		d.leaveOut(table, "its name has a control character")
	case table.Parent != nil:
		d.leaveOut(table, fmt.Sprintf("its rows are read through %q, which lacks its own columns %q",
			tableName(table.Parent), declaredNames(ds.columns)))
	case len(ds.columns) == 0:
		d.leaveOut(table, "it has no column that can be read")
	default:
		d.datasets = append(d.datasets, ds)
	}
}

func (d *Draft) noteRowSecurity(ctx context.Context) error {
	paths := make([][]string, len(d.datasets))
	for i, ds := range d.datasets {
		paths[i] = ds.table.Path
	}
	found, err := d.Backend.Caveats(ctx, paths)
	for i, caveats := range found {
		for _, sentence := range caveats.RowSecurity {
			d.datasets[i].secured = true
			d.datasets[i].notef("The database's own %s.", sentence)
		}
	}
	return err
}

func (d *Draft) leaveOut(table schema.Surveyed, why string) {
	d.leftOut = append(d.leftOut, fmt.Sprintf("%q is left out: %s.", tableName(table.Path), why))
}

func (ds *dataset) notef(format string, args ...any) {
	ds.notes = append(ds.notes, fmt.Sprintf(format, args...))
}

// Summary counts what a draft holds.
type Summary struct {
	Datasets, Pseudonymized, FreeText int
	// Unsampled counts the datasets whose rows could not be read.
	Unsampled, LeftOut int
	// Secured counts those to which the engine's row security applies.
	Secured        int
	BytesProcessed int64
}

// Summary counts what the draft holds.
func (d *Draft) Summary() Summary {
	s := Summary{Datasets: len(d.datasets), LeftOut: len(d.leftOut)}
	for _, ds := range d.datasets {
		s.BytesProcessed += ds.bytesProcessed
		if ds.unsampled {
			s.Unsampled++
		}
		if ds.secured {
			s.Secured++
		}
		for _, c := range ds.columns {
			switch c.verdict.Rule {
			case personal.PII:
				s.Pseudonymized++
			case personal.FreeText:
				s.FreeText++
			}
		}
	}
	return s
}
