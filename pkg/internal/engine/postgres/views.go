package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/engine"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/sql/barrier"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// Relations beneath a view are known by OID, since the login may have no privilege even on their schema.

// versionSQL changes with all that a view's analysis assumes of the pg_class row c. The server lets no column
// that a view reads change its type. CREATE OR REPLACE VIEW writes the rule anew, which gives it another xmin.
const versionSQL = `concat(c.oid, ' ', ` + storedSQL + `, CASE WHEN c.relkind = 'v' THEN (
  SELECT concat(r.xmin, ' ', pg_column_size(r.ev_action), c.reloptions) FROM pg_rewrite r
  WHERE r.ev_class = c.oid AND r.rulename = '_RETURN') END)`

// versionsSQL joins the versions of the relations in the array oids.
const versionsSQL = `array_to_string(ARRAY(SELECT (SELECT ` + versionSQL + ` FROM pg_class c WHERE c.oid = o) FROM unnest(oids) o), ';')`

// viewUnchangedSQL is unchangedSQL for the view $1, the relations $2 beneath it, and their versions $3.
// Its OFFSET hides the array's length, for which the server would plan it anew each time.
const (
	viewUnchangedSQL = `SELECT (CASE WHEN ` + versionsSQL + ` <> $3 THEN 'warehouse-mcp: ' || $1 || ' has changed' END)::int
FROM (SELECT $1::text::regclass::oid || $2::oid[] AS oids OFFSET 0) v`
	viewUnchangedName = "warehouse_mcp_view_unchanged"
)

const currentVersionsSQL = `SELECT json_build_object('oid', view::int8, 'version', ` + versionsSQL + `)
FROM (SELECT view, view || beneath::oid[] AS oids FROM json_to_recordset($1::json) w(view oid, beneath text)) v`

// relationsSQL describes the relations $1. Printing a view waits for the tables that it names, so one over a locked table is left out.
const relationsSQL = `
WITH locked AS MATERIALIZED (
  SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
)
SELECT json_build_object(
  'oid', c.oid::int8, 'path', ARRAY[n.nspname, c.relname], 'stored', ` + storedSQL + `, 'version', ` + versionSQL + `,
  'view', c.relkind = 'v', 'sources', sources::int8[], 'columns', ` + columnsSQL + `,
  'securitybarrier', (SELECT option_value::bool FROM pg_options_to_table(c.reloptions) WHERE option_name = 'security_barrier'),
  'definition', CASE WHEN c.relkind = 'v' AND NOT (c.oid || sources) && ARRAY(TABLE locked) THEN pg_get_viewdef(c.oid) END)
FROM json_array_elements_text($1::json) w(oid) JOIN pg_class c ON c.oid = w.oid::oid JOIN pg_namespace n ON n.oid = c.relnamespace,
LATERAL (SELECT NULL::int2[] AS primary_key, ARRAY(
  SELECT DISTINCT d.refobjid FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
  WHERE c.relkind = 'v' AND r.ev_class = c.oid AND r.rulename = '_RETURN' AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid
) AS sources OFFSET 0) s`

// relationsPerQuery bounds the locks of one transaction, which come from a table that the whole server shares.
const relationsPerQuery = 250

// maxViewDepth bounds the round trips that a lookup takes.
const maxViewDepth = 16

type relationRow struct {
	OID                           uint32
	Path                          []string
	Stored, View, SecurityBarrier bool
	Version, Definition           string
	Sources                       []uint32
	Columns                       []attribute
}

// viewAnalysis is what package barrier made of a view, with the versions for which that holds.
type viewAnalysis struct {
	schema.Derivation
	// canFail has an entry for each column.
	canFail []bool
	oid     uint32
	// beneath is an array literal of OIDs. versions is what versionsSQL gave for the view and those.
	beneath, versions string
}

// applyTo does nothing to a view that has been replaced since its columns were read.
func (a *viewAnalysis) applyTo(view *schema.Table) {
	if a == nil || len(a.canFail) != len(view.Columns) {
		return
	}
	view.Derivation = a.Derivation
	for i, canFail := range a.canFail {
		view.Columns[i].Virtual = canFail
	}
}

// promisesAnything is false of an analysis that no change could make unsafe, and which so needs no check.
func (a *viewAnalysis) promisesAnything() bool {
	return a != nil && !(schema.Derivation{}).Implies(a.Derivation)
}

// analyzeViews gives the analyses of the views among rows, by OID. It reads only the definitions that have changed,
// and leaves out those that it cannot read now. It fails only if the server does not answer.
func (b *Backend) analyzeViews(ctx context.Context, rows []tableRow) (map[uint32]*viewAnalysis, error) {
	analyses, err := b.unchangedViews(ctx, rows)
	if isOutage(err) {
		return nil, err
	}
	var stale []uint32
	for _, row := range rows {
		if row.View && row.Access.Problem == "" && analyses[row.OID] == nil {
			stale = append(stale, row.OID)
		}
	}
	graph := viewGraph{}
	if err := b.readRelations(ctx, graph, stale); err != nil {
		return nil, err
	}
	for _, oid := range stale {
		analyses[oid] = graph.analysisOf(oid)
	}
	return analyses, nil
}

// isOutage is false of a lock or a privilege, for want of which a view only keeps its barrier.
func isOutage(err error) bool {
	failure, ok := errors.AsType[*engine.Failure](err)
	return ok && !failure.Locked && slices.Contains([]fault.Code{fault.Unavailable, fault.Timeout, fault.Busy}, failure.Code)
}

// unchangedViews gives the cached analyses that still hold.
func (b *Backend) unchangedViews(ctx context.Context, rows []tableRow) (map[uint32]*viewAnalysis, error) {
	type wanted struct {
		View    uint32 `json:"view"`
		Beneath string `json:"beneath"`
	}
	var asked []wanted
	cached, unchanged := map[uint32]*viewAnalysis{}, map[uint32]*viewAnalysis{}
	for _, row := range rows {
		if a := b.tables.analysisOf(row.Path); a != nil && a.oid == row.OID && cached[a.oid] == nil {
			cached[a.oid], asked = a, append(asked, wanted{a.oid, a.beneath})
		}
	}
	if asked == nil {
		return unchanged, nil
	}
	argument, _ := json.Marshal(asked) // numbers and strings always encode
	current, err := readCatalog[relationRow](ctx, b, currentVersionsSQL, argument)
	for _, row := range current {
		if a := cached[row.OID]; a.versions == row.Version {
			unchanged[row.OID] = a
		}
	}
	return unchanged, err
}

// viewGraph holds some views and what lies beneath them, by OID. A relation that could not be read is nil.
type viewGraph map[uint32]*relation

type relation struct {
	relationRow
	table schema.Table
	// These are set by derive. closure holds the relations at any depth beneath it, and height how many views deep that is.
	visited, complete bool
	closure           map[uint32]bool
	height            int
}

// readRelations adds relations to a graph, and then those beneath them, a level at a time.
func (b *Backend) readRelations(ctx context.Context, graph viewGraph, oids []uint32) error {
	for range maxViewDepth + 2 {
		oids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(oids))), func(oid uint32) bool { return graph[oid] != nil })
		var beneath []uint32
		for batch := range slices.Chunk(oids, relationsPerQuery) {
			argument, _ := json.Marshal(batch) // numbers always encode
			// With no other schema on the path, a definition names each table in full, and each function or operator that is not built in.
			rows, err := readCatalogUnder[relationRow](ctx, b, []string{"SET LOCAL search_path = pg_catalog"}, relationsSQL, argument)
			if isOutage(err) {
				return err
			}
			var attributes []attribute
			for _, row := range rows {
				attributes = append(attributes, row.Columns...)
			}
			columns, err := b.columns(ctx, attributes)
			if errors.Is(err, errTypeDropped) {
				continue
			} else if err != nil {
				return err
			}
			for _, row := range rows {
				n := len(row.Columns)
				graph[row.OID] = &relation{relationRow: row, table: schema.Table{Path: row.Path, Stored: row.Stored, Columns: columns[:n:n]}}
				columns, beneath = columns[n:], append(beneath, row.Sources...)
			}
		}
		oids = beneath
	}
	return nil
}

// derive analyzes a relation after those beneath it.
func (g viewGraph) derive(r *relation) {
	if r.visited {
		return
	}
	r.visited, r.closure = true, map[uint32]bool{}
	complete := !r.View || r.Definition != ""
	for _, oid := range r.Sources {
		source := g[oid]
		if source == nil {
			complete = false
			continue
		}
		g.derive(source)
		complete, r.height, r.closure[oid] = complete && source.complete, max(r.height, source.height+1), true
		maps.Copy(r.closure, source.closure)
	}
	r.complete = complete
	switch {
	case r.Stored:
	case !r.View:
		r.table.Obstacle = notStored
	case r.height > maxViewDepth:
		r.table.Obstacle = "it lies over too many other views"
	case complete:
		r.table.Derivation, r.table.Columns = barrier.Derive(postgresdialect.Dialect{}, barrier.Definition{
			SQL: r.Definition, Columns: r.table.Columns, Tables: func(path []string) *schema.Table { return g.source(r, path) },
		})
		if r.SecurityBarrier && r.table.Computes < schema.NothingFails { // only some predicates are pushed into it
			r.table.Computes = schema.ComputesFirst
		}
	}
}

// notStored is the schema.Derivation.Obstacle of a relation that is neither stored nor a view.
const notStored = "it has row security, or rows on a foreign server"

func (g viewGraph) source(view *relation, path []string) *schema.Table {
	for _, oid := range view.Sources {
		if slices.Equal(g[oid].Path, path) {
			return &g[oid].table
		}
	}
	return nil
}

// analysisOf gives nil unless the view and all beneath it could be read.
func (g viewGraph) analysisOf(oid uint32) *viewAnalysis {
	view := g[oid]
	if view == nil {
		return nil
	}
	if g.derive(view); !view.complete {
		return nil
	}
	oids, versions := []string{}, []string{view.Version}
	for _, beneath := range slices.Sorted(maps.Keys(view.closure)) {
		oids, versions = append(oids, strconv.FormatUint(uint64(beneath), 10)), append(versions, g[beneath].Version)
	}
	a := &viewAnalysis{
		Derivation: view.table.Derivation, oid: oid, beneath: "{" + strings.Join(oids, ",") + "}", versions: strings.Join(versions, ";"),
	}
	for _, column := range view.table.Columns {
		a.canFail = append(a.canFail, column.Virtual)
	}
	return a
}
