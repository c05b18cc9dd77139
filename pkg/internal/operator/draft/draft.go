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
	// unsampled is set when its rows could not be read.
	unsampled bool
	// unqueryable is set when no query on it can work.
	unqueryable    bool
	bytesProcessed int64
	// hasRowSecurity is set when the engine's row security applies to the login.
	hasRowSecurity bool

	primaryKey []string
	references []reference
	timeColumn string
}

type column struct {
	schema.Column
	// declared is its name in the configuration. That is Name, unless a configuration would refuse it.
	declared string
	verdict  personal.Verdict
	// isKey is set for a column of a primary or foreign key.
	isKey bool
	// unreadable is set when some of its values do not fit its type.
	unreadable bool
	// digests holds hashes of some of its sampled values.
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
	if err := d.classifyAll(ctx, progress); err != nil {
		return nil, err
	}
	d.datasets = slices.DeleteFunc(d.datasets, func(ds *dataset) bool {
		if ds.unqueryable {
			d.leaveOut(ds.table, "it cannot be read")
		}
		return ds.unqueryable
	})
	if len(d.datasets) == 0 {
		return nil, errors.New(strings.Join(append([]string{"there is no table or view that this connection can read"}, d.leftOut...), "\n"))
	}
	d.relateDatasets()
	return d, nil
}

// relateDatasets takes the steps that look across tables. They need no warehouse.
func (d *Draft) relateDatasets() {
	nameDatasets(d.datasets)
	d.protectCopies()
	d.addKeys()
	d.chooseTimeColumns()
}

func (d *Draft) add(table schema.Surveyed) {
	ds := &dataset{table: table}
	ds.declareColumns(d.Dialect)
	switch {
	case slices.ContainsFunc(table.Path, func(part string) bool { return !isPrintable(part) }):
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
			d.datasets[i].hasRowSecurity = true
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
