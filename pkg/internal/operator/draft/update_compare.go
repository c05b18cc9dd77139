package draft

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/operator/datafiles"
	"warehouse-mcp/pkg/internal/operator/personal"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/guard"
	"warehouse-mcp/pkg/internal/sql/rewrite"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// knownDataset is a declared dataset whose table or files are still there.
type knownDataset struct {
	*dataset
	declared *config.Dataset
	// declarations holds that of each column which has one.
	declarations map[*column]*config.Column
	// fresh holds the columns to offer.
	fresh []*column
	// lostSecret names a lost column that some role could not read, if there is one.
	lostSecret string
}

func (u *update) compareAll(ctx context.Context) error {
	var drafts []*Draft
	var surveys [][]schema.Surveyed
	for _, connection := range u.config.Connections {
		d, tables, err := survey(ctx, connection, u.options)
		if err != nil {
			return fmt.Errorf("connection %s: %s", connection.Name, engine.OperatorText(err))
		}
		defer d.Backend.Close()
		if len(u.config.Connections) > 1 {
			d.connectionName = connection.Name
		}
		drafts, surveys = append(drafts, d), append(surveys, tables)
	}
	if err := checkSchemas(u.options.Schemas, slices.Concat(surveys...)); err != nil {
		return err
	}
	// Where a file ends in a list of columns, its new columns must come before any new dataset.
	for i, d := range drafts {
		if err := u.compare(ctx, d, surveys[i]); err != nil {
			return fmt.Errorf("connection %s: %s", d.Connection.Name, engine.OperatorText(err))
		}
	}
	for _, d := range drafts {
		u.offerDatasets(d)
	}
	return nil
}

// compare marks what a connection has lost, offers its new columns, and leaves its new datasets in d.
func (u *update) compare(ctx context.Context, d *Draft, tables []schema.Surveyed) error {
	var declared []*config.Dataset
	for i := range u.config.Datasets {
		// A summary has no table of its own, and what it loses is marked in its source.
		if dataset := &u.config.Datasets[i]; dataset.Connection == d.Connection.Name && dataset.Summary == nil {
			declared = append(declared, dataset)
		}
	}
	known, served, err := u.findDeclared(ctx, d, declared, tables)
	if err != nil {
		return err
	}
	d.addTables(tables, u.options.Schemas)
	if err := u.addNewFiles(ctx, d, declared, len(tables) == 0); err != nil {
		return err
	}
	d.datasets = slices.DeleteFunc(d.datasets, func(ds *dataset) bool { return served[ds.source()] || u.said[d.datasetSubject(ds)] })
	d.leftOut = slices.DeleteFunc(d.leftOut, func(o omission) bool { return served[o.name] })
	if len(d.datasets) > 0 || slices.ContainsFunc(known, func(k *knownDataset) bool { return len(k.fresh) > 0 }) {
		if err := u.draftNew(ctx, d, known); err != nil {
			return err
		}
	}
	for _, k := range known {
		u.offerColumns(d, k)
	}
	return nil
}

// addNewFiles leaves alone a connection whose folders are only for its views.
func (u *update) addNewFiles(ctx context.Context, d *Draft, declared []*config.Dataset, hasNoTables bool) error {
	var globs []string
	for _, dataset := range declared {
		if dataset.Files != "" {
			globs = append(globs, dataset.Files)
		}
	}
	if len(globs) == 0 && !hasNoTables || len(u.options.Schemas) > 0 {
		return nil
	}
	sets, err := d.findFiles(ctx, d.Connection.AllowedPaths, u.options)
	if err != nil {
		return err
	}
	sets = slices.DeleteFunc(sets, func(set datafiles.Set) bool { return slices.ContainsFunc(globs, set.Overlaps) })
	return d.addFiles(ctx, sets, u.options)
}

// findDeclared marks what is lost. served holds the source of each declared dataset, working or not.
func (u *update) findDeclared(
	ctx context.Context, d *Draft, declared []*config.Dataset, tables []schema.Surveyed,
) (known []*knownDataset, served map[string]bool, err error) {
	surveyed, served := map[string]schema.Surveyed{}, map[string]bool{}
	for _, table := range tables {
		if table.Parent == nil { // or else it has only some of its columns
			surveyed[tableName(table.Path)] = table
		}
	}
	var names [][]string
	for _, dataset := range declared {
		if dataset.Table != nil {
			names = append(names, dataset.Table)
		}
	}
	found, err := d.Backend.Tables(ctx, names)
	if err != nil {
		return nil, nil, err
	}
	for _, declaration := range declared {
		ds := &dataset{name: declaration.Name}
		switch {
		case declaration.Files != "":
			ds.files = &datafiles.Set{Glob: declaration.Files, Name: ds.name, Parent: filepath.Base(filepath.Dir(declaration.Files))}
			ds.table.Table, err = d.readFiles(ctx, declaration.Files)
		case declaration.Table == nil:
			ds.table.Table, err = d.describe(ctx, declaration.SQL.Text)
		case found[0] == nil:
			ds.table.Problem, found = "there is no table or view "+tableName(declaration.Table)+" that the login can see", found[1:]
		default:
			ds.table.Table, found = *found[0], found[1:]
			if table, listed := surveyed[ds.source()]; listed {
				ds.table = table
			}
		}
		if err != nil {
			return nil, nil, err
		}
		served[ds.source()] = true
		if k := u.compareColumns(d, ds, declaration); k != nil && ds.table.Path != nil {
			known = append(known, k)
		}
	}
	return known, served, nil
}

// describe gives the columns of a dataset's sql, or its Problem, as a table without a path.
func (d *Draft) describe(ctx context.Context, sql string) (schema.Table, error) {
	statement, err := guard.Guard{Dialect: d.Dialect}.Parse(sql, func(string) []schema.Column { return nil })
	if err != nil {
		return schema.Table{Problem: "its sql does not parse: " + fault.From(err).Message}, nil
	}
	sql = rewrite.Tables(sql, statement.Facts(), func(reference dialect.TableRef) string {
		path := slices.Clone(reference.Path)
		// Describe reports a table that is missing, and an engine that has stopped.
		if found, err := d.Backend.Tables(ctx, [][]string{path}); err == nil && found[0] != nil {
			path = slices.Clone(found[0].Path)
		}
		for i, part := range path {
			path[i] = d.Dialect.Quote(part)
		}
		return strings.Join(path, ".")
	})
	columns, err := d.Backend.Describe(ctx, sql)
	if _, refused := errors.AsType[*engine.Failure](err); refused && d.Backend.Ping(ctx) == nil {
		return schema.Table{Problem: "its sql fails: " + engine.OperatorText(err)}, nil
	}
	return schema.Table{Columns: columns}, err
}

// compareColumns gives nil for a dataset that is lost.
func (u *update) compareColumns(d *Draft, ds *dataset, declared *config.Dataset) *knownDataset {
	if ds.table.Problem != "" {
		u.markLost(u.nodes[ds.name], "dataset", ds.name, ds.table.Problem)
		return nil
	}
	ds.declareColumns(d.Dialect)
	k := &knownDataset{dataset: ds, declared: declared, declarations: map[*column]*config.Column{}}
	for i := range declared.Columns {
		declaration := &declared.Columns[i]
		if c := ds.columnFor(declaration, d.Dialect); c != nil {
			k.declarations[c], c.declared = declaration, declaration.Name
			continue
		}
		why := "its source has no such column"
		ds.omitted = slices.DeleteFunc(ds.omitted, func(o schema.OmittedColumn) bool {
			isThis := strings.EqualFold(o.Name, declaration.Name)
			if isThis {
				why = o.Why
			}
			return isThis
		})
		if declaration.SQL.Text == "" {
			u.markLostColumn(declared, i, why)
			if u.isSecret(declared, declaration) {
				k.lostSecret = declaration.Name
			}
		}
	}
	for _, c := range ds.columns {
		if k.declarations[c] == nil && !u.said[columnSubject(ds, c)] {
			k.fresh = append(k.fresh, c)
		}
	}
	return k
}

// columnFor finds the column that a declaration names, or merely renames. An exact name wins.
func (ds *dataset) columnFor(declaration *config.Column, d dialect.Dialect) *column {
	sql := strings.TrimSpace(declaration.SQL.Text)
	for _, matches := range []func(*column) bool{
		func(c *column) bool { return c.Name == declaration.Name },
		func(c *column) bool { return strings.EqualFold(c.Name, declaration.Name) },
		func(c *column) bool { return sql != "" && (strings.EqualFold(sql, c.Name) || sql == d.Quote(c.Name)) },
	} {
		if at := slices.IndexFunc(ds.columns, matches); at >= 0 {
			return ds.columns[at]
		}
	}
	return nil
}

// isSecret reports whether some role gets none of a column's raw values.
func (u *update) isSecret(dataset *config.Dataset, c *config.Column) bool {
	return c.ConditionsOnly || policy.DefaultProtection(c).HasPseudonyms() || slices.ContainsFunc(u.config.Roles, func(role config.Role) bool {
		protection := policy.RoleProtection(&role, dataset.Name, c)
		return protection.Mask == policy.Hidden || protection.ByRole && !protection.IsRaw()
	})
}

// draftNew judges the new datasets and columns. What the operator protects elsewhere is protected in them too.
func (u *update) draftNew(ctx context.Context, d *Draft, known []*knownDataset) error {
	secrets := map[*column]bool{}
	sampled := slices.Clone(d.datasets)
	for _, k := range known {
		before := len(secrets)
		for c, declaration := range k.declarations {
			if u.isSecret(k.declared, declaration) {
				secrets[c] = true
			}
		}
		if len(k.fresh) > 0 || len(secrets) > before {
			sampled = append(sampled, k.dataset)
		}
	}
	if err := d.examine(ctx, sampled, u.options); err != nil {
		return err
	}
	fresh := d.datasets
	nameDatasets(fresh, u.names)
	for _, k := range known {
		k.adoptOperatorsRules(secrets)
		d.datasets = append(d.datasets, k.dataset)
	}
	d.protectCopies()
	d.addKeys()
	d.datasets = fresh
	for _, ds := range fresh {
		ds.references = slices.DeleteFunc(ds.references, func(r reference) bool {
			works := r.target == ds || slices.ContainsFunc(known, func(k *knownDataset) bool { return k.canBeJoinedBy(r) })
			if !works {
				ds.notef("Once %s declares that key, with the same marks, it can have the reference %s", r.target.name, r.item().value)
			}
			return !works
		})
	}
	d.chooseTimeColumns()
	d.preferDatePartitions()
	return nil
}

func (k *knownDataset) adoptOperatorsRules(secrets map[*column]bool) {
	for c := range k.declarations {
		c.verdict = personal.Verdict{}
		if secrets[c] {
			c.verdict.Rule = personal.PII
		}
	}
	for _, c := range k.fresh {
		switch {
		case c.verdict.Rule == personal.PII:
		case k.lostSecret != "":
			c.verdict = personal.Verdict{Rule: personal.PII, Reason: fmt.Sprintf("it may be the lost %q, renamed", k.lostSecret), Precaution: true}
		case k.problem != "":
			c.verdict = personal.Verdict{Rule: personal.PII, Reason: "its table cannot be read", Precaution: true}
		}
	}
}

// canBeJoinedBy reports whether a reference leads here, and would load as the dataset is declared.
func (k *knownDataset) canBeJoinedBy(r reference) bool {
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	if r.target != k.dataset || !slices.Equal(sorted(declaredNames(r.to)), sorted(k.declared.PrimaryKey)) {
		return false
	}
	for i, to := range r.to {
		if k.declarations[to] == nil || k.declarations[to].SQL.Text != "" {
			return false
		}
		protection, isPII := policy.DefaultProtection(k.declarations[to]), r.from[i].verdict.Rule == personal.PII
		if isPII && protection.Mask != policy.Pseudonym || !isPII && !protection.IsRaw() {
			return false
		}
	}
	return true
}
